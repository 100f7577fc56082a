"""The order of the CUDA calls, with stand-ins for them. test_torch_cuda.py has the real ones."""

import contextlib
import pickle
import threading

import pytest

import headrace as hr

torch = pytest.importorskip("torch")

from headrace.torch import Loader  # noqa: E402


class FakeCuda:
    def __init__(self, monkeypatch):
        self.calls, self.threads = [], set()
        self.is_capturing, self.is_full = False, False
        self.current = self.Stream(self, "main")
        for owner, name, stand_in in [
            (torch.cuda, "device_count", lambda: 1),
            (torch.cuda, "is_current_stream_capturing", lambda: self.is_capturing),
            (torch.cuda, "Stream", lambda device: self.Stream(self, "side")),
            (torch.cuda, "stream", self.use),
            (torch.cuda, "current_stream", lambda device: self.current),
            (torch.Tensor, "pin_memory", lambda tensor: self.pin(tensor)),
            (torch.Tensor, "to", lambda tensor, device, non_blocking: self.copy(tensor)),
            (torch.Tensor, "record_stream", lambda tensor, stream: self.keep(tensor, stream)),
        ]:
            monkeypatch.setattr(owner, name, stand_in)

    class Stream:
        device = "cuda:0"

        def __init__(self, cuda, name):
            self.cuda, self.name, self.last_copy = cuda, name, None

        def record_event(self):
            return f"{self.name} after {self.last_copy}"

        def wait_event(self, event):
            self.cuda.log(f"{self.name} waits for {event}")

    @contextlib.contextmanager
    def use(self, stream):
        before, self.current = self.current, stream
        try:
            yield
        finally:
            self.current = before

    def log(self, call):
        self.calls.append(call)
        self.threads.add(threading.current_thread())

    def pin(self, tensor):
        if self.is_full:
            raise torch.cuda.OutOfMemoryError
        self.log(f"pin {tensor.item()}")
        return tensor.clone()

    def copy(self, tensor):
        self.current.last_copy = tensor.item()
        self.log(f"{self.current.name} copies {tensor.item()}")
        return tensor.clone()

    def keep(self, tensor, stream):
        self.log(f"{stream.name} keeps {tensor.item()}")

    def take_calls(self):
        calls, self.calls = self.calls, []
        return calls


@pytest.fixture
def cuda(monkeypatch):
    return FakeCuda(monkeypatch)


def test_one_batch_is_copied_ahead_and_only_by_the_loops_thread(cuda):
    loader = Loader(hr.range(3).prefetch(), device="cuda")
    loop = iter(loader)
    next(loop)
    assert cuda.take_calls() == [
        *["pin 0", "side copies 0", "pin 1", "side copies 1"],
        *["main waits for side after 0", "main keeps 0"],
    ]
    resumed = pickle.loads(pickle.dumps(Loader(hr.range(3), device="cuda")))
    resumed.load_state_dict(loader.state_dict())
    with cuda.use(cuda.Stream(cuda, "own")):
        next(loop)
    assert cuda.take_calls() == [
        *["pin 2", "side copies 2"],
        *["own waits for side after 1", "own keeps 1"],
    ]
    assert len(list(loop)) == 1
    assert cuda.take_calls() == ["main waits for side after 2", "main keeps 2"]
    assert [batch["0"] for batch in resumed] == [1, 2]
    assert cuda.threads == {threading.current_thread()}


def test_a_fetch_during_a_capture_makes_no_call_and_loses_nothing(cuda):
    loop = iter(Loader(hr.range(3), device="cuda"))
    next(loop)
    cuda.calls, cuda.is_capturing = [], True
    with pytest.raises(hr.Error, match="graph capture"):
        next(loop)
    assert cuda.calls == []
    cuda.is_capturing = False
    assert [batch["0"] for batch in loop] == [1, 2]


def test_a_failure_comes_in_its_turn_and_loses_nothing(cuda):
    loop = iter(Loader(hr.range(4), device="cuda"))
    next(loop)
    cuda.is_full = True
    assert next(loop)["0"] == 1
    with pytest.raises(torch.cuda.OutOfMemoryError):
        next(loop)
    cuda.is_full = False
    assert [batch["0"] for batch in loop] == [2, 3]


def test_a_generator_is_not_read_ahead(cuda):
    next(iter(Loader(hr.from_generator(lambda: range(3)), device="cuda")))
    assert "pin 0" in cuda.calls and "pin 1" not in cuda.calls


def test_no_gpu_is_an_error_at_once(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with pytest.raises(hr.Error, match="finds no GPU"):
        Loader(hr.range(3), device="cuda")
