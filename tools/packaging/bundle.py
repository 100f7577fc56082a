"""Puts into a wheel the libraries that it needs, a font, and their licences.

auditwheel would give the libraries new names, but not their symbols. A libjpeg or an OpenSSL that
something else had loaded globally would then serve some of our calls. So both are renamed here.

usage: bundle.py WORK_DIR WHEEL OUT_DIR    (tools/wheel runs it)
"""

import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from packages import Package, conda_packages, debian_packages, output_of

HERE = Path(__file__).parent
BINUTILS = "x86_64-conda-linux-gnu-"
SYSTEM_LIBRARY = re.compile(r"ld-linux|lib(c|dl|gcc_s|m|pthread|resolv|rt|stdc\+\+|z)\.so")
SYSTEM_VERSION = re.compile(r"@(CXXABI|GCC|GLIBC|GLIBCXX)_")
FONT = "debian/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"

# These are compiled into our own files.
BUILT_IN = ["cli11", "libboost-headers", "libstb-dev", "nlohmann_json", "pybind11"]


def needed_by(binary: Path) -> list[str]:
    names = output_of("patchelf", "--print-needed", binary).split()
    return [name for name in names if not SYSTEM_LIBRARY.match(name)]


def private_name(library: str) -> str:
    return library.replace(".so", "-headrace.so", 1)


def symbols(binary: Path, which: str) -> list[str]:
    """Each as NAME or NAME@VERSION, but for those that only stand for a version."""
    listing = output_of(BINUTILS + "nm", "--dynamic", "--format=posix", which, binary)
    return [row[0] for row in map(str.split, listing.splitlines()) if row[1] != "A"]


def bare(names: Iterable[str]) -> set[str]:
    return {name.partition("@")[0] for name in names}


def copy_libraries(
    binaries: list[Path], packages: list[Package], folder: Path
) -> dict[Path, Package]:
    """Copies all that the binaries need, at any remove, and says whose each copy is."""
    sources = {path.name: (path, package) for package in packages for path in package.files}
    copies: dict[Path, Package] = {}
    waiting = list(binaries)
    while waiting:
        for name in needed_by(waiting.pop()):
            copy = folder / private_name(name)
            if copy in copies:
                continue
            if name not in sources:
                sys.exit(f"No package in tools/packaging/libraries.txt has {name}.")
            source, copies[copy] = sources[name]
            output_of(BINUTILS + "strip", "--strip-unneeded", "-o", copy, source)
            waiting.append(copy)
    return copies


def symbols_to_rename(binaries: list[Path], libraries: dict[Path, Package]) -> set[str]:
    """Those of a library under the LGPL stay, so that a user can put another build in its place."""
    chosen: set[str] = set()
    for library, package in libraries.items():
        if "LGPL" not in package.licence:
            chosen |= bare(symbols(library, "--defined-only"))
    # One library may hold a copy of a template that another takes from the C++ runtime.
    for binary in [*binaries, *libraries]:
        chosen -= bare(filter(SYSTEM_VERSION.search, symbols(binary, "--undefined-only")))
    return chosen


def isolate(binaries: list[Path], libraries: dict[Path, Package], table: Path) -> None:
    names = sorted(symbols_to_rename(binaries, libraries))
    table.write_text("".join(f"{name} headrace_{name}\n" for name in names))
    for binary in [*binaries, *libraries]:
        options = ["--set-soname", binary.name] if binary in libraries else []
        for name in needed_by(binary):
            options += ["--replace-needed", name, private_name(name)]
        output_of("patchelf", "--rename-dynamic-symbols", table, binary)
        output_of("patchelf", *options, binary)
        # A RUNPATH would hide a conda Python's folder of libraries. We would then load the system's
        # libstdc++, which may be too old for what is imported after us.
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../headrace.libs", binary)


def move_recordtool(tree: Path, metadata: Path) -> Path:
    """From the folder of scripts, whose way to the libraries differs between installations."""
    package = tree / "headrace_recordtool"
    package.mkdir()
    [data] = tree.glob("*.data")
    tool = (data / "scripts/recordtool").rename(package / "recordtool")
    shutil.rmtree(data)
    shutil.copy(HERE / "launcher.py", package / "__init__.py")
    (metadata / "entry_points.txt").write_text(
        f"[console_scripts]\nrecordtool = {package.name}:main\n"
    )
    return tool


def write_licences(packages: set[Package], folder: Path) -> None:
    notice = (HERE / "notice.txt").read_text()
    for package in sorted(packages, key=lambda package: package.name):
        if not package.licence_texts:
            sys.exit(f"{package.name} came without the text of its licence.")
        (folder / package.name).mkdir(parents=True)
        for text in package.licence_texts:
            copy = shutil.copytree if text.is_dir() else shutil.copy
            copy(text, folder / package.name / text.name)
        notice += f"\n{package.name} {package.version}, from {package.distributor}\n"
        notice += f"    {package.licence}\n"
    (folder / "NOTICE").write_text(notice)


def bundle(work: Path, tree: Path) -> None:
    [metadata] = tree.glob("*.dist-info")
    binaries = [*tree.glob("headrace/*.so"), move_recordtool(tree, metadata)]
    folder = tree / "headrace.libs"
    (folder / "headrace-fonts").mkdir(parents=True)  # Where tools/typeset looks.
    shutil.copy(work / FONT, folder / "headrace-fonts")

    packages = [*conda_packages(work / "libraries"), *debian_packages(work / "debian")]
    libraries = copy_libraries(binaries, packages, folder)
    isolate(binaries, libraries, work / "renamed-symbols.txt")

    packages += [*conda_packages(work / "tools"), *conda_packages(work / "python")]
    by_name = {package.name: package for package in packages}
    others = [by_name[name] for name in [*BUILT_IN, "fonts-dejavu-core"]]
    write_licences({*libraries.values(), *others}, metadata / "licenses")


def main() -> None:
    work, wheel, out = map(Path, sys.argv[1:])
    out.mkdir()
    with TemporaryDirectory() as scratch:
        output_of("wheel", "unpack", "--dest", scratch, wheel)
        [tree] = Path(scratch).iterdir()
        bundle(work, tree)
        output_of("wheel", "pack", "--dest-dir", out, tree)


if __name__ == "__main__":
    main()
