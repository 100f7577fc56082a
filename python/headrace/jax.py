"""Headrace for JAX, which must be installed.

from headrace.jax import Loader

loader = Loader(batches, seed=7, sharding=NamedSharding(mesh, PartitionSpec("data")))
for epoch in range(3):
    for batch in loader:
        parameters = train(parameters, batch)
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from numpy.typing import NDArray

from headrace._agreement import Job
from headrace._dataset import Dataset
from headrace._epoch import Transfer
from headrace._errors import Error
from headrace._loader import BaseLoader
from headrace._values import Element

__all__ = ["Loader"]


class Loader(BaseLoader):
    """Gives a dataset's batches as dicts of JAX arrays. Each loop over it is the next epoch.

    The next batch is on its way to the devices while this one is in use. Strings stay on the host,
    as bytes. One thread at a time may use it.

    seed: Decides all that is random, in all epochs. Without one, it is that of a loaded state, or a
        fresh one, which the processes of a job share.
    sharding: A Sharding or a Device, or a dict with one for each field. If it spans processes, each
        one's batch is its part of a global array.
    threads, read_ahead_bytes, allow_changes: As in Dataset.iterate().
    check_ranks: Under jax.distributed, the first loop over a dataset that is divided among ranks
        waits for all processes, and raises unless they agree on the seed, the epoch and the ops.
    """

    def __init__(
        self,
        dataset: Dataset,
        *,
        seed: int | None = None,
        sharding: jax.sharding.Sharding | jax.Device | Mapping[str, Any] | None = None,
        threads: int = 0,
        read_ahead_bytes: int | None = None,
        allow_changes: bool = False,
        check_ranks: bool = True,
    ) -> None:
        super().__init__(
            dataset, _Put(sharding), seed, threads, read_ahead_bytes, allow_changes, check_ranks
        )

    def _job(self) -> Job | None:
        return _Processes() if jax.process_count() > 1 else None


class _Put(Transfer):
    """device_put() returns at once, and keeps its array alive for as long as it needs it."""

    ahead = 1

    def __init__(self, sharding: Any) -> None:
        self._sharding = sharding

    def send(self, arrays: Element) -> Element:
        return {name: self._put(name, value) for name, value in arrays.items()}

    def _put(self, name: str, value: Any) -> Any:
        if isinstance(value, bytes) or value.dtype.kind == "O":
            return value
        _check_fits(name, value)
        sharding = self._sharding_of(name)
        try:
            if getattr(sharding, "is_fully_addressable", True):
                return jax.device_put(value, sharding)
            return jax.make_array_from_process_local_data(sharding, value)
        except ValueError as failure:
            raise Error(
                f"Loader: {name!r}, of shape {value.shape}, does not fit its sharding. Batch with "
                "drop_remainder=True, or give a dict with a sharding for each field."
            ) from failure

    def _sharding_of(self, name: str) -> Any:
        if not isinstance(self._sharding, Mapping):
            return self._sharding
        if name not in self._sharding:
            raise Error(f"Loader: sharding has no entry for {name!r}. Add one, or select() fields.")
        return self._sharding[name]


def _check_fits(name: str, array: NDArray[Any]) -> None:
    """By default JAX cuts 64-bit integers to 32 bits, without a word."""
    if array.dtype.kind not in "iu" or array.size == 0:
        return
    dtype = jax.dtypes.canonicalize_dtype(array.dtype)
    if dtype == array.dtype:
        return
    for extreme in (int(array.min()), int(array.max())):
        if not np.iinfo(dtype).min <= extreme <= np.iinfo(dtype).max:
            raise Error(
                f"Loader: {name!r} holds {extreme}, which JAX would cut to {dtype}. Set "
                "jax_enable_x64, or make the values smaller, as hash_bucket() does."
            )


class _Processes:
    def __init__(self) -> None:
        self.size: int = jax.process_count()

    def confer(self, report: bytes, judge: Callable[[list[bytes]], bytes]) -> bytes:
        longest = multihost_utils.process_allgather(np.int32(len(report))).max()
        padded = np.frombuffer(report.ljust(longest), np.uint8)
        return judge([row.tobytes() for row in multihost_utils.process_allgather(padded)])
