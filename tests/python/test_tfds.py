"""TFDS folders and their steps, against what TFDS read from them."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import PATIENCE, ROOT, needs_curl, rows
from tfds_samples import write_robot

import headrace as hr

ANSWERS = Path(os.environ.get("HEADRACE_TEST_DATA", "")) / "conformance" / "tfds"
needs_answers = pytest.mark.skipif(not ANSWERS.exists(), reason="no HEADRACE_TEST_DATA")


def as_array(tensor):
    if tensor["dtype"] == "string":
        values = np.array([value.encode() for value in tensor["values"]], object)
    else:
        values = np.array(tensor["values"], tensor["dtype"])
    return values.reshape(tensor["shape"])


def answers(name):
    splits = json.loads((ANSWERS / f"{name}.expected.json").read_text())
    return {
        split: [{field: as_array(tensor) for field, tensor in row.items()} for row in expected]
        for split, expected in splits.items()
    }


def check_rows(found, expected):
    for row, answer in zip(found, expected, strict=True):
        assert list(row) == list(answer)
        for name, wanted in answer.items():
            value = np.asarray(row[name], object if isinstance(row[name], bytes) else None)
            assert (value.dtype, value.shape) == (wanted.dtype, wanted.shape), name
            if name == "jpeg" or name.endswith("observation/image"):  # TFDS decodes inexactly.
                np.testing.assert_allclose(value.astype(int), wanted, atol=10)
            else:
                np.testing.assert_array_equal(value, wanted, name)


@needs_answers
@pytest.mark.parametrize("name", ["kinds", "episodes", "numbers"])
@pytest.mark.parametrize("place", ["disk", pytest.param("gs", marks=needs_curl)])
def test_all_that_tfds_reads(name, place, server):
    shutil.copytree(ANSWERS / name, server.folder / name)
    folder = server.folder / name if place == "disk" else f"gs://data/{name}"
    for split, expected in answers(name).items():
        dataset = hr.tfds(folder, split)
        check_rows(dataset, expected)
        assert dataset.count() == len(expected)
        shuffled = sorted(dataset.global_shuffle(), key=lambda row: row["id"])
        check_rows(shuffled, sorted(expected, key=lambda row: row["id"]))
        ranks = (dataset.shard_by_rank(hr.Rank(index, 3), "keep") for index in range(3))
        check_rows(itertools.chain(*ranks), expected)


@needs_answers
def test_splits_and_classes():
    info = hr.tfds_info(ANSWERS / "kinds")
    assert (info.name, info.version, info.splits) == ("kinds", "1.0.0", {"train": 12, "test": 4})
    assert info.class_names == {"label": ["cat", "dog", "eel"]}
    assert info.num_classes == {"label": 3, "objects/label": 5}


def steps_of(episode, windows):
    """What steps() should give, worked out in the plainest way."""
    count = len(episode["steps/reward"])
    for step in range(count):
        row = {}
        for field, values in episode.items():
            name = field.removeprefix("steps/")
            if name == field:
                row[name] = values
                continue
            first, last = windows.get(name.removesuffix("_row_lengths_0"), (0, 0))
            wanted = np.arange(step + first, step + last + 1)
            nearest = wanted.clip(0, count - 1)
            if name.endswith("_row_lengths_0"):
                if name.removesuffix("_row_lengths_0") in windows:
                    row[name] = values[nearest]
            elif f"{field}_row_lengths_0" in episode:
                lists = np.split(values, episode[f"{field}_row_lengths_0"].cumsum())
                row[name] = np.concatenate([lists[i] for i in nearest])
            else:
                row[name] = values[nearest] if name in windows else values[step, ...]
            if name in windows:
                row[f"{name}_is_padding"] = wanted != nearest
        yield row


@needs_answers
@pytest.mark.parametrize("place", ["disk", pytest.param("gs", marks=needs_curl)])
@pytest.mark.parametrize(
    "windows",
    [
        {},
        {"observation/image": (-1, 0), "action": (0, 7)},
        {"observation/contacts": (-2, 1), "observation/cloud": (3, 4), "is_last": (-9, -9)},
    ],
)
def test_steps_in_order_and_shuffled(windows, place, server):
    shutil.copytree(ANSWERS / "episodes", server.folder / "episodes")
    folder = server.folder / "episodes" if place == "disk" else "gs://data/episodes"
    episodes = answers("episodes")["train"][1:]
    expected = [step for episode in episodes for step in steps_of(episode, windows)]
    steps = hr.tfds(folder, "train[1:]").steps(windows=windows)
    check_rows(steps, expected)
    assert steps.count() == len(expected)
    order = [row["0"] for row in hr.range(len(expected)).global_shuffle(seed=3)]
    check_rows(steps.global_shuffle(seed=3), [expected[i] for i in order])


def test_arguments_of_the_wrong_kind(tmp_path):
    write_robot(tmp_path / "1.0.0", 4)
    with pytest.raises(TypeError, match="fields must be a list"):
        hr.tfds(tmp_path, "train", fields="steps/action")
    with pytest.raises(ValueError, match="the first and the last offset"):
        hr.tfds(tmp_path, "train").steps(windows={"action": (0, 1, 2)})


def test_an_image_must_have_its_declared_size(tmp_path):
    write_robot(tmp_path / "1.0.0", 4)
    features = tmp_path / "1.0.0" / "features.json"
    cropped = hr.tfds(tmp_path, "train").steps().random_resized_crop("observation/image", 2, 2)
    assert "only the crop" in cropped.explain()
    features.write_text(features.read_text().replace("[4, 4, 3]", "[4, 5, 3]"))
    with pytest.raises(hr.DataError, match="record 0 .* the width 4, where 5 was declared"):
        next(iter(hr.tfds(tmp_path, "train")))


def test_ranks_that_start_together_share_one_index(tmp_path):
    write_robot(tmp_path / "robot" / "1.0.0", 32)
    code = """import sys, headrace as hr
steps = hr.tfds(sys.argv[1], "train").steps().global_shuffle()
for step in steps.shard_by_rank(hr.Rank(int(sys.argv[2]), 4), "keep").iterate(seed=1):
    print(step["action"][:2])"""
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", code, tmp_path / "robot", str(rank)],
            stdout=subprocess.PIPE,
            env=os.environ | {"HEADRACE_CACHE_DIR": str(tmp_path / "cache")},
        )
        for rank in range(4)
    ]
    lines = [line for rank in ranks for line in rank.communicate(timeout=PATIENCE)[0].splitlines()]
    assert len(lines) == len(set(lines)) == sum(5 + number % 20 for number in range(30))
    assert len(list((tmp_path / "cache" / "steps").iterdir())) == 3 + 1  # With the lock.


def test_the_manuals_page(tmp_path, monkeypatch):
    write_robot(tmp_path / "data" / "bridge" / "1.0.0", 16)
    write_robot(tmp_path / "data" / "fractal" / "0.1.0", 20, first_id=100)
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "tfds.md").read_text()
    first, recipe = re.findall(r"^```python\n(.*?)^```", page, re.S | re.M)
    exec(first, {})
    assert recipe.count("\n") < 30
    trained = []
    names = {"train": trained.append}
    exec(recipe, names)
    assert trained[0]["observation/image"].shape == (8, 2, 224, 224, 3)
    assert trained[0]["action"].shape == (8, 8, 7)
    unbroken = names["batches"].take(len(trained)).select(["action"]).iterate(seed=7)
    assert rows({"action": batch["action"]} for batch in trained) == rows(unbroken)
