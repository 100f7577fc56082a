"""The steps. Each returns a line for the summary, or raises Failed or Skipped."""

import importlib.util
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from . import commands, initcheck, samples
from .commands import Command, Failed, Skipped

BUNDLE = Path(__file__).resolve().parents[1]
TRAINING_STEPS = 1500
MOST_CER = 0.3
CORE_COUNTS = (1, 2, 4, 8, 16)


class Step(NamedTuple):
    name: str
    seconds: int
    run: Callable[[], str]


def cublas_folders() -> list[Path]:
    """Where this host has cuBLAS: beside nvcc, or among the Python packages that PyTorch brings."""
    roots = [Path(nvcc).resolve().parents[1]] if (nvcc := shutil.which("nvcc")) else []
    if packages := importlib.util.find_spec("nvidia"):
        for root in packages.submodule_search_locations or ():
            roots += Path(root).iterdir()
    roots.append(Path(sys.prefix))
    return sorted({found.parent for root in roots for found in root.glob("lib*/libcublas.so.*")})


def require_packages(*names: str) -> None:
    for name in names:
        if not importlib.util.find_spec(name):
            raise Skipped(f"{sys.executable} has no {name}")


def packed(folder: str, flag: str) -> Path:
    if not (BUNDLE / folder).is_dir():
        raise Skipped(f"the bundle was packed without {flag}")
    return BUNDLE / folder


class Check:
    def __init__(self, device: str, scratch: Path) -> None:
        self.device = device
        self.scratch = scratch
        self.deadline = 0.0
        self.tests = BUNDLE / "bin" / ("gpu-test" if device == "cuda" else "gpu-emulated-test")
        self.bench = BUNDLE / "bin/headrace-bench"
        self.ocrtool = BUNDLE / "bin/ocrtool"
        self.speeds: dict[str, float] = {}
        folders = [BUNDLE / "lib", os.environ.get("LD_LIBRARY_PATH"), *cublas_folders()]
        self.environment = {
            "LD_LIBRARY_PATH": ":".join(str(folder) for folder in folders if folder),
            "HEADRACE_TEST_DATA": str(BUNDLE) if (BUNDLE / "conformance").is_dir() else "",
        }

    def output_of(self, command: Command) -> str:
        return commands.output_of(command, self.environment, self.deadline)

    def python(self, arguments: Command, variables: Mapping[str, str]) -> str:
        """PyTorch must not find the bundle's libraries."""
        return commands.output_of([sys.executable, *arguments], variables, self.deadline)

    def require_gpu(self) -> None:
        if self.device != "cuda":
            raise Skipped("it needs a GPU")

    def machine(self) -> str:
        query = "--query-gpu=name,compute_cap,driver_version,memory.total"
        cards = self.output_of(["nvidia-smi", query, "--format=csv,noheader"]).splitlines()
        return "; ".join([*cards, f"{len(os.sched_getaffinity(0))} cores"])

    def suites(self, names: str, program: Path | None = None, under: Command = ()) -> str:
        flags = [f"--test-suite={names}", "--duration"]  # That names each case as it ends.
        output = self.output_of([*under, program or self.tests, *flags])
        passed = re.search(r"test cases:.*?\|\s*([1-9]\d*) passed", output)
        if not passed:
            raise Failed("no test ran")
        return f"{passed[1]} test cases"

    def primitives(self) -> str:
        """Both must give the same known answers."""
        self.suites("primitives", BUNDLE / "bin/gpu-emulated-test")
        return self.suites("primitives")

    def sanitizer(self, tool: str, *flags: str | Path) -> str:
        self.require_gpu()
        return self.suites("primitives,parity", under=["compute-sanitizer", "--tool", tool, *flags])

    def initcheck(self) -> str:
        log = self.scratch / "initcheck.log"
        cases = self.sanitizer("initcheck", *initcheck.FLAGS, "--log-file", log)
        return f"{cases}, {initcheck.verdict(log.read_text(errors='replace'))}"

    def train(self, name: str, steps: int) -> Path:
        model = self.scratch / name
        data: Command = ["--train", BUNDLE / "lines", "--model-dir", model]
        flags = ["--device", self.device, "--seed", "1", "--max-steps", str(steps)]
        self.output_of([self.ocrtool, "train", *data, *flags])
        return model / "last.safetensors"

    def training(self) -> str:
        """A model must learn its lines, and read them as well on the CPU."""
        model = self.train("long", TRAINING_STEPS)
        command: Command = [self.ocrtool, "eval", "--json", "--model", model, BUNDLE / "lines"]
        own, on_cpu = (
            json.loads(self.output_of([*command, "--device", device]))["cer"]
            for device in (self.device, "cpu")
        )
        summary = f"CER on the training lines {own:.2%}, and {on_cpu:.2%} when read on the CPU"
        if own > MOST_CER or abs(own - on_cpu) > 0.005:
            raise Failed(summary)
        return summary

    def repetition(self) -> str:
        first, second = (self.train(name, 30).read_bytes() for name in ("first", "second"))
        if first != second:
            raise Failed("two runs from one seed gave different models")
        return "two runs from one seed gave the same bits"

    def training_speed(self, model: str) -> str:
        output = self.output_of([self.bench, "train", model, "--device", self.device])
        self.speeds[model] = json.loads(output)["frames_per_s"]
        return f"{self.speeds[model]:,.0f} frames/s"

    def pytorch_speed(self) -> str:
        """The targets are for an H100, so they are reported and not enforced."""
        require_packages("torch")
        output = self.python(
            [BUNDLE / "torch_peer.py", self.device], {"TORCH_ALLOW_TF32_CUBLAS_OVERRIDE": "1"}
        )
        parts = []
        for result in map(json.loads, output.splitlines()):
            ours = self.speeds.get(result["model"])
            for form, theirs in result["forms"].items():
                ratio = f" (Headrace: {ours / theirs:.2f}x)" if ours else ""
                parts.append(f"{result['model']} {form} {theirs:,.0f} frames/s{ratio}")
        return "; ".join(parts)

    def staging_speed(self) -> str:
        program = "staging-bench" if self.device == "cuda" else "staging-bench-emulated"
        result = json.loads(self.output_of([BUNDLE / "bin" / program]))
        return (
            "{gb_per_s} GB/s, a bare copy {bare_copy_gb_per_s} GB/s, "
            "{overlap:.0%} hidden behind work".format_map(result)
        )

    def with_wheel(self, *arguments: str | Path) -> str:
        package = packed("python", "--wheel")
        require_packages("ml_dtypes", "torch")
        return self.python(arguments, {"PYTHONPATH": str(package)})

    def loader(self) -> str:
        require_packages("pytest")
        tests = BUNDLE / "test_torch_cuda.py"
        output = self.with_wheel("-m", "pytest", "-v", "-p", "no:cacheprovider", tests)
        summary = output.splitlines()[-1].strip("= ")
        if "passed" not in summary:
            self.require_gpu()
            raise Failed(f"no test ran: {summary}")
        return summary

    def loader_speed(self) -> str:
        result = json.loads(self.with_wheel(BUNDLE / "loader_speed.py", self.device))
        return (
            "{gb_per_s} GB/s, with .to() in the loop {plain_gb_per_s} GB/s, "
            "{overlap:.0%} hidden behind work".format_map(result)
        )

    def pipeline(self, workload: str) -> str:
        samples.expand(packed("samples", "--workloads"), workload, self.scratch)
        cores = sorted(os.sched_getaffinity(0))
        parts = []
        for count in (count for count in CORE_COUNTS if count <= len(cores)):
            pinned = ["taskset", "--cpu-list", ",".join(map(str, cores[:count]))]
            result = json.loads(self.output_of([*pinned, self.bench, workload, self.scratch]))
            parts.append(f"{result['elements_per_s']:,} on {count}")
        return f"a second, by cores: {'; '.join(parts)}"

    def steps(self) -> list[Step]:
        strict = ("--error-exitcode", "1")
        only_ours = (*strict, "--kernel-name", "kns=headrace")  # Or their time goes in cuBLAS.
        return [
            Step("machine", 10, self.machine),
            Step("test-primitives", 40, self.primitives),
            Step("test-parity", 50, partial(self.suites, "parity,long,any host")),
            Step("test-staging", 40, partial(self.suites, "staging")),
            Step("test-loader", 90, self.loader),
            Step("test-training", 100, self.training),
            Step("test-repetition", 25, self.repetition),
            Step("sanitizer-memcheck", 120, partial(self.sanitizer, "memcheck", *strict)),
            Step("sanitizer-racecheck", 120, partial(self.sanitizer, "racecheck", *only_ours)),
            Step("sanitizer-initcheck", 120, self.initcheck),
            Step("sanitizer-synccheck", 120, partial(self.sanitizer, "synccheck", *only_ours)),
            Step("speed-staging", 30, self.staging_speed),
            Step("speed-loader", 60, self.loader_speed),
            *(
                Step(f"speed-{model}", 20, partial(self.training_speed, model))
                for model in ("default", "small", "deep")
            ),
            Step("speed-pytorch", 60, self.pytorch_speed),
            *(
                Step(f"pipeline-{workload}", 120, partial(self.pipeline, workload))
                for workload in samples.FILES_OF_WORKLOADS
            ),
        ]
