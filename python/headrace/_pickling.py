"""A Dataset travels as the calls that made it, and the versions of the files that it found."""

import os
from dataclasses import dataclass
from typing import TypeVar

from headrace import _native
from headrace._errors import Error
from headrace._node import TENSOR_ARGUMENTS, Call, Node

SomeNode = TypeVar("SomeNode", bound=Node)
Files = list[tuple[bytes, bytes]]


@dataclass(frozen=True)
class Step:
    call: Call
    inputs: list[int]
    """Their places among the steps."""
    files: Files
    """A source's, each with its version."""


def to_steps(dataset: Node) -> list[Step]:
    places = {node: place for place, node in enumerate(dataset._in_order())}
    return [
        Step(whole_call(node), [places[each] for each in node._inputs], files_of(node))
        for node in places
    ]


def from_steps(kind: type[SomeNode], steps: list[Step]) -> SomeNode:
    nodes: list[SomeNode] = []
    for step in steps:
        nodes.append(kind._make(step.call, [nodes[place] for place in step.inputs]))
        check_same_files(step.call.op, step.files, files_of(nodes[-1]))
    return nodes[-1]


def whole_call(node: Node) -> Call:
    if node._call is None:
        raise TypeError(
            "a Dataset that reads a queue, or a window of group_by_window(), cannot be pickled. "
            "Make it in the process that reads it."
        )
    op = node._call.op
    if op in TENSOR_ARGUMENTS:
        return Call(op, {TENSOR_ARGUMENTS[op]: _native.tensors_of(node._native)}, {})
    return node._call


def files_of(node: Node) -> Files:
    return [] if node._inputs else _native.files_of(node._native)


def check_same_files(op: str, pickled: Files, found: Files) -> None:
    if differing := sorted(set(pickled) ^ set(found)):
        name = differing[0][0]
        was_there, is_there = name in dict(pickled), name in dict(found)
        change = "has changed" if was_there and is_there else "has gone" if was_there else "is new"
        raise Error(
            f"{op}: {os.fsdecode(name)!r} {change} since the pickled dataset was made. "
            "Make the dataset anew."
        )
