"""Users' columns and lists of steps, in the forms that the native writer reads."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np

from headrace._values import Element, to_element, to_tensor


def is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def rows_of(column: Any) -> list[Any] | None:
    """Those of a column of lists or arrays, which may differ in length."""
    holds_objects = hasattr(column, "__array__") and np.asarray(column).dtype.kind == "O"
    if not (isinstance(column, list | tuple) or (holds_objects and np.ndim(column) == 1)):
        return None
    return list(column) if is_sequence(next(iter(column), None)) else None


def flatten_row(name: str, row: Any) -> Any:
    return np.ravel(to_tensor(name, row)) if hasattr(row, "dtype") else row


def join_rows(name: str, rows: Sequence[Any]) -> object:
    """Of flat arrays and lists. None if nothing tells their type."""
    filled = [row for row in rows if len(row) > 0] or [row for row in rows if hasattr(row, "dtype")]
    if not filled:
        return None
    if all(hasattr(row, "dtype") and row.dtype == filled[0].dtype for row in filled):
        return np.concatenate(filled)
    lists = (row.tolist() if hasattr(row, "dtype") else row for row in filled)
    return to_tensor(name, list(chain.from_iterable(lists)))


def count_rows(columns: Mapping[str, Any]) -> int:
    counts = {name: len(column) for name, column in columns.items()}
    for name in columns:
        if name in counts and f"{name}_offsets" in counts:
            counts[name] = counts.pop(f"{name}_offsets") - 1
    first = next(iter(counts), "")
    for name, count in counts.items():
        if count != counts[first]:
            raise ValueError(f"{first!r} has {counts[first]} rows, but {name!r} has {count}.")
    return counts.get(first, 0)


def to_columns(columns: Mapping[str, object]) -> Element:
    """A column of lists becomes NAME, flat, and NAME_offsets. One of empty lists is left out."""
    flat = dict(columns)
    for name, column in columns.items():
        if (rows := rows_of(column)) is None:
            continue
        if not all(map(is_sequence, rows)):
            raise TypeError(f"{name!r}: some rows are lists and some are not.")
        if f"{name}_offsets" in columns:
            raise ValueError(f"{name!r} is a list of rows, so it cannot have '{name}_offsets' too.")
        rows = [flatten_row(name, row) for row in rows]
        flat[name] = join_rows(name, rows)
        if flat[name] is None:
            count_rows(columns)  # The writer will not see this one.
            del flat[name]
        else:
            flat[f"{name}_offsets"] = np.array([0, *accumulate(map(len, rows))])
    return to_element(flat)


def to_steps(name: str, steps: object) -> object:
    """A copy: an array with the steps as its first dimension, or a list of arrays of one type."""
    if not is_sequence(steps):
        raise TypeError(f"{name!r}: a feature list is a list or an array of steps.")
    columns = to_columns({name: steps})
    if not columns:
        raise ValueError(
            f"{name!r}: the steps are all empty lists, which have no type. Use arrays."
        )
    values = columns[name].copy()
    offsets = columns.get(f"{name}_offsets")
    return values if offsets is None else np.split(values, offsets[1:-1])
