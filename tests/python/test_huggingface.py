"""Transformers' Trainer and Accelerate, in one process and in two. No model is downloaded."""

import json
import os
from pathlib import Path

import pytest
from support import loop_example, torchrun

import headrace as hr

os.environ["HF_HUB_OFFLINE"] = "1"
transformers = pytest.importorskip("transformers")

import accelerate  # noqa: E402
import torch  # noqa: E402

from headrace.torch import IterableDataset, Loader  # noqa: E402

ROWS = hr.from_tensor_slices({"input_ids": [[number] * 2 for number in range(16)]})
ROWS = ROWS.shuffle(16).copy("input_ids", "labels")


def ids(batches):
    return [batch["input_ids"][:, 0].tolist() for batch in batches]


def train(kind, dataset, folder, checkpoint=None, **options):
    """Returns the batches that the model saw."""
    config = transformers.GPT2Config(
        vocab_size=16, n_positions=2, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0
    )
    model, seen = transformers.GPT2LMHeadModel(config), []
    model.register_forward_pre_hook(lambda _, __, batch: seen.append(batch), with_kwargs=True)
    arguments = transformers.TrainingArguments(
        folder,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        num_train_epochs=3,
        save_steps=1,
        use_cpu=True,
        disable_tqdm=True,
        report_to=[],
        **options,
    )
    kind(model, arguments, train_dataset=dataset).train(checkpoint and f"{folder}/{checkpoint}")
    return ids(seen)


def train_and_resume(folder):
    """Each way's batches: unbroken, from the end of an epoch, and from within the next."""
    rank = hr.Rank.from_environment()
    names = {}
    exec(loop_example("Hugging Face").split("\n\n\nconfig")[0], names)
    steps = 4 // rank.world_size
    ways = {
        "loader": lambda: (
            names["LoaderTrainer"],
            Loader(ROWS.shard_by_rank(rank, "drop").batch(2), seed=7),
        ),
        "adapter": lambda: (transformers.Trainer, IterableDataset(ROWS, seed=7)),
    }
    checkpoints = [None, f"checkpoint-{steps}", f"checkpoint-{steps + 1}"]
    return {
        way: [train(*make(), f"{folder}/{way}", checkpoint) for checkpoint in checkpoints]
        for way, make in ways.items()
    }


def prepare_and_read():
    rank = hr.Rank.from_environment()
    mine = ROWS.shard_by_rank(rank, "drop")

    def adapted(rows, workers=0, seed=7):
        dataset = IterableDataset(rows, seed=seed)
        return torch.utils.data.DataLoader(dataset, 2, num_workers=workers)

    cases = {
        "loader": lambda: Loader(mine.batch(2), seed=7),
        "adapter": lambda: adapted(ROWS),
        "workers": lambda: adapted(ROWS, workers=2),
        "divided twice": lambda: adapted(mine),
        "sharded twice": lambda: adapted(ROWS.shard(2, rank.index), workers=2),
        "seed + rank": lambda: adapted(ROWS, seed=rank.index),
    }
    outcomes = {}
    for dispatches in [True, False]:
        config = accelerate.DataLoaderConfiguration(dispatch_batches=dispatches)
        accelerator = accelerate.Accelerator(cpu=True, dataloader_config=config)
        for name, make in cases.items():
            try:
                loader = accelerator.prepare(make())
                outcomes[f"{name} {dispatches}"] = [ids(loader), ids(loader)]
            except hr.Error as error:
                outcomes[f"{name} {dispatches}"] = str(error)
    return outcomes


if __name__ == "__main__":
    outcomes = {"trained": train_and_resume(".")} | prepare_and_read()
    Path(f"{os.environ['RANK']}.json").write_text(json.dumps(outcomes))


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    torchrun(2, __file__, cwd=folder)
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]


def check_epochs(epochs_of_ranks):
    epochs = [sum(sum(parts, []), []) for parts in zip(*epochs_of_ranks, strict=True)]  # noqa: RUF017
    assert all(sorted(rows) == list(range(16)) for rows in epochs)
    assert len(set(map(tuple, epochs))) == len(epochs) > 1


def check_training(runs_of_ranks):
    each = 8 // len(runs_of_ranks)
    for whole, from_end, from_within in runs_of_ranks:
        assert len(whole) == 3 * each
        assert from_end == whole[each:] and from_within == whole[each + 2 :]
    check_epochs([[runs[0][i * each :][:each] for i in range(3)] for runs in runs_of_ranks])


def test_the_trainer_runs_every_epoch_and_resumes(tmp_path):
    for runs in train_and_resume(tmp_path).values():
        check_training([runs])


@pytest.mark.parametrize("way", ["loader", "adapter"])
def test_the_same_on_two_ranks(ranks, way):
    check_training([rank["trained"][way] for rank in ranks])


@pytest.mark.parametrize("dispatches", [True, False])
def test_accelerate_gives_each_row_once_or_is_refused(ranks, dispatches):
    for case in ["loader", "adapter", "workers"]:
        check_epochs([rank[f"{case} {dispatches}"] for rank in ranks])
    for rank in ranks:
        assert "divide this rank's rows once more" in rank[f"divided twice {dispatches}"]
        assert "divide this rank's rows once more" in rank[f"sharded twice {dispatches}"]
        assert "the seed 0 and process 1 has 1" in rank[f"seed + rank {dispatches}"]


def test_accelerate_may_not_cut_ragged_batches():
    rows = hr.range(4).map(lambda row: list(range(row["0"])), schema={"0": ("int64", [None])})
    loader = torch.utils.data.DataLoader(IterableDataset(rows.ragged_batch(2), seed=7), None)
    with pytest.raises(hr.Error, match="ragged"):
        list(accelerate.Accelerator(cpu=True).prepare(loader))


def test_accelerate_saves_a_loader(tmp_path):
    loader, resumed = Loader(ROWS.batch(2)), Loader(ROWS.batch(2))
    saving, loading = accelerate.Accelerator(cpu=True), accelerate.Accelerator(cpu=True)
    saving.register_for_checkpointing(loader)
    loading.register_for_checkpointing(resumed)
    loop = iter(loader)
    next(loop)
    saving.save_state(tmp_path)
    loading.load_state(tmp_path)
    assert ids(resumed) == ids(loop) != []


def test_the_manuals_example(records, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").symlink_to(records.parent)
    names = {}
    exec(loop_example("Hugging Face"), names)
    assert names["trainer"].state.global_step == 40
