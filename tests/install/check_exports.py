#!/usr/bin/env python3
"""Check that shared libraries export only what their installed headers mark with HEADRACE_API.

usage: check_exports.py INCLUDE_DIR LIBRARY...
"""

import re
import subprocess
import sys
from pathlib import Path

headers = "".join(path.read_text(encoding="utf-8") for path in Path(sys.argv[1]).rglob("*.hpp"))
classes = set(re.findall(r"(?:class|struct) HEADRACE_API ([\w:]+)", headers))
functions = set(re.findall(r"(?<!class )(?<!struct )HEADRACE_API [^(;{]*?([\w<=]+)\(", headers))
outside_gpu = re.sub(r"namespace headrace::gpu \{.*?\n\}  // namespace", "", headers, flags=re.S)
exceptions = re.findall(r"class HEADRACE_API (\w+) : public (?:Error|std::\w+_error)", outside_gpu)


def is_public(symbol):
    kind, _, name = symbol.partition("headrace::")
    name = re.sub(r"^(gpu|ocr)::|\[abi:\w+\]", "", name)
    if kind in ("typeinfo for ", "typeinfo name for ", "vtable for "):
        return name in classes
    # The owner must be the public class itself, and not a private one nested in it.
    owner = name.partition("(")[0].rpartition("::")[0]
    return not kind and (owner in classes or name.partition("(")[0] in functions)


faults = []
for library in map(Path, sys.argv[2:]):
    command = ["nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library]
    symbols = subprocess.check_output(command, text=True).splitlines()
    faults += [f"{library.name} exports {symbol}" for symbol in symbols if not is_public(symbol)]
    if library.name == "libheadrace.so":
        # A runtime that compares types by address could otherwise not catch these.
        assert exceptions
        needed = {f"typeinfo for headrace::{name}" for name in exceptions}
        faults += [f"{library.name} hides {symbol}" for symbol in needed.difference(symbols)]
sys.exit("\n".join(faults) or None)
