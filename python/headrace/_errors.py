"""The exceptions, and what errors.cpp needs to make them."""

import os
import traceback


class Error(Exception):
    """Every failure of the library. The parts of its message that do not apply are None."""

    __module__ = "headrace"

    op: str | None = None
    reason: str | None = None
    file: str | None = None
    record: int | None = None
    """Counted from 0 within the file."""
    offset: int | None = None
    """Of the record's first byte, after any decompression."""


class DataError(Error):
    """One row is bad, and those after it may be good. Dataset.ignore_errors() skips these."""

    __module__ = "headrace"


class Cancelled(Error):
    """The pipeline was cancelled."""

    __module__ = "headrace"


class Timeout(Error):
    """A wait for a queue ran out of time. The queue is as it was."""

    __module__ = "headrace"


def make(
    kind: str,
    message: bytes,
    op: str,
    reason: bytes,
    file: bytes,
    record: int,
    offset: int,
    cause: BaseException | None,
) -> Error:
    kinds = {"Error": Error, "DataError": DataError, "Cancelled": Cancelled, "Timeout": Timeout}
    error = kinds[kind](message.decode(errors="backslashreplace"))
    error.op = op or None
    error.reason = reason.decode(errors="backslashreplace")
    error.file = os.fsdecode(file) or None
    error.record = record if record >= 0 else None
    error.offset = offset if offset >= 0 else None
    if cause is not None:
        error.__cause__ = cause
    return error


def describe(raised: BaseException) -> bytes:
    text = "".join(traceback.format_exception_only(raised))
    return text.strip().encode(errors="backslashreplace")


def is_a_rows_fault(raised: BaseException) -> bool:
    if isinstance(raised, Error) and raised.op == "storage":
        return False
    return isinstance(raised, Exception) and not isinstance(raised, MemoryError | Cancelled)


def with_place(raised: BaseException, place: str) -> BaseException:
    if isinstance(raised, StopIteration):
        # As itself, it would end the user's loop as if the data had.
        cause, raised = raised, RuntimeError("the function raised StopIteration")
        raised.__cause__ = cause
    # Python 3.10 has no add_note(), and does not print notes.
    note = f"Raised by the function of {place.removesuffix(': ')}"
    vars(raised).setdefault("__notes__", []).append(note)
    return raised
