"""Packing all that the check needs, for a host that can neither build nor download."""

import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

from . import samples
from .commands import Command, Failed

PROGRAMS = (
    "tests/gpu/gpu-test",
    "tests/gpu/gpu-emulated-test",
    "tests/gpu/staging-bench-emulated",
    "tools/bench/headrace-bench",
    "tools/bench/staging-bench",
    "tools/ocrtool/ocrtool",
)
SCRIPTS = (
    "tests/python/test_torch_cuda.py",
    "tools/bench/loader_speed.py",
    "tools/bench/torch_peer.py",
    "tools/gpu-check",
)
MOST_BYTES = 60_000_000
# The host's driver and cuBLAS are loaded into our programs, and need its own copies of these.
HOST_LIBRARIES = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s))\.so")


def copy_program(program: Path, bundle: Path) -> None:
    """Copies a program, and the shared libraries that a bare host may lack, without symbols."""
    subprocess.run(["strip", "-o", bundle / "bin" / program.name, program], check=True)
    libraries = subprocess.check_output(["ldd", program], text=True)
    for name, path in re.findall(r"(\S+) => (/.+) \(0x", libraries):
        if not HOST_LIBRARIES.match(name):
            subprocess.run(["strip", "-o", bundle / "lib" / name, path], check=True)


def copy_code(build: Path, bundle: Path) -> None:
    package = Path(__file__).parent
    for folder in ("bin", "lib"):
        (bundle / folder).mkdir()
    for program in PROGRAMS:
        copy_program(build / program, bundle)
    for script in SCRIPTS:
        shutil.copy(package.parents[1] / script, bundle)
    shutil.copytree(package, bundle / package.name, ignore=shutil.ignore_patterns("__pycache__"))


def write_records(build: Path, lines: Path | None, records: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if lines is None:
            lines = Path(scratch)
            synth: Command = [build / "tools/ocrtool/ocrtool", "synth", "--lines", "300"]
            subprocess.run([*synth, "-o", lines], check=True)
        convert: Command = [build / "tools/recordtool/recordtool", "convert", lines]
        subprocess.run([*convert, "-o", records], check=True)


def copy_outside_answers(bundle: Path) -> None:
    if outside := os.environ.get("HEADRACE_TEST_DATA"):
        (bundle / "conformance").mkdir()
        for answers in ("conformance/ctc.json", "conformance/models.json"):
            shutil.copyfile(Path(outside) / answers, bundle / answers)


def pack(
    build: Path, archive: Path, *, lines: Path | None, wheel: Path | None, workloads: Path | None
) -> None:
    if not (build / "tests/gpu/gpu-test").exists():
        raise Failed(f"{build} has no gpu-test. Configure it with -Dcuda=enabled, and build it.")
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch)
        copy_code(build, bundle)
        write_records(build, lines, bundle / "lines")
        copy_outside_answers(bundle)
        if wheel:
            with zipfile.ZipFile(wheel) as files:
                files.extractall(bundle / "python")
        if workloads:
            samples.take(workloads, bundle / "samples")
        with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
            tar.add(bundle, "gpu-check")
    size = archive.stat().st_size
    print(f"{archive}: {size / 1e6:.1f} MB")
    if size > MOST_BYTES:
        raise Failed(f"that is over {MOST_BYTES / 1e6:.0f} MB. Give it fewer --lines.")
