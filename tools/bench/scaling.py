"""How the tokens workload changes with its threads, its shuffle buffer and its shards."""

import struct
import tempfile
from contextlib import ExitStack
from pathlib import Path

from report import rounded, table
from runs import Workspace, headrace


def with_ten_times_the_shards(shards: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for shard in shards:
        with ExitStack() as files:
            records = files.enter_context(shard.open("rb"))
            names = (f"{shard.stem}-part{i}.tfrecord" for i in range(10))
            parts = [files.enter_context((folder / name).open("wb")) for name in names]
            count = 0
            while length := records.read(8):
                # Two checksums follow the length: its own, and the payload's.
                parts[count % 10].write(length + records.read(struct.unpack("<Q", length)[0] + 8))
                count += 1
    return folder


def row(change: str, *arguments: str | Path) -> list[str]:
    result = headrace(*arguments, "--resume")
    times = (rounded(1000 * result[key], 2) for key in ("first_batch_s", "resume_s"))
    return [change, rounded(result["elements_per_s"]), f"{result.megabytes:,.0f}", *times]


def scaling_table(workspace: Workspace) -> str:
    data = workspace.data
    shards = sorted(data.glob("tokens-*.tfrecord"))
    rows = [row("None", "tokens", data)]
    rows += [row(f"`threads` = {n}", "tokens", data, "--threads", n) for n in ("1", "2", "16")]
    rows += [
        row("10 times the shuffle buffer", "tokens_large_shuffle", data),
        row("`rename`, `ignore_errors` and `select` before the batch", "tokens_three_ops", data),
    ]
    with tempfile.TemporaryDirectory(dir=workspace.folder) as scratch:
        more_shards = with_ten_times_the_shards(shards, Path(scratch, "shards"))
        rows.append(row("10 times the shards", "tokens", more_shards))
    return table(["Change", "Rows a second", "Peak MB", "First batch, ms", "Resuming, ms"], rows)
