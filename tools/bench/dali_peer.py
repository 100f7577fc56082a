"""Time NVIDIA DALI's CPU pipeline on the photos workload.

usage: dali_peer.py DATA_DIR
Prints one line of JSON. DALI verifies no checksums, and its indexes are made beforehand.
"""

import json
import os
import statistics
import struct
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from nvidia.dali import Pipeline, fn, tfrecord, types

BATCH = 64


def write_index(records: Path, index: Path) -> None:
    with records.open("rb") as frames, index.open("w") as lines:
        offset = 0
        while length := frames.read(8):
            size = struct.unpack("<Q", length)[0] + 16
            print(offset, size, file=lines)
            offset = frames.seek(offset + size)


def photos(files: list[Path], indexes: list[Path]) -> Any:
    pipeline = Pipeline(BATCH, num_threads=len(os.sched_getaffinity(0)), device_id=None)
    with pipeline:
        fields = fn.readers.tfrecord(
            path=[str(path) for path in files],
            index_path=[str(path) for path in indexes],
            features={
                "image/encoded": tfrecord.FixedLenFeature((), tfrecord.string, ""),
                "image/class/label": tfrecord.FixedLenFeature((), tfrecord.int64, 0),
            },
            random_shuffle=True,
            initial_fill=1000,
            name="reader",
        )
        image = fn.decoders.image_random_crop(
            fields["image/encoded"], device="cpu", random_area=[0.08, 1.0]
        )
        image = fn.resize(image, size=[224, 224], interp_type=types.INTERP_LINEAR, antialias=False)
        image = fn.flip(image, horizontal=fn.random.coin_flip())
        pipeline.set_outputs(image, fields["image/class/label"])
    pipeline.build()
    return pipeline


def rate_of_one_pass(pipeline: Any) -> float:
    batches = int(pipeline.epoch_size("reader")) // BATCH
    start = time.perf_counter()
    for _ in range(batches):
        pipeline.run()
    return batches * BATCH / (time.perf_counter() - start)


def main() -> None:
    files = sorted(Path(sys.argv[1]).glob("photos-*.tfrecord"))
    with tempfile.TemporaryDirectory() as scratch:
        indexes = [Path(scratch, path.name) for path in files]
        for path, index in zip(files, indexes, strict=True):
            write_index(path, index)
        pipeline = photos(files, indexes)
        rates = [rate_of_one_pass(pipeline) for _ in range(4)]
    print(json.dumps({"workload": "photos", "elements_per_s": round(statistics.median(rates[1:]))}))


if __name__ == "__main__":
    main()
