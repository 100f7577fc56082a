"""What a Dataset is made of."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from headrace import _native
from headrace._functions import Link
from headrace._native import Dataset as NativeDataset

if TYPE_CHECKING:
    from typing_extensions import Self

Functions = Mapping[str, Callable[..., Any]]

# The arguments of these sources are kept in C++ alone, since they may be large.
TENSOR_ARGUMENTS = {"from_tensors": "element", "from_tensor_slices": "tensors"}


@dataclass(frozen=True)
class Call:
    """How an op was added, so that it can be added again, to other inputs or in another process."""

    op: str
    arguments: Mapping[str, Any]
    functions: Functions


def snapshot(argument: Any) -> Any:
    """A copy, which the caller's later changes do not reach."""
    if isinstance(argument, Mapping):
        return {name: snapshot(value) for name, value in argument.items()}
    if isinstance(argument, Collection) and not isinstance(argument, str | bytes):
        is_array = hasattr(argument, "__array__")
        return np.asarray(argument).copy() if is_array else list(map(snapshot, argument))
    return copy.copy(argument)


def make_native(
    op: str, arguments: dict[str, Any], inputs: Sequence[NativeDataset]
) -> NativeDataset:
    if op == "concatenate":
        return inputs[0].apply(op, {"other": inputs[1]})
    if op in ("zip", "sample_from_datasets") or not inputs:
        return _native.source(op, arguments | {"datasets": inputs})
    return inputs[0].apply(op, arguments)


class Node:
    """A native dataset, how it was made, and the functions in it, which it keeps alive."""

    __slots__ = ("__weakref__", "_call", "_functions", "_inputs", "_native")

    _native: NativeDataset
    _call: Call | None
    _inputs: Sequence[Self]
    _functions: dict[Link, Callable[..., Any]]

    def __init__(self) -> None:
        raise TypeError("a Dataset starts from a source, such as headrace.tfrecord().")

    @classmethod
    def _wrap(cls, native: NativeDataset) -> Self:
        node = object.__new__(cls)
        node._native = native
        node._call = None
        node._inputs = ()
        node._functions = {}
        return node

    @classmethod
    def _make(cls, call: Call, inputs: Sequence[Self] = ()) -> Self:
        links = {name: Link(function) for name, function in call.functions.items()}
        natives = [node._native for node in inputs]
        node = cls._wrap(make_native(call.op, {**call.arguments, **links}, natives))
        kept = {} if call.op in TENSOR_ARGUMENTS else snapshot(call.arguments)
        node._call = Call(call.op, kept, call.functions)
        node._inputs = inputs
        for each in inputs:
            node._functions |= each._functions
        node._functions |= {link: call.functions[name] for name, link in links.items()}
        return node

    def _apply(self, op: str, functions: Functions | None = None, /, **arguments: Any) -> Self:
        return self._make(Call(op, arguments, functions or {}), [self])

    def _hand_over(self) -> NativeDataset:
        for link in self._functions:
            link.pin()
        return self._native

    def _in_order(self) -> list[Self]:
        """Each node once, after its inputs. A chain may be deeper than Python can recurse."""
        ordered: dict[Self, None] = {}
        waiting = [self]
        while waiting:
            if unseen := [node for node in waiting[-1]._inputs if node not in ordered]:
                waiting += unseen
            else:
                ordered[waiting.pop()] = None
        return list(ordered)
