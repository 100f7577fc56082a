"""Reading one epoch, and knowing the place after each of its batches."""

import contextlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from headrace._errors import Error
from headrace._pipeline import Pipeline
from headrace._values import Element


@dataclass(frozen=True)
class Place:
    """Before or after a batch."""

    epoch: int
    batches: int = 0
    """Of that epoch, that lie before it."""
    save: Callable[[], bytes] | None = None
    """Gives its position. Without one, it is reached by reading from the epoch's start."""
    next_epoch: int | None = None
    """What follows this epoch, if set_epoch() has said so."""


class Transfer:
    """Turns arrays into a framework's batch, in two halves. Only the loop's thread calls it."""

    ahead = 0
    """How many later batches have been sent when one is received."""

    def check_ready(self) -> None:
        """Comes before the other two, and may refuse."""

    def send(self, arrays: Element) -> Any:
        return arrays

    def receive(self, sent: Any) -> Element:
        return sent  # type: ignore[no-any-return]


class EpochReader:
    """Gives each batch with the place after it. It has no thread: the pipeline reads ahead."""

    def __init__(self, run: Pipeline, start: Place, transfer: Transfer, ahead: int) -> None:
        self._run = run
        self._start = start
        self._transfer = transfer
        self._ahead = ahead
        self._batches = start.batches if start.save else 0
        self._unsent: Element | None = None
        self._sent: deque[tuple[Any, Place]] = deque()
        self._failure: Exception | None = None

    def __del__(self) -> None:
        with contextlib.suppress(Error):  # In a forked child, the threads are not ours.
            self._run.cancel()  # A place may keep the pipeline, to save it.

    def __next__(self) -> tuple[Element, Place]:
        self._transfer.check_ready()
        self._reach_start()
        while len(self._sent) <= self._ahead and self._failure is None:
            try:
                self._send_next()
            except Exception as failure:  # Or the end. The batches before it come first.
                self._failure = failure
        if self._failure is not None and not self._sent:
            try:
                raise self._failure
            finally:
                self._failure = None
        batch = self._transfer.receive(self._sent[0][0])
        return batch, self._sent.popleft()[1]

    def _reach_start(self) -> None:
        while self._batches < self._start.batches:
            if next(self._run, None) is None:
                raise Error(
                    f"resume: {self._start.batches:,} batches were to be skipped, but epoch "
                    f"{self._start.epoch} has only {self._batches:,}. If they were counted over "
                    "several epochs, add repeat() to the dataset."
                )
            self._batches += 1

    def _send_next(self) -> None:
        if self._unsent is None:
            self._unsent = next(self._run)
            self._batches += 1
        loop = self._run._loop
        place = Place(self._start.epoch, self._batches, partial(loop.save, loop.mark()))
        self._sent.append((self._transfer.send(self._unsent), place))
        self._unsent = None
