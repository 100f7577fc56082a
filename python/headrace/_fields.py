"""Dataset's ops that copy, join, reshape and convert fields."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import DTypeLike

from headrace._images import Fields
from headrace._node import Node
from headrace._values import Shape, dtype_name

if TYPE_CHECKING:
    from typing_extensions import Self


def listed(field: Fields) -> Sequence[str]:
    return [field] if isinstance(field, str) else field


class FieldOps(Node):
    __slots__ = ()

    def copy(self, field: str, new_name: str) -> Self:
        """Adds a copy of a field, as for a second view of an image that is decoded once."""
        return self._apply("copy", field=field, new_name=new_name)

    def stack(self, fields: Sequence[str], into: str) -> Self:
        """Replaces fields of one type and shape with one that has them as its last dimension."""
        return self._apply("stack", fields=fields, into=into)

    def reshape(self, field: str, shape: Shape) -> Self:
        """Gives the same values another shape. One dimension may be None, for whatever fits."""
        return self._apply("reshape", field=field, shape=shape)

    def truncate(self, field: Fields, length: int) -> Self:
        """Keeps at most the first `length` along the first dimension, of one field or a list."""
        return self._apply("truncate", field=listed(field), length=length)

    def cast(self, field: Fields, dtype: DTypeLike) -> Self:
        """Converts numbers. Fractions are cut, and an integer that does not fit is an error."""
        return self._apply("cast", field=listed(field), dtype=dtype_name(dtype))

    def hash_bucket(self, field: Fields, num_buckets: int) -> Self:
        """Replaces each string with an int64 below `num_buckets`, in one field or a list.

        The numbers are tf.strings.to_hash_bucket_fast's. An integer counts as its decimal text.
        """
        return self._apply("hash_bucket", field=listed(field), num_buckets=num_buckets)

    def decode_raw(
        self,
        field: str,
        dtype: DTypeLike,
        *,
        compression: Literal["none", "gzip", "zlib"] = "none",
        max_bytes: int = 256 << 20,
    ) -> Self:
        """Reads each string as little-endian values, along a new last dimension.

        compression: That of each string.
        max_bytes: The most that the field's strings may inflate to, together. More is an error.
        """
        name = dtype_name(dtype)
        if name not in ("string", "bfloat16") and np.dtype(dtype).byteorder == ">":
            raise ValueError("decode_raw: only little-endian values can be read.")
        return self._apply(
            "decode_raw", field=field, dtype=name, compression=compression, max_bytes=max_bytes
        )

    def parse_tensor(self, field: str, dtype: DTypeLike, *, shape: Shape | None = None) -> Self:
        """Reads what tf.io.serialize_tensor wrote. The tensors of a list of strings are stacked.

        shape: What every tensor's shape must be, with None for any size. Without it not even the
            rank is known, and so the rows' schema is unknown.
        """
        return self._apply("parse_tensor", field=field, dtype=dtype_name(dtype), shape=shape)
