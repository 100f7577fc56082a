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

from growth import ceiling_table, cold_table, growth_table
from report import Comparison, chart, comparison_table, peers_table
from runs import HERE, ROOT, TOOLS, Result, Workspace, call, headrace, measure, say
from scaling import scaling_table
from workloads import PEERS, WORKLOADS

PARTS = [*WORKLOADS, "train", "growth", "scaling"]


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
    workload: str, key: str, ours: Callable[[], Result], peers: dict[str, Callable[[], Result]]
) -> Comparison:
    """Headrace runs before and after the peers, so that a machine whose speed drifts is fair."""
    before = ours()
    others = {name: run() for name, run in peers.items()}
    return Comparison(workload, key, before.mean_with(ours()), others)


def compare_pipeline(workspace: Workspace, workload: str, with_wheel: Path | None) -> Comparison:
    peers: dict[str, Callable[[], Result]] = {}
    for name, nearest in WORKLOADS[workload].peers.items():
        python = workspace.python_of(PEERS[name].environment)
        peers[name] = partial(measure, python, "-m", PEERS[name].module, workspace.data, nearest)
    ours = partial(headrace, workload, workspace.data)
    comparison = in_turn(workload, "elements_per_s", ours, peers)
    if with_wheel:
        comparison.wheel = measure(with_wheel, HERE / "python_loop.py", workload, workspace.data)
    return comparison


def compare_training(workspace: Workspace, model: str) -> Comparison:
    script = HERE / "torch_peer.py"
    theirs = partial(measure, workspace.python_of("pytorch"), script, "cpu", model)
    ours = partial(headrace, "train", model)
    return in_turn(f"train {model}", "frames_per_s", ours, {"PyTorch": theirs})


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"any of {', '.join(PARTS)} (default: all)",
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
    parser.add_argument("--wheel", type=Path, help="also time this one, from a Python loop")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="also draw the ratios")
    arguments = parser.parse_args()
    if unknown := [part for part in arguments.parts if part not in PARTS]:
        parser.error(f"{unknown[0]!r} is not one of {', '.join(PARTS)}")
    if arguments.scans and not any(arguments.scans.rglob("*.png")):
        parser.error(f"{str(arguments.scans)!r} has no PNG files")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    parts = arguments.parts or PARTS
    workspace = Workspace(arguments.workspace.resolve())
    os.environ["HEADRACE_CACHE_DIR"] = str(workspace.folder / "cache")
    call(ROOT / "tools" / "build", "tools/bench/headrace-bench", "tools/ocrtool/ocrtool")
    if parts != ["train"]:
        make_workloads(workspace, arguments.scans)

    if any("SPDL" in WORKLOADS[part].peers for part in parts if part in WORKLOADS):
        call(ROOT / "tools" / "install-packages", "ffmpeg")
    with_wheel = arguments.wheel and workspace.python_with(arguments.wheel)

    workloads = [part for part in parts if part in WORKLOADS]
    pipelines = [compare_pipeline(workspace, workload, with_wheel) for workload in workloads]
    models = ["small", "deep"] if "train" in parts else []
    comparisons = pipelines + [compare_training(workspace, model) for model in models]
    if comparisons:
        print(comparison_table(comparisons), peers_table(comparisons), sep="\n", flush=True)
    if comparisons and arguments.chart:
        arguments.chart.write_text(chart(comparisons))
    if pipelines:
        print(ceiling_table(workspace, {row.workload: row.ours for row in pipelines}), flush=True)
    if "growth" in parts:
        print(growth_table(workspace, workloads or list(WORKLOADS)), flush=True)
        print(cold_table(workspace, workloads or list(WORKLOADS)), flush=True)
    if "scaling" in parts:
        print(scaling_table(workspace))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"compare.py: {failure}")
