import copy
import os
import pickle

import numpy as np
import pytest
from support import column, rows, run_python

import headrace as hr

FEATURES = {"id": hr.fixed("int64"), "tokens": hr.varlen("int64")}


def jitter(row, random):
    return {"0": row["0"] + random.below(100)}


def is_even(row):
    return row["0"] % 2 == 0


def count_up(row):
    return hr.range(row["0"])


def in_pairs(key, window):
    return window.batch(2)


def three():
    return range(3)


def chains(records):
    cached = hr.range(9).shuffle(9).cache()
    parsed = hr.tfrecord(records).global_shuffle().parse_example(FEATURES)
    return [
        parsed.shard_by_rank(hr.Rank(1, 3), "pad").padded_batch(7, padding_values={"tokens": -1}),
        parsed.split(0.1, key="id")[1].pack("tokens", 64).prefetch(),
        hr.range(20).map(jitter, random=True).filter(is_even).ignore_errors(on_error=print),
        hr.range(5).flat_map(count_up).concatenate(hr.range(4).interleave(count_up, 2)),
        hr.range(9).group_by_window(is_odd, in_pairs, 4),
        hr.zip([cached, cached]),
        hr.sample_from_datasets([hr.range(9), hr.range(50, 59)], weights=np.array([1, 3])),
        hr.from_tensor_slices({"word": ["b", "a\0"], "x": np.eye(2)}).lookup("word", ["a\0", "b"]),
        hr.from_tensors({"word": "one", "x": np.zeros((0, 2), np.uint64)}),
        hr.from_generator(three, schema={"0": ("int8", [])}),
        hr.list_files(records),
    ]


def is_odd(row):
    return row["0"] % 2


def test_a_copy_has_the_same_rows(records):
    for dataset in chains(records):
        again = pickle.loads(pickle.dumps(dataset))
        assert repr(again) == repr(dataset)
        assert rows(again.iterate(seed=7)) == rows(dataset.iterate(seed=7)) != []
        assert copy.deepcopy(dataset) is dataset


def test_a_copy_resumes_the_originals_position(records):
    dataset = chains(records)[0]
    run = dataset.iterate(seed=7)
    next(run)
    assert rows(pickle.loads(pickle.dumps(dataset)).iterate(resume=run.save())) == rows(run)


def test_later_changes_to_arguments_do_not_reach_the_copy():
    values, vocabulary, fields = np.arange(3), np.arange(3), ["0"]
    dataset = hr.from_tensor_slices(values).lookup("0", vocabulary).cast(fields, "int8")
    values[:], vocabulary[:], fields[0] = 0, [2, 1, 0], "other"
    assert column(pickle.loads(pickle.dumps(dataset))) == [0, 1, 2]


def test_the_longest_chain():
    dataset = hr.range(3)
    for _ in range(999):
        dataset = dataset.take(2)
    assert column(pickle.loads(pickle.dumps(dataset))) == [0, 1]


@pytest.mark.parametrize("change", ["has changed", "has gone", "is new"])
def test_the_files_must_be_the_same(tmp_path, change):
    for name in "ab":
        (tmp_path / name).write_text("line\n")
    pickled = pickle.dumps(hr.text_lines(tmp_path).batch(2))
    if change == "has changed":
        (tmp_path / "other").write_text("LINE\n")
        os.replace(tmp_path / "other", tmp_path / "b")
    elif change == "has gone":
        os.remove(tmp_path / "b")
    else:
        (tmp_path / "ab").write_text("line\n")
    with pytest.raises(hr.Error, match=f"text_lines: '.*b' {change} since"):
        pickle.loads(pickled)


def test_what_cannot_be_pickled():
    with pytest.raises((pickle.PicklingError, AttributeError), match="lambda"):
        pickle.dumps(hr.range(3).map(lambda row: row))
    with pytest.raises(TypeError, match="reads a queue"):
        pickle.dumps(hr.from_queue(hr.fifo_queue(1)).batch(2))
    with pytest.raises(TypeError, match="state_dict"):
        pickle.dumps(iter(hr.range(3)))


def test_other_processes_read_it(records, tmp_path):
    (tmp_path / "main.py").write_text("""
import multiprocessing, sys
import headrace as hr

def ids(dataset):
    return [batch["id"].tolist() for batch in dataset.iterate(seed=7)]

def check(dataset, expected):
    assert ids(dataset) == expected

if __name__ == "__main__":
    dataset = hr.tfrecord(sys.argv[1]).global_shuffle().parse_example({"id": hr.fixed("int64")})
    dataset = dataset.map(dict).batch(100)
    for method in ["fork", "spawn", "forkserver"]:
        context = multiprocessing.get_context(method)
        child = context.Process(target=check, args=[dataset, ids(dataset)])
        child.start()
        child.join()
        with context.Pool(1) as pool:
            print(child.exitcode, pool.apply(ids, [dataset]) == ids(dataset))
""")
    assert run_python(tmp_path / "main.py", records).stdout == "0 True\n" * 3
