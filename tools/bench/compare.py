#!/usr/bin/env python3
"""Time Headrace beside its peers, in turn on this machine, and print the tables.

It builds the benchmark, installs each peer that it needs from PyPI, and writes the workloads.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from episodes import episodes_table
from report import Comparison, chart, comparison_table
from runs import HERE, ROOT, TOOLS, Result, Workspace, call, headrace, measure, say
from scaling import scaling_table

PIPELINES = ["slices", "scan", "tokens", "tokens_global", "tokens_gzip", "wide", "lines", "photos"]
PIPELINES += ["imagenet", "randaugment", "large_photos", "large_photos_reduced", "episodes"]
PIPELINES += ["packing"]
USUAL_PARTS = [*PIPELINES, "train"]
PARTS = [*USUAL_PARTS, "dali", "dataloader", "scaling"]

# Each peer's environment and script, and the peers of the parts that do not have tf.data alone.
SCRIPTS = {
    "tf.data": ("tensorflow", "tfdata_peer.py"),
    "torchvision": ("torchvision", "torchvision_peer.py"),
    "Grain": ("grain", "grain_peer.py"),
    "DALI": ("dali", "dali_peer.py"),
    "DataLoader": ("pytorch", "dataloader_peer.py"),
}
PEERS_OF = {
    "imagenet": ["tf.data", "torchvision"],
    "randaugment": ["torchvision"],
    "packing": ["Grain"],
    "dali": ["DALI"],
    "dataloader": ["DataLoader"],
}


def make_workloads(workspace: Workspace, scans: Path | None) -> None:
    """Keeps those of an earlier comparison, unless there are scans to make them from."""
    if workspace.data.exists() and scans is None:
        return
    python = workspace.python_of("tensorflow")
    say(f"Writing the workloads to {workspace.data}")
    with tempfile.TemporaryDirectory(dir=workspace.folder) as scratch:
        lines, data = scans or Path(scratch, "lines"), Path(scratch, "workloads")
        if scans is None:
            call(TOOLS / "ocrtool" / "ocrtool", "synth", "-o", lines, "--lines", "500")
        call(python, HERE / "make_workloads.py", data, lines)
        if workspace.data.exists():
            shutil.rmtree(workspace.data)
        data.rename(workspace.data)


def in_turn(
    workload: str, peer: str, key: str, ours: Callable[[], Result], theirs: Callable[[], Result]
) -> Comparison:
    """Headrace runs before and after the peer, so that a machine whose speed drifts is fair."""
    before, other, after = ours(), theirs(), ours()
    megabytes = max(before.megabytes, after.megabytes)
    rate = (before[key] + after[key]) / 2
    return Comparison(workload, peer, rate, other[key], megabytes, other.megabytes)


def compare_pipeline(workspace: Workspace, part: str) -> Comparison:
    """With the fastest of its peers."""
    found = [compare_with(workspace, part, peer) for peer in PEERS_OF.get(part, ["tf.data"])]
    return max(found, key=lambda comparison: comparison.peer_rate)


def compare_with(workspace: Workspace, part: str, peer: str) -> Comparison:
    workload = {"dali": "photos", "dataloader": "tokens"}.get(part, part)
    environment, script = SCRIPTS[peer]
    # tf.data has no global shuffle, and cannot both crop and reduce as it decodes.
    nearest = workload.removesuffix("_global").removesuffix("_reduced")
    arguments = [nearest] if part in PIPELINES else []
    ours = partial(headrace, workload, workspace.data)
    theirs = partial(
        measure, workspace.python_of(environment), HERE / script, workspace.data, *arguments
    )
    return in_turn(workload, peer, "elements_per_s", ours, theirs)


def compare_training(workspace: Workspace, model: str) -> Comparison:
    ours = partial(headrace, "train", model)
    theirs = partial(measure, workspace.python_of("pytorch"), HERE / "torch_peer.py", "cpu", model)
    return in_turn(f"train {model}", "PyTorch", "frames_per_s", ours, theirs)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"any of {', '.join(PARTS)}; by default those up to train",
    )
    parser.add_argument(
        "--scans", type=Path, help="PNG lines beside .gt.txt files, not rendered ones"
    )
    parser.add_argument(
        "--workspace",
        type=Path,
        default=ROOT / "build-benchmark",
        help="where to keep the peers and the workloads (default: %(default)s)",
    )
    parser.add_argument("--chart", type=Path, metavar="SVG", help="also draw the ratios")
    arguments = parser.parse_args()
    if unknown := [part for part in arguments.parts if part not in PARTS]:
        parser.error(f"{unknown[0]!r} is not one of {', '.join(PARTS)}")
    if arguments.scans and not any(arguments.scans.rglob("*.png")):
        parser.error(f"{str(arguments.scans)!r} has no PNG files")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    parts = arguments.parts or USUAL_PARTS
    workspace = Workspace(arguments.workspace.resolve())
    os.environ["HEADRACE_CACHE_DIR"] = str(workspace.folder / "cache")
    call(ROOT / "tools" / "build", "tools/bench/headrace-bench", "tools/ocrtool/ocrtool")
    if parts != ["train"]:
        make_workloads(workspace, arguments.scans)

    comparisons = []
    for part in parts:
        if part == "train":
            comparisons += [compare_training(workspace, model) for model in ("small", "deep")]
        elif part != "scaling":
            comparisons.append(compare_pipeline(workspace, part))
    if comparisons:
        print(comparison_table(comparisons), flush=True)
    if comparisons and arguments.chart:
        arguments.chart.write_text(chart(comparisons))
    if "episodes" in parts:
        print(episodes_table(workspace), flush=True)
    if "scaling" in parts:
        print(scaling_table(workspace))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"compare.py: {failure}")
