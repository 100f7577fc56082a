"""Headrace for PyTorch, which must be installed.

from headrace.torch import Loader

loader = Loader(batches, seed=7)
for epoch in range(3):
    for batch in loader:
        train(batch["tokens"])
"""

from headrace.torch._loader import Loader
from headrace.torch._workers import IterableDataset

__all__ = ["IterableDataset", "Loader"]
