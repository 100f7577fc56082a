"""What a perfect shuffle of steps reads and holds, and how that grows with the episodes."""

import os
import tempfile
from pathlib import Path

from report import table
from runs import Workspace, headrace


def row_for(shards: list[Path], copies: int, workspace: Workspace) -> list[str]:
    with tempfile.TemporaryDirectory(dir=workspace.folder) as folder:
        for number, shard in enumerate(shards * copies):
            os.link(shard, f"{folder}/episodes-{number:05}.tfrecord")
        result = headrace("episodes", folder, "--resume")
    step_bytes = copies * sum(shard.stat().st_size for shard in shards) / result["elements"]
    return [
        f"{result['elements']:,.0f}",
        f"{result['elements_per_s']:,.0f}",
        f"{result['bytes_read_each'] / step_bytes:.2f}",
        f"{result.megabytes:.0f}",
        f"{1000 * result['first_batch_s']:.0f}",
        f"{1000 * result['resume_s']:.0f}",
    ]


def episodes_table(workspace: Workspace) -> str:
    shards = sorted(workspace.data.glob("episodes-*.tfrecord"))
    header = ["Steps", "A second", "Bytes read for each used", "Peak MB"]
    header += ["First batch, ms", "Resuming, ms"]
    return table(header, [row_for(shards, copies, workspace) for copies in (1, 10)])
