"""The functions that start a Dataset."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from headrace._dataset import Dataset, check_dataset
from headrace._node import Call
from headrace._values import (
    Element,
    Path,
    Schema,
    dtypes_in,
    to_element,
    to_paths,
    to_schema,
    type_name,
)


def source(op: str, **arguments: Any) -> Dataset:
    return Dataset._make(Call(op, arguments, {}))


def combination(op: str, datasets: Iterable[Dataset], **arguments: Any) -> Dataset:
    if isinstance(datasets, Dataset):
        raise TypeError(f"{op}: datasets must be a list, not a Dataset.")
    return Dataset._make(Call(op, arguments, {}), [check_dataset(op, each) for each in datasets])


def tfrecord(
    paths: Path | Iterable[Path], *, num_parallel_reads: int = 1, shuffle_files: bool = False
) -> Dataset:
    """The records of TFRecord files, plain, gzip or zlib, as the field "record".

    paths: A file, a folder, a glob or NAME@N, or a list of them. Folders and globs pass over
        side files, such as _SUCCESS and indexes. It is an error if one matches nothing or lacks a
        shard, if a folder holds several splits, or if a file changes after this call.
    num_parallel_reads: Files open at once, which take turns to give one row each.
    shuffle_files: Read the files in a new random order in each pass.
    """
    return source(
        "tfrecord",
        paths=to_paths(paths),
        num_parallel_reads=num_parallel_reads,
        shuffle_files=shuffle_files,
    )


def text_lines(
    paths: Path | Iterable[Path], *, num_parallel_reads: int = 1, shuffle_files: bool = False
) -> Dataset:
    """The lines of text files, plain, gzip or zlib, as the field "line", without their ends.

    The arguments are those of tfrecord().
    """
    return source(
        "text_lines",
        paths=to_paths(paths),
        num_parallel_reads=num_parallel_reads,
        shuffle_files=shuffle_files,
    )


def list_files(paths: Path | Iterable[Path]) -> Dataset:
    """The names of the files that tfrecord() would read, as the field "path"."""
    return source("list_files", paths=to_paths(paths))


def range(start: int, stop: int | None = None, step: int = 1) -> Dataset:
    """The integers of Python's range(), as the int64 field "0"."""
    if stop is None:
        start, stop = 0, start
    return source("range", start=start, stop=stop, step=step)


def from_tensors(element: object) -> Dataset:
    """One element: a copy of a dict of arrays, a tuple of them, or one."""
    return source("from_tensors", element=to_element(element))


def from_tensor_slices(tensors: object) -> Dataset:
    """The rows of a copy of some arrays, whose first dimensions must be equal.

    A dict names them. A tuple's are "0", "1" and so on, and a single array or list is "0".
    """
    return source("from_tensor_slices", tensors=to_element(tensors))


class Pass:
    """Stands for one pass over a generator, for as long as the native module holds it."""


class Passes:
    """Gives the next row of a pass. The iterators stay here, where the garbage collector looks."""

    def __init__(self, generator: Callable[[], Iterable[object]], dtypes: dict[str, str]) -> None:
        self._generator = generator
        self._dtypes = dtypes
        self._rows: weakref.WeakKeyDictionary[Pass, Iterator[object]] = weakref.WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return Passes, (self._generator, self._dtypes)

    def __call__(self, this: Pass) -> Element | None:
        if this not in self._rows:
            self._rows[this] = iter(self._generator())
        try:
            row = next(self._rows[this])
        except StopIteration:
            return None
        return to_element(row, self._dtypes)


def from_generator(
    generator: Callable[[], Iterable[object]], *, schema: Schema | None = None
) -> Dataset:
    """The rows that `generator()` yields. Each pass calls it again.

    Its pipelines cannot be saved, and ignore_errors() does not skip its exceptions. The rows and
    the schema are as in Dataset.map().
    """
    if not callable(generator):
        raise TypeError(
            "from_generator: each pass starts again, so a function that returns an iterable is "
            f"needed, not {type_name(generator)}."
        )
    fields = to_schema("from_generator", schema)
    functions = {"advance": Passes(generator, dtypes_in(fields))}
    return Dataset._make(Call("from_generator", {"new_pass": Pass, "schema": fields}, functions))


def zip(datasets: Iterable[Dataset]) -> Dataset:
    """One row of each dataset side by side, until one ends.

    Tuple fields are numbered anew, and other names must differ.
    """
    return combination("zip", datasets)


def sample_from_datasets(
    datasets: Iterable[Dataset],
    *,
    weights: Sequence[float] | None = None,
    seed: int | None = None,
    stop_on_empty_dataset: bool = False,
    weight_by: str | None = None,
) -> Dataset:
    """Takes each row from a dataset chosen at random.

    weights: One for each dataset, in any scale. The default is equal.
    seed: Used for this op in place of the pipeline's seed.
    stop_on_empty_dataset: End with the first dataset that ends, not the last.
    weight_by: The weights are then shares of this field's lengths, as of tokens, and not of rows.
    """
    return combination(
        "sample_from_datasets",
        datasets,
        weights=[] if weights is None else weights,
        seed=seed,
        stop_on_empty_dataset=stop_on_empty_dataset,
        weight_by=weight_by,
    )
