"""Examples: the features to read from them, and writing them."""

import os
import threading
import warnings
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from headrace import _native
from headrace._values import (
    Path,
    Shape,
    check_dict,
    dtype_name,
    to_element,
    to_path,
    to_tensor,
    type_name,
)


@dataclass(frozen=True)
class Feature:
    """How to read one feature of an Example. Make one with fixed() or varlen()."""

    dtype: str
    shape: tuple[int | None, ...]
    default_value: object = None


def fixed(dtype: DTypeLike, shape: Shape | int = (), default_value: object = None) -> Feature:
    """A feature with exactly the values that fill `shape`: "int64", "float32" or "string".

    A record without it gets `default_value`, or without one is an error.
    """
    return Feature(dtype_name(dtype), to_shape(shape), default_value)


def varlen(dtype: DTypeLike, row_shape: Shape | int = ()) -> Feature:
    """A feature with any number of values, or of rows of `row_shape`. It may be absent."""
    return Feature(dtype_name(dtype), (None, *to_shape(row_shape)))


def to_shape(shape: Shape | int) -> tuple[int | None, ...]:
    return (int(shape),) if isinstance(shape, int | np.integer) else tuple(shape)


def to_features(op: str, features: Mapping[str, Feature]) -> dict[str, dict[str, Any]]:
    check_dict(op, "features", features)
    described = {}
    for name, feature in features.items():
        if not isinstance(feature, Feature):
            raise TypeError(
                f"{op}: {name!r} must be a fixed() or a varlen(), not {type_name(feature)}."
            )
        default = feature.default_value
        if isinstance(default, np.ndarray | np.generic):
            default = default.tolist()  # So that it takes the feature's type.
        if default is not None:
            default = to_tensor(name, default, feature.dtype)
        described[name] = {"dtype": feature.dtype, "shape": feature.shape, "default_value": default}
    return described


class Example:
    """Builds a tf.train.Example.

    A feature is a number, a string, or a list or array of either. Values are stored flat: integers
    as int64, floating-point numbers as float32, and a str as UTF-8. An empty list has no type, so
    it is left out, which varlen() reads as empty. A number that is too large for its type is
    an error.
    """

    def __init__(self, features: Mapping[str, object] | None = None) -> None:
        self._features: dict[str, Any] = {}
        if features is not None:
            check_dict("Example", "features", features)
            for name, values in features.items():
                self.set(name, values)

    def set(self, name: str, values: object) -> Self:
        """Adds or replaces a feature, with a copy of the values."""
        tensor = to_element({name: values})[name]
        if isinstance(tensor, bytes):
            self._features[name] = tensor
        elif tensor.size > 0 or hasattr(values, "dtype"):
            self._features[name] = tensor.copy()
        else:
            self._features.pop(name, None)
        return self

    def serialize(self) -> bytes:
        """The protobuf encoding, with features in name order."""
        return _native.serialize_example(self._features)


class RecordWriter:
    """Writes a TFRecord file, best in a `with` block. Threads may share one.

    The file appears under its name only when close() succeeds. If an exception leaves the block,
    or the writer is never closed, the file is discarded.

    overwrite: Whether a file of that name may be replaced.
    index: Also write PATH.idx, for random access. Not for compressed files.
    """

    def __init__(
        self,
        path: Path,
        *,
        compression: Literal["none", "gzip", "zlib"] | None = None,
        overwrite: bool = False,
        index: bool = False,
    ) -> None:
        self._file = _native.open_writer(
            path=to_path(path),
            compression="none" if compression is None else compression,
            overwrite=overwrite,
            index=index,
        )
        self._lock = threading.Lock()
        self._unclosed = weakref.finalize(self, abandon, self._file, self._lock, os.fsdecode(path))

    def write(self, record: bytes | Example | Mapping[str, object]) -> None:
        """Adds a record: any bytes, an Example, or a dict of an Example's features."""
        if isinstance(record, Mapping):
            record = Example(record)
        if isinstance(record, Example):
            record = record.serialize()
        if not isinstance(record, bytes | bytearray | memoryview):
            raise TypeError(f"a record is bytes, an Example or a dict, not {type_name(record)}.")
        with self._lock:
            self._file.write(bytes(record))

    def close(self) -> None:
        """Flushes to the disk, and gives the file its name. A second call does nothing."""
        with self._lock:
            self._unclosed.detach()
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()
            return
        with self._lock:
            self._unclosed.detach()
            self._file.discard()


def abandon(file: _native.Writer, lock: "threading.Lock", path: str) -> None:
    # A forked child may have inherited the lock from a thread that was writing.
    if not lock.acquire(timeout=1):
        return
    was_ours = file.discard()
    lock.release()
    if was_ours:
        message = f"the RecordWriter of {path!r} was never closed, so the file is discarded."
        warnings.warn(message, RuntimeWarning, stacklevel=1)
