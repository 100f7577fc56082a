"""What a Dataset is made of."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from headrace._functions import Link
from headrace._native import Dataset as NativeDataset

Functions = Mapping[str, Callable[..., Any]]


class Node:
    """A native dataset, and the functions in it, which it keeps alive."""

    __slots__ = ("__weakref__", "_functions", "_native")

    _native: NativeDataset
    _functions: dict[Link, Callable[..., Any]]

    def __init__(self) -> None:
        raise TypeError("a Dataset starts from a source, such as headrace.tfrecord().")

    @classmethod
    def _wrap(cls, native: NativeDataset) -> Self:
        node = object.__new__(cls)
        node._native = native
        node._functions = {}
        return node

    @classmethod
    def _make(
        cls,
        make: Callable[[str, dict[str, Any]], NativeDataset],
        op: str,
        arguments: dict[str, Any],
        inputs: Iterable["Node"] = (),
        functions: Functions | None = None,
    ) -> Self:
        owned = {link: function for node in inputs for link, function in node._functions.items()}
        for name, function in (functions or {}).items():
            arguments[name] = Link(function)
            owned[arguments[name]] = function
        node = cls._wrap(make(op, arguments))
        node._functions = owned
        return node

    def _apply(self, op: str, functions: Functions | None = None, /, **arguments: Any) -> Self:
        return self._make(self._native.apply, op, arguments, [self], functions)

    def _hand_over(self) -> NativeDataset:
        for link in self._functions:
            link.pin()
        return self._native
