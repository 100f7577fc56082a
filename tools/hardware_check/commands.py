"""Running a step's programs, within its time."""

import contextlib
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]

SKIPPED_TEST = 77


class Failed(Exception):
    """A step found something wrong."""


class Skipped(Exception):
    """This host, or the bundle, lacks something that a step needs."""


def output_of(command: Command, variables: Mapping[str, str], deadline: float) -> str:
    """Shows each line as it is printed, so that none is lost if the time runs out."""
    name = Path(command[0]).name
    if not shutil.which(command[0]):
        raise Skipped(f"{name} is not installed")
    print("$", *command, flush=True)
    lines = []
    with subprocess.Popen(
        ["stdbuf", "--output=L", *command],
        env={**os.environ, "PYTHONUNBUFFERED": "1", **variables},
        stdout=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:

        def kill() -> None:
            """With its children, which would hold the GPU."""
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        alarm = threading.Timer(deadline - time.monotonic(), kill)
        alarm.start()
        try:
            for line in process.stdout or ():
                print(line, end="", flush=True)
                lines.append(line)
            process.wait()
        finally:
            alarm.cancel()
            kill()
    if process.returncode == -signal.SIGKILL and time.monotonic() >= deadline:
        raise Failed(f"{name} ran out of time")
    if process.returncode == SKIPPED_TEST:
        raise Failed("there is no GPU")
    if process.returncode != 0:
        raise Failed(f"{name} ended with status {process.returncode}")
    return "".join(lines)
