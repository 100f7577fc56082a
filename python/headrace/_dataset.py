"""Dataset. Each op hands its arguments to the C++ op of the same name."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Final, Literal, SupportsIndex, overload

import numpy as np

from headrace import _native
from headrace._augment import AugmentOps
from headrace._errors import DataError
from headrace._fields import FieldOps
from headrace._functions import check_callable
from headrace._images import ImageOps
from headrace._node import Call, Functions
from headrace._packing import PackingOps
from headrace._pickling import from_steps, to_steps
from headrace._pipeline import Pipeline
from headrace._random import Random
from headrace._rank import Rank, Remainder
from headrace._records import Feature, to_features
from headrace._values import (
    Element,
    Schema,
    Shape,
    dtypes_in,
    to_element,
    to_padding,
    to_schema,
    to_tensor,
    type_name,
)


class Dataset(AugmentOps, FieldOps, ImageOps, PackingOps):
    """A recipe for a sequence of elements, each a dict of NumPy arrays and bytes.

    It is immutable, and safe to share between threads. Each op returns a new Dataset, and raises
    at once for what it can see is wrong. Each loop over it is a new pipeline with a fresh seed.

    Functions given to ops run on background threads, ahead of the loop, and may see a row again
    after a resume. They should depend on their arguments alone.

    It can be pickled if those functions can. Unpickling finds the files again, and raises unless
    they are the same ones, unchanged.
    """

    __slots__ = ()

    infinite: Final = -1
    unknown: Final = -2

    # Reading

    def iterate(
        self,
        *,
        seed: int | None = None,
        threads: int = 0,
        resume: bytes | None = None,
        read_ahead_bytes: int | None = None,
        epoch: int | None = None,
        allow_changes: bool = False,
        rewrite: bool = True,
    ) -> Pipeline:
        """Starts a run.

        seed: Decides all that is random. Without one, it is the seed in `resume`, or a fresh one.
        threads: The most worker threads, or 0 for the CPUs that this process may use. It never
            changes the output.
        resume: A position from Pipeline.save(). One that is empty, damaged, or from another
            dataset or seed is an error.
        read_ahead_bytes: The most that each stage may hold in rows read ahead. The default is
            64 MiB, or 1/32 of a container's memory limit if that is less.
        epoch: Each has another order and other draws, also from ops with seeds of their own.
            Without one, it is the epoch in `resume`, or else 0.
        allow_changes: Lets `resume` be from a run with another batch size or other mixture
            weights, or from after a short last batch of a run that is now longer. It goes on with
            the next row not yet delivered.
        rewrite: False runs the ops one by one, as they are written. That is slower, and changes
            neither the output nor the meaning of a position.
        """
        options = {
            "seed": seed,
            "threads": threads,
            "read_ahead_bytes": read_ahead_bytes,
            "epoch": epoch,
            "allow_changes": allow_changes,
            "rewrite": rewrite,
        }
        return Pipeline(self, options, resume)

    def explain(self, *, threads: int = 0, rewrite: bool = True) -> str:
        """What iterate() would run in place of these ops, and on how many threads."""
        return self._native.explain(threads=threads, rewrite=rewrite)

    def __iter__(self) -> Pipeline:
        return self.iterate()

    def __repr__(self) -> str:
        return self._native.describe()

    def __copy__(self) -> Dataset:
        return self

    def __deepcopy__(self, memo: object) -> Dataset:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return from_steps, (Dataset, to_steps(self))

    def schema(self) -> dict[str, tuple[str, tuple[int | None, ...]]] | None:
        """Each field's dtype and shape, with None for a dimension that varies.

        After a function of yours it is the schema that you declared, or else None.
        """
        return self._native.schema()

    def cardinality(self) -> int:
        """The number of elements, Dataset.infinite or Dataset.unknown. It reads nothing."""
        return self._native.cardinality()

    # Random access. Tensors, ranges and uncompressed tfrecord files have it, and so has a cache().
    # It follows through every op that can tell where a row is without reading those before it.

    def count(self) -> int:
        """The number of elements. For files, the first call reads their indexes, or builds them."""
        return self._native.count()

    def at(self, index: int) -> Element:
        """One element, by its number from 0."""
        return self._native.at(index)

    def global_shuffle(
        self, *, seed: int | None = None, reshuffle_each_iteration: bool = True
    ) -> Dataset:
        """All elements in a uniformly random order, with no buffer.

        The options are those of shuffle().
        """
        return self._apply(
            "global_shuffle", seed=seed, reshuffle_each_iteration=reshuffle_each_iteration
        )

    # Order and number

    def shuffle(
        self, buffer_size: int, *, seed: int | None = None, reshuffle_each_iteration: bool = True
    ) -> Dataset:
        """Draws each row at random from a buffer of the next `buffer_size`.

        seed: Used for this op in place of the pipeline's seed.
        reshuffle_each_iteration: Whether each pass of a later repeat() has an order of its own.
        """
        return self._apply(
            "shuffle",
            buffer_size=buffer_size,
            seed=seed,
            reshuffle_each_iteration=reshuffle_each_iteration,
        )

    def repeat(self, count: int | None = None) -> Dataset:
        """`count` passes, or endless ones for None or -1."""
        return self._apply("repeat", count=count)

    def take(self, count: int) -> Dataset:
        """The first `count` rows. -1 means all."""
        return self._apply("take", count=count)

    def skip(self, count: int) -> Dataset:
        """The rows after the first `count`. -1 skips all.

        It is refused after an order that may change, unless a repeat() lies between: use split().
        """
        return self._apply("skip", count=count)

    def shard(self, num_shards: int, index: int) -> Dataset:
        """Rows index, index + num_shards, and so on. After a random order it needs a seed."""
        return self._apply("shard", num_shards=num_shards, index=index)

    def filter(self, keep: Callable[[Element], object]) -> Dataset:
        """The rows for which `keep(row)` is true."""
        check_callable("filter", keep)
        return self._apply("filter", {"keep": partial(decide, keep)})

    def split(self, fraction: float, *, key: str | None = None) -> tuple[Dataset, Dataset]:
        """The rest, and about `fraction` of the rows: `train, valid = rows.split(0.1)`.

        A hash of the field `key`, or else of the whole row, decides its side. So no order, seed,
        epoch or added row changes it. It is refused if those values may depend on chance.
        """
        return (
            self._apply("split", fraction=fraction, key=key, is_fraction=False),
            self._apply("split", fraction=fraction, key=key, is_fraction=True),
        )

    def concatenate(self, other: Dataset) -> Dataset:
        """These rows, and then the other's. Names and types must agree."""
        return self._make(Call("concatenate", {}, {}), [self, check_dataset("concatenate", other)])

    def ignore_errors(
        self, *, max_errors: int = 100, on_error: Callable[[DataError], object] | None = None
    ) -> Dataset:
        """Skips rows that are damaged, or for which a function raises, and reports each.

        max_errors: Losing more records than this stops the pipeline. Each counts once.
        on_error: Gets each error, with a function's exception as its __cause__. The default prints
            it to standard error.
        """
        if on_error is None:
            return self._apply("ignore_errors", max_errors=max_errors, on_error=None)
        check_callable("ignore_errors", on_error)
        return self._apply("ignore_errors", {"on_error": partial(on_error)}, max_errors=max_errors)

    # Jobs of several processes

    def shard_by_rank(
        self, rank: Rank, remainder: Remainder, *, global_batch_size: int | None = None
    ) -> Dataset:
        """This rank's rows, dealt in turn. All ranks need the same seed.

        While only one-to-one ops, fixed batches, repeat and prefetch follow, any rank's position
        resumes any rank of any world size. Directly on tfrecord() a rank gets one run of records
        instead, and has a position of its own.

        remainder: What becomes of rows that do not divide evenly. "drop" leaves them out. "pad"
            repeats rows, and marks those in the field "is_padding". With "keep", the first ranks
            have one row more.
        global_batch_size: The rows that all ranks take together in one step. With it, neither a
            step's rows nor their random draws depend on the world size. Each rank's batch is then
            Rank.share_of() this.
        """
        return self._apply(
            "shard_by_rank", rank=rank, remainder=remainder, global_batch_size=global_batch_size
        )

    def slice_by_rank(self, rank: Rank, remainder: Remainder) -> Dataset:
        """This rank's rows of each batch. All ranks get equally many batches, whatever came before.

        The remainder is as in shard_by_rank().
        """
        return self._apply("slice_by_rank", rank=rank, remainder=remainder)

    # Changing rows

    @overload
    def map(
        self,
        change: Callable[[Element], object],
        *,
        random: Literal[False] = False,
        schema: Schema | None = None,
        num_parallel_calls: int = 0,
    ) -> Dataset: ...

    @overload
    def map(
        self,
        change: Callable[[Element, Random], object],
        *,
        random: Literal[True],
        schema: Schema | None = None,
        num_parallel_calls: int = 0,
    ) -> Dataset: ...

    def map(
        self,
        change: Callable[..., object],
        *,
        random: bool = False,
        schema: Schema | None = None,
        num_parallel_calls: int = 0,
    ) -> Dataset:
        """Replaces each row with `change(row)`: a dict, a tuple or one array. The order is kept.

        random: Call `change(row, random)`, with a Random of the row's own. It depends on the seed,
            the epoch and the row's number.
        schema: The result's fields, as {"x": ("float32", [None, 2])}, checked on every row. With
            it, later ops are checked when they are built, and padding knows which lengths vary.
        num_parallel_calls: The most calls at once, or 0 for no limit. With 1, calls come one at a
            time, in row order.
        """
        check_callable("map", change)
        fields = to_schema("map", schema)
        return self._apply(
            "map",
            {"function": partial(change_row, change, dtypes_in(fields))},
            random=random,
            schema=fields,
            num_parallel_calls=num_parallel_calls,
        )

    def select(self, fields: str | Iterable[str]) -> Dataset:
        """Keeps these fields, in this order."""
        return self._apply("select", fields=[fields] if isinstance(fields, str) else list(fields))

    def rename(self, field: str, new_name: str) -> Dataset:
        """Gives a field another name."""
        return self._apply("rename", field=field, new_name=new_name)

    def enumerate(self, start: int = 0) -> Dataset:
        """Puts the int64 field "index" first, counting from `start`."""
        return self._apply("enumerate", start=start)

    # Records and text

    def parse_example(self, features: Mapping[str, Feature]) -> Dataset:
        """Replaces the field "record", or the only field, with features of the Example in it.

        Each feature is a fixed() or a varlen(). On a batch of records it gives what padded_batch()
        would.
        """
        return self._apply("parse_example", features=to_features("parse_example", features))

    def parse_sequence_example(
        self, context: Mapping[str, Feature], sequence: Mapping[str, Feature]
    ) -> Dataset:
        """The same as parse_example(), for a SequenceExample.

        Each of `sequence` describes one step, and its field has the steps as a new first dimension.
        """
        op = "parse_sequence_example"
        return self._apply(op, context=to_features(op, context), sequence=to_features(op, sequence))

    def unicode_decode(self, field: str, *, nfc: bool = False) -> Dataset:
        """Turns a UTF-8 string into its int32 code points. `nfc` composes accents first."""
        return self._apply("unicode_decode", field=field, nfc=nfc)

    def lookup(
        self, field: str, vocabulary: Iterable[Any], *, default_value: int | None = None
    ) -> Dataset:
        """Replaces each string or integer with its int64 position in `vocabulary`.

        What is not there gets `default_value`, or without one is an error.
        """
        if isinstance(vocabulary, str | bytes | set | frozenset | Mapping):
            raise TypeError(f"lookup: vocabulary must be a list, not {type_name(vocabulary)}.")
        keys = vocabulary if hasattr(vocabulary, "__array__") else list(vocabulary)
        return self._apply(
            "lookup",
            field=field,
            vocabulary=to_tensor("vocabulary", keys),
            default_value=default_value,
        )

    # Batches

    def batch(self, batch_size: int, *, drop_remainder: bool = False) -> Dataset:
        """Stacks rows along a new first dimension. Their shapes must be equal."""
        return self._apply("batch", batch_size=batch_size, drop_remainder=drop_remainder)

    def padded_batch(
        self,
        batch_size: int,
        *,
        padded_shapes: Mapping[str, Shape] | None = None,
        padding_values: object = None,
        drop_remainder: bool = False,
        add_lengths: bool = True,
    ) -> Dataset:
        """Stacks rows, padding each dimension at its end.

        padded_shapes: Row shapes to pad to, by field. None, or no entry, means the largest in the
            batch. A row that does not fit is an error.
        padding_values: A scalar to pad with, or a dict of them by field. The default is 0, or b"".
        add_lengths: Add the int64 field NAME_length for each field whose first dimension may vary.
        """
        return self._apply(
            "padded_batch",
            batch_size=batch_size,
            padded_shapes=padded_shapes,
            padding_values=to_padding(padding_values),
            drop_remainder=drop_remainder,
            add_lengths=add_lengths,
        )

    def ragged_batch(self, batch_size: int, *, drop_remainder: bool = False) -> Dataset:
        """Stacks rows with no padding, in the form that EmbeddingBag and TorchRec take.

        A field whose first dimension may vary has its rows end to end, and the int64 field
        NAME_offsets says where each starts, and then where the last one ends.
        """
        return self._apply("ragged_batch", batch_size=batch_size, drop_remainder=drop_remainder)

    def bucket_by_sequence_length(
        self,
        field: str,
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        *,
        padded_shapes: Mapping[str, Shape] | None = None,
        padding_values: object = None,
        drop_remainder: bool = False,
        add_lengths: bool = True,
        pad_to_bucket_boundary: bool = False,
        max_padded_values: int | None = None,
        max_age: int | None = None,
    ) -> Dataset:
        """Padded batches of rows with similar lengths, which are the first dimension of `field`.

        Bucket i takes lengths from boundary i - 1 to below boundary i, so there is one more batch
        size than boundaries. The first four options are those of padded_batch().

        pad_to_bucket_boundary: Pad `field` to its bucket's boundary less 1.
        max_padded_values: End a batch early rather than let `field` pass this many values.
        max_age: End a batch early once this many rows have been read since its first. The default
            is 64 times the sum of the batch sizes, or no limit with drop_remainder.
        """
        return self._apply(
            "bucket_by_sequence_length",
            field=field,
            bucket_boundaries=bucket_boundaries,
            bucket_batch_sizes=bucket_batch_sizes,
            padded_shapes=padded_shapes,
            padding_values=to_padding(padding_values),
            drop_remainder=drop_remainder,
            add_lengths=add_lengths,
            pad_to_bucket_boundary=pad_to_bucket_boundary,
            max_padded_values=max_padded_values,
            max_age=max_age,
        )

    def unbatch(self) -> Dataset:
        """Splits each element along its first dimension, or a ragged batch into its rows."""
        return self._apply("unbatch")

    def window(
        self, size: int, *, shift: int | None = None, stride: int = 1, drop_remainder: bool = False
    ) -> Dataset:
        """Runs of `size` rows, stacked as by batch().

        shift: Rows from one window's start to the next. The default is its size.
        stride: Rows from one member of a window to the next.
        """
        return self._apply(
            "window", size=size, shift=shift, stride=stride, drop_remainder=drop_remainder
        )

    def steps(
        self, *, windows: Mapping[str, tuple[int, int]] | None = None, prefix: str = "steps"
    ) -> Dataset:
        """One row for each step of each episode.

        Fields under "steps/" lose that prefix and their first dimension, and the others are
        repeated. After tfds(), or parse_example() of tfrecord(), global_shuffle() may follow. It
        reads single steps, through an index in the user's cache folder.

        windows: For some fields, the first and the last offset of the steps to stack, as in
            {"action": (0, 7)}. Past either end of the episode the nearest step is repeated, and
            the boolean NAME_is_padding marks those.
        prefix: Another one, or "" if all fields are the steps'.
        """
        return self._apply("steps", windows=windows, prefix=prefix)

    # Datasets of datasets

    def group_by_window(
        self,
        key: Callable[[Element], SupportsIndex],
        reduce: Callable[[int, Dataset], Dataset],
        window_size: int,
        *,
        schema: Schema | None = None,
    ) -> Dataset:
        """Collects rows of equal `key(row)` into windows, and yields `reduce(key, window)` of each.

        For example, `reduce` may be `lambda key, window: window.batch(8)`.
        """
        op = "group_by_window"
        check_callable(op, key)
        check_callable(op, reduce)
        functions: Functions = {
            "key": partial(key_of_row, key),
            "reduce": partial(reduce_window, reduce),
        }
        return self._apply(op, functions, window_size=window_size, schema=to_schema(op, schema))

    def flat_map(
        self, expand: Callable[[Element], Dataset], *, schema: Schema | None = None
    ) -> Dataset:
        """The datasets that `expand` makes of the rows, one after another."""
        check_callable("flat_map", expand)
        functions = {"expand": partial(expand_row, expand)}
        return self._apply("flat_map", functions, schema=to_schema("flat_map", schema))

    def interleave(
        self,
        expand: Callable[[Element], Dataset],
        cycle_length: int,
        *,
        block_length: int = 1,
        parallel: bool = True,
        schema: Schema | None = None,
    ) -> Dataset:
        """The same as flat_map(), but with `cycle_length` datasets open, taking turns.

        block_length: Rows taken from each dataset in its turn.
        parallel: Read the open datasets ahead. It never changes the order.
        """
        check_callable("interleave", expand)
        return self._apply(
            "interleave",
            {"expand": partial(expand_row, expand)},
            cycle_length=cycle_length,
            block_length=block_length,
            parallel=parallel,
            schema=to_schema("interleave", schema),
        )

    # Speed. These never change the output of a single pass.

    def prefetch(self, buffer_size: int | None = None) -> Dataset:
        """Computes elements ahead: up to `buffer_size`, or as many as prove useful."""
        return self._apply("prefetch", buffer_size=buffer_size)

    def cache(self, *, max_bytes: int = 4 << 30) -> Dataset:
        """Keeps the first whole pass in memory, for the later passes of the same pipeline.

        More than `max_bytes` is an error.
        """
        return self._apply("cache", max_bytes=max_bytes)


def check_dataset(op: str, dataset: object) -> Dataset:
    if not isinstance(dataset, Dataset):
        raise TypeError(f"{op}: a Dataset is needed, not {type_name(dataset)}.")
    return dataset


# What C++ calls in the place of users' functions. Unlike closures, these can be pickled.


def decide(keep: Callable[[Element], object], row: Element) -> bool:
    verdict = keep(row)
    if verdict is None:
        raise TypeError("the function returned None. Is a `return` missing?")
    return bool(verdict)


def change_row(
    change: Callable[..., object],
    dtypes: Mapping[str, str],
    row: Element,
    generator: _native.Random | None = None,
) -> Element:
    changed = change(row) if generator is None else change(row, Random._wrap(generator))
    return to_element(changed, dtypes)


def key_of_row(key: Callable[[Element], SupportsIndex], row: Element) -> int:
    return int(np.int64(operator.index(key(row))))


def reduce_window(
    reduce: Callable[[int, Dataset], Dataset], key: int, window: _native.Dataset
) -> _native.Dataset:
    return returned(reduce(key, Dataset._wrap(window)))


def expand_row(expand: Callable[[Element], Dataset], row: Element) -> _native.Dataset:
    return returned(expand(row))


def returned(dataset: object) -> _native.Dataset:
    if not isinstance(dataset, Dataset):
        raise TypeError(f"the function must return a Dataset, not {type_name(dataset)}.")
    return dataset._hand_over()
