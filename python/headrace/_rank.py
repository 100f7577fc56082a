"""For jobs of several processes."""

from dataclasses import dataclass
from typing import Self

from headrace import _native


@dataclass(frozen=True)
class Rank:
    """One process of a job, for Dataset.shard_by_rank() and Dataset.slice_by_rank()."""

    index: int = 0
    world_size: int = 1

    @classmethod
    def from_environment(cls) -> Self:
        """Reads the variables of torchrun, Open MPI or Slurm. Outside them it is the only rank."""
        return cls(*_native.rank_from_environment())

    def share_of(self, rows: int) -> int:
        """How many of `rows` are this rank's, if they are dealt in turn and the remainder kept."""
        return _native.share_of(self, rows)
