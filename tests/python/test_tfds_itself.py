"""Headrace beside TFDS itself: the kinds of feature that tests/python/test_tfds.py lacks."""

import json
import random

import numpy as np
import pytest

import headrace as hr

tf = pytest.importorskip("tensorflow")
tfds = pytest.importorskip("tensorflow_datasets")
tfds.core.utils.gcs_utils._is_gcs_disabled = True  # It would look for datasets there.

F = tfds.features


def prepare(folder, features, splits):
    """As a program does that writes its own shards."""
    features = F.FeaturesDict(features)
    folder.mkdir()
    for split, shards in splits.items():
        for number, shard in enumerate(shards):
            name = f"toy-{split}.tfrecord-{number:05}-of-{len(shards):05}"
            with tf.io.TFRecordWriter(str(folder / name)) as writer:
                for row in shard:
                    writer.write(features.serialize_example(row))
    infos = [
        tfds.core.SplitInfo(name=split, shard_lengths=list(map(len, shards)), num_bytes=1)
        for split, shards in splits.items()
    ]
    tfds.folder_dataset.write_metadata(
        data_dir=folder, features=features, split_infos=infos, check_data=False
    )
    return tfds.builder_from_directory(folder)


def flattened(value, name=""):
    if isinstance(value, dict):
        for key in sorted(value):
            yield from flattened(value[key], f"{name}/{key}" if name else key)
    elif isinstance(value, tf.RaggedTensor):
        yield name, value.flat_values.numpy()
        for level, lengths in enumerate(value.nested_row_lengths()):
            yield f"{name}_row_lengths_{level}", lengths.numpy()
    else:
        yield name, value.numpy()


def pixels(*shape, dtype="uint8"):
    return np.random.default_rng(0).integers(250, size=shape).astype(dtype)


KINDS = {
    "optional": (F.Tensor(shape=(2,), dtype=np.int32, optional=True), [None, [1, 2]]),
    "optional_float": (F.Scalar(np.float32, optional=True), [0.5, None]),
    "optional_text": (F.Tensor(shape=(), dtype=np.str_, optional=True), [None, "a"]),
    "texts": (F.Tensor(shape=(None, 2), dtype=np.str_), [[["a", "b"]], [["", "c"], ["d", "e"]]]),
    "uint64": (F.Tensor(shape=(1,), dtype=np.uint64, encoding="bytes"), [[2**64 - 1], [1]]),
    "open_bytes": (F.Tensor(shape=(None,), dtype=np.int16, encoding="zlib"), [[], [1, -2]]),
    "mask": (F.LabeledImage(labels=["sky", "road"]), [pixels(3, 2, 1), pixels(1, 4, 1)]),
    "grey": (F.Image(shape=(None, 2, None)), [pixels(3, 2, 1), pixels(1, 2, 2)]),
    "alpha": (F.Image(), [tf.io.encode_png(pixels(3, 2, n)).numpy() for n in (2, 4)]),
    "stereo": (F.Audio(shape=(None, 2), dtype=np.int16), [pixels(3, 2, dtype="int16")] * 2),
    "languages": (F.TranslationVariableLanguages(), [{"de": ["a", "b"], "en": "c"}, {"fr": "d"}]),
    "pair": (F.Sequence(F.Tensor(shape=(3,), dtype=np.int8), length=2), [[[1, 2, 3]] * 2] * 2),
    "frames": (F.Sequence(F.Image(shape=(2, 3, 3))), [[], [pixels(2, 3, 3)]]),
    "depths": (F.Video((2, 2, 2, 1), dtype=np.uint16), [pixels(2, 2, 2, 1, dtype="uint16")] * 2),
    "boxes": (F.Sequence(F.Sequence(F.BBoxFeature())), [[[], [F.BBox(*[0.5] * 4)]], []]),
    "grids": (
        F.Sequence(F.Tensor(shape=(None, None), dtype=np.uint8, encoding="bytes")),
        [[pixels(2, 3)] * 2, [pixels(1, 1)]],
    ),
}


@pytest.mark.parametrize("older_form", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_of_feature(kind, older_form, tmp_path):
    feature, values = KINDS[kind]
    folder = tmp_path / "1.0.0"
    builder = prepare(folder, {"x": feature}, {"train": [[{"x": value} for value in values]]})
    if older_form:
        (folder / "features.json").write_text(json.dumps(builder.info.features.to_json()))
    for ours, theirs in zip(hr.tfds(tmp_path, "train"), builder.as_dataset("train"), strict=True):
        expected = dict(flattened(theirs))
        assert list(ours) == list(expected)
        for name, value in expected.items():
            np.testing.assert_array_equal(ours[name], value, strict=True)


def test_random_splits_have_the_same_members(tmp_path):
    ids = iter(range(1000))
    lengths = {"train": [13, 0, 50, 1, 86], "test": [6, 4]}
    splits = {
        split: [[{"id": next(ids)} for _ in range(length)] for length in shards]
        for split, shards in lengths.items()
    }
    builder = prepare(tmp_path / "1.0.0", {"id": np.int64}, splits)
    choose = random.Random(0)

    def term():
        unit, most = choose.choice([("", 160), ("%", 102), ("shard", 6), (".5%", 99)])
        bounds = [choose.choice(["", f"{choose.randint(-most, most)}{unit}"]) for _ in range(2)]
        return f"{choose.choice(list(splits))}[{':'.join(bounds[choose.random() < 0.1 :])}]"

    def members(expression):
        found = []
        for part in builder.info.splits[expression].file_instructions:
            split, shard = part.filename.split("toy-")[1].split(".tfrecord-")
            rows = splits[split][int(shard[:5])][part.skip :]
            found += [row["id"] for row in (rows if part.take == -1 else rows[: part.take])]
        return found

    agreed = 0
    for _ in range(2000):
        expression = "+".join(term() for _ in range(choose.randint(1, 2)))
        try:
            bounds = tfds.core.ReadInstruction.from_spec(expression).to_absolute(
                builder.info.splits
            )
            if any(one.to is not None and one.to < (one.from_ or 0) for one in bounds):
                continue  # TFDS asks a shard for a negative count. We take none, as Python does.
            expected = members(expression)
        except (ValueError, AssertionError, TypeError):
            expected = []
        if expected:
            assert [row["id"] for row in hr.tfds(tmp_path, expression)] == expected, expression
            agreed += 1
        else:
            with pytest.raises(hr.Error):
                hr.tfds(tmp_path, expression)
    assert agreed > 400
