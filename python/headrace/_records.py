"""Examples: the features to read from them, and writing them."""

from __future__ import annotations

import os
import threading
import warnings
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from headrace import _native
from headrace._columns import count_rows, to_columns, to_steps
from headrace._values import (
    Path,
    Shape,
    check_dict,
    dtype_name,
    to_element,
    to_path,
    to_paths,
    to_tensor,
    type_name,
)

if TYPE_CHECKING:
    from typing_extensions import Self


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


def infer_features(
    paths: Path | Iterable[Path], *, sample_size: int = 10_000, max_bytes: int = 2 << 30
) -> dict[str, Feature]:
    """Proposes features for parse_example(), from a sample of the Examples in TFRecord files.

    One is fixed if all those have it, with one number of values, and otherwise varlen. A feature
    whose type differs between records is an error.

    sample_size: So many first records, and about as many from the rest.
    max_bytes: Of more than this, only some whole files are read, evenly spaced from first to last.
    """
    return infer("infer_features", paths, sample_size, max_bytes)[0]


def infer_sequence_features(
    paths: Path | Iterable[Path], *, sample_size: int = 10_000, max_bytes: int = 2 << 30
) -> tuple[dict[str, Feature], dict[str, Feature]]:
    """As infer_features(), for parse_sequence_example(): the context, and the sequence."""
    return infer("infer_sequence_features", paths, sample_size, max_bytes)


def infer(
    op: str, paths: Path | Iterable[Path], sample_size: int, max_bytes: int
) -> tuple[dict[str, Feature], dict[str, Feature]]:
    both = _native.infer(op, paths=to_paths(paths), sample_size=sample_size, max_bytes=max_bytes)
    features, sequence = (
        {name: Feature(dtype, shape) for name, dtype, shape in found} for found in both
    )
    return features, sequence


def to_record(record: object) -> bytes:
    if not isinstance(record, bytes | bytearray | memoryview):
        raise TypeError(f"a record to parse is bytes, not {type_name(record)}.")
    return bytes(record)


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
        return _native.serialize_example(self._features, {})

    @staticmethod
    def parse(record: bytes) -> dict[str, NDArray[Any]]:
        """All of a record's features, each as a flat array of int64, float32 or bytes objects."""
        return _native.parse_example(to_record(record))


class SequenceExample:
    """Builds a tf.train.SequenceExample.

    context: Features as for an Example.
    sequence: Feature lists. Each is an array or a list of steps, which may differ in length.
    """

    def __init__(
        self,
        context: Example | Mapping[str, object] | None = None,
        sequence: Mapping[str, object] | None = None,
    ) -> None:
        example = context if isinstance(context, Example) else Example(context)
        self._context = dict(example._features)
        self._lists: dict[str, Any] = {}
        if sequence is not None:
            check_dict("SequenceExample", "sequence", sequence)
            for name, steps in sequence.items():
                self.set_steps(name, steps)

    def set_steps(self, name: str, steps: object) -> Self:
        """Adds or replaces a feature list, with a copy of the steps."""
        self._lists[name] = to_steps(name, steps)
        return self

    def serialize(self) -> bytes:
        """The protobuf encoding, with features and feature lists in name order."""
        return _native.serialize_example(self._context, self._lists)

    @staticmethod
    def parse(record: bytes) -> tuple[dict[str, NDArray[Any]], dict[str, list[NDArray[Any]]]]:
        """A record's context, as Example.parse() gives features, and an array for each step."""
        return _native.parse_sequence_example(to_record(record))


class RecordWriter:
    """Writes a TFRecord file, best in a `with` block. Threads may share one.

    The file appears under its name only when close() succeeds. If an exception leaves the block,
    or the writer is never closed, the file is discarded.

    path: NAME@N or NAME@N.EXTENSION gives the N shards that tfrecord() finds by it. Records are
        dealt to them in turn, and all of them appear or none does.
    overwrite: Whether a file of that name may be replaced.
    index: Also write PATH.idx, for random access. Not for compressed files. By default shards
        have one.
    """

    def __init__(
        self,
        path: Path,
        *,
        compression: Literal["none", "gzip", "zlib"] | None = None,
        overwrite: bool = False,
        index: bool | None = None,
    ) -> None:
        self._file = _native.open_writer(
            path=to_path(path),
            compression="none" if compression is None else compression,
            overwrite=overwrite,
            index=index,
        )
        self._lock = threading.Lock()
        self._unclosed = weakref.finalize(self, abandon, self._file, self._lock, os.fsdecode(path))

    def write(self, record: bytes | Example | SequenceExample | Mapping[str, object]) -> None:
        """Adds a record: any bytes, an Example, a SequenceExample, or a dict of features."""
        if isinstance(record, Mapping):
            record = Example(record)
        if isinstance(record, Example | SequenceExample):
            record = record.serialize()
        if not isinstance(record, bytes | bytearray | memoryview):
            raise TypeError(f"a record is bytes, an Example or a dict, not {type_name(record)}.")
        with self._lock:
            self._file.write(bytes(record))

    def write_batch(self, columns: Mapping[str, object]) -> None:
        """Adds an Example for each row of the columns, far faster than write() would.

        A column is an array or a list. One whose rows vary in length is a list of lists or arrays
        or, as from ragged_batch(), NAME, flat, with NAME_offsets. If the columns disagree, or have
        a value that an Example cannot hold, nothing is written.
        """
        check_dict("write_batch", "columns", columns)
        flat = to_columns(columns)
        with self._lock:
            if flat or not columns:
                self._file.write_batch(flat)
            else:
                for _ in range(count_rows(columns)):
                    self._file.write(b"")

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


def abandon(file: _native.Writer, lock: threading.Lock, path: str) -> None:
    # A forked child may have inherited the lock from a thread that was writing.
    if not lock.acquire(timeout=1):
        return
    was_ours = file.discard()
    lock.release()
    if was_ours:
        message = f"the RecordWriter of {path!r} was never closed, so the file is discarded."
        warnings.warn(message, RuntimeWarning, stacklevel=1)
