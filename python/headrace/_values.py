"""Users' values, in the few forms that the native module reads."""

import importlib
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

Element: TypeAlias = dict[str, Any]
Shape: TypeAlias = Sequence[int | None]
Schema: TypeAlias = Mapping[str, tuple[DTypeLike, Shape]]
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

NUMERIC = {np.dtype(code) for code in "?bBhHiIlLefd"}
NUMERIC_NAMES = {dtype.name for dtype in NUMERIC} | {"bfloat16"}
STRINGS = (bytes, str, bytearray, os.PathLike)


def type_name(value: object) -> str:
    return "None" if value is None else type(value).__name__


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype("object" if name == "string" else name)
    try:
        importlib.import_module("ml_dtypes")  # It teaches NumPy the name.
        return np.dtype(name)
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "NumPy has no bfloat16 of its own. Install ml_dtypes, or cast the field to float32."
        ) from None


def dtype_name(dtype: DTypeLike | None) -> str:
    if dtype is None:
        raise TypeError("a dtype is needed, not None.")
    if isinstance(dtype, str) and dtype in ("string", "bfloat16"):
        return dtype
    return "string" if np.dtype(dtype).kind in "SUO" else np.dtype(dtype).name


def to_bytes(string: object) -> bytes:
    if isinstance(string, str):
        return string.encode()
    if isinstance(string, bytes | bytearray):
        return bytes(string)
    if isinstance(string, os.PathLike):
        return os.fsencode(string)
    raise TypeError(f"{type_name(string)} is not a string")


def first_of(value: object) -> object:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return value


def encode_all(value: object) -> object:
    if isinstance(value, STRINGS) or not isinstance(value, Iterable):
        return to_bytes(value)
    if hasattr(value, "__array__"):
        return encode_all(np.asarray(value).tolist())
    if not isinstance(value, Sequence):
        return to_bytes(value)
    return [encode_all(item) for item in value]


def to_strings(value: object) -> NDArray[np.object_] | bytes:
    encoded = encode_all(value)
    if isinstance(encoded, bytes):
        return encoded
    # NumPy's own string types would drop zero bytes from the end of each.
    strings = np.array(encoded, dtype=object)
    if any(isinstance(item, list) for item in strings.flat):
        raise ValueError("the lists of strings differ in length")
    return strings.reshape(value.shape) if isinstance(value, np.ndarray) else strings


def convert_exactly(array: NDArray[Any], dtype: str) -> NDArray[Any]:
    """Only a floating-point type may round, and not to infinity."""
    with np.errstate(invalid="ignore", over="ignore"):
        converted = array.astype(numpy_dtype(dtype), order="C")
    rounds = "float" in dtype
    changed = np.isinf(converted) & np.isfinite(array) if rounds else converted != array
    if np.any(changed):
        raise ValueError(f"{dtype} cannot hold {array[changed].flat[0]}")
    return converted


def check_items(value: object) -> None:
    """For what NumPy has made objects of, or floating-point numbers that may have been integers."""
    for item in np.array(value, dtype=object).flat:
        if not isinstance(item, int | float | np.generic):
            raise TypeError(f"{type_name(item)} is neither a number, a string nor an array")
        if isinstance(item, int) and not -(2**63) <= item < 2**63:
            raise ValueError(f"int64 cannot hold {item}")


def to_numbers(value: object, dtype: str | None) -> NDArray[Any]:
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise ValueError("some values are masked. Use filled()")
    array = np.asarray(value)
    if array.dtype.kind == "O":
        array = np.asarray(array.tolist())
    if array.dtype.kind in "SU":
        raise TypeError("numbers and strings are mixed")
    is_list_of_floats = array.dtype.kind == "f" and isinstance(value, list | tuple)
    is_past_int64 = array.dtype == np.uint64 and dtype != "uint64" and not hasattr(value, "dtype")
    if array.dtype.kind == "O" or is_past_int64 or (is_list_of_floats and np.any(array >= 2.0**63)):
        check_items(value)
    name = array.dtype.name
    if name not in NUMERIC_NAMES:
        raise TypeError(f"no tensor holds {name}. Convert it with astype()")
    if dtype is None or dtype == name:
        return array.astype(numpy_dtype(name), order="C", copy=False)
    return convert_exactly(array, dtype)


def holds_strings(value: object, dtype: str | None) -> bool:
    first = first_of(value)
    if isinstance(first, list | tuple):
        return dtype == "string"
    if not hasattr(first, "__array__") or isinstance(first, STRINGS):
        return isinstance(first, STRINGS)
    array = np.asarray(first)
    if array.dtype.kind == "O" and array.size > 0:
        return isinstance(array.flat[0], STRINGS)
    return array.dtype.kind in "SUOT"


def to_tensor(name: str, value: object, dtype: str | None = None) -> NDArray[Any] | bytes:
    """Bytes, or a contiguous array in the machine's byte order.

    Python's own numbers and empty lists, which have no dtype, take the one given.
    """
    if type(value) is bytes:
        return value
    if type(value) is np.ndarray and value.dtype in NUMERIC and value.flags.c_contiguous:
        return value
    if isinstance(value, np.generic) and value.dtype in NUMERIC:
        return np.asarray(value)
    if dtype is None and (type(value) is float or (type(value) is int and abs(value) < 2**63)):
        return np.asarray(value)
    try:
        if holds_strings(value, dtype):
            return to_strings(value)
        keeps_its_type = dtype == "string" or hasattr(value, "dtype")
        return to_numbers(value, None if keeps_its_type else dtype)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name!r}: {str(error).removesuffix('.')}.") from None


def to_fields(row: object) -> Mapping[str, Any]:
    if type(row) is dict or isinstance(row, Mapping):
        return row
    if row is None:
        raise TypeError("a row is a dict, a tuple or an array, not None. Is a `return` missing?")
    if isinstance(row, tuple):
        names = getattr(row, "_fields", map(str, range(len(row))))
        return dict(zip(names, row, strict=True))
    return {"0": row}


def to_element(row: object, dtypes: Mapping[str, str] | None = None) -> Element:
    element = {}
    for name, value in to_fields(row).items():
        if not isinstance(name, str):
            raise TypeError(f"a field's name must be a str, not {type_name(name)}.")
        element[name] = to_tensor(name, value, dtypes.get(name) if dtypes else None)
    return element


def to_padding(values: object) -> object:
    if values is None:
        return None
    if isinstance(values, Mapping | tuple):
        return to_element(values)
    return to_tensor("padding_values", values)


def check_dict(op: str, name: str, value: object) -> None:
    if not isinstance(value, Mapping):
        raise TypeError(f"{op}: {name} must be a dict, not {type_name(value)}.")


def to_schema(op: str, schema: Schema | None) -> dict[str, dict[str, Any]] | None:
    if schema is None:
        return None
    check_dict(op, "schema", schema)
    for name, field in schema.items():
        if not isinstance(field, tuple | list) or len(field) != 2:
            raise TypeError(f'{op}: schema[{name!r}] must be a pair such as ("int64", [None, 2]).')
    return {
        name: {"dtype": dtype_name(dtype), "shape": shape}
        for name, (dtype, shape) in schema.items()
    }


def dtypes_in(schema: Mapping[str, Mapping[str, Any]] | None) -> dict[str, str]:
    return {name: field["dtype"] for name, field in (schema or {}).items()}


def to_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"the path {path!r} has a zero byte in it.")
    return encoded


def to_paths(paths: Path | Iterable[Path]) -> list[bytes]:
    if isinstance(paths, str | bytes | os.PathLike):
        return [to_path(paths)]
    if not isinstance(paths, Iterable):
        raise TypeError(f"paths must be a path or a list of them, not {type_name(paths)}.")
    encoded = list(map(to_path, cast(Iterable[Path], paths)))
    # A set has another order in each process.
    return sorted(encoded) if isinstance(paths, set | frozenset) else encoded
