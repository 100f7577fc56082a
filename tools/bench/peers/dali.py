"""Time NVIDIA DALI's CPU pipeline on photographs.

usage: python -m peers.dali DATA_DIR photos|imagenet|randaugment|large_photos
DALI verifies no checksums, and its indexes are made beforehand. It does not antialias.
"""

import struct
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from nvidia.dali import fn, pipeline_def, tfrecord, types
from nvidia.dali.auto_aug.rand_augment import rand_augment

from .passes import CORES, median_rate, report


def write_index(records: Path, index: Path) -> None:
    with records.open("rb") as frames, index.open("w") as lines:
        offset = 0
        while length := frames.read(8):
            size = struct.unpack("<Q", length)[0] + 16
            print(offset, size, file=lines)
            offset = frames.seek(offset + size)


def photos(workload: str, files: list[str], indexes: list[str]) -> tuple[Any, Any]:
    fields = fn.readers.tfrecord(
        path=files,
        index_path=indexes,
        features={
            "image/encoded": tfrecord.FixedLenFeature((), tfrecord.string, ""),
            "image/class/label": tfrecord.FixedLenFeature((), tfrecord.int64, 0),
        },
        random_shuffle=True,
        initial_fill=64 if workload == "large_photos" else 1000,
        name="reader",
    )
    image = fn.decoders.image_random_crop(
        fields["image/encoded"], device="cpu", random_area=[0.08, 1.0]
    )
    image = fn.resize(image, size=[224, 224], interp_type=types.INTERP_LINEAR, antialias=False)
    if workload == "randaugment":
        image = rand_augment(image, n=2, m=9, shape=[224, 224])
    flips = fn.random.coin_flip()
    if workload in ("imagenet", "randaugment"):
        image = fn.crop_mirror_normalize(
            image, mirror=flips, mean=[123.7, 116.3, 103.5], std=[58.4, 57.1, 57.4]
        )
    else:
        image = fn.flip(image, horizontal=flips)
    return image, fields["image/class/label"]


def one_pass(pipeline: Any) -> int:
    batches = int(pipeline.epoch_size("reader")) // pipeline.max_batch_size
    for _ in range(batches):
        pipeline.run()
    return int(batches * pipeline.max_batch_size)


def main() -> None:
    data, workload = sys.argv[1:]
    name, batch = ("large_photos", 16) if workload == "large_photos" else ("photos", 64)
    files = sorted(Path(data).glob(f"{name}-*.tfrecord"))
    with tempfile.TemporaryDirectory() as scratch:
        indexes = [Path(scratch, path.name) for path in files]
        for path, index in zip(files, indexes, strict=True):
            write_index(path, index)
        define = pipeline_def(
            photos,
            batch_size=batch,
            num_threads=CORES,
            device_id=None,
            enable_conditionals=workload == "randaugment",
        )
        pipeline = define(workload, list(map(str, files)), list(map(str, indexes)))
        pipeline.build()
        report(workload, {"fused crop": median_rate(partial(one_pass, pipeline))})


if __name__ == "__main__":
    main()
