import json

import numpy as np
import pytest
from support import ROOT, column, rows

import headrace as hr

DATASET = hr.range(50).shuffle(10).repeat(2).map(lambda row: row).batch(7).prefetch()


def test_every_position_resumes():
    whole = rows(DATASET.iterate(seed=1))
    run = DATASET.iterate(seed=1)
    positions = [run.save()] + [run.save() for _ in run]
    for done, position in enumerate(positions):
        assert type(position) is bytes
        assert rows(DATASET.iterate(resume=position, threads=3)) == whole[done:]
    assert rows(DATASET.iterate(resume=run.save())) == []


def test_a_position_that_cpp_saved(tmp_path):
    with hr.RecordWriter(tmp_path / "a") as out:
        for number in range(30):
            tokens = np.full(number % 5, number)
            out.write(b"no Example" if number == 2 else {"id": number, "tokens": tokens})
    dataset = hr.tfrecord(tmp_path).parse_example({"id": hr.fixed("int64")}).batch(4)
    position = (ROOT / "tests/ops/fixtures/position-v1-packs.bin").read_bytes()
    run = dataset.ignore_errors(on_error=id).iterate(resume=position)
    assert next(run)["id"].tolist() == [9, 10, 11, 12]


def test_each_epoch_has_its_own_order_and_resumes():
    numbers = hr.range(40).global_shuffle()
    epochs = [column(numbers.iterate(seed=1, epoch=epoch)) for epoch in (0, 1, 1)]
    assert epochs[0] == column(numbers.iterate(seed=1)) != epochs[1] == epochs[2]
    run = numbers.iterate(seed=1, epoch=1)
    next(run)
    assert column(numbers.iterate(resume=run.save())) == epochs[1][1:]


def test_a_finished_run_goes_on_for_longer():
    numbers = hr.range(20).shuffle(5)
    run = numbers.repeat(1).batch(4).iterate(seed=1)
    first = rows(run)
    longer = numbers.repeat(3).batch(4)
    assert first + rows(longer.iterate(resume=run.save())) == rows(longer.iterate(seed=1))


def test_another_batch_size_must_be_asked_for():
    run = hr.range(10).batch(4).iterate()
    next(run)
    smaller = hr.range(10).batch(3)
    with pytest.raises(hr.Error, match="allow_changes"):
        smaller.iterate(resume=run.save())
    assert column(smaller.iterate(resume=run.save(), allow_changes=True)) == [[4, 5, 6], [7, 8, 9]]


def test_a_fresh_seed_is_saved():
    run = iter(DATASET)
    assert DATASET.iterate(resume=run.save()).seed() == run.seed() != iter(DATASET).seed()


def test_saving_after_an_error_or_cancel():
    broken = {3}
    dataset = hr.range(5).map(lambda row: 1 / 0 if int(row["0"]) in broken else row)
    failed, cancelled = iter(dataset), iter(dataset)
    with pytest.raises(ZeroDivisionError):
        list(failed)
    next(cancelled)
    cancelled.cancel()
    broken.clear()
    assert column(dataset.iterate(resume=failed.save())) == [3, 4]
    assert column(dataset.iterate(resume=cancelled.save())) == [1, 2, 3, 4]


def test_state_dict():
    run = iter(DATASET)
    next(run)
    state = json.loads(json.dumps(run.state_dict()))
    rest = rows(run)
    for other in [run, iter(DATASET)]:
        other.load_state_dict(state)
        assert rows(other) == rest


def test_a_state_that_does_not_fit_changes_nothing():
    run = hr.range(3).iterate(seed=1)
    next(run)
    for state, message in [
        (iter(DATASET).state_dict(), "the position was saved with range"),
        (hr.range(3).iterate(seed=2).state_dict(), "the seed 2, not 1"),
        ({"position": ""}, "empty"),
        ({}, "not what state_dict"),
        (run.save(), "not what state_dict"),
    ]:
        with pytest.raises(hr.Error, match=message):
            run.load_state_dict(state)
    assert column(run) == [1, 2]


def test_a_generator_has_no_position():
    with pytest.raises(hr.Error, match="from_generator cannot give its rows again"):
        iter(hr.from_generator(list)).save()


def test_a_generator_that_a_function_made_cannot_be_saved():
    run = hr.range(1).flat_map(lambda row: hr.from_generator(lambda: range(1000))).iterate()
    next(run)
    with pytest.raises(hr.Error, match="from_generator cannot give its rows again"):
        run.save()
