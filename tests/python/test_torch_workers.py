import copy
import os

import pytest

import headrace as hr

torch = pytest.importorskip("torch")

from torch.utils.data import DataLoader  # noqa: E402

from headrace.torch import IterableDataset  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def draw(row, random):
    return {"0": [row["0"], random.below(1000)]}


def values(elements):
    return [element["0"].tolist() for element in elements]


def epoch(dataset, number):
    return values(dataset.iterate(seed=7, epoch=number))


def loader_of(dataset, workers, context="fork", **options):
    context = context if workers else None
    return DataLoader(
        dataset, None, num_workers=workers, multiprocessing_context=context, **options
    )


ROWS = hr.range(11).global_shuffle()
CHAINS = {
    "random map": ROWS.map(draw, random=True).cast("0", "bfloat16").prefetch(),
    "batches": hr.range(11).shuffle(5).map(draw, random=True).batch(2).cast("0", "uint32"),
    "filter": ROWS.filter(lambda row: row["0"] % 3),
    "a rank's": ROWS.shard_by_rank(hr.Rank(1, 2), "pad").map(draw, random=True).cast("0", "int16"),
    "fewer than workers": ROWS.take(2),
}


@pytest.mark.parametrize("dataset", CHAINS.values(), ids=CHAINS)
def test_any_number_of_workers_gives_the_datasets_own_epochs(dataset):
    adapted = IterableDataset(dataset, seed=7)
    for number, workers in enumerate([2, 0, 3, 1]):
        assert values(loader_of(adapted, workers)) == epoch(dataset, number)


def test_records_are_read_in_order_and_each_is_mapped_once(records, tmp_path):
    def note(row):
        with open(tmp_path / str(os.getpid()), "a") as calls:
            calls.write(".")
        return row["id"]

    rows = hr.tfrecord(records).parse_example({"id": hr.fixed("int64")})
    loader = DataLoader(
        IterableDataset(rows.map(note), seed=7), 100, num_workers=2, multiprocessing_context="fork"
    )
    assert len(loader) == 10
    assert sorted(torch.cat([batch["0"] for batch in loader]).tolist()) == list(range(1000))
    assert [len(calls.read_text()) for calls in tmp_path.iterdir()] == [500, 500]


@pytest.mark.parametrize(("rows", "size", "workers"), [(22, 5, 2), (21, 7, 2), (2, 5, 3)])
@pytest.mark.parametrize("drop_last", [False, True])
def test_a_data_loaders_length_is_true_or_unknown(rows, size, workers, drop_last):
    adapted = IterableDataset(hr.range(rows), seed=7)
    options = {"num_workers": workers, "drop_last": drop_last, "multiprocessing_context": "fork"}
    loader = DataLoader(adapted, size, **options)
    assert len(loader) == sum(1 for _ in loader) and len(adapted) == rows
    with pytest.raises(TypeError, match="no length"):
        len(DataLoader(adapted + adapted, size, **options))


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_set_epoch_reaches_persistent_workers(context):
    dataset = ROWS.map(dict)
    adapted = copy.deepcopy(IterableDataset(dataset, seed=7))
    loader = loader_of(adapted, 2, context, persistent_workers=True)
    assert [values(loader), values(loader)] == [epoch(dataset, 0), epoch(dataset, 1)]
    next(iter(loader))
    adapted.set_epoch(5)
    assert [values(loader), values(loader)] == [epoch(dataset, 5), epoch(dataset, 6)]


def test_workers_agree_on_the_epoch_after_one_died_before_it_began():
    def fail_if_second(worker):
        if worker == 1:
            raise ValueError

    adapted = IterableDataset(ROWS, seed=7)
    with pytest.raises(ValueError):
        values(loader_of(adapted, 2, worker_init_fn=fail_if_second))
    assert values(loader_of(adapted, 2)) == epoch(ROWS, 1)


def test_loops_may_overlap_or_have_the_same_base_seed():
    adapted = IterableDataset(ROWS, seed=7)
    loops = [iter(loader_of(adapted, 2)) for _ in range(2)]
    assert sorted(map(values, loops)) == sorted([epoch(ROWS, 0), epoch(ROWS, 1)])
    for number in [2, 3]:
        torch.manual_seed(0)
        assert values(loader_of(adapted, 2)) == epoch(ROWS, number)


def test_workers_cannot_divide_a_generator():
    adapted = IterableDataset(hr.from_generator(lambda: range(3)), seed=7)
    assert values(loader_of(adapted, 1)) == [0, 1, 2]
    with pytest.raises(hr.Error, match="at most one worker"):
        values(loader_of(adapted, 2))
