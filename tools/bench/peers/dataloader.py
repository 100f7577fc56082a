"""Time the tfrecord package under a PyTorch DataLoader on the tokens workload.

usage: python -m peers.dataloader DATA_DIR tokens
Prints one line of JSON. A whole pass would take minutes, so it times three stretches of one,
after a first that fills the shuffle buffers. The package verifies no checksums.
"""

import itertools
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tfrecord import iterator_utils, reader

from .passes import CORES, median_rate, report

FEATURES = {"label": "int", "dense": "float", "tokens": "int"}
BATCH, BATCHES_IN_A_STRETCH = 256, 150


class Tokens(torch.utils.data.IterableDataset):  # type: ignore[misc]
    """Each worker reads files of its own, and has its share of the shuffle buffer."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = torch.utils.data.get_worker_info()
        rows = itertools.chain.from_iterable(
            reader.tfrecord_loader(str(path), None, FEATURES)
            for path in self.files[worker.id :: worker.num_workers]
        )
        yield from iterator_utils.shuffle_iterator(rows, 10_000 // worker.num_workers)


def padded(rows: list[dict[str, Any]]) -> dict[str, Any]:
    lengths = np.array([len(row["tokens"]) for row in rows])
    tokens = np.zeros((len(rows), lengths.max()), np.int64)
    tokens[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(
        [row["tokens"] for row in rows]
    )
    fixed = {name: np.stack([row[name] for row in rows]) for name in ("label", "dense")}
    return {**fixed, "tokens": tokens, "tokens_length": lengths}


def one_stretch(batches: Iterator[dict[str, Any]]) -> int:
    return sum(len(batch["label"]) for batch in itertools.islice(batches, BATCHES_IN_A_STRETCH))


def main() -> None:
    files = sorted(Path(sys.argv[1]).glob("tokens-*.tfrecord"))
    loader = torch.utils.data.DataLoader(
        Tokens(files), BATCH, collate_fn=padded, num_workers=min(CORES, len(files))
    )
    report("tokens", {"workers": median_rate(partial(one_stretch, iter(loader)))})


if __name__ == "__main__":
    main()
