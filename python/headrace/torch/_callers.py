"""Frameworks do not tell a loader who asks, or what for. The call stack does."""

import inspect
import traceback
from typing import Any


def find_caller(module: str, function: str | None = None) -> Any:
    """The `self` of the nearest method in a module whose name ends so, or None."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        is_in_module = frame.f_globals.get("__name__", "").endswith(module)
        if is_in_module and function in (None, frame.f_code.co_name) and "self" in frame.f_locals:
            return frame.f_locals["self"]
    return None
