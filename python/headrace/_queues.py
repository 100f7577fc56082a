"""Bounded queues between threads, for code that produces its own data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn

from headrace import _native
from headrace._dataset import Dataset
from headrace._errors import Error
from headrace._values import (
    Element,
    Schema,
    Shape,
    dtypes_in,
    to_element,
    to_padding,
    to_schema,
    type_name,
)

if TYPE_CHECKING:
    from typing_extensions import Self


class Producer:
    """The right to add rows to a queue, from Queue.producer(). When the last has gone, it closes.

    Use it in a `with` block, which gives it up at the end. If an exception leaves the block, the
    consumers get that after the rows so far, so that it cannot pass for the end of the data.
    """

    def __init__(self, queue: Queue) -> None:
        self._native: _native.Producer | None = queue._native.producer()
        self._dtypes = queue._dtypes

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, failure: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if failure is not None and self._native is not None:
            self.close(failure)
        self._native = None

    def enqueue(self, row: object, *, timeout: float | None = None) -> None:
        """Adds a copy of a row, once there is room. On a closed queue it raises Cancelled.

        row: A dict, a tuple or one array, as from a function of Dataset.map().
        timeout: In seconds. Then it raises Timeout.
        """
        self._handle().enqueue(to_element(row, self._dtypes), timeout)

    def close(self, failure: BaseException | None = None) -> None:
        """Closes the queue for all producers. Consumers get the rest, and then any `failure`."""
        if not isinstance(failure, BaseException | None):
            raise TypeError(f"close: failure must be an exception, not {type_name(failure)}.")
        self._handle().close(failure)

    def _handle(self) -> _native.Producer:
        if (native := self._native) is None:
            raise Error("this Producer's `with` block has ended. Take another from the queue.")
        return native


class Queue:
    """The consumers' end of a queue, from fifo_queue() or the like. When it has gone, that closes.

    Any thread may call any method, and a loop over it dequeues rows. A dequeue waits only while
    some producer exists, so make the producers or runners first. Each takes a `timeout` in seconds,
    and then raises Timeout. Neither that nor Ctrl-C during the wait loses a row.
    """

    _native: _native.Queue
    _dtypes: dict[str, str]

    def __init__(self) -> None:
        raise TypeError("a Queue comes from a function such as headrace.fifo_queue().")

    def __iter__(self) -> Iterator[Element]:
        return iter(self.dequeue, None)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Queue is for the threads of one process, and cannot be pickled.")

    def producer(self) -> Producer:
        """A new producer. It is an error if the queue is closed."""
        return Producer(self)

    def dequeue(self, *, timeout: float | None = None) -> Element | None:
        """A row, or None once the queue is closed and empty."""
        return self._native.dequeue(timeout)

    def dequeue_many(self, count: int, *, timeout: float | None = None) -> Element | None:
        """A batch of exactly `count` rows, which may be more than the capacity.

        It is None once the queue is closed with fewer, which stay in it.
        """
        return self._native.dequeue_batch(count, False, timeout)

    def dequeue_up_to(self, count: int, *, timeout: float | None = None) -> Element | None:
        """The same as dequeue_many(), but the last rows of a closed queue make a short batch."""
        return self._native.dequeue_batch(count, True, timeout)

    def close(self) -> None:
        """Refuses new rows, and wakes all who wait. The rows in it can still be dequeued."""
        self._native.close()

    def size(self) -> int:
        """The rows in it now."""
        return self._native.size()

    def schema(self) -> dict[str, tuple[str, tuple[int | None, ...]]] | None:
        """The one that it was given, as from Dataset.schema()."""
        return from_queue(self).schema()


def make_queue(op: str, schema: Schema | None, **arguments: Any) -> Queue:
    fields = to_schema(op, schema)
    queue = object.__new__(Queue)
    queue._native = _native.make_queue(op, schema=fields, **arguments)
    queue._dtypes = dtypes_in(fields)
    return queue


def check_queue(op: str, queue: object) -> Queue:
    if not isinstance(queue, Queue):
        raise TypeError(f"{op}: a headrace.Queue is needed, not {type_name(queue)}.")
    return queue


def fifo_queue(capacity: int, *, schema: Schema | None = None) -> Queue:
    """First in, first out. `capacity` counts rows.

    schema: As in Dataset.map(). It is checked on every row that is enqueued.
    """
    return make_queue("fifo_queue", schema, capacity=capacity)


def random_shuffle_queue(
    capacity: int, min_after_dequeue: int, *, schema: Schema | None = None, seed: int | None = None
) -> Queue:
    """Gives rows in a random order. Until it is closed, it keeps some back to mix with.

    seed: The draws follow it, but which rows are there to draw from follows timing. For an order
        that can be repeated, use Dataset.shuffle().
    """
    op = "random_shuffle_queue"
    return make_queue(op, schema, capacity=capacity, min_after_dequeue=min_after_dequeue, seed=seed)


def padding_fifo_queue(
    capacity: int,
    *,
    schema: Schema | None = None,
    padded_shapes: Mapping[str, Shape] | None = None,
    padding_values: object = None,
    add_lengths: bool = True,
) -> Queue:
    """First in, first out, with batches padded as by Dataset.padded_batch()."""
    return make_queue(
        "padding_fifo_queue",
        schema,
        capacity=capacity,
        padded_shapes=padded_shapes,
        padding_values=to_padding(padding_values),
        add_lengths=add_lengths,
    )


def from_queue(queue: Queue) -> Dataset:
    """The rows of a queue, until it is closed and empty. Its pipelines cannot be saved."""
    arguments = {"queue": check_queue("from_queue", queue)._native}
    return Dataset._wrap(_native.source("from_queue", arguments))
