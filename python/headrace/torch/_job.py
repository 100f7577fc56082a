"""The processes of torch.distributed."""

import itertools
import os
from collections.abc import Callable

import torch.distributed

from headrace._errors import Error

meetings = itertools.count()


class StoreJob:
    """Confers through the store by which the processes found each other.

    A collective would need a device under NCCL, and could pair up with one of the user's.
    """

    def __init__(self) -> None:
        self.size: int = torch.distributed.get_world_size()

    def confer(self, report: bytes, judge: Callable[[list[bytes]], bytes]) -> bytes:
        store = torch.distributed.distributed_c10d._get_default_store()
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")  # The store may outlive one.
        meeting = f"headrace/{attempt}/{next(meetings)}"
        process = torch.distributed.get_rank()
        try:
            store.set(f"{meeting}/{process}", report)
            if process == 0:
                reports = [store.get(f"{meeting}/{each}") for each in range(self.size)]
                store.set(f"{meeting}/verdict", judge(reports))
            verdict = bytes(store.get(f"{meeting}/verdict"))
            # The store may be in process 0, which must not fail before the others know why.
            if store.add(f"{meeting}/informed", 1) == self.size:
                store.set(f"{meeting}/over", b"")
            if process == 0:
                store.wait([f"{meeting}/over"])
        except RuntimeError as failure:
            raise Error(
                "not all processes came to compare their datasets. Each must begin its loaders in "
                "the same order. If only some read this one, give check_ranks=False."
            ) from failure
        return verdict


def current_job() -> StoreJob | None:
    is_joined = torch.distributed.is_available() and torch.distributed.is_initialized()
    return StoreJob() if is_joined and torch.distributed.get_world_size() > 1 else None
