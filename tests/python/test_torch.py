import json
import runpy

import pytest
from support import EXAMPLES, loop_example, python_blocks, run_script, torchrun

import headrace as hr

torch = pytest.importorskip("torch")


def weights_in(checkpoint):
    return torch.cat([part.flatten() for part in torch.load(checkpoint)["model"].values()])


def test_tensors_share_a_batchs_memory():
    array = next(iter(hr.range(6).batch(6)))["0"]
    tensor = torch.from_dlpack(array)
    assert tensor.data_ptr() == array.ctypes.data
    del array
    assert next(iter(hr.from_tensors(tensor[::2])))["0"].tolist() == [0, 2, 4]


@pytest.mark.parametrize("heading", ["PyTorch", "DataLoader and StatefulDataLoader"])
def test_the_manuals_examples(heading, records, monkeypatch):
    monkeypatch.chdir(records.parent.parent)
    exec(loop_example(heading), {})


def test_the_manuals_first_page_trains_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write, read, train = python_blocks("docs/start.md")
    names = {}
    torch.manual_seed(0)
    exec(write + read + train, names)
    unbroken = names["model"].weight

    (tmp_path / "checkpoint.pt").unlink()
    torch.manual_seed(0)
    with pytest.raises(KeyboardInterrupt):
        exec(train + "        if epoch == 1: raise KeyboardInterrupt", names)
    exec(train, names)
    assert torch.equal(names["model"].weight, unbroken)


def test_the_readmes_example(records, monkeypatch):
    monkeypatch.chdir(records.parent.parent)
    [code] = python_blocks("README.md")
    batches = []
    exec(code, {"train": batches.append})
    assert [len(batch["label"]) for batch in batches] == [256, 256, 256, 232] * 3
    assert not torch.equal(batches[0]["label"], batches[4]["label"])


def test_the_recommender_recipe_gives_each_row_its_own_bags(tmp_path, monkeypatch):
    """A row is a click just if it has the tag "new", which only its own bag can tell."""
    monkeypatch.chdir(tmp_path)
    writing, recipe = python_blocks("docs/recommenders.md")
    names = {}
    exec(writing, names)
    assert hr.tfrecord("clicks").count() == 1000
    with hr.RecordWriter("clicks/data@2.tfrecord", overwrite=True) as writer:
        for i in range(4096):
            row = {"click": i % 2, "age": i % 7 / 7, "history": [i % 11] * (1 + i % 131)}
            row["tags"] = ["old"] * (i % 3) + ["new"] * (i % 2)
            writer.write(hr.Example({name: value for name, value in row.items() if value != []}))
    torch.manual_seed(0)
    exec(recipe, names)
    assert names["loss"] < 0.1
    assert names["batch"]["history_offsets"].diff().max() == 100


def test_training_stops_within_an_epoch_and_resumes_exactly(records, tmp_path, monkeypatch, capsys):
    def train(checkpoint, *options):
        monkeypatch.setattr("sys.argv", ["", str(records), str(tmp_path / checkpoint), *options])
        runpy.run_path(str(EXAMPLES / "train_pytorch.py"))
        return capsys.readouterr().out.splitlines()

    whole = train("whole.pt")
    assert len(whole) == 40
    assert float(whole[-1].split()[-1]) < float(whole[0].split()[-1]) / 10
    assert train("parts.pt", "--stop-at", "13") == whole[:13]
    assert train("parts.pt") == whole[13:]
    assert torch.equal(weights_in(tmp_path / "parts.pt"), weights_in(tmp_path / "whole.pt"))


def run_example(ranks, name, *arguments):
    return [json.loads(line) for line in torchrun(ranks, EXAMPLES / name, *arguments)]


@pytest.mark.skipif(torch.__version__ < "2", reason="that torchrun fails on Python 3.11")
def test_ranks_see_each_record_once_an_epoch_and_resume_as_fewer(records, tmp_path):
    # An epoch has 16 steps. Two ranks do all of the first, and a part of the second.
    steps = run_example(2, "train_torchrun.py", records, tmp_path / "model.pt", "--stop-at", "21")
    assert sorted((step["step"], step["rank"]) for step in steps) == [
        (step, rank) for step in range(1, 22) for rank in range(2)
    ]
    steps += run_example(1, "train_torchrun.py", records, tmp_path / "model.pt")
    epochs = [[], []]
    for step in steps:
        epochs[(step["step"] - 1) // 16] += step["ids"]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(1000))


@pytest.mark.skipif(torch.__version__ < "2", reason="that torchrun fails on Python 3.11")
def test_pretraining_on_two_ranks_resumes_exactly(records, tmp_path):
    def pretrain(checkpoint, *options):
        return run_example(2, "pretrain_torchrun.py", records, tmp_path / checkpoint, *options)

    losses = pretrain("whole.pt")
    assert len(losses) == 30 and losses[-1] < losses[0] - 0.5
    assert pretrain("parts.pt", "--stop-at", "13") + pretrain("parts.pt") == losses
    assert torch.equal(weights_in(tmp_path / "parts.pt"), weights_in(tmp_path / "whole.pt"))


def test_a_data_loaders_workers():
    code = """
        import torch  # After headrace. The examples have it before.

        inherited = iter(hr.range(9).repeat().prefetch())
        next(inherited)

        class Fresh(torch.utils.data.IterableDataset):
            def __iter__(self):
                return iter(hr.range(6).shard(2, torch.utils.data.get_worker_info().id))

        class Inherited(torch.utils.data.IterableDataset):
            def __iter__(self):
                return inherited

        def load(dataset):
            loader = torch.utils.data.DataLoader(
                dataset, batch_size=None, num_workers=2, multiprocessing_context="fork"
            )
            return [int(row["0"]) for row in loader]

        print(load(Fresh()))
        try:
            load(Inherited())
        except hr.Error as error:
            print("forked" in str(error))
        """
    assert run_script(code).stdout == "[0, 1, 2, 3, 4, 5]\nTrue\n"
