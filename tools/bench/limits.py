"""Measures global_shuffle where it is hardest, and memory where it grows most.

usage: PYTHONPATH=build/python /usr/bin/python3 tools/bench/limits.py build

Each case writes its own files, and runs in a process of its own.
"""

import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from growth import evict

import headrace as hr


def write(folder: Path, shards: int, records: int, size: int) -> None:
    record = os.urandom(size)
    for shard in range(shards):
        with hr.RecordWriter(folder / f"part-{shard:05}.tfrecord") as out:
            for _ in range(records // shards):
                out.write(record)
    indexer = Path(sys.argv[1], "tools/recordtool/recordtool")
    subprocess.run([indexer, "index", folder], check=True, capture_output=True)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def shuffled(folder: Path, batches: int | None = None) -> dict[str, float]:
    start = time.perf_counter()
    run = hr.tfrecord(folder).global_shuffle().batch(256).iterate(seed=1)
    next(run)
    first = time.perf_counter()
    count = sum(len(batch["record"]) for batch in itertools.islice(run, batches))
    rate = count / (time.perf_counter() - first)
    return {"first_batch_s": round(first - start, 2), "records_per_s": round(rate)}


def cold(folder: Path) -> dict[str, float]:
    evict(list(folder.iterdir()))
    return shuffled(folder)


def held_rows(folder: Path) -> dict[str, float]:
    before = peak_bytes()
    next(hr.tfrecord(folder).shuffle(1_000_000).iterate(seed=1))
    return {"bytes_beyond_each_row": round((peak_bytes() - before) / 1_000_000 - 250)}


def huge_records(folder: Path) -> dict[str, float]:
    before = peak_bytes()
    for _ in hr.tfrecord(folder).iterate(threads=16):
        time.sleep(0.05)
    return {"megabytes": round((peak_bytes() - before) / 1e6)}


# The measure, and the shards, records and bytes a record that it is given.
CASES: dict[str, tuple[Callable[[Path], dict[str, float]], tuple[int, int, int]]] = {
    "many_shards": (shuffled, (10_000, 1_000_000, 250)),
    "slow_reads": (lambda folder: shuffled(folder, batches=400), (4, 1_000_000, 250)),
    "cold_cache": (cold, (4, 1_000_000, 250)),
    "held_rows": (held_rows, (4, 1_000_000, 250)),
    "huge_records": (huge_records, (4, 20, 100_000_000)),
}

if len(sys.argv) > 2:
    name, data = sys.argv[2:]
    print(json.dumps({"case": name, **CASES[name][0](Path(data))}))
else:
    library = Path(sys.argv[1], "tools/bench/libslow_reads.so")
    slow = {"LD_PRELOAD": str(library.resolve(strict=True))}  # The loader would go on without it.
    for name, (_, sizes) in CASES.items():
        with tempfile.TemporaryDirectory(dir=sys.argv[1]) as data:
            write(Path(data), *sizes)
            environment = os.environ | (slow if name == "slow_reads" else {})
            subprocess.run([sys.executable, *sys.argv, name, data], check=True, env=environment)
