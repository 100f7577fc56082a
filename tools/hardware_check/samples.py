"""The pipeline workloads are too large to travel, so their first records do, and are repeated."""

import json
import struct
from pathlib import Path

# The workloads that are timed, and the files that each reads.
FILES_OF_WORKLOADS = {
    "scan": "photos",
    "tokens": "tokens",
    "tokens_global": "tokens",
    "packing": "documents",
    "wide": "wide",
    "lines": "lines",
    "episodes": "episodes",
    "photos": "photos",
    "imagenet": "photos",
    "randaugment": "photos",
    "large_photos": "large_photos",
}
SAMPLE_BYTES = 1_500_000
SIZES = "sizes.json"


def first_records(shard: Path) -> bytes:
    sample = bytearray()
    with shard.open("rb") as records:
        while len(sample) < SAMPLE_BYTES and (length := records.read(8)):
            # Two checksums follow the length: its own, and the payload's.
            sample += length + records.read(struct.unpack("<Q", length)[0] + 8)
    return bytes(sample)


def take(workloads: Path, samples: Path) -> None:
    samples.mkdir()
    sizes = {}
    for name in set(FILES_OF_WORKLOADS.values()):
        shards = sorted(workloads.glob(f"{name}-*.tfrecord"))
        if not shards:
            raise FileNotFoundError(f"{workloads} has no {name}-*.tfrecord. Run make_workloads.py.")
        (samples / name).write_bytes(first_records(shards[0]))
        sizes[name] = {shard.name: shard.stat().st_size for shard in shards}
    (samples / SIZES).write_text(json.dumps(sizes))


def expand(samples: Path, workload: str, folder: Path) -> None:
    """Writes the workload's shards at about their real size, unless they are there."""
    name = FILES_OF_WORKLOADS[workload]
    sample = (samples / name).read_bytes()
    for shard, size in json.loads((samples / SIZES).read_text())[name].items():
        if not (folder / shard).exists():
            (folder / shard).write_bytes(sample * max(round(size / len(sample)), 1))
