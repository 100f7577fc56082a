"""Folders that TensorFlow Datasets has prepared, read without TensorFlow."""

import dataclasses
import os
from collections.abc import Sequence

from headrace import _native
from headrace._dataset import Dataset
from headrace._sources import source
from headrace._values import Path, to_path


def tfds(
    folder: Path,
    split: str,
    *,
    fields: Sequence[str] | None = None,
    decode_images: bool = True,
    num_parallel_reads: int = 1,
    shuffle_files: bool = False,
) -> Dataset:
    """The rows of a split such as "train", "train[:90%]" or "train+test", in shard order.

    Nested names are joined by "/". A nested sequence is NAME, flat, with NAME_row_lengths_0, _1
    and so on. Images are decoded after any ops that only choose or order rows, and after steps().

    folder: One version of a dataset, or the folder of all versions, for the newest.
    fields: The features to read, in this order. "steps/observation" stands for all within it.
    decode_images: If not, each image or frame stays the bytes of its file.
    num_parallel_reads, shuffle_files: As in tfrecord().
    """
    if fields is not None and len(fields) == 0:
        raise ValueError("tfds: fields is empty. For all of them, leave it out.")
    return source(
        "tfds",
        folder=to_path(folder),
        split=split,
        fields=[] if fields is None else fields,
        decode_images=decode_images,
        num_parallel_reads=num_parallel_reads,
        shuffle_files=shuffle_files,
    )


@dataclasses.dataclass(frozen=True)
class TfdsInfo:
    """What a dataset says of itself.

    folder: Of the version that tfds() would read.
    splits: Each one's number of rows.
    num_classes, class_names: For each field of class numbers, as far as it has them.
    """

    folder: str
    name: str
    version: str
    splits: dict[str, int]
    num_classes: dict[str, int]
    class_names: dict[str, list[str]]


def tfds_info(folder: Path) -> TfdsInfo:
    """The splits and classes of the dataset that tfds() would read there."""
    found, *rest = _native.tfds_info(to_path(folder))
    return TfdsInfo(os.fsdecode(found), *rest)
