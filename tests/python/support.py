import os
import re
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs" / "examples"

# Only a hang takes this long.
PATIENCE = 120

needs_curl = pytest.mark.skipif("HEADRACE_WITHOUT_CURL" in os.environ, reason="built without it")


def run_python(*arguments, status=0, **options):
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=PATIENCE, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def run_script(code, *arguments, **options):
    """In an interpreter of its own, which checks its memory and the use of the GIL."""
    imports = "import os, signal, sys, threading, time\nimport headrace as hr\n"
    return run_python("-X", "dev", "-c", imports + textwrap.dedent(code), *arguments, **options)


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


def torchrun(ranks, *arguments, **options):
    """Returns the lines that the ranks print."""
    done = run_python(
        *["-m", "torch.distributed.run", f"--nproc_per_node={ranks}"],
        *["--master_addr=127.0.0.1", f"--master_port={unused_port()}"],
        *arguments,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        **options,
    )
    return done.stdout.splitlines()


class Server(subprocess.Popen):
    """tests/lib/io/remote/server.py, which serves a new folder on the loopback address."""

    def __init__(self, scratch):
        command = [sys.executable, "-S", ROOT / "tests/lib/io/remote/server.py"]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.folder, self.home = scratch / "bucket", scratch / "home"
        self.folder.mkdir()
        self.home.mkdir()
        self.url = f"http://127.0.0.1:{int(self.tell(self.folder))}"

    def install(self, command, script):
        (self.home / command).write_text(f"#!/bin/sh\n{script}\n")
        (self.home / command).chmod(0o700)

    def tell(self, command):
        print(command, file=self.stdin, flush=True)
        return self.stdout.readline().strip()

    def __exit__(self, *failure):
        self.tell("end")
        super().__exit__(*failure)


def python_blocks(page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
    assert blocks
    return blocks


def loop_example(heading):
    manual = (ROOT / "docs" / "loops.md").read_text()
    return re.search(rf"^## {heading}$.*?^```python\n(.*?)^```", manual, re.S | re.M)[1]


def plain(value):
    return value.tolist() if isinstance(value, np.ndarray) else value


def rows(elements):
    return [{name: plain(value) for name, value in element.items()} for element in elements]


def column(elements, field="0"):
    return [plain(element[field]) for element in elements]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)
