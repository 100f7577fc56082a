"""Timing a peer as headrace-bench times Headrace."""

import json
import os
import statistics
import time
from collections.abc import Callable, Mapping

CORES = len(os.sched_getaffinity(0))


def median_rate(one_pass: Callable[[], int]) -> int:
    """Of three passes after one to warm up. Each returns how many elements it had."""
    rates = []
    for _ in range(4):
        start = time.perf_counter()
        rates.append(one_pass() / (time.perf_counter() - start))
    return round(statistics.median(rates[1:]))


def report(workload: str, forms: Mapping[str, int]) -> None:
    """One line of JSON, for the fastest way to write the peer."""
    result = {"workload": workload, "elements_per_s": max(forms.values()), "forms": forms}
    print(json.dumps(result), flush=True)
