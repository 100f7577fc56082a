"""Dataset's op that packs sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from headrace._node import Node
from headrace._values import to_padding

if TYPE_CHECKING:
    from typing_extensions import Self


class PackingOps(Node):
    __slots__ = ()

    def pack(
        self,
        fields: str | Sequence[str],
        length: int,
        *,
        method: Literal["best_fit", "concatenate"] = "best_fit",
        buffer_size: int = 256,
        padding_values: object = None,
    ) -> Self:
        """Joins rows along the first dimension of one field, or of several that are equally long.

        For each it adds the int32 fields NAME_segment_ids, from 1 in each packed row, and
        NAME_positions, from 0 in each segment. Both are 0 in padding. Other fields are left out.

        method: "best_fit" keeps each row whole, so one longer than `length` is an error.
            "concatenate" cuts rows where a packed row is full, and pads only the last.
        buffer_size: Best fit reads enough for this many packed rows, and chooses among that.
        padding_values: A scalar to pad with, or a dict of them by field. The default is 0, or b"".
        """
        return self._apply(
            "pack",
            fields=[fields] if isinstance(fields, str) else fields,
            length=length,
            method=method,
            buffer_size=buffer_size,
            padding_values=to_padding(padding_values),
        )
