#!/usr/bin/env python3
"""Check that the recogniser's includes go one way, and reach no private header of the library.

usage: check_includes.py TOOLS_DIR
"""

import re
import sys
from pathlib import Path

LAYERS = ["include", "model", "cpu", "data", "decode", "cuda", "training", "cli"]
tools = Path(sys.argv[1])


def is_allowed(header, layer):
    folder, below, *_ = header.removeprefix("tools/").split("/")
    if folder == "ocr":
        return LAYERS.index(below) <= LAYERS.index(layer)
    return (tools / header).exists()


sources = [path for path in tools.glob("ocr/*/**/*") if path.suffix in (".cpp", ".hpp", ".cu")]
assert sources
faults = [
    f"{source} includes {header}"
    for source in sources
    for header in re.findall(r'^#include "(.*)"', source.read_text(encoding="utf-8"), re.M)
    if not is_allowed(header, source.relative_to(tools).parts[1])
]
sys.exit("\n".join(faults) or None)
