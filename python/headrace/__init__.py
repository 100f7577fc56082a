"""Streams training data: fast, reproducible and exactly resumable.

Start from a source, such as tfrecord() or from_tensor_slices(), and add the ops of Dataset:

    import headrace as hr

    batches = hr.tfrecord("data/train").shuffle(10_000)
    batches = batches.parse_example({"tokens": hr.varlen("int64")}).padded_batch(256).prefetch()
    run = batches.iterate(seed=7)
    for batch in run:
        train(batch["tokens"])
        position = run.save()

For training loops, headrace.torch and headrace.jax each have a Loader.
"""

from headrace import _native
from headrace._credentials import Credentials, set_credentials
from headrace._dataset import Dataset
from headrace._errors import Cancelled, DataError, Error, Timeout
from headrace._pipeline import Pipeline, StageStats, Stats
from headrace._queues import (
    Producer,
    Queue,
    fifo_queue,
    from_queue,
    padding_fifo_queue,
    random_shuffle_queue,
)
from headrace._random import Random
from headrace._rank import Rank
from headrace._records import (
    Example,
    Feature,
    RecordWriter,
    SequenceExample,
    fixed,
    infer_features,
    infer_sequence_features,
    varlen,
)
from headrace._runners import Coordinator, QueueRunner
from headrace._sheet import Sheet, sheet
from headrace._sources import (
    from_generator,
    from_tensor_slices,
    from_tensors,
    list_files,
    range,
    sample_from_datasets,
    text_lines,
    tfrecord,
    zip,
)
from headrace._tfds import TfdsInfo, tfds, tfds_info

__version__ = _native.version

__all__ = [
    "Cancelled",
    "Coordinator",
    "Credentials",
    "DataError",
    "Dataset",
    "Error",
    "Example",
    "Feature",
    "Pipeline",
    "Producer",
    "Queue",
    "QueueRunner",
    "Random",
    "Rank",
    "RecordWriter",
    "SequenceExample",
    "Sheet",
    "StageStats",
    "Stats",
    "TfdsInfo",
    "Timeout",
    "fifo_queue",
    "fixed",
    "from_generator",
    "from_queue",
    "from_tensor_slices",
    "from_tensors",
    "infer_features",
    "infer_sequence_features",
    "list_files",
    "padding_fifo_queue",
    "random_shuffle_queue",
    "range",
    "sample_from_datasets",
    "set_credentials",
    "sheet",
    "text_lines",
    "tfds",
    "tfds_info",
    "tfrecord",
    "varlen",
    "zip",
]
