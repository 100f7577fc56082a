"""Time Grain's sequence packing, in documents a second, and say how full its rows are.

usage: grain_peer.py DATA_DIR [packing]
Grain is favoured: its documents are parsed and in memory beforehand. TensorFlow only loads them.
"""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import grain
import tensorflow as tf

PACKERS = [grain.experimental.FirstFitPackIterDataset, grain.experimental.BestFitPackIterDataset]


def load(folder: Path) -> list[dict[str, Any]]:
    records = tf.data.TFRecordDataset(sorted(map(str, folder.glob("documents-*.tfrecord"))))
    schema = {"tokens": tf.io.RaggedFeature(tf.int64)}
    return list(records.map(lambda r: tf.io.parse_single_example(r, schema)).as_numpy_iterator())


def time_packer(packer: Any, documents: list[dict[str, Any]]) -> dict[str, float]:
    shuffled = grain.MapDataset.source(documents).shuffle(seed=0)
    rows = shuffled.to_iter_dataset(grain.ReadOptions(0, 0))
    batches = packer(rows, length_struct={"tokens": 2048}, num_packing_bins=128).batch(32)
    rates = []
    for _ in range(4):
        start = time.perf_counter()
        slots = sum(batch["tokens"].size for batch in batches)
        rates.append(len(documents) / (time.perf_counter() - start))
    fill = sum(len(document["tokens"]) for document in documents) / slots
    return {"elements_per_s": round(statistics.median(rates[1:])), "fill": round(fill, 4)}


def main() -> None:
    documents = load(Path(sys.argv[1]))
    forms = {packer.__name__: time_packer(packer, documents) for packer in PACKERS}
    best = {key: max(form[key] for form in forms.values()) for key in ("elements_per_s", "fill")}
    print(json.dumps({"workload": "packing", **best, "forms": forms}))


if __name__ == "__main__":
    main()
