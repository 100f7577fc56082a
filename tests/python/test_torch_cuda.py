"""Loader(device="cuda") on a real GPU. Without one, all are skipped. It needs no other file."""

import time

import numpy as np
import pytest

import headrace as hr

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

from headrace.torch import Loader  # noqa: E402

COUNT, WIDTH = 24, 1 << 20
DELAY = 100_000_000  # Cycles, or about 50 ms: far longer than making and copying a batch.


def large_batches(width_of=lambda number: WIDTH):
    """Batch n has 4 MB or so of the number n."""
    return hr.range(COUNT).map(lambda row: np.full(width_of(int(row["0"])), row["0"], np.int32))


def is_intact(extremes):
    return torch.stack(extremes).tolist() == [[number, number] for number in range(COUNT)]


def read_late(loader):
    """Each batch is dropped long before the GPU comes to read it."""
    extremes = []
    for batch in loader:
        torch.cuda._sleep(DELAY)
        extremes.append(torch.stack(batch["0"].aminmax()))
    return extremes


def read_before_the_copies_end(loader):
    """Each batch is read, and its pinned block dropped, long before the GPU comes to copy it."""
    extremes = []
    for batch in loader:
        extremes.append(torch.stack(batch["0"].aminmax()))
        with torch.cuda.stream(loader._transfer._stream):
            torch.cuda._sleep(DELAY)
    return extremes


@pytest.mark.parametrize("index", range(max(1, min(2, torch.cuda.device_count()))))
def test_every_type_arrives(index):
    names = ["bool", "uint8", "int32", "uint32", "int64", "uint64", "float16", "bfloat16"]
    rows = hr.from_tensor_slices(
        {name: [0, 1, 1] for name in names} | {"text": ["a", "b", "c"], "none": np.zeros((3, 0))}
    )
    for name in names:
        rows = rows.cast(name, name)
    [batch] = Loader(rows.batch(3), device=f"cuda:{index}")
    assert batch["text"] == [b"a", b"b", b"c"] and batch["none"].shape == (3, 0)
    for name in names:
        assert batch[name].device == torch.device("cuda", index)
        assert batch[name].dtype == getattr(torch, name) and batch[name].cpu().tolist() == [0, 1, 1]
    assert torch.cuda.current_device() == 0


@pytest.mark.parametrize("read", [read_late, read_before_the_copies_end])
@pytest.mark.parametrize("has_own_stream", [False, True])
def test_batches_are_intact_whichever_stream_is_late(read, has_own_stream):
    loader = Loader(large_batches(), device="cuda")
    with torch.cuda.stream(torch.cuda.Stream() if has_own_stream else None):
        for _ in range(2):  # By the second epoch no allocation synchronises the device.
            assert is_intact(read(loader))


@pytest.mark.parametrize(
    ("read", "owner", "guard"),
    [(read_late, "Tensor", "record_stream"), (read_before_the_copies_end, "Stream", "wait_event")],
)
def test_that_would_fail_without_its_guard(read, owner, guard, monkeypatch):
    kind = torch.Tensor if owner == "Tensor" else torch.cuda.Stream
    monkeypatch.setattr(kind, guard, lambda *_: None)
    loader = Loader(large_batches(), device="cuda")
    outcomes = [is_intact(read(loader)) for _ in range(2)]
    torch.cuda.synchronize()
    assert not all(outcomes)


def test_a_graph_is_captured_during_loading():
    """Batches grow, so any thread that went on copying would have to allocate."""
    batches = large_batches(lambda number: WIDTH * (1 + number)).prefetch()
    loop = iter(Loader(batches, device="cuda"))
    batch = next(loop)
    given = batch["0"][-8:].clone()
    doubled = given * 2  # It loads the kernel.

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="global"):
        time.sleep(0.5)
        del batch
        with pytest.raises(hr.Error, match="during a CUDA graph capture"):
            next(loop)
        doubled = given * 2

    results = []
    for batch in loop:
        given.copy_(batch["0"][-8:])
        graph.replay()
        results.append(doubled.clone())
    assert torch.stack(results).tolist() == [[2 * number] * 8 for number in range(1, COUNT)]


def test_the_state_is_not_ahead_as_the_copies_are():
    batches = hr.range(20).shuffle(20).batch(4)
    loader, resumed = Loader(batches, device="cuda"), Loader(batches, device="cuda")
    loop = iter(loader)
    next(loop)
    resumed.load_state_dict(loader.state_dict())
    rest = [batch["0"].tolist() for batch in resumed]
    assert len(rest) == 4 and rest == [batch["0"].tolist() for batch in loop]


def test_memory_stays_flat():
    loader = Loader(large_batches(), device="cuda")
    before = torch.cuda.memory_allocated()
    for _ in loader:
        torch.cuda.synchronize()
        assert torch.cuda.memory_allocated() - before <= 4 * (4 * WIDTH)
