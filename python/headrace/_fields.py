"""Dataset's ops that copy, join and reshape fields."""

from collections.abc import Sequence
from typing import Self

from headrace._images import Fields
from headrace._node import Node
from headrace._values import Shape


def listed(field: Fields) -> Sequence[str]:
    return [field] if isinstance(field, str) else field


class FieldOps(Node):
    __slots__ = ()

    def copy(self, field: str, new_name: str) -> Self:
        """Adds a copy of a field, as for a second view of an image that is decoded once."""
        return self._apply("copy", field=field, new_name=new_name)

    def stack(self, fields: Sequence[str], into: str) -> Self:
        """Replaces fields of one type and shape with one that has them as its last dimension."""
        return self._apply("stack", fields=fields, into=into)

    def reshape(self, field: str, shape: Shape) -> Self:
        """Gives the same values another shape. One dimension may be None, for whatever fits."""
        if isinstance(shape, Sequence):
            shape = [-1 if size is None else size for size in shape]
        return self._apply("reshape", field=field, shape=shape)

    def truncate(self, field: Fields, length: int) -> Self:
        """Keeps at most the first `length` along the first dimension, of one field or a list."""
        return self._apply("truncate", field=listed(field), length=length)
