"""A picture of a batch, as `recordtool inspect --sheet` draws it."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from headrace import _native
from headrace._values import Element, Path, to_element, to_fields, to_path, to_tensor

MOST_ROWS = 256


@dataclass(frozen=True)
class Sheet:
    """What sheet() draws. A notebook shows it, and `png` has the bytes of a PNG file."""

    png: bytes = field(repr=False)

    def save(self, path: Path) -> None:
        """Writes the PNG file."""
        with open(to_path(path), "wb") as file:
            file.write(self.png)

    def _repr_png_(self) -> bytes:
        return self.png


def on_host(value: Any) -> Any:
    """PyTorch's tensors may be on a GPU, or of a type that NumPy lacks."""
    if not hasattr(value, "detach"):
        return value
    return (value.float() if value.is_floating_point() else value).detach().cpu().numpy()


def rows_of_batch(batch: Mapping[str, Any]) -> Iterable[Element]:
    """As they were before batch(), padded_batch() or ragged_batch()."""
    columns = {}
    for name, values in batch.items():
        if isinstance(values, bytes | str) or getattr(values, "ndim", 1) == 0:
            raise ValueError(
                f"sheet: {name!r} has no dimension for the rows. Give one row as [row]."
            )
        if (offsets := batch.get(f"{name}_offsets")) is not None:
            columns[name] = [values[start:end] for start, end in itertools.pairwise(offsets)]
        elif (lengths := batch.get(f"{name}_length")) is not None and getattr(
            values, "ndim", 1
        ) > 1:
            columns[name] = [row[:length] for row, length in zip(values, lengths, strict=True)]
        elif not (name.endswith("_offsets") and name.removesuffix("_offsets") in batch):
            columns[name] = values
    counts = {name: len(values) for name, values in columns.items()}
    if len(set(counts.values())) > 1:
        raise ValueError(f"sheet: the fields differ in length, {counts}. Give one row as [row].")
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def figures_of(name: str, figures: float | Sequence[float] | None) -> list[float]:
    array = np.array([] if figures is None else figures, float, ndmin=1)
    if array.shape not in {(0,), (1,), (3,), (4,)} or not np.isfinite(array).all():
        raise ValueError(f"sheet: {name} must be one number, or one for each channel.")
    return list(array)


def sheet(
    batch: Mapping[str, Any] | Iterable[Mapping[str, Any]],
    images: str | Sequence[str] = (),
    *,
    text: str | None = None,
    boxes: str | None = None,
    box_labels: str | None = None,
    masks: str | None = None,
    class_names: Sequence[str] | Mapping[str, Sequence[str]] = (),
    mean: float | Sequence[float] | None = None,
    stddev: float | Sequence[float] | None = None,
    max_rows: int = 32,
) -> Sheet:
    """Draws a batch, or the first rows of a list or an unbatched Dataset.

    Images may be files, pixels of any type with their channels first or last, or stacks of frames.

    images, text, boxes, box_labels, masks: The fields to draw. One that is not given is looked for
        by the customary names. Several images come side by side.
    class_names: What labels' numbers stand for, or a dict of such lists by field.
    mean, stddev: What normalize() was given. Without them, the batch's range is stretched.
    max_rows: It draws no more, and 256 at most.
    """
    if not 1 <= max_rows <= MOST_ROWS:
        raise ValueError(f"sheet: max_rows must be from 1 to {MOST_ROWS}, not {max_rows}.")
    if (mean is None) != (stddev is None):
        raise ValueError("sheet: give both mean and stddev, or neither.")
    rows = [
        to_element({name: on_host(value) for name, value in to_fields(row).items()})
        for row in itertools.islice(
            rows_of_batch(batch) if isinstance(batch, Mapping) else batch, max_rows
        )
    ]
    if not isinstance(class_names, Mapping):
        class_names = {name: class_names for row in rows for name in row}
    png = _native.draw_sheet(
        rows=rows,
        images=[images] if isinstance(images, str) else images,
        text=text,
        boxes=boxes,
        box_labels=box_labels,
        masks=masks,
        class_names={
            name: to_tensor("class_names", list(map(str, names)), "string")
            for name, names in class_names.items()
        },
        mean=figures_of("mean", mean),
        stddev=figures_of("stddev", stddev),
    )
    return Sheet(png)
