"""Telling initcheck's findings in our kernels from those in cuBLAS's.

cuBLAS reads whole tiles, with padding that nothing wrote, and drops it. Leaving its kernels out of
the check would hide what they write, and each read of that would be a finding of ours.
"""

import re

from .commands import Failed, Skipped

MOST_FINDINGS = 200_000
FLAGS = ("--print-limit", str(MOST_FINDINGS), "--show-backtrace", "no")

READ_IN_KERNEL = re.compile(
    r"^=+ Uninitialized __global__ memory read.*\n=+ +at (.*)", re.MULTILINE
)


def verdict(log: str) -> str:
    summary = re.search(r"ERROR SUMMARY: (\d+) error", log)
    if not summary:
        raise Failed("initcheck did not finish")
    total = int(summary[1])
    places = READ_IN_KERNEL.findall(log)
    if ours := sorted({place for place in places if "headrace" in place}):
        raise Failed(f"memory that nothing wrote is read at {'; '.join(ours[:3])}")
    if len(places) < min(total, MOST_FINDINGS):
        print(READ_IN_KERNEL.sub("", log)[:5000])
        raise Failed("there are findings outside any kernel")
    if total > len(places):
        raise Skipped(f"of {total:,} findings, only the first were shown, and those are cuBLAS's")
    return f"{total:,} findings inside cuBLAS"
