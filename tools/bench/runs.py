"""Running one side of a comparison: the programs, the peers' environments, and their results."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TOOLS = ROOT / "build" / "tools"

# Each has an environment of its own, since their requirements conflict.
PACKAGES = {
    "tensorflow": ["tensorflow-cpu", "pillow"],
    "tfds": ["tensorflow-cpu", "tensorflow-datasets", "importlib_resources", "pillow"],
    "grain": ["grain", "tensorflow-cpu", "pillow"],
    "spdl": ["spdl", "pillow"],
    "pytorch": ["torch", "tfrecord"],
    "torchvision": ["torchvision"],
    "dali": ["nvidia-dali-cuda120", "numpy"],
}


@dataclass
class Result:
    """The JSON object that a program printed, and its peak resident memory."""

    figures: dict[str, Any]
    megabytes: float

    def __getitem__(self, key: str) -> float:
        return float(self.figures[key])

    def mean_with(self, other: "Result") -> "Result":
        numbers = (key for key, value in self.figures.items() if not isinstance(value, str))
        means = {key: (self[key] + other[key]) / 2 for key in numbers}
        return Result(means, max(self.megabytes, other.megabytes))


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def measure(*command: str | Path) -> Result:
    variables = {**os.environ, "PYTHONPATH": str(HERE), "TF_CPP_MIN_LOG_LEVEL": "3"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    say(output.strip())
    return Result(json.loads(output.splitlines()[-1]), usage.ru_maxrss * 1024 / 1e6)


def headrace(*arguments: str | Path) -> Result:
    return measure(TOOLS / "bench" / "headrace-bench", *arguments)


@dataclass
class Workspace:
    """The folder that keeps the workloads and the peers from one comparison to the next."""

    folder: Path

    @property
    def data(self) -> Path:
        return self.folder / "workloads"

    def python_of(self, peer: str) -> Path:
        """Installs the peer from PyPI, unless it has an environment already."""
        environment = self.folder / peer
        unfinished = environment / "unfinished"
        if unfinished.exists() or not environment.exists():
            say(f"Installing {' and '.join(PACKAGES[peer])} in {environment}")
            environment.mkdir(parents=True, exist_ok=True)
            unfinished.touch()
            call(sys.executable, "-m", "venv", environment)
            call(environment / "bin" / "pip", "install", "--quiet", *PACKAGES[peer])
            unfinished.unlink()
        return environment / "bin" / "python"

    def python_with(self, wheel: Path) -> Path:
        environment = self.folder / "wheel"
        call(sys.executable, "-m", "venv", "--clear", environment)
        call(environment / "bin" / "pip", "install", "--quiet", wheel)
        return environment / "bin" / "python"
