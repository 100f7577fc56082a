#!/usr/bin/env python3
"""Print the C++ examples of Markdown pages as test cases.

Each ```cpp block becomes the body of a test case, which runs in a folder of sample data (see
samples.hpp). Blocks under one heading share a body, so a later one can use an earlier one's names.
"""

import re
import sys
from pathlib import Path

PIECE = re.compile(r"^```(\w*)\n(.*?)^```$|^#+ ([^\n]*)$", re.MULTILINE | re.DOTALL)

includes = {'#include "tests/docs/samples.hpp"'}
bodies = {}
for page in map(Path, sys.argv[1:]):
    text = page.read_text(encoding="utf-8")
    heading = ""
    for piece in PIECE.finditer(text):
        heading = piece[3] or heading
        if piece[1] != "cpp":
            continue
        includes.update(re.findall(r"^#include .*", piece[2], re.MULTILINE))
        code = re.sub(r"^#include .*", "", piece[2], flags=re.MULTILINE)
        line = text.count("\n", 0, piece.start(2)) + 1
        bodies.setdefault(f"{page.name}: {heading}", []).append(f'#line {line} "{page}"\n{code}')

if not bodies:
    sys.exit("no examples found")
print(*sorted(includes), sep="\n")
for name, blocks in bodies.items():
    print(f'TEST_CASE_FIXTURE(Samples, "{name}") {{\n{"".join(blocks)}}}')
