"""A Dataset as the dataset of a DataLoader, which may have workers."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch

from headrace import _native
from headrace._agreement import agree, must_agree, warn_if_undivided
from headrace._dataset import Dataset, check_dataset
from headrace._errors import Error
from headrace._length import find_length
from headrace._loader import whole_number
from headrace._pipeline import Pipeline
from headrace._rank import Rank
from headrace._values import Element
from headrace.torch._callers import find_caller
from headrace.torch._epoch_log import EpochLog
from headrace.torch._job import current_job
from headrace.torch._lightning import note_length_asked
from headrace.torch._transfers import to_tensors

if TYPE_CHECKING:
    from typing_extensions import Self


def share_of_worker(dataset: Dataset, worker: Rank) -> Dataset:
    """Every so many elements, chosen before the last ops that only change each, to save work."""
    if worker.world_size == 1:
        return dataset
    properties = _native.properties_of(dataset._native)
    if op := properties["unreplayable_op"]:
        raise Error(
            f"IterableDataset: {op} may give each worker other rows, so they cannot divide them. "
            "Use at most one worker."
        )
    # shard_by_rank() keeps each row's random draws, and reads no others where it can. But it cannot
    # come twice, and after shard() rows have other numbers, and so other draws.
    is_divided = properties["is_divided"]
    later_calls = []
    while dataset._call is not None and len(dataset._inputs) == 1:
        before = dataset._inputs[0]
        draws = _native.properties_of(before._native)["random_ops"] != properties["random_ops"]
        if not _native.changes_rows_of(dataset._native, before._native) or (is_divided and draws):
            break
        later_calls.append(dataset._call)
        dataset = before
    if is_divided:
        dataset = dataset.shard(worker.world_size, worker.index)
    else:
        dataset = dataset.shard_by_rank(worker, "keep", global_batch_size=worker.world_size)
    for call in reversed(later_calls):
        dataset = Dataset._make(call, [dataset])
    return dataset


def count_batches(elements: int, loader: torch.utils.data.DataLoader[Any]) -> int:
    """Each worker batches for itself, so each may have a short batch, or drop one."""
    workers, size = loader.num_workers, loader.batch_size or 1
    shares = (len(range(worker, elements, workers)) for worker in range(workers))
    return sum((share + (0 if loader.drop_last else size - 1)) // size for share in shares)


class WorkerLoop:
    """One worker's part of an epoch, with the state that a StatefulDataLoader saves."""

    def __init__(self, owner: IterableDataset, worker: Rank, threads: int) -> None:
        self._log = owner._log
        self._epoch = self._log.begin_loop()
        self._rows = share_of_worker(owner._dataset, worker)
        self._options: dict[str, Any] = {"seed": owner._seed, "threads": threads}

    @cached_property
    def _run(self) -> Pipeline:
        return self._rows.iterate(epoch=self._epoch, **self._options)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Element:
        return to_tensors(next(self._run))

    def state_dict(self) -> dict[str, Any]:
        return self._run.state_dict() | {"epoch": self._epoch}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        epoch, position = state_dict["epoch"], bytes.fromhex(state_dict["position"])
        self._run = self._rows.iterate(epoch=epoch, resume=position, **self._options)
        self._epoch = epoch
        self._log.set_next(epoch + 1)


class IterableDataset(torch.utils.data.IterableDataset):  # type: ignore[misc]
    """A dataset's elements as dicts of tensors, for a DataLoader or a StatefulDataLoader.

    Each loop is the next epoch, and the workers give each element once between them. A Loader is
    faster, unless most of the time goes in Python functions.

    seed: Decides all that is random, in all epochs. All ranks need the same.
    threads: For each worker. The default is 1 in a worker, and all CPUs without workers.
    check_ranks: As for a Loader. The processes compare their datasets when this is made.
    """

    __module__ = "headrace.torch"

    def __init__(
        self, dataset: Dataset, *, seed: int, threads: int = 0, check_ranks: bool = True
    ) -> None:
        self._dataset = check_dataset("IterableDataset", dataset)
        self._seed = whole_number("IterableDataset", "seed", seed, 64)
        self._threads = whole_number("IterableDataset", "threads", threads, 31)
        self._log = EpochLog()
        self._must_check_ranks = check_ranks
        self._check_ranks()

    def __iter__(self) -> WorkerLoop:
        info = torch.utils.data.get_worker_info()
        if info is None:
            self._check_ranks()
        worker = Rank() if info is None else Rank(info.id, info.num_workers)
        if self._must_check_ranks and worker.index == 0 and (job := current_job()):
            warn_if_undivided(self._dataset, job)
        return WorkerLoop(self, worker, self._threads or (0 if info is None else 1))

    def __len__(self) -> int:
        """The elements in an epoch. Where that is not known it raises TypeError.

        A DataLoader divides this by its batch size, as if it had one worker. So one with several
        is told the number from which that gives its true length.
        """
        loader = find_caller("dataloader", "__len__")
        if is_for_loader := isinstance(loader, torch.utils.data.DataLoader):
            note_length_asked(loader, self._log)
        if self._length is None:
            raise TypeError("this dataset has no length: it is endless, or must be read for that.")
        if not is_for_loader or loader.num_workers < 2 or loader.batch_size in (None, 1):
            return self._length
        if loader.dataset is not self:
            raise TypeError("this DataLoader has no length: each worker has its own last batch.")
        return count_batches(self._length, loader) * int(loader.batch_size)

    def __bool__(self) -> bool:
        return True

    def set_epoch(self, epoch: int) -> None:
        """Makes the next loop this epoch, in persistent workers too."""
        # Accelerate calls this before each loop, and has no other way of showing itself.
        is_accelerated = sys._getframe(1).f_globals.get("__name__", "").startswith("accelerate.")
        if is_accelerated:
            self._check_accelerate_can_divide()
        self._check_ranks(are_rows_divided_later=is_accelerated)
        self._log.set_next(whole_number("set_epoch", "epoch", epoch))

    @cached_property
    def _length(self) -> int | None:
        return find_length(self._dataset)

    def _check_ranks(self, are_rows_divided_later: bool = False) -> None:
        job = current_job() if self._must_check_ranks else None
        if job and (are_rows_divided_later or must_agree(self._dataset, job)):
            agree(self._dataset, self._seed, 0, job)
            self._must_check_ranks = False

    def _check_accelerate_can_divide(self) -> None:
        properties = _native.properties_of(self._dataset._native)
        job = current_job()
        is_sharded = job and job.size in (shards for shards, _ in properties["shards"])
        if properties["rank"][1] > 1 or is_sharded:
            raise Error(
                "IterableDataset: Accelerate would divide this rank's rows once more, and drop the "
                "rest. Leave the dividing to it, or use a Loader, which prepare() leaves alone."
            )
        if properties["is_ragged"]:
            raise Error(
                "IterableDataset: Accelerate cuts all fields of a batch alike, which ruins a "
                "ragged one. Use a Loader, which prepare() leaves alone."
            )
