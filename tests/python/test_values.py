"""What users' values become, and the arrays that come back."""

import collections
import gc
import pathlib

import numpy as np
import pytest
from support import column, rows

import headrace as hr

GRID = np.arange(12).reshape(3, 4)
DTYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "int64", "float32", "float64"]
DTYPES += ["uint32", "uint64", "float16"]


def through(value):
    return next(iter(hr.from_tensors({"x": value})))["x"]


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        *((GRID.astype(dtype), dtype) for dtype in DTYPES),
        (GRID.T, "int64"),
        (GRID[::-1, ::2], "int64"),
        (np.broadcast_to(np.float32(1.5), (2, 3)), "float32"),
        (GRID.astype(">i4"), "int32"),
        (GRID.astype(">f8").T, "float64"),
        (GRID.astype(np.longlong), "int64"),
        (GRID.astype(object), "int64"),
        (np.frombuffer(bytes(range(9)), "int32", offset=1), "int32"),
        (np.array([2**64 - 1], np.ulonglong), "uint64"),
        (np.zeros((0, 3), "int16"), "int16"),
        (np.float32(0.1), "float32"),
        (np.uint32(7), "uint32"),
        (np.array(3), "int64"),
        (True, "bool"),
        (-(2**63), "int64"),
        (0.1, "float64"),
        ([float("nan"), 1], "float64"),
        ([[1, 2], (3, 4)], "int64"),
        (range(3), "int64"),
    ],
)
def test_numbers(value, dtype):
    result = through(value)
    assert type(result) is np.ndarray
    assert (result.dtype, result.shape) == (np.dtype(dtype), np.shape(value))
    np.testing.assert_array_equal(result, value)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (b"a\0\xff\0", b"a\0\xff\0"),
        ("é", b"\xc3\xa9"),
        (bytearray(b"ab"), b"ab"),
        (np.str_("ab"), b"ab"),
        (np.bytes_(b"ab"), b"ab"),
        (np.array("ab"), b"ab"),
        (pathlib.Path("a/b"), b"a/b"),
        ([b"a\0", "", "é"], [b"a\0", b"", b"\xc3\xa9"]),
        ([bytearray(b"ab"), bytearray(b"cd")], [b"ab", b"cd"]),
        (np.array([["a", "b"], ["c", "d"]]).T, [[b"a", b"c"], [b"b", b"d"]]),
        (np.array([b"a", "b"], object), [b"a", b"b"]),
        (np.zeros((2, 0), str), [[], []]),
    ],
)
def test_strings_are_bytes(value, expected):
    result = through(value)
    if isinstance(expected, bytes):
        assert (type(result), result) == (bytes, expected)
    else:
        assert (result.dtype, result.tolist()) == (object, expected)


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        (None, TypeError, "None is neither a number"),
        ({"a": 1}, TypeError, "dict is neither a number"),
        ([1, None], TypeError, "None is neither a number"),
        ([1, "a"], TypeError, "numbers and strings are mixed"),
        (["a", 1], TypeError, "int is not a string"),
        ([[1], [1, 2]], ValueError, "inhomogeneous"),
        ([["a"], ["b", "c"]], ValueError, "differ in length"),
        (1j, TypeError, "no tensor holds complex128"),
        (np.datetime64("2020"), TypeError, "no tensor holds datetime64"),
        (2**63, ValueError, "int64 cannot hold 9223372036854775808"),
        (2**64, ValueError, "int64 cannot hold"),
        ([1, 2**63], ValueError, "int64 cannot hold"),
        (np.ma.masked_equal([1, 2], 2), ValueError, "masked"),
        ("\ud800", ValueError, "surrogates"),
    ],
)
def test_values_that_no_tensor_holds(value, kind, message):
    with pytest.raises(kind, match=f"^'x': .*{message}"):
        through(value)


def test_kinds_of_row():
    pair = collections.namedtuple("pair", "x y")
    assert rows(hr.from_tensor_slices([1, 2])) == [{"0": 1}, {"0": 2}]
    assert rows(hr.from_tensor_slices(([1], ["a"]))) == [{"0": 1, "1": b"a"}]
    assert rows(hr.from_tensor_slices(pair([1], [2]))) == [{"x": 1, "y": 2}]
    with pytest.raises(TypeError, match="name must be a str, not int"):
        hr.from_tensors({1: 2})
    with pytest.raises(hr.Error, match="dimensions"):
        hr.from_tensors(np.zeros((1,) * 9))


def test_a_dataset_keeps_its_own_copy():
    values = np.arange(3)
    dataset = hr.from_tensors(values).repeat(2)
    values[:] = 7
    run = iter(dataset)
    next(run)["0"][:] = 8
    assert column(run) == [[0, 1, 2]]


def test_batches_last_as_long_as_they_are_held():
    run = hr.range(100_000).batch(100).prefetch().iterate()
    views = [batch["0"][::2] for batch in run if batch["0"][0] % 300 == 0]
    del run
    gc.collect()
    expected = np.arange(100_000).reshape(-1, 100)[::3, ::2]
    np.testing.assert_array_equal(views, expected)


def test_batches_are_the_librarys_memory_and_ready_for_dlpack():
    array = next(iter(hr.range(6).batch(6)))["0"]
    assert type(array.base).__module__ == "headrace._native"
    assert array.flags.writeable and array.flags.c_contiguous and array.flags.aligned
    assert np.shares_memory(np.from_dlpack(array), array)


def cast(values, *dtypes):
    rows = hr.from_tensors({"x": values})
    for dtype in dtypes:
        rows = rows.cast("x", dtype)
    return next(iter(rows))["x"]


def test_float16_converts_as_in_numpy():
    every = np.arange(2**16, dtype="uint16").view("float16")
    np.testing.assert_array_equal(cast(every, "float32"), every.astype("float32"))
    finite = np.sort(every[np.isfinite(every)]).astype("float64")
    ties = (finite[1:] + finite[:-1]) / 2
    values = np.concatenate([ties, np.nextafter(ties, 0), ties * (1 + 1e-9), [1e-300, np.inf]])
    assert cast(values, "float16").tobytes() == values.astype("float16").tobytes()
    with pytest.raises(hr.Error, match="float16 cannot hold the value 65520"):
        cast(65520, "float16")


def test_bfloat16_converts_as_in_ml_dtypes():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    bits = np.arange(0, 0x7F7F0000, 0x4000, dtype="uint32")
    values = np.concatenate([bits, bits + 1, bits + 2**31]).view("float32")
    result = cast(values, "bfloat16")
    assert result.dtype == bfloat16
    assert result.tobytes() == values.astype(bfloat16).tobytes() == through(result).tobytes()


def test_arrays_start_on_a_multiple_of_64_bytes():
    for size in [1, 3, 100, 100_000]:
        batches = list(hr.range(4 * size).cast("0", "float32").batch(size))
        assert [batch["0"].ctypes.data % 64 for batch in batches] == [0] * 4
