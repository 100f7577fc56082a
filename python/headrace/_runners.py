"""Threads that fill queues, and their owner. They are Python's own, since they run its code."""

from __future__ import annotations

import contextlib
import operator
import threading
from collections.abc import Callable, Iterator
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING

from headrace._errors import Cancelled, Error
from headrace._functions import check_callable
from headrace._pipeline import Pipeline
from headrace._queues import Producer, Queue, check_queue
from headrace._values import type_name

if TYPE_CHECKING:
    from typing_extensions import Self

MOST_THREADS = 1024


class Coordinator:
    """Owns a group of threads: their stop signal, their joining, and the first failure among them.

    Any thread may call any method, but the group's own threads must not join it. The end of a
    `with` block requests a stop, and joins. The threads never keep the program from exiting.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running: list[threading.Thread] = []
        self._is_stopping = False
        self._failure: BaseException | None = None
        self._on_stop: list[Callable[[], None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, failure: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.request_stop(failure)
        self.join()

    def spawn(self, name: str, function: Callable[[], object]) -> None:
        """Calls `function` on a new thread. If it raises, that is a request_stop() with that."""
        check_callable("spawn", function)
        thread = threading.Thread(target=self._run, args=[function], name=name, daemon=True)
        with self._changed:
            thread.start()
            self._running.append(thread)

    def request_stop(self, failure: BaseException | None = None) -> None:
        """Asks all threads to end. A `failure` counts only if no stop was requested before."""
        with self._changed:
            if self._is_stopping:
                return
            self._is_stopping, self._failure = True, failure
            for callback in self._on_stop:
                callback()
            self._changed.notify_all()

    def should_stop(self) -> bool:
        """Whether a stop has been requested."""
        return self._is_stopping

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        """Sleeps until a stop is requested, or for `timeout` seconds. Returns should_stop()."""
        with self._changed:
            return self._changed.wait_for(self.should_stop, timeout)

    def join(self, grace: float = 120) -> None:
        """Waits until all threads have ended, and then raises the failure if there was one.

        grace: The seconds that they have once a stop is requested. Then it gives up on them and,
            unless there is a failure to raise, raises an Error that names them.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._is_stopping or not self._running)
            self._changed.wait_for(lambda: not self._running, min(grace, threading.TIMEOUT_MAX))
            stuck = ", ".join(repr(thread.name) for thread in self._running)
        if self._failure is not None:
            raise self._failure
        if stuck:
            raise Error(f"Coordinator: still running {grace} s after the stop: {stuck}.")

    def _run(self, function: Callable[[], object]) -> None:
        try:
            function()
        except BaseException as failure:
            self.request_stop(failure)
        finally:
            with self._changed:
                self._running.remove(threading.current_thread())
                self._changed.notify_all()

    @contextlib.contextmanager
    def _calling_on_stop(self, callback: Callable[[], None]) -> Iterator[None]:
        with self._changed:
            if self._is_stopping:
                callback()
            self._on_stop.append(callback)
        try:
            yield
        finally:
            with self._changed:
                self._on_stop.remove(callback)


class QueueRunner:
    """Fills a queue from threads that start at once. The queue closes when they have all ended.

    If one raises, consumers get the rows so far and then that exception, and the coordinator stops.
    If it stops for another reason, they get Cancelled. The threads do not need the runner to be
    kept, but the end of a `with` block over it stops and joins its coordinator.

    produce: Called as `produce(out, thread)` on each thread, with a Producer and a number from 0.
        It may loop for ever: once the queue is closed or the coordinator stops, enqueue() raises,
        and that ends the thread quietly. Or a Pipeline, for one thread to enqueue in order.
    coordinator: The owner of the threads. The default is a new one.
    name: For the message about a thread that will not stop.
    """

    coordinator: Coordinator

    def __init__(
        self,
        queue: Queue,
        produce: Callable[[Producer, int], object] | Pipeline,
        *,
        threads: int = 1,
        coordinator: Coordinator | None = None,
        name: str = "queue runner",
    ) -> None:
        check_queue("QueueRunner", queue)
        self.coordinator = coordinator or Coordinator()
        most_threads = 1 if isinstance(produce, Pipeline) else MOST_THREADS
        if not 1 <= operator.index(threads) <= most_threads:
            raise Error(f"QueueRunner: threads must be from 1 to {most_threads:,}, not {threads}.")
        if isinstance(produce, Pipeline):
            produce = partial(enqueue_all, produce, self.coordinator)
        if not callable(produce):
            raise TypeError(
                f"QueueRunner: a function or a Pipeline is needed, not {type_name(produce)}."
            )
        # All are made first, or the queue could close when the first thread ends.
        for thread, out in enumerate([queue.producer() for _ in range(threads)]):
            work = partial(run_producer, produce, out, thread, self.coordinator)
            self.coordinator.spawn(f"{name} {thread}", work)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, failure: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.coordinator.__exit__(kind, failure, traceback)


def enqueue_all(rows: Pipeline, coordinator: Coordinator, out: Producer, thread: int) -> None:
    with coordinator._calling_on_stop(rows.cancel):
        for row in rows:
            out.enqueue(row)


def run_producer(
    produce: Callable[[Producer, int], object], out: Producer, thread: int, coordinator: Coordinator
) -> None:
    def close_as_cancelled() -> None:
        with contextlib.suppress(Error):  # The function may have given up its producer.
            out.close(Cancelled("QueueRunner: it was stopped before its rows ended."))

    with out, coordinator._calling_on_stop(close_as_cancelled):
        try:
            produce(out, thread)
        except Cancelled:
            close_as_cancelled()  # Usually the queue is closed already, and this does nothing.
