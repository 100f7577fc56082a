"""How many elements a dataset has, where counting its files' records is enough to tell."""

from collections.abc import Callable

from headrace import _native
from headrace._dataset import Dataset

# Frameworks ask for a length unbidden, so that must not read much. Indexes are always read.
MOST_BYTES_TO_COUNT = 1 << 30


def find_length(dataset: Dataset) -> int | None:
    counts_would_tell = derive_cardinality(dataset, lambda _: 1 << 20) >= 0
    length = derive_cardinality(dataset, count_rows) if counts_would_tell else Dataset.unknown
    return length if length >= 0 else None


def derive_cardinality(dataset: Dataset, count: Callable[[Dataset], int]) -> int:
    """Adds the ops again, to inputs that have been counted. Each op knows its own arithmetic."""
    counted: dict[Dataset, Dataset] = {}
    for node in dataset._in_order():
        again = node
        if node.cardinality() == Dataset.unknown and node._call is not None:
            if node._inputs:
                again = Dataset._make(node._call, [counted[each] for each in node._inputs])
            if again.cardinality() == Dataset.unknown and can_be_counted(node):
                again = Dataset._wrap(_native.with_cardinality(again._native, count(node)))
        counted[node] = again
    return counted[dataset].cardinality()


def op_of(node: Dataset) -> str | None:
    return node._call.op if node._call else None


def can_be_counted(node: Dataset) -> bool:
    if op_of(node) == "global_shuffle":
        # It needs the count anyway. But a cache would be filled once more to tell it.
        return "cache" not in map(op_of, node._in_order())
    return op_of(node) == "tfrecord"


def count_rows(node: Dataset) -> int:
    if op_of(node) == "tfrecord":
        return _native.count_records(node._native, MOST_BYTES_TO_COUNT)
    return node.count()
