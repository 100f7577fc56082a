import itertools
import re
import threading

import pytest
from support import PATIENCE, ROOT, column, rows, run_script, wait_until

import headrace as hr


def filled(queue, values):
    with queue.producer() as out:
        for value in values:
            out.enqueue(value)
    return queue


def for_ever(out, thread):
    for number in itertools.count():
        out.enqueue(number)


def test_the_three_kinds():
    assert column(filled(hr.fifo_queue(9), range(9))) == list(range(9))

    shuffled = column(filled(hr.random_shuffle_queue(99, 9, seed=1), range(99)))
    assert shuffled != sorted(shuffled) == list(range(99))
    assert shuffled == column(filled(hr.random_shuffle_queue(99, 9, seed=1), range(99)))

    padded = hr.padding_fifo_queue(2, schema={"0": ("int8", [None])}, padding_values=-1)
    assert padded.schema() == {"0": ("int8", (None,))}
    batch = filled(padded, [[1], [2, 3]]).dequeue_many(2)
    assert rows([batch]) == [{"0": [[1, -1], [2, 3]], "0_length": [1, 2]}]
    assert batch["0"].dtype == "int8"


def test_batches_of_a_closed_queue():
    queue = filled(hr.fifo_queue(5), range(5))
    assert queue.dequeue_many(3)["0"].tolist() == [0, 1, 2]
    assert queue.dequeue_many(3) is None and queue.size() == 2
    assert queue.dequeue_up_to(3)["0"].tolist() == [3, 4]
    assert queue.dequeue_up_to(3) is None and queue.dequeue() is None


def test_a_timeout_loses_nothing():
    queue = hr.fifo_queue(2)
    with queue.producer() as out:
        out.enqueue(1)
        with pytest.raises(hr.Timeout, match=r"dequeue_many: gave up after 0.12 s"):
            queue.dequeue_many(2, timeout=0.12)
        out.enqueue(2)
        with pytest.raises(hr.Timeout):
            out.enqueue(3, timeout=0)
    assert column(queue) == [1, 2]


def test_misuse_is_refused():
    queue = hr.fifo_queue(2, schema={"x": ("float32", [2])})
    with pytest.raises(hr.Error, match="no producer"):
        queue.dequeue()
    with queue.producer() as out, pytest.raises(hr.Error, match="its schema is"):
        out.enqueue({"x": [1, 2, 3]})
    with pytest.raises(hr.Error, match="block has ended"):
        out.enqueue({"x": [1, 2]})
    with pytest.raises(ValueError, match="timeout"):
        queue.dequeue(timeout=float("nan"))
    with pytest.raises(hr.Error, match="capacity"):
        hr.fifo_queue(0)
    with pytest.raises(TypeError, match="a function or a Pipeline"):
        hr.QueueRunner(queue, hr.range(3))
    with pytest.raises(hr.Error, match="from 1 to 1, not 2"):
        hr.QueueRunner(queue, iter(hr.range(3)), threads=2)


def test_a_runner_gives_each_row_once_and_need_not_be_kept():
    def produce(out, thread):
        for step in range(250):
            out.enqueue(thread * 250 + step)

    queue = hr.fifo_queue(4)
    hr.QueueRunner(queue, produce, threads=4)
    batches = column(iter(lambda: queue.dequeue_up_to(64), None))
    assert [len(batch) for batch in batches] == [64] * 15 + [40]
    assert sorted(itertools.chain(*batches)) == list(range(1000))


def test_between_datasets():
    queue = hr.fifo_queue(3)
    with hr.QueueRunner(queue, iter(hr.range(10))):
        assert column(hr.from_queue(queue).batch(6)) == [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9]]


@pytest.mark.parametrize("read", [iter, lambda queue: iter(hr.from_queue(queue).ignore_errors())])
def test_a_failure_comes_after_the_rows_and_never_looks_like_the_end(read):
    def produce(out, thread):
        out.enqueue(1)
        raise KeyError("lost")

    queue = hr.fifo_queue(3)
    runner = hr.QueueRunner(queue, produce)
    consumer = read(queue)
    assert next(consumer)["0"] == 1
    with pytest.raises(KeyError, match="lost"):
        next(consumer)
    with pytest.raises(hr.Error, match="KeyError: 'lost'"):
        queue.dequeue()
    with pytest.raises(KeyError, match="lost"):
        runner.coordinator.join()


def test_a_stop_wakes_producers_and_consumers():
    full, empty, silent = hr.fifo_queue(2), hr.fifo_queue(2), hr.fifo_queue(2)
    nothing_comes = silent.producer()
    with hr.Coordinator() as coordinator:
        hr.QueueRunner(full, for_ever, coordinator=coordinator)
        hr.QueueRunner(empty, iter(hr.from_queue(silent)), coordinator=coordinator)
        coordinator.spawn("consumer", lambda: pytest.raises(hr.Cancelled, empty.dequeue))
        wait_until(lambda: full.size() == 2)
    del nothing_comes
    assert full.dequeue_many(2)["0"].tolist() == [0, 1]
    with pytest.raises(hr.Cancelled, match="stopped before its rows ended"):
        full.dequeue()


def test_producers_end_when_the_queue_has_gone():
    coordinator = hr.QueueRunner(hr.fifo_queue(2), for_ever, threads=2).coordinator
    coordinator.join()
    assert not coordinator.should_stop()


def test_the_first_failure_stops_the_others():
    def echo():
        assert coordinator.wait_for_stop(PATIENCE)
        raise ValueError

    coordinator = hr.Coordinator()
    coordinator.spawn("echo", echo)
    coordinator.spawn("first", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        coordinator.join()


def test_join_names_a_thread_that_will_not_stop():
    release, coordinator = threading.Event(), hr.Coordinator()
    coordinator.spawn("stubborn", release.wait)
    coordinator.request_stop()
    with pytest.raises(hr.Error, match=r"still running .* 'stubborn'"):
        coordinator.join(grace=0.01)
    release.set()
    coordinator.join()


def test_ctrl_c_ends_a_wait_and_blocked_threads_let_the_program_exit():
    code = """
        queue = hr.fifo_queue(1)
        def produce(out, thread):
            while True:
                out.enqueue(thread)
        hr.QueueRunner(queue, produce, threads=2)

        idle = hr.fifo_queue(1)
        with idle.producer() as out:
            out.enqueue(7)
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                idle.dequeue_many(2)
            except KeyboardInterrupt:
                print(idle.dequeue()["0"])
        """
    done = run_script(code)
    assert (done.stdout, done.stderr) == ("7\n", "")


def test_the_manuals_examples(records, monkeypatch):
    monkeypatch.chdir(records.parent.parent)
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/queues.md").read_text(), re.S | re.M
    )
    batches = []
    exec("\n".join(blocks), {"hr": hr, "train": batches.append})
    assert len(batches) == 32 + 10
