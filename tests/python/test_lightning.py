"""Whatever checkpoint Lightning resumes from, training sees the batches of an unbroken run."""

import json
import logging

import pytest
from support import loop_example, torchrun

import headrace as hr

lightning = pytest.importorskip("lightning")

import torch  # noqa: E402
from lightning.pytorch.callbacks import (  # noqa: E402
    LambdaCallback,
    LearningRateFinder,
    ModelCheckpoint,
)
from torch.utils.data import DataLoader  # noqa: E402
from torchdata.stateful_dataloader import StatefulDataLoader  # noqa: E402

from headrace.torch import IterableDataset, Loader  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)

EPOCHS, STEPS = 3, 12
ROWS = hr.range(11).shuffle(11)
DATASETS = {"length": ROWS.batch(3), "no length": ROWS.filter(len).batch(3)}
with_and_without_length = pytest.mark.parametrize("batches", DATASETS.values(), ids=DATASETS)
UNBROKEN = [
    batch["0"].tolist()
    for epoch in range(EPOCHS)
    for batch in DATASETS["length"].iterate(seed=7, epoch=epoch)
]


class Model(lightning.LightningModule):
    def __init__(self, batches):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(()))
        self.batches = batches
        self.seen, self.validated = [], []

    def train_dataloader(self):
        return Loader(self.batches, seed=7, threads=1)

    def training_step(self, batch):
        self.seen.append(batch["0"].tolist())
        return (self.weight - batch["0"].sum()) ** 2

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class ValidatedModel(Model):
    def val_dataloader(self):
        return Loader(self.batches, threads=1)

    def validation_step(self, batch):
        self.validated += batch["0"].tolist()


def fit(model, checkpoint=None, saver=None, loader=None, hooks=(), **options):
    trainer = lightning.Trainer(
        accelerator="cpu",
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        enable_checkpointing=saver is not None,
        callbacks=[*hooks, *filter(None, [saver])],
        **options,
    )
    trainer.fit(model, loader, ckpt_path=checkpoint, weights_only=True)
    return trainer


def saver_in(folder, **options):
    return ModelCheckpoint(folder, filename="{step:02}", save_top_k=-1, **options)


def checkpoints(folder):
    paths = sorted(folder.glob("*.ckpt"))
    assert paths
    return [(path, torch.load(path, weights_only=True)["global_step"]) for path in paths]


@with_and_without_length
@pytest.mark.parametrize("reloads", [0, 1])
def test_every_epoch_runs(batches, reloads):
    model = ValidatedModel(batches)
    fit(model, max_epochs=EPOCHS, reload_dataloaders_every_n_epochs=reloads)
    assert model.seen == UNBROKEN
    assert sorted(model.validated[6:]) == sorted(list(range(11)) * EPOCHS)  # After a sanity check


@with_and_without_length
@pytest.mark.parametrize("kind", [Model, ValidatedModel])
@pytest.mark.parametrize("limit", [{"max_epochs": EPOCHS}, {"max_steps": STEPS}], ids=str)
@pytest.mark.parametrize("when", [{}, {"every_n_train_steps": 1}], ids=["epochs", "steps"])
def test_resuming_from_every_checkpoint(batches, kind, limit, when, tmp_path):
    whole = kind(batches)
    fit(whole, saver=saver_in(tmp_path, **when), **limit)
    assert whole.seen == UNBROKEN
    for path, step in checkpoints(tmp_path)[:-1]:
        model = kind(batches)
        fit(model, path, **limit)
        assert model.seen == UNBROKEN[step:], step
        assert model.weight == whole.weight


@with_and_without_length
@pytest.mark.parametrize("limit", [{"max_epochs": EPOCHS}, {"max_steps": STEPS}], ids=str)
def test_resuming_from_checkpoints_after_validation(batches, limit, tmp_path):
    options = limit | {"val_check_interval": 2}
    fit(ValidatedModel(batches), saver=saver_in(tmp_path), **options)
    for path, step in checkpoints(tmp_path)[:-1]:
        model = ValidatedModel(batches)
        fit(model, path, **options)
        assert model.seen == UNBROKEN[step:], step


@with_and_without_length
@pytest.mark.parametrize("kind", [Model, ValidatedModel])
@pytest.mark.parametrize("stride", [1, 3, 4, 5])
def test_stopping_at_max_steps_again_and_again(batches, kind, stride, tmp_path):
    seen, path = [], None
    for stop in [*range(stride, STEPS, stride), STEPS]:
        model = kind(batches)
        trainer = fit(model, path, max_steps=stop, max_epochs=EPOCHS)
        trainer.save_checkpoint(path := tmp_path / "last.ckpt")
        seen += model.seen
    assert seen == UNBROKEN


@with_and_without_length
def test_one_loader_serves_several_trainers(batches, tmp_path):
    class Given(Model):
        train_dataloader = lightning.LightningModule.train_dataloader

    loader = Loader(batches, seed=7)
    fit(Given(None), saver=saver_in(tmp_path / "epochs"), loader=loader, max_epochs=EPOCHS)
    saver = saver_in(tmp_path / "steps", every_n_train_steps=3)
    fit(Given(None), saver=saver, loader=loader, max_epochs=EPOCHS)
    for path, step in checkpoints(tmp_path / "steps")[:-1] + checkpoints(tmp_path / "epochs"):
        model = Given(None)
        fit(model, path, loader=loader, max_epochs=EPOCHS)
        assert model.seen == UNBROKEN[step:], path


@with_and_without_length
@pytest.mark.parametrize("limit", [1, 3])
def test_epochs_that_lightning_cuts_short(batches, limit, tmp_path):
    options = {"max_epochs": EPOCHS, "limit_train_batches": limit}
    whole = Model(batches)
    fit(whole, saver=saver_in(tmp_path, every_n_train_steps=1), **options)
    assert whole.seen == [batch for i, batch in enumerate(UNBROKEN) if i % 4 < limit]
    for path, step in checkpoints(tmp_path):
        model = Model(batches)
        fit(model, path, **options)
        assert model.seen == whole.seen[step:], step


class Reading(Model):
    """Its batches are a function that returns the loader."""

    def train_dataloader(self):
        return self.batches()


def check_resumes(make_model, folder, steps=(3, 4, 6), **options):
    """From the end of an epoch, and from these steps. Each resumed run is resumed again."""

    def run(name, path=None, done=0, **when):
        model = make_model()
        fit(model, path, saver_in(folder / name, **when), **{"max_epochs": EPOCHS} | options)
        assert model.seen == UNBROKEN[done:], (name, done)
        return {step: path for path, step in checkpoints(folder / name)}

    run("from an end", run("epochs")[4], 4)
    saved = run("steps", every_n_train_steps=1)
    for step in steps:
        again = run(f"from {step}", saved[step], step, every_n_train_steps=1)
        run(f"again from {step}", again[step + 1], step + 1)


def peek(trainer, *_):
    next(iter(trainer.train_dataloader))


@with_and_without_length
@pytest.mark.parametrize("kind", [Loader, DataLoader, StatefulDataLoader])
def test_hooks_may_look_at_batches(batches, kind, tmp_path):
    def make():
        if kind is Loader:
            return Loader(batches, seed=7, threads=1)
        return kind(IterableDataset(batches, seed=7, threads=1), None)

    hooks = LambdaCallback(on_train_start=peek, on_train_epoch_start=peek, on_train_batch_end=peek)
    check_resumes(lambda: Reading(make), tmp_path, hooks=[hooks])


def test_a_hook_may_not_move_persistent_workers():
    adapted = IterableDataset(DATASETS["length"], seed=7)
    model = Reading(lambda: DataLoader(adapted, None, num_workers=1, persistent_workers=True))
    with pytest.raises(hr.Error, match="a DataLoader of its own"):
        fit(model, hooks=[LambdaCallback(on_train_start=peek)], max_epochs=1)


@with_and_without_length
def test_reloading_the_same_loader(batches, tmp_path):
    def make_model():
        loader = Loader(batches, seed=7, threads=1)
        return Reading(lambda: loader)

    check_resumes(make_model, tmp_path, reload_dataloaders_every_n_epochs=1)


@with_and_without_length
def test_a_loader_that_is_set_up_before_the_checkpoint_is_loaded(batches, tmp_path):
    class Scheduled(Model):
        def configure_optimizers(self):
            assert self.trainer.estimated_stepping_batches
            return super().configure_optimizers()

    check_resumes(lambda: Scheduled(batches), tmp_path, max_steps=STEPS)


def test_data_that_end_before_the_limit(tmp_path):
    options = {"limit_train_batches": 9, "max_steps": STEPS}
    check_resumes(lambda: Model(DATASETS["no length"]), tmp_path, [4], **options)


@with_and_without_length
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (StatefulDataLoader, {}),
        (DataLoader, {"num_workers": 2, "persistent_workers": True}),
        (StatefulDataLoader, {"num_workers": 2, "persistent_workers": True}),
    ],
    ids=["stateful", "workers", "stateful workers"],
)
def test_a_data_loader_resumes(batches, kind, options, tmp_path):
    def make():
        return kind(IterableDataset(batches, seed=7, threads=1), batch_size=None, **options)

    check_resumes(lambda: Reading(make), tmp_path, [4])


def test_one_of_several_data_loaders_cannot_resume_within_an_epoch(tmp_path):
    class Pair(Model):
        def train_dataloader(self):
            return [DataLoader(IterableDataset(self.batches, seed=7), None) for _ in range(2)]

        def training_step(self, batch):
            return super().training_step(batch[0])

    fit(Pair(DATASETS["length"]), saver=saver_in(tmp_path, every_n_train_steps=2), max_steps=2)
    with pytest.raises(hr.Error, match="Use a Loader"):
        fit(Pair(DATASETS["length"]), checkpoints(tmp_path)[0][0], max_steps=4)


def test_a_search_for_a_learning_rate_uses_up_no_batches(tmp_path):
    model = Model(DATASETS["length"])
    finder = LearningRateFinder(num_training_steps=3, update_attr=False)
    fit(model, hooks=[finder], max_epochs=EPOCHS, default_root_dir=tmp_path)
    assert model.seen == UNBROKEN[:3] + UNBROKEN


def test_after_a_trainer_loops_are_plain_again():
    loader = Loader(DATASETS["no length"], seed=7)
    fit(Reading(lambda: loader), max_epochs=1)
    for done, batch in enumerate(loader, 1):
        assert batch["0"].tolist() == UNBROKEN[3 + done]
        assert loader.state_dict()["batches"] == done

    adapted = DataLoader(IterableDataset(DATASETS["length"], seed=7), None)
    fit(Reading(lambda: adapted), max_epochs=1)
    assert [batch["0"].tolist() for _ in range(2) for batch in adapted] == UNBROKEN[4:]


def test_the_manuals_example(records, monkeypatch):
    monkeypatch.chdir(records.parent.parent)
    names = {}
    exec(loop_example("Lightning"), names)
    assert names["trainer"].global_step == 60


def test_two_ranks_resume_from_the_first_ones_checkpoint(tmp_path):
    """After the filter, each rank has a position of its own, and there is no length."""
    (tmp_path / "main.py").write_text("""
import json, lightning, torch
import headrace as hr
from headrace.torch import Loader

class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(()))
        self.seen = []

    def train_dataloader(self):
        rank = hr.Rank(self.trainer.global_rank, self.trainer.world_size)
        return Loader(hr.range(24).shuffle(24).shard_by_rank(rank, "drop").filter(len).batch(3))

    def training_step(self, batch):
        self.seen.append(batch["0"].tolist())
        return self.weight * 1

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

def fit(path):
    saver = lightning.pytorch.callbacks.ModelCheckpoint(
        ".", filename="{step}", save_top_k=-1, every_n_train_steps=3)
    trainer = lightning.Trainer(accelerator="cpu", devices=2, max_epochs=2, logger=False,
                                callbacks=saver, enable_progress_bar=False)
    trainer.fit(model := Model(), ckpt_path=path)
    return model.seen, trainer.global_rank

whole, rank = fit(None)
with open(f"{rank}.json", "w") as out:
    json.dump([whole, fit("step=3.ckpt")[0]], out)
""")
    torchrun(2, tmp_path / "main.py", cwd=tmp_path)
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    for whole, resumed in ranks:
        assert len(whole) == 8 and resumed == whole[3:]
    for steps in [slice(0, 4), slice(4, 8)]:
        rows = [row for whole, _ in ranks for batch in whole[steps] for row in batch]
        assert sorted(rows) == list(range(24))
