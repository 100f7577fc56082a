"""Times a workload from a Python loop, as headrace-bench does from C++ in workloads.cpp.

usage: python_loop.py WORKLOAD DATA_DIR, with a Python that has headrace
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from peers.passes import median_rate, report

import headrace as hr

IMAGE = "image/encoded"


def records(name: str, suffix: str = "") -> hr.Dataset:
    return hr.tfrecord(f"{sys.argv[2]}/{name}-*.tfrecord{suffix}")


def slices() -> hr.Dataset:
    rng = np.random.default_rng(0)
    rows = hr.from_tensor_slices({"x": rng.random((100_000, 2)), "y": rng.random(100_000)})
    return rows.repeat(10).shuffle(100).batch(256)


def parsed_tokens(shuffled: hr.Dataset) -> hr.Dataset:
    features = {
        "label": hr.fixed("int64"),
        "dense": hr.fixed("float32", [32]),
        "tokens": hr.varlen("int64"),
    }
    return shuffled.parse_example(features).padded_batch(256).prefetch()


def wide() -> hr.Dataset:
    features = {}
    for i in range(100):
        features[f"dense_{i}"] = hr.fixed("float32", [], 0.0)
        features[f"id_{i}"] = hr.fixed("int64", [], -1)
        features[f"list_{i}"] = hr.varlen("int64")
    return records("wide").shuffle(10_000).parse_example(features).ragged_batch(1024).prefetch()


def packing() -> hr.Dataset:
    documents = records("documents").global_shuffle().parse_example({"tokens": hr.varlen("int64")})
    return documents.pack("tokens", 2048).batch(32).prefetch()


def lines() -> hr.Dataset:
    return (
        records("lines")
        .shuffle(1000)
        .parse_example({IMAGE: hr.fixed("string"), "image/text": hr.fixed("string")})
        .decode_image(IMAGE, channels=1)
        .resize(IMAGE, height=48, antialias=False)
        .transpose(IMAGE, [1, 0, 2])
        .normalize(IMAGE, [0], [255])
        .unicode_decode("image/text")
        .bucket_by_sequence_length(IMAGE, [400, 800, 1200, 1600], [32] * 5)
        .prefetch()
    )


def crops(name: str, buffer_size: int, **options: Any) -> hr.Dataset:
    return (
        records(name)
        .shuffle(buffer_size)
        .parse_example({IMAGE: hr.fixed("string"), "image/class/label": hr.fixed("int64")})
        .decode_image(IMAGE, channels=3)
        .random_resized_crop(IMAGE, 224, 224, **options)
        .random_flip_left_right(IMAGE)
    )


def normalized(images: hr.Dataset) -> hr.Dataset:
    floats = images.normalize(IMAGE, [123.7, 116.3, 103.5], [58.4, 57.1, 57.4])
    return floats.transpose(IMAGE, [2, 0, 1]).batch(64).prefetch()


def large_photos(reduced: bool) -> hr.Dataset:
    return crops("large_photos", 64, allow_reduced_decoding=reduced).batch(16).prefetch()


def episodes() -> hr.Dataset:
    features = {
        "steps/action": hr.varlen("float32", [7]),
        "steps/observation/image": hr.varlen("string"),
    }
    steps = records("episodes").parse_example(features).steps().global_shuffle()
    images = steps.decode_image("observation/image", channels=3)
    return images.resize("observation/image", 224, 224, antialias=False).batch(64).prefetch()


WORKLOADS: dict[str, Callable[[], hr.Dataset]] = {
    "slices": slices,
    "scan": lambda: records("photos").batch(16),
    "tokens": lambda: parsed_tokens(records("tokens").shuffle(10_000)),
    "tokens_global": lambda: parsed_tokens(records("tokens").global_shuffle()),
    "tokens_gzip": lambda: parsed_tokens(records("tokens", ".gz").shuffle(10_000)),
    "wide": wide,
    "packing": packing,
    "lines": lines,
    "photos": lambda: crops("photos", 1000, antialias=False).batch(64).prefetch(),
    "imagenet": lambda: normalized(crops("photos", 1000)),
    "randaugment": lambda: normalized(
        crops("photos", 1000).rand_augment(IMAGE, num_ops=2, magnitude=9)
    ),
    "large_photos": partial(large_photos, reduced=False),
    "large_photos_reduced": partial(large_photos, reduced=True),
    "episodes": episodes,
}


def count(batches: hr.Dataset) -> int:
    """The elements of a packed batch are its documents, and those of any other its rows."""
    if sys.argv[1] == "packing":
        return sum(int(batch["tokens_segment_ids"].max(axis=1).sum()) for batch in batches)
    return sum(len(next(iter(batch.values()))) for batch in batches)


report(sys.argv[1], {"loop": median_rate(partial(count, WORKLOADS[sys.argv[1]]()))})
