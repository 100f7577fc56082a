"""Writes the records that the other Python examples train on.

usage: python write_records.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import headrace as hr

RECORDS = 1000
SHARDS = 3

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
random = np.random.default_rng(0)
for shard in range(SHARDS):
    with hr.RecordWriter(folder / f"data-{shard:05}-of-{SHARDS:05}.tfrecord", index=True) as out:
        for number in range(shard, RECORDS, SHARDS):
            label = random.integers(4)
            out.write(
                {
                    "id": number,
                    "label": label,
                    "dense": random.normal(size=32) + (np.arange(32) % 4 == label),
                    "tokens": random.integers(1, 25, size=random.integers(1, 40)) + 25 * label,
                }
            )
