"""For jobs of several processes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from headrace import _native

if TYPE_CHECKING:
    from typing_extensions import Self

Remainder = Literal["drop", "pad", "keep"]


@dataclass(frozen=True)
class Rank:
    """One process of a job, for Dataset.shard_by_rank() and Dataset.slice_by_rank()."""

    index: int = 0
    world_size: int = 1

    @classmethod
    def from_environment(cls) -> Self:
        """Reads the variables of torchrun, MPI or Slurm. Outside them it is the only rank."""
        return cls(*_native.rank_from_environment())

    def share_of(self, rows: int, remainder: Remainder) -> int:
        """How many of so many rows it gets, padding included."""
        return _native.share_of(self, rows, remainder)
