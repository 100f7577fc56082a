"""Arrays as tensors, on the CPU or on a device."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from headrace._epoch import Transfer
from headrace._errors import Error
from headrace._values import Element


def to_tensor(value: Any) -> Any:
    """It shares the array's memory. Strings stay bytes, in lists."""
    if isinstance(value, bytes):
        return value
    if value.dtype.kind == "O":
        return value.tolist()
    if value.dtype.kind == "V":  # ml_dtypes' bfloat16, which PyTorch does not know.
        return torch.from_numpy(value.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(value)


def to_tensors(arrays: Element) -> Element:
    return {name: to_tensor(value) for name, value in arrays.items()}


def only_tensors(batch: Element) -> dict[str, torch.Tensor]:
    return {name: value for name, value in batch.items() if isinstance(value, torch.Tensor)}


class ToCpu(Transfer):
    def send(self, arrays: Element) -> Element:
        return to_tensors(arrays)


class ToDevice(Transfer):
    def __init__(self, device: torch.device) -> None:
        self._device = device

    def send(self, arrays: Element) -> Element:
        batch = to_tensors(arrays)
        return batch | {name: part.to(self._device) for name, part in only_tensors(batch).items()}


class ToCuda(Transfer):
    """Copies the next batch on a stream of its own, while the current one is in use.

    Every CUDA call is made by the loop's thread, as it asks for a batch. During a graph capture in
    global mode, an allocation or an event query on any thread would spoil that capture.
    """

    ahead = 1

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._stream: torch.cuda.Stream | None = None  # Made late, so that a fork may come first.

    def __reduce__(self) -> tuple[Any, ...]:
        return ToCuda, (self._device,)

    def check_ready(self) -> None:
        if torch.cuda.is_current_stream_capturing():
            raise Error(
                "Loader: a batch was asked for during a CUDA graph capture, and a graph cannot "
                "fetch batches. Fetch before the capture, and copy_() into the graph's inputs."
            )

    def send(self, arrays: Element) -> tuple[Element, torch.cuda.Event]:
        if self._stream is None:
            self._stream = torch.cuda.Stream(self._device)
        batch = to_tensors(arrays)
        with torch.cuda.stream(self._stream):
            for name, tensor in only_tensors(batch).items():
                # The pinned block may be dropped at once. Its allocator knows of the copy, and
                # does not hand it out again before that is over.
                batch[name] = tensor.pin_memory().to(self._stream.device, non_blocking=True)
        return batch, self._stream.record_event()

    def receive(self, sent: tuple[Element, torch.cuda.Event]) -> Element:
        batch, copied = sent
        assert self._stream is not None
        consumer = torch.cuda.current_stream(self._stream.device)
        consumer.wait_event(copied)
        for tensor in only_tensors(batch).values():
            # Or else the next copy could take its memory while the consumer's kernels still wait.
            tensor.record_stream(consumer)
        return batch


def transfer_to(device: torch.device) -> Transfer:
    if device.type != "cuda":
        return ToCpu() if device.type == "cpu" else ToDevice(device)
    if torch.cuda.device_count() == 0:  # Unlike is_available(), it leaves a later fork possible.
        raise Error('Loader: the device is "cuda", but this PyTorch finds no GPU. Leave it out.')
    return ToCuda(device)
