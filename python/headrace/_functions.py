"""Users' functions, as the native module holds them."""

import weakref
from collections.abc import Callable
from typing import Any

from headrace._errors import Cancelled
from headrace._values import type_name


class Link:
    """Calls a function without keeping it alive.

    The garbage collector cannot see into C++. If C++ owned a function, an object that gives its
    own method to its own pipeline would never go, nor would the threads. So C++ owns only this,
    and the function belongs to the Dataset objects, and through them to their pipelines.
    """

    __slots__ = ("_pinned", "_target")

    def __init__(self, function: Callable[..., Any]) -> None:
        self._target = weakref.ref(function)
        self._pinned: Callable[..., Any] | None = None

    def __call__(self, *arguments: object) -> Any:
        function = self._target()
        if function is None:
            raise Cancelled("the pipeline was dropped.")
        return function(*arguments)

    def pin(self) -> None:
        """Keeps the function after all, for a dataset that only C++ is going to hold."""
        self._pinned = self._target()


def check_callable(op: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{op}: a function is needed, not {type_name(function)}.")
