"""Each workload at ten times its size, from a cold page cache, and beside reading alone."""

import os
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers.passes import CORES
from report import rounded, table
from runs import Result, Workspace, headrace
from workloads import WORKLOADS

COLD_WORKLOADS = ("tokens", "wide", "imagenet")


def shards_of(workspace: Workspace, workload: str) -> list[Path]:
    pattern = WORKLOADS[workload].files
    return sorted(workspace.data.glob(pattern)) if pattern else []


def at_size(workspace: Workspace, workload: str, copies: int) -> Result:
    """One pass over links to the shards, which share their page cache."""
    if not WORKLOADS[workload].files and copies == 10:
        return headrace(f"{workload}_ten_times", workspace.data, "--once", "--resume")
    with tempfile.TemporaryDirectory(dir=workspace.folder) as folder:
        for number, shard in enumerate(shards_of(workspace, workload) * copies):
            name = re.sub(r"-\d+-of-\d+", f"-{number:05}", shard.name)
            os.link(shard, Path(folder, name))
        return headrace(workload, folder, "--once", "--resume")


def growth_table(workspace: Workspace, workloads: list[str]) -> str:
    def row(workload: str) -> list[str]:
        seconds_to_read(shards_of(workspace, workload))  # Into the page cache.
        both = [at_size(workspace, workload, copies) for copies in (1, 10)]
        cells = [
            [rounded(result["elements_per_s"]) for result in both],
            [f"{result.megabytes:,.0f}" for result in both],
            [rounded(1000 * result["first_batch_s"], 2) for result in both],
            [rounded(1000 * result["resume_s"], 2) for result in both],
        ]
        return [f"`{workload}`", *(" → ".join(cell) for cell in cells)]

    header = ["Workload", "A second", "Peak MB", "First batch, ms", "Resuming, ms"]
    return table(header, map(row, workloads))


def evict(shards: list[Path]) -> None:
    os.sync()
    for shard in shards:
        with shard.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def seconds_to_read(shards: list[Path]) -> float:
    """On all cores, into buffers that fit their caches."""

    def read(shard: Path) -> None:
        buffer = bytearray(256 << 10)
        with shard.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass

    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(read, shards))
    return time.perf_counter() - start


def cold_table(workspace: Workspace, workloads: list[str]) -> str:
    def row(workload: str) -> list[str]:
        shards = shards_of(workspace, workload)
        evict(shards)
        reading = seconds_to_read(shards)
        evict(shards)
        result = headrace(workload, workspace.data, "--once")
        rates = (result["elements_per_s"], result["elements"] / reading)
        return [f"`{workload}`", *map(rounded, rates)]

    header = ["From a cold page cache", "A second", "Only reading the files"]
    return table(header, (row(name) for name in workloads if name in COLD_WORKLOADS))


def ceiling_table(workspace: Workspace, results: dict[str, Result]) -> str:
    """The serial work runs beside the rest, so it caps how many cores are of use."""

    def row(workload: str, result: Result) -> list[str]:
        shards = shards_of(workspace, workload)
        reading = min(seconds_to_read(shards) for _ in range(3))
        share = result["serial_share"]
        cores_of_use = (min(cores, 1 / share) for cores in (16, 64))
        return [
            f"`{workload}`",
            rounded(result["elements"] / reading) if shards else "",
            f"{share:.1%}",
            *(rounded(result["elements_per_cpu_s"] * cores, 2) for cores in cores_of_use),
        ]

    header = ["Workload", "Only reading the files", "`serial_share`"]
    header += ["Predicted on 16 cores", "Predicted on 64"]
    return table(header, (row(*entry) for entry in results.items()))
