"""Python functions on the library's threads, and their exceptions."""

import http.server
import pickle
import threading
import traceback

import numpy as np
import pytest
from support import PATIENCE, column, needs_curl, rows

import headrace as hr


class Trouble(Exception):
    pass


def fail_at_three(row):
    if row["0"] == 3:
        raise Trouble("three")
    return row


def generate_until_three():
    for number in range(9):
        yield fail_at_three({"0": number})


def test_map_keeps_the_order_on_any_threads():
    doubled = hr.range(2000).map(lambda row: 2 * row["0"]).map(lambda row: (row["0"], "a"))
    for threads in [1, 8]:
        assert column(doubled.iterate(threads=threads)) == list(range(0, 4000, 2))


def test_map_may_change_its_row_and_keep_it():
    kept = []

    def change(row):
        row["0"] += 10
        kept.append(row["0"])
        return row

    assert column(hr.range(6).batch(2).map(change, num_parallel_calls=1)) == [
        array.tolist() for array in kept
    ]
    assert np.concatenate(kept).tolist() == list(range(10, 16))


def test_functions_that_wait_run_side_by_side():
    together = threading.Barrier(3, timeout=PATIENCE)
    dataset = hr.range(3).map(lambda row: together.wait())
    assert sorted(column(dataset.iterate(threads=3))) == [0, 1, 2]


def test_a_threads_local_values_last():
    local = threading.local()

    def count_calls(row):
        local.calls = getattr(local, "calls", 0) + 1
        return local.calls

    assert max(column(hr.range(100).map(count_calls).iterate(threads=1))) >= 50


def test_random_map_depends_on_the_seed_alone():
    def draw(row, random):
        return random.below(9), random.uniform(2, 3), random.normal(), random.child(1).bits() >> 1

    dataset = hr.range(200).map(draw, random=True)
    first = rows(dataset.iterate(seed=1, threads=1))
    assert first == rows(dataset.iterate(seed=1, threads=4))
    assert first != rows(dataset.iterate(seed=2))
    assert {row["0"] for row in first} == set(range(9))
    assert all(2 <= row["1"] <= 3 for row in first)


def test_random_is_splitmix64():
    assert hr.Random(0).bits() == 0xE220A8397B1DCDAF


def test_a_schema_types_plain_values_and_checks_the_rest():
    schema = {"x": ("float32", []), "y": (np.int16, [None]), "z": (bytes, [None])}
    dataset = hr.range(1).map(lambda row: {"x": 1, "y": [], "z": []}, schema=schema)
    assert dataset.schema()["z"] == ("string", (None,))
    assert [value.dtype for value in next(iter(dataset)).values()] == ["float32", "int16", object]
    with pytest.raises(hr.DataError, match="but its schema is"):
        list(hr.range(1).map(lambda row: row, schema={"0": ("int8", [])}))
    with pytest.raises(ValueError, match="int8 cannot hold 300"):
        list(hr.range(1).map(lambda row: 300, schema={"0": ("int8", [])}))


def test_each_pass_starts_the_generator_again():
    dataset = hr.from_generator(lambda: [{"x": 1}, {"x": 2}])
    assert column(dataset.repeat(2), "x") == column(dataset.concatenate(dataset), "x") == [1, 2] * 2


def test_a_generator_is_asked_only_for_rows_that_are_wanted():
    answers = [0]

    def echo():
        while True:
            yield answers[-1]

    run = iter(hr.from_generator(echo))
    for expected in range(50):
        assert next(run)["0"] == expected
        answers.append(expected + 1)


def test_functions_of_inner_datasets_outlive_their_wrappers():
    def expand(outer):
        return hr.from_generator(lambda: range(2)).map(lambda row: row["0"] + 10 * outer["0"])

    assert column(hr.range(3).interleave(expand, 2)) == [0, 10, 1, 11, 20, 21]


@pytest.mark.parametrize(
    ("op", "dataset"),
    [
        ("map", hr.range(9).map(fail_at_three).prefetch()),
        ("filter", hr.range(9).filter(fail_at_three)),
        ("flat_map", hr.range(9).flat_map(lambda row: hr.from_tensors(fail_at_three(row)))),
        ("from_generator", hr.from_generator(generate_until_three).prefetch()),
        ("from_generator", hr.from_generator(generate_until_three).ignore_errors()),
    ],
)
def test_an_exception_comes_back_with_its_traceback(op, dataset):
    run = iter(dataset)
    assert [next(run)["0"] for _ in range(3)] == [0, 1, 2]
    with pytest.raises(Trouble, match="three") as caught:
        next(run)
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "fail_at_three"
    assert caught.value.__notes__ == [f"Raised by the function of {op}"]
    with pytest.raises(hr.Error, match="Trouble: three"):
        next(run)


def test_an_exception_names_the_record(records):
    with pytest.raises(ZeroDivisionError) as caught:
        list(hr.tfrecord(records).map(lambda row: 1 / 0))
    assert caught.value.__notes__[0].endswith("00000-of-00003.tfrecord: record 0 at byte 0")


def test_ignore_errors_skips_and_reports_exceptions():
    errors = []
    dataset = hr.range(5).map(fail_at_three)
    assert column(dataset.ignore_errors(on_error=errors.append)) == [0, 1, 2, 4]
    assert [(type(error), error.op, type(error.__cause__)) for error in errors] == [
        (hr.DataError, "map", Trouble)
    ]
    with pytest.raises(hr.Error, match="max_errors") as caught:
        list(dataset.ignore_errors(max_errors=0))
    assert isinstance(caught.value.__cause__.__cause__, Trouble)
    with pytest.raises(ZeroDivisionError):
        list(dataset.ignore_errors(on_error=lambda error: 1 / 0).ignore_errors())


@pytest.mark.parametrize("kind", [SystemExit, KeyboardInterrupt, MemoryError])
def test_ignore_errors_skips_only_a_rows_faults(kind):
    def fail(row):
        raise kind

    with pytest.raises(kind):
        list(hr.range(3).map(fail).ignore_errors())


@needs_curl
def test_ignore_errors_does_not_skip_a_failure_of_storage():
    class Forbidding(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

    with http.server.HTTPServer(("127.0.0.1", 0), Forbidding) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.tfrecord"
        counts = hr.range(3).map(lambda row: hr.tfrecord(url).count())
        with pytest.raises(hr.Error, match="403"):
            list(counts.ignore_errors())
        server.shutdown()


@pytest.mark.parametrize(
    ("dataset", "kind", "message"),
    [
        (hr.range(1).map(lambda row: next(iter([]))), RuntimeError, "raised StopIteration"),
        (hr.range(1).map(lambda row: None), TypeError, "Is a `return` missing"),
        (hr.range(1).map(lambda row: object()), TypeError, "object is neither a number"),
        (hr.range(1).map(lambda row, random: row), TypeError, "'random'"),
        (hr.range(1).filter(lambda row: None), TypeError, "Is a `return` missing"),
        (hr.range(2).batch(2).filter(lambda row: row["0"] > 0), ValueError, "ambiguous"),
        (hr.range(1).flat_map(lambda row: [row]), TypeError, "must return a Dataset, not list"),
        (hr.range(1).group_by_window(lambda row: 0.5, min, 1), TypeError, "integer"),
        (hr.range(1).group_by_window(lambda row: 2**70, min, 1), OverflowError, "too large"),
        (hr.from_generator(lambda: [None]), TypeError, "not None"),
        (hr.from_generator(lambda: 3), TypeError, "not iterable"),
    ],
)
def test_odd_results(dataset, kind, message):
    with pytest.raises(kind, match=message):
        list(dataset)


def test_the_librarys_errors_have_their_parts(tmp_path):
    path = tmp_path / "caf\udce9.tfrecord"
    with hr.RecordWriter(path) as out:
        out.write(b"good")
        out.write(b"spoilt")
    path.write_bytes(path.read_bytes().replace(b"spoilt", b"Spoilt"))
    with pytest.raises(hr.DataError, match="record 1 at byte 20: .*checksum") as caught:
        list(hr.tfrecord(path))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.file, error.record, error.offset) == (hr.DataError, str(path), 1, 20)
    assert str(error).endswith(error.reason)
