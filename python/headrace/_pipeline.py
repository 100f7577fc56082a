"""One run through a Dataset, and its statistics."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

from headrace import _native
from headrace._errors import Cancelled, Error
from headrace._node import Node
from headrace._values import Element

if TYPE_CHECKING:
    from typing_extensions import Self

atexit.register(_native.stop_all)


def end_daemon_at_exit() -> None:
    if _native.is_exiting() and threading.current_thread().daemon:
        raise SystemExit from None  # That ends a thread without a traceback.


@dataclass(frozen=True)
class StageStats:
    """What one op of a pipeline has done so far, rows read ahead and replayed included."""

    name: str
    depth: int
    """0 for the last op, 1 for its inputs, and so on."""
    rows: int
    bytes: int
    errors: int
    """Bad rows that it has passed on or, for ignore_errors, skipped."""
    seconds: float
    """In this op itself, summed over threads."""
    buffer_fill: float | None
    """For an op that reads ahead, how full its buffer was on average, from 0 to 1."""
    running: bool
    """A thread is in it now. This finds a function that never returns."""


@dataclass(frozen=True)
class Stats:
    """A pipeline's stages, the last op first. It prints as a table."""

    stages: tuple[StageStats, ...]
    bottleneck: str | None
    """The stage with the most time for each thread that it can use."""
    _table: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._table


class Pipeline:
    """An iterator over a Dataset, from Dataset.iterate(). A second loop over it continues.

    Threads may share one: each element goes to one of them. Its own threads stop when it ends,
    fails, or is cancelled or dropped. A wait that Ctrl-C interrupts loses nothing.
    """

    def __init__(self, dataset: Node, options: Mapping[str, Any], resume: bytes | None) -> None:
        end_daemon_at_exit()
        self._loop = dataset._native.iterate(**options, resume=resume)
        self._dataset = dataset
        self._options = options

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Element:
        try:
            element = self._loop.next()
        except Cancelled:
            end_daemon_at_exit()
            raise
        if element is None:
            raise StopIteration
        return element

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Pipeline cannot be pickled or copied. Its state_dict() can.")

    def save(self) -> bytes:
        """The position just after the last element fetched, for `iterate(resume=...)`.

        It is the same as in C++, and works after an error, Ctrl-C or cancel() too.
        """
        return self._loop.save(self._loop.mark())

    def state_dict(self) -> dict[str, Any]:
        """The position, as text in a dict, which any checkpoint format can hold."""
        return {"position": self.save().hex()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes on from a state_dict(). One that does not fit raises, and changes nothing."""
        try:
            position = bytes.fromhex(state_dict["position"])
        except (KeyError, TypeError, ValueError):
            raise Error("load_state_dict: this is not what state_dict() gave.") from None
        self._loop = self._dataset._native.iterate(**self._options, resume=position)

    def cancel(self) -> None:
        """Stops the threads, and makes the waiting or the next fetch raise Cancelled."""
        self._loop.cancel()

    def stats(self) -> Stats:
        """What each op has done so far."""
        stages, bottleneck, table = self._loop.stats()
        return Stats(tuple(StageStats(*stage) for stage in stages), bottleneck or None, table)

    def seed(self) -> int:
        """The seed given, resumed or drawn."""
        return self._loop.seed()
