"""Threads, signals, forks and the interpreter's exit. A fault here is a hang or a crash."""

import gc
import os
import re
import signal
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PATIENCE, column, needs_curl, run_script, wait_until

import headrace as hr


def busy(change=lambda row: row):
    return hr.range(100).repeat().map(change).batch(4).prefetch()


def library_threads():
    names = []
    for thread in os.listdir("/proc/self/task"):
        try:
            with open(f"/proc/self/task/{thread}/comm") as file:
                names.append(file.read())
        except OSError:
            continue  # It has just ended.
    # The thread that downloads is no pipeline's, and stays a while.
    return [name for name in names if re.match("headrace (python|worker|stats)", name)]


@pytest.fixture(autouse=True)
def no_thread_is_left():
    gc.collect()
    gc.disable()
    yield
    gc.enable()
    wait_until(lambda: not library_threads())


def test_the_gil_is_free_while_waiting():
    has_started, may_go_on = threading.Event(), threading.Event()

    def slow():
        has_started.set()
        yield may_go_on.wait(PATIENCE)

    with ThreadPoolExecutor() as pool:
        result = pool.submit(column, hr.from_generator(slow))
        has_started.wait()
        may_go_on.set()
        assert result.result() == [True]


def test_threads_share_a_pipeline():
    for dataset in [hr.range(3000), hr.from_generator(lambda: range(3000))]:
        run = iter(dataset)
        with ThreadPoolExecutor() as pool:
            parts = list(pool.map(column, [run] * 4))
        assert sorted(number for part in parts for number in part) == list(range(3000))


def test_cancel_wakes_a_waiting_loop():
    never = threading.Event()
    run = iter(hr.range(9).map(lambda row: never.wait(PATIENCE)))

    def cancel_once_stuck():
        wait_until(lambda: any(stage.running for stage in run.stats().stages))
        run.cancel()

    threading.Thread(target=cancel_once_stuck).start()
    with pytest.raises(hr.Cancelled):
        next(run)
    never.set()


def test_leaving_a_loop_stops_its_threads():
    for _ in range(50):
        for _ in busy():
            assert library_threads()
            break


def test_leaving_a_loop_closes_its_generator():
    closed = []

    def endless():
        try:
            while True:
                yield 1
        finally:
            closed.append(True)

    for _ in hr.from_generator(endless).prefetch():
        break
    wait_until(lambda: closed)


def test_dropping_a_pipeline_does_not_wait_for_ever_for_a_function():
    is_stuck, may_go_on = threading.Event(), threading.Event()

    def stuck():
        yield 1
        is_stuck.set()
        may_go_on.wait()

    run = iter(hr.from_generator(stuck).prefetch())
    next(run)
    is_stuck.wait()
    del run
    may_go_on.set()


class Trainer:
    def __init__(self):
        self.run = iter(hr.zip([busy(self.change), hr.from_generator(self.generate)]))
        next(self.run)

    def change(self, row):
        return row

    def generate(self):
        while True:
            yield 1


def test_a_pipeline_in_a_cycle_is_collected():
    trainer = weakref.ref(Trainer())
    wait_until(lambda: gc.collect() >= 0 and trainer() is None)


def test_an_exception_does_not_keep_the_loops_frame():
    def train():
        model = Trainer.__new__(Trainer)
        run = iter(hr.range(1).map(lambda row: 1 / 0))
        try:
            next(run)
        except ZeroDivisionError:
            return weakref.ref(model)

    assert train()() is None


def interrupt_soon():
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()


@pytest.fixture
def ctrl_c():
    """A job that a shell starts in the background inherits it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_interrupts_a_wait_and_loses_nothing():
    may_go_on = threading.Event()
    dataset = hr.range(6).filter(lambda row: row["0"] != 2 or may_go_on.wait(PATIENCE))
    run = iter(dataset)
    assert [next(run)["0"], next(run)["0"]] == [0, 1]
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        next(run)
    position = run.save()
    may_go_on.set()
    assert column(run) == column(dataset.iterate(resume=position)) == [2, 3, 4, 5]


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_interrupts_the_librarys_own_work():
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        next(iter(hr.range(2**60).batch(2).skip(2**58)))


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_interrupts_resuming():
    may_go_on = threading.Event()
    may_go_on.set()
    dataset = hr.range(99).filter(lambda row: may_go_on.wait(PATIENCE)).shuffle(10)
    run = iter(dataset)
    next(run)
    position = run.save()
    del run
    may_go_on.clear()
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        dataset.iterate(resume=position)
    may_go_on.set()


@needs_curl
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_interrupts_a_wait_for_a_server():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/a//b.tfrecord?c=d"
        silent.settimeout(PATIENCE)
        requests = []

        def interrupt_once_asked():
            connection, _ = silent.accept()
            with connection:
                requests.append(connection.recv(999))
                os.kill(os.getpid(), signal.SIGINT)
                while connection.recv(999):
                    pass

        server = threading.Thread(target=interrupt_once_asked)
        server.start()
        with pytest.raises(KeyboardInterrupt):
            hr.tfrecord(url).count()
        server.join()
    assert requests[0].split()[1] == b"/a//b.tfrecord?c=d"


def test_exit_with_pipelines_running_everywhere():
    done = run_script(
        """
        def busy():
            return hr.range(100).repeat().map(lambda row: row).batch(4).prefetch()

        def drain(dataset):
            for _ in dataset:
                pass

        def start_afresh():
            while True:
                next(iter(busy()))

        def slowly():
            while True:
                time.sleep(0.001)
                yield 1

        for dataset in [busy(), hr.range(9).repeat().prefetch(), hr.from_generator(slowly)]:
            threading.Thread(target=drain, args=[dataset], daemon=True).start()
        threading.Thread(target=start_afresh, daemon=True).start()
        cycle = [iter(busy())]
        cycle.append(cycle)
        next(cycle[0])
        del cycle
        run = iter(busy())
        next(run)
        time.sleep(0.05)
        sys.exit(3)
        """,
        status=3,
    )
    assert done.stderr == ""


def test_exit_while_functions_never_return():
    done = run_script(
        """
        def stuck(row):
            while row["0"] > 0:
                time.sleep(0.001)  # So it asks for the GIL after the interpreter has ended.
            return row

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        last = SlowToGo()
        run = hr.range(9).map(stuck).iterate(threads=2)
        threading.Thread(target=list, args=[run], daemon=True).start()
        time.sleep(0.1)
        """
    )
    assert done.stderr == ""


def test_a_position_can_be_saved_at_exit():
    code = """
        import atexit
        atexit.unregister(hr._native.stop_all)
        atexit.register(lambda: print(run.save().hex()))
        atexit.register(hr._native.stop_all)
        run = iter(hr.range(3).prefetch())
        next(run)
        """
    position = bytes.fromhex(run_script(code).stdout)
    assert column(hr.range(3).prefetch().iterate(resume=position)) == [1, 2]


def test_fork(tmp_path):
    done = run_script(
        """
        dataset = hr.range(1000).map(lambda row: row).prefetch()
        run, other = iter(dataset), iter(dataset.repeat())
        next(run), next(other)
        out = hr.RecordWriter(sys.argv[1])
        out.write(b"the parent's")
        if os.fork() == 0:
            for use in [run.__next__, run.save, run.stats, run.cancel, out.close]:
                try:
                    use()
                except hr.Error as error:
                    print("forked" in str(error))
            del run, use
            print(len(list(dataset)))
            sys.exit()
        print(os.wait()[1], len(list(run)))
        out.close()
        """,
        tmp_path / "records",
    )
    assert done.stdout.split() == ["True"] * 5 + ["1000", "0", "999"]
    assert column(hr.tfrecord(tmp_path), "record") == [b"the parent's"]
