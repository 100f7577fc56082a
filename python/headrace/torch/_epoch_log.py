"""Lets a DataLoader's workers agree on their epoch.

A DataLoader tells its dataset nothing when a loop begins, and each worker has only a copy. So the
copies share a file. Each worker appends that it has begun, and all read the same order from that.
It takes no lock, and holds if loops overlap or a worker is killed before it has begun.
"""

import fcntl
import multiprocessing.context
import multiprocessing.reduction
import os
import struct
import tempfile
import weakref
from collections import Counter
from typing import Any

import torch

# The process that runs the loops; a loop's seed and number of workers; a worker or an epoch.
ENTRY = struct.Struct("4q")
SETS_EPOCH, HOLDS_EPOCH = -1, -2  # In the place of the number of workers.
NO_EPOCH = -1


def process_of_loops() -> int:
    """Ranks that were started from one process share its file, but not their epochs."""
    parent = multiprocessing.parent_process() if torch.utils.data.get_worker_info() else None
    return (parent and parent.pid) or os.getpid()


class EpochLog:
    def __init__(self, first_epoch: int = 0, shared: Any = None) -> None:
        if shared is None:
            with tempfile.TemporaryFile() as file:
                self._descriptor = os.dup(file.fileno())
            fcntl.fcntl(self._descriptor, fcntl.F_SETFL, os.O_APPEND)
        else:
            self._descriptor = shared.detach()
        weakref.finalize(self, os.close, self._descriptor)
        self._first_epoch = first_epoch
        self._bytes_read = 0
        self._next_epochs: dict[int, int] = {}
        self._held_epochs: dict[int, int] = {}
        self._begun: Counter[tuple[int, ...]] = Counter()
        self._epochs: dict[tuple[int, ...], int] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        if multiprocessing.context.get_spawning_popen() is not None:
            shared = multiprocessing.reduction.DupFd(self._descriptor)
            return EpochLog, (self._first_epoch, shared)
        self._catch_up()
        return EpochLog, (self._next_epochs.get(process_of_loops(), self._first_epoch),)

    def set_next(self, epoch: int) -> None:
        self._first_epoch = epoch  # For ranks that are started later.
        os.write(self._descriptor, ENTRY.pack(process_of_loops(), 0, SETS_EPOCH, epoch))

    def hold(self, epoch: int | None) -> None:
        """Makes every loop this epoch, however many begin, until it is given None."""
        number = NO_EPOCH if epoch is None else epoch
        os.write(self._descriptor, ENTRY.pack(process_of_loops(), 0, HOLDS_EPOCH, number))

    def begin_loop(self) -> int:
        """Returns its epoch. All workers of a loop have the same base seed, but so may the next."""
        info = torch.utils.data.get_worker_info()
        seed, workers, worker = (
            (info.seed - info.id, info.num_workers, info.id) if info else (0,) * 3
        )
        entry = process_of_loops(), seed, workers, worker
        os.write(self._descriptor, ENTRY.pack(*entry))
        self._catch_up()
        return self._epochs[self._latest_loop_of(entry)]

    def _latest_loop_of(self, entry: tuple[int, ...]) -> tuple[int, ...]:
        return *entry[:3], self._begun[entry]

    def _catch_up(self) -> None:
        size = os.fstat(self._descriptor).st_size // ENTRY.size * ENTRY.size
        news = os.pread(self._descriptor, size - self._bytes_read, self._bytes_read)
        self._bytes_read += len(news)
        for entry in ENTRY.iter_unpack(news):
            process, _, workers, number = entry
            if workers == SETS_EPOCH:
                self._next_epochs[process] = number
                continue
            if workers == HOLDS_EPOCH:
                self._held_epochs[process] = number
                continue
            self._begun[entry] += 1
            if (loop := self._latest_loop_of(entry)) not in self._epochs:
                held = self._held_epochs.get(process, NO_EPOCH)
                following = self._next_epochs.get(process, self._first_epoch)
                self._epochs[loop] = following if held == NO_EPOCH else held
                self._next_epochs[process] = self._epochs[loop] + 1
