"""How fast the Loader delivers batches on a device, and how much of that it hides behind work.

usage: loader_speed.py cuda|cpu
"""

import json
import sys
import time
from collections.abc import Callable

import numpy as np
import torch

import headrace as hr
from headrace.torch import Loader

BATCHES = 40
DEVICE = sys.argv[1]


def seconds_for(step: Callable[[], object]) -> float:
    """The least of three runs, since the first also fills PyTorch's allocators."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        for _ in range(BATCHES):
            step()
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


images = np.zeros((64, 3, 224, 224), np.uint8)
batches = hr.from_tensors({"image": images}).repeat().prefetch()

on_host = iter(Loader(batches, seed=0))
plain = seconds_for(lambda: next(on_host)["image"].to(DEVICE))
on_device = iter(Loader(batches, seed=0, device=DEVICE))
loading = seconds_for(lambda: next(on_device))

# The work is to multiply matrices, for about as long as loading takes.
side = 2048 if DEVICE == "cuda" else 128
matrix = torch.ones(side, side, device=DEVICE)
products = max(round(loading / seconds_for(lambda: matrix @ matrix)), 1)


def work() -> None:
    for _ in range(products):
        torch.matmul(matrix, matrix)


def load_and_work() -> None:
    next(on_device)
    work()


working = seconds_for(work)
both = seconds_for(load_and_work)
gigabytes = BATCHES * images.nbytes / 1e9
figures = {
    "gb_per_s": gigabytes / loading,
    "plain_gb_per_s": gigabytes / plain,
    "overlap": (loading + working - both) / min(loading, working),
}
print(json.dumps({name: round(figure, 2) for name, figure in figures.items()}))
