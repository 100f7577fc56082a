import gzip
import io
import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import run_script, wait_until

import headrace as hr
from headrace._values import NUMERIC_NAMES

torch = pytest.importorskip("torch")

from headrace.torch import Loader  # noqa: E402

BATCHES = hr.range(20).shuffle(20).batch(6)
FEATURES = {"id": hr.fixed("int64"), "tokens": hr.varlen("int64")}


def values(batches):
    return [batch["0"].tolist() for batch in batches]


def epoch(number, dataset=BATCHES):
    return values(dataset.iterate(seed=7, epoch=number))


def stored(state):
    file = io.BytesIO()
    torch.save(state, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


def test_each_loop_is_the_next_epoch():
    loader = Loader(BATCHES, seed=7)
    iter(loader)  # Frameworks do this just to see that they can.
    assert [values(loader), values(loader)] == [epoch(0), epoch(1)]
    assert epoch(0) != epoch(1)
    list(itertools.islice(loader, 2))
    assert loader.epoch == 2 and values(loader) == epoch(3) and loader.epoch == 4
    loader.set_epoch(1)
    assert [values(loader), values(loader)] == [epoch(1), epoch(2)]
    assert loader.stats().stages[0].rows == 4


@pytest.mark.parametrize("delivered", [0, 1, 3])
@pytest.mark.parametrize("looks", [1, 3])
def test_a_look_at_a_batch_costs_a_run_nothing(delivered, looks):
    first, loader = Loader(BATCHES, seed=7), Loader(BATCHES, seed=7)
    list(itertools.islice(first, delivered))
    loader.load_state_dict(first.state_dict())
    start = loader.epoch
    for _ in range(looks):
        next(iter(loader))
    assert loader.epoch == start
    if looks > 1:
        loader.set_epoch(loader.epoch)
    assert [values(loader), values(loader)] == [epoch(0)[delivered:], epoch(1)]


def test_look_after_look_moves_on_and_so_do_loops_side_by_side():
    loader = Loader(BATCHES, seed=7)
    looks = values(next(iter(loader)) for _ in range(4))
    assert looks == [epoch(number)[0] for number in (0, 0, 1, 2)]
    loader.set_epoch(0)
    one, other = zip(*zip(loader, loader, strict=True), strict=True)
    assert [values(one), values(other)] == [epoch(0), epoch(1)]


def test_without_a_seed_one_is_drawn_and_kept():
    loader = Loader(BATCHES)
    first = values(loader)
    state = stored(loader.state_dict())
    assert first == values(BATCHES.iterate(seed=state["seed"])) != values(Loader(BATCHES))
    resumed = Loader(BATCHES)
    resumed.load_state_dict(state)
    assert values(resumed) == values(loader)

    divided = Loader(hr.range(9).shuffle(9).repeat(2).shard_by_rank(hr.Rank(0, 2), "drop"))
    for _ in range(2):
        with pytest.raises(hr.Error, match="same seed"):
            list(divided)


def test_resuming_at_every_place_goes_on_as_the_loop_would_have():
    loader = Loader(BATCHES, seed=7)
    cases = []
    for number in range(2):
        cases.append((stored(loader.state_dict()), number, 0))
        cases += [(stored(loader.state_dict()), number, i + 1) for i, _ in enumerate(loader)]
    for (state, number, delivered), sets_epoch in itertools.product(cases, [False, True]):
        resumed = Loader(BATCHES, threads=1)
        resumed.load_state_dict(state)
        assert resumed.epoch == number
        if sets_epoch:
            resumed.set_epoch(number)
        assert resumed.state_dict() == state
        assert [values(resumed), values(resumed)] == [epoch(number)[delivered:], epoch(number + 1)]


def test_loading_within_a_loop_rolls_it_back():
    loader = Loader(BATCHES, seed=7)
    loop = iter(loader)
    next(loop)
    state = loader.state_dict()
    next(loop)
    loader.load_state_dict(state)
    assert [values(loop), values(loader)] == [epoch(0)[1:], epoch(1)]


@pytest.mark.parametrize(
    ("disturb", "following"),
    [(lambda loader: next(iter(loader)), 1), (values, 1), (lambda loader: loader.set_epoch(5), 5)],
    ids=["a look", "a whole loop", "set_epoch"],
)
def test_a_resumed_loop_is_followed_by_the_same_epoch(disturb, following):
    loader, resumed = Loader(BATCHES, seed=7), Loader(BATCHES)
    loop = iter(loader)
    next(loop)
    disturb(loader)
    next(loop)
    resumed.load_state_dict(stored(loader.state_dict()))
    assert values(loop) == values(resumed) == epoch(0)[2:]
    assert values(loader) == values(resumed) == epoch(following)


def test_a_state_that_describes_an_inner_loop_stops_the_outer():
    loader = Loader(BATCHES, seed=7)
    loop = iter(loader)
    next(loop)
    next(iter(loader))
    loader.state_dict()
    with pytest.raises(hr.Error, match="a Loader of its own"):
        next(loop)


def test_a_state_that_does_not_fit_changes_nothing():
    def state_of(dataset, seed):
        other = Loader(dataset, seed=seed)
        next(iter(other))
        return other.state_dict()

    loader = Loader(BATCHES, seed=7)
    for state, message in [
        (state_of(BATCHES, 8), "the seed 8, not 7"),
        (state_of(hr.range(20).shuffle(20).batch(5), 7), r"batch\(5\)"),
        (state_of(BATCHES, 7) | {"epoch": 1}, "epoch"),
        (state_of(BATCHES, 7) | {"position": ""}, "another dataset"),
        (iter(BATCHES).state_dict(), "not what"),
        (None, "not what"),
    ]:
        with pytest.raises(hr.Error, match=message):
            loader.load_state_dict(state)
    assert values(loader) == epoch(0)

    changed = Loader(hr.range(20).shuffle(20).batch(14), allow_changes=True)
    changed.load_state_dict(state_of(BATCHES, 7))
    assert values(changed) == [list(itertools.chain(*epoch(0)[1:]))]


def test_a_ranks_own_position_is_refused_outside_a_job():
    def loader(index):
        return Loader(hr.range(20).shard_by_rank(hr.Rank(index, 2), "drop").shuffle(4), seed=7)

    first = loader(0)
    next(iter(first))
    with pytest.raises(hr.Error, match="position of its own"):
        loader(1).load_state_dict(first.state_dict())


def test_after_an_error_the_state_is_that_of_the_last_batch():
    broken = {12}
    loader = Loader(hr.range(20).map(lambda row: 1 // (int(row["0"]) not in broken)).batch(6))
    loop = iter(loader)
    assert len(list(itertools.islice(loop, 2))) == 2
    for _ in range(2):
        with pytest.raises((ZeroDivisionError, hr.Error), match="by zero"):
            next(loop)
    broken.clear()
    loader.load_state_dict(loader.state_dict())
    assert values(loader) == [[1] * 6, [1] * 2]


def test_a_generator_resumes_only_between_epochs():
    loader = Loader(hr.from_generator(lambda: range(3)))
    next(iter(loader))
    with pytest.warns(UserWarning, match="will not load"):
        state = loader.state_dict()
    with pytest.raises(hr.Error, match="from_generator cannot give its rows again"):
        loader.load_state_dict(state)
    assert values(loader) == [0, 1, 2]
    loader.load_state_dict(loader.state_dict())
    assert loader.epoch == 2


def test_skipping():
    loader = Loader(BATCHES, seed=7).skip(3)
    loader.set_epoch(2)
    assert [values(loader), values(loader)] == [epoch(2)[3:], epoch(3)]
    with pytest.raises(hr.Error, match=r"5 batches .* only 4"):
        list(loader.skip(5))


def test_a_copy_goes_on_from_the_same_place():
    loader = Loader(BATCHES, seed=7)
    loop = iter(loader)
    next(loop)
    again = pickle.loads(pickle.dumps(loader))
    assert again.state_dict() == loader.state_dict() and values(again) == epoch(1)
    loader.load_state_dict(loader.state_dict())
    assert values(pickle.loads(pickle.dumps(loader))) == epoch(0)[1:]


def test_lengths(records, tmp_path):
    packed = tmp_path / "packed.gz"
    packed.write_bytes(gzip.compress(next(records.glob("*0-of*.tfrecord")).read_bytes()))
    with hr.RecordWriter(tmp_path / "episodes.tfrecord") as out:
        for size in range(1, 6):
            out.write({"steps/x": list(range(size))})
    episodes = hr.tfrecord(tmp_path / "episodes.tfrecord")
    steps = episodes.parse_example({"steps/x": hr.varlen("int64")}).steps()
    files = hr.tfrecord(records, shuffle_files=True, num_parallel_reads=2)
    rank = hr.Rank(2, 3)
    for dataset in [
        BATCHES,
        hr.range(0),
        files.shuffle(100).repeat(2).parse_example(FEATURES).padded_batch(64).prefetch(),
        files.shard_by_rank(rank, "pad").batch(7, drop_remainder=True),
        hr.tfrecord(records).shard_by_rank(rank, "keep").batch(9),
        hr.tfrecord(records).global_shuffle().shard_by_rank(rank, "pad", global_batch_size=64),
        files.repeat().parse_example(FEATURES).pack("tokens", 64).take(5),
        hr.tfrecord(packed).concatenate(files).batch(100),
        steps.global_shuffle().batch(2),
    ]:
        loader = Loader(dataset, seed=7)
        assert len(loader) == sum(1 for _ in loader) and loader
    for dataset in [files.repeat(), files.filter(len), files.ignore_errors(), steps]:
        with pytest.raises(TypeError, match="no length"):
            len(Loader(dataset))


def test_large_files_are_counted_only_by_index_or_for_a_global_shuffle(
    records, tmp_path, monkeypatch
):
    monkeypatch.setattr("headrace._length.MOST_BYTES_TO_COUNT", 1000)
    bare = tmp_path / "bare.tfrecord"
    bare.write_bytes(next(records.glob("*0-of*.tfrecord")).read_bytes())
    assert len(Loader(hr.tfrecord(records))) == 1000
    assert len(Loader(hr.tfrecord(bare).global_shuffle())) == 334
    with pytest.raises(TypeError, match="recordtool index"):
        len(Loader(hr.tfrecord(bare)))


@pytest.mark.parametrize("name", sorted(NUMERIC_NAMES))
def test_every_type_keeps_its_values(name):
    [batch] = Loader(hr.from_tensor_slices([0, 1, 1]).cast("0", name).batch(3))
    assert batch["0"].dtype == getattr(torch, name) and batch["0"].tolist() == [0, 1, 1]
    [row] = Loader(hr.from_tensors(1).cast("0", name))
    assert row["0"].shape == () and row["0"].item() == 1


def test_strings_and_ragged_batches():
    def make(row):
        return {"name": "ab"[row["0"]], "items": np.zeros((0, 2), np.float32)}

    schema = {"name": ("string", []), "items": ("float32", [None, 2])}
    rows = hr.range(2).map(make, schema=schema)
    assert next(iter(Loader(rows)))["name"] == b"a"
    for device in ["cpu", "meta"]:
        [batch] = Loader(rows.ragged_batch(2), device=device)
        assert batch["name"] == [b"a", b"b"] and batch["items"].shape == (0, 2)
        assert batch["items_offsets"].shape == (3,) and batch["items"].device.type == device


def test_tensors_share_the_batchs_memory_and_keep_it(monkeypatch):
    addresses = []
    fetch = hr.Pipeline.__next__

    def note_address(run):
        batch = fetch(run)
        addresses.append(batch["0"].ctypes.data)
        return batch

    monkeypatch.setattr(hr.Pipeline, "__next__", note_address)
    batches = list(Loader(hr.range(200).cast("0", "bfloat16").batch(2)))
    assert [batch["0"].data_ptr() for batch in batches] == addresses
    assert torch.cat([batch["0"] for batch in batches]).tolist() == list(range(200))


def test_leaving_a_loop_stops_its_threads_and_keeps_its_place():
    def own_threads():
        return sum(
            "headrace" in task.read_text() for task in Path("/proc/self/task").glob("*/comm")
        )

    before = own_threads()
    loader = Loader(hr.range(9).repeat().batch(3).prefetch())
    for _ in loader:
        assert own_threads() > before
        break
    wait_until(lambda: own_threads() <= before)
    loader.load_state_dict(loader.state_dict())
    assert next(iter(loader))["0"].tolist() == [3, 4, 5]


def test_misuse_is_refused():
    with pytest.raises(TypeError, match="a Dataset is needed, not Pipeline"):
        Loader(iter(BATCHES))
    with pytest.raises(ValueError, match="epoch must be from 0"):
        Loader(BATCHES).set_epoch(-1)
    with pytest.raises(TypeError, match="seed must be an integer"):
        Loader(BATCHES, seed=0.5)
    with pytest.raises(TypeError, match="IterableDataset"):
        list(torch.utils.data.DataLoader(Loader(BATCHES)))


def test_pytorch_is_imported_only_when_asked_for():
    assert run_script("print('torch' in sys.modules)").stdout == "False\n"
