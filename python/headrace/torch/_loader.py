"""The Loader for PyTorch."""

from __future__ import annotations

from types import SimpleNamespace
from typing import NoReturn

import torch

from headrace._agreement import Job
from headrace._dataset import Dataset
from headrace._loader import BaseLoader, Loop
from headrace.torch._job import current_job
from headrace.torch._lightning import EpochSampler, begin_loop, note_length_asked
from headrace.torch._transfers import transfer_to


class Loader(BaseLoader):
    """Gives a dataset's batches as dicts of tensors. Each loop over it is the next epoch.

    It takes the place of a DataLoader, in a loop of your own or under Lightning. Strings stay
    bytes, in lists. One thread at a time may use it.

    seed: Decides all that is random, in all epochs. Without one, it is that of a loaded state, or a
        fresh one, which the ranks of a job share.
    device: Where the tensors go. On the CPU they share the batch's memory. With "cuda", the next
        batch is copied on a stream of its own while this one is in use.
    threads, read_ahead_bytes, allow_changes: As in Dataset.iterate().
    check_ranks: Under torch.distributed, the first loop over a dataset that is divided among ranks
        waits for all processes, and raises unless they agree on the seed, the epoch and the ops.
    """

    __module__ = "headrace.torch"

    def __init__(
        self,
        dataset: Dataset,
        *,
        seed: int | None = None,
        device: torch.device | str | int = "cpu",
        threads: int = 0,
        read_ahead_bytes: int | None = None,
        allow_changes: bool = False,
        check_ranks: bool = True,
    ) -> None:
        transfer = transfer_to(torch.device("cpu" if device is None else device))
        super().__init__(
            dataset, transfer, seed, threads, read_ahead_bytes, allow_changes, check_ranks
        )

    @property
    def batch_sampler(self) -> SimpleNamespace:
        """Where Lightning looks for something to tell its epoch to. It samples nothing."""
        # Its DeepSpeed strategy logs the size, and assumes 1 if there is no sampler.
        return SimpleNamespace(sampler=EpochSampler(self), batch_size=1)

    @property
    def dataset(self) -> NoReturn:
        """There is none. Whoever asks for it would make a DataLoader that is in another epoch."""
        raise AttributeError(
            "a Loader has no dataset for PyTorch to read. To skip batches, use its skip(): a "
            "Trainer of Transformers needs that in its get_resumed_dataloader()."
        )

    def __iter__(self) -> Loop:
        return begin_loop(self)

    def __len__(self) -> int:
        note_length_asked(self)
        return super().__len__()

    def __getitem__(self, index: object) -> NoReturn:
        raise TypeError(
            "a Loader takes the place of a DataLoader, and is no dataset for one. For that, and "
            "for a Trainer's train_dataset, there is headrace.torch.IterableDataset."
        )

    def _job(self) -> Job | None:
        return current_job()
