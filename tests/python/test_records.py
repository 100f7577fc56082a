import gzip
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import column, rows, run_python

import headrace as hr


def parse(features, record):
    return rows(hr.from_tensors(record).parse_example(features))[0]


def test_an_example_is_protobufs_encoding():
    assert hr.Example().set("a", 3).serialize() == bytes.fromhex("0a0c0a0a0a016112051a030a0103")


@pytest.mark.parametrize(
    "value",
    [-4e38, [0.5, 1e200], np.full((2, 2), 1e40), 2**63, [-1, 2**63], -(2**64), np.uint64(2**63)],
)
def test_a_number_too_large_to_store_is_refused(value, tmp_path):
    with hr.RecordWriter(tmp_path / "data") as writer:
        with pytest.raises((hr.Error, ValueError), match="mass"):
            writer.write({"mass": value})
        writer.write({"mass": [float("inf"), 3e38]})
    masses = hr.tfrecord(tmp_path / "data").parse_example({"mass": hr.varlen("float32")})
    assert column(masses, "mass") == [[float("inf"), float(np.float32(3e38))]]


def test_a_default_too_large_for_its_feature_is_refused():
    with pytest.raises(ValueError, match="float32 cannot hold 1e\\+50"):
        parse({"mass": hr.fixed("float32", default_value=1e50)}, b"")


@pytest.mark.skipif("HEADRACE_SHARED_LIBRARY" not in os.environ, reason="no shared library")
@pytest.mark.parametrize("order", [1, -1])
def test_a_process_can_hold_the_cpp_library_too(order):
    library = os.environ["HEADRACE_SHARED_LIBRARY"]
    loads = [
        f"import ctypes; ctypes.CDLL({library!r}, ctypes.RTLD_GLOBAL)",
        "import headrace as hr",
    ]
    use = "hr.range(3).iterate().save(); print(hr.Example({'a': 3}).serialize().hex())"
    done = run_python("-c", "\n".join([*loads[::order], use]))
    assert done.stdout == "0a0c0a0a0a016112051a030a0103\n"


def test_kinds_of_feature():
    values = {"int": np.uint8(3), "bool": True, "floats": np.eye(2), "text": "é", "none": []}
    features = {
        "int": hr.fixed("int64"),
        "bool": hr.fixed(int),
        "floats": hr.fixed(np.float32, (2, 2)),
        "text": hr.varlen(bytes),
        "none": hr.varlen("int64"),
    }
    assert parse(features, hr.Example(values).serialize()) == {
        "int": 3,
        "bool": 1,
        "floats": [[1, 0], [0, 1]],
        "text": ["é".encode()],
        "none": [],
    }


def test_defaults_take_the_features_type():
    features = {
        "a": hr.fixed("float32", [2], 1),
        "b": hr.fixed("int64", 2, np.array([1, 2], "int32")),
        "c": hr.fixed("string", default_value=""),
    }
    assert parse(features, b"") == {"a": [1, 1], "b": [1, 2], "c": b""}
    with pytest.raises(ValueError, match=r"'a': int64 cannot hold 0\.5"):
        parse({"a": hr.fixed("int64", [], 0.5)}, b"")


def test_sequence_example():
    record = hr.Example({"a": 3}).serialize() + bytes.fromhex("120e0a0c0a016212070a051a030a0107")
    parsed = hr.from_tensors(record).parse_sequence_example(
        {"a": hr.fixed("int64")}, {"b": hr.fixed("int64")}
    )
    assert rows(parsed) == [{"a": 3, "b": [7]}]


def test_writer_options(tmp_path):
    path = tmp_path / "data"
    with hr.RecordWriter(path, index=True) as out:
        out.write(bytearray(b"abc"))
        out.write({"a": 3})
    assert column(hr.tfrecord(path), "record") == [b"abc", hr.Example({"a": 3}).serialize()]
    assert (tmp_path / "data.idx").read_text() == "0 19\n19 30\n"
    with pytest.raises(hr.Error, match="closed"):
        out.write(b"")
    with pytest.raises(hr.Error, match="exists"):
        hr.RecordWriter(path)
    with hr.RecordWriter(path, compression="gzip", overwrite=True) as out:
        out.write(b"abc")
        with pytest.raises(TypeError, match="not str"):
            out.write("abc")
    assert gzip.decompress(path.read_bytes())[12:-4] == b"abc"


def test_an_unfinished_file_never_appears(tmp_path):
    with pytest.raises(KeyboardInterrupt), hr.RecordWriter(tmp_path / "data") as out:
        out.write(b"abc")
        raise KeyboardInterrupt
    with pytest.warns(RuntimeWarning, match="never closed"):
        hr.RecordWriter(tmp_path / "data").write(b"abc")
    assert os.listdir(tmp_path) == []


def test_threads_share_a_writer(tmp_path):
    payloads = [b"%d" % number * 100 for number in range(500)]
    with hr.RecordWriter(tmp_path / "data") as out, ThreadPoolExecutor(4) as pool:
        list(pool.map(out.write, payloads))
    assert sorted(column(hr.tfrecord(tmp_path), "record")) == sorted(payloads)


def test_shuffle_files_keeps_each_file_whole(tmp_path):
    for name in "abcdefgh":
        (tmp_path / name).write_text(f"{name}1\n{name}2\n")
    run = hr.text_lines(tmp_path, shuffle_files=True).iterate(seed=1)
    lines = [row["line"].decode() for row in run]
    assert lines != sorted(lines) == [name + number for name in "abcdefgh" for number in "12"]
    assert [line[0] + "2" for line in lines[::2]] == lines[1::2]


def test_a_batch_of_columns_gives_the_records_of_its_rows(tmp_path):
    columns = {
        "id": [1, 2, 3],
        "name": ["a", "b\0", ""],
        "image": np.arange(12, dtype=np.uint8).reshape(3, 2, 2),
        "score": np.arange(6.0)[::2],
        "ids": [[1, 2], [3], [4, 5, 6]],
        "arrays": [np.ones(2, np.float32), np.ones(0, np.float32), np.ones(1, np.float32)],
        "words": np.array([["a"], ["b", "c"], ["d"]], dtype=object),
        "shapes": [np.ones((2, 2), np.uint64), np.full((1, 3), -1), [2**62 + 1]],
        "nothing": [[], [], []],
    }
    with hr.RecordWriter(tmp_path / "a@2") as out:
        out.write_batch(columns)
        with pytest.raises(hr.Error, match='"a" has 1 row, but "b" has 2'):
            out.write_batch({"a": [1], "b": [[1], []]})
        with pytest.raises(ValueError, match="but 'b' has 2"):
            out.write_batch({"a": [1], "b": [[], []]})
        with pytest.raises(ValueError, match="2 rows, but 'b' has 3"):
            out.write_batch({"a": [[], []], "b": [1, 2, 3], "b_offsets": [0, 1, 2, 3]})
        with pytest.raises(hr.Error, match="must rise from 0 to 3"):
            out.write_batch({"a": [5, 6, 7], "a_offsets": [0, 1, 2]})
        out.write_batch({"nothing": [[]]})
        with pytest.raises(ValueError, match="masked"):
            out.write_batch({"a": [np.ma.array([1, 2], mask=[False, True])]})
        with pytest.raises(TypeError, match="some rows are lists"):
            out.write_batch({"a": [["x"], "yz"]})
    written = [row["record"] for row in hr.tfrecord(tmp_path / "a@2", num_parallel_reads=2)]
    rows = [{name: column[i] for name, column in columns.items()} for i in range(3)]
    assert written == [hr.Example(row).serialize() for row in [*rows, {}]]


def test_records_parse_without_features(tmp_path):
    record = hr.Example({"id": 3, "name": "cat", "box": [0.5, 1]}).serialize()
    parsed = hr.Example.parse(record)
    assert {name: values.tolist() for name, values in parsed.items()} == {
        "box": [0.5, 1],
        "id": [3],
        "name": [b"cat"],
    }
    assert hr.Example(parsed).serialize() == record
    with hr.RecordWriter(tmp_path / "a") as out:
        out.write(record)
        out.write({"id": 4, "box": [0.0, 0.0]})
    assert hr.infer_features(tmp_path / "a") == {
        "box": hr.fixed("float32", [2]),
        "id": hr.fixed("int64"),
        "name": hr.varlen("string"),
    }


def test_a_sequence_examples_steps_take_one_type():
    steps = {"x": [[1], [], [0.5, 2]], "words": [[], ["a"]], "done": [False, True], "none": []}
    record = hr.SequenceExample({"id": 7}, steps).serialize()
    context, lists = hr.SequenceExample.parse(record)
    assert {name: [step.tolist() for step in lists[name]] for name in lists} == {
        "done": [[0], [1]],
        "none": [],
        "words": [[], [b"a"]],
        "x": [[1], [], [0.5, 2]],
    }
    assert [step.dtype for step in lists["x"]] == [np.float32] * 3
    assert hr.SequenceExample(context, lists).serialize() == record
    with pytest.raises(TypeError, match="a list or an array of steps"):
        hr.SequenceExample(sequence={"x": "text"})
