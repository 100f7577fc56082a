"""Time Grain on packing, in documents a second, or on photographs.

usage: python -m peers.grain DATA_DIR packing|photos|imagenet|large_photos_reduced
Grain is favoured: its documents are parsed and in memory beforehand. TensorFlow only loads them.
"""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import grain
import tensorflow as tf

from .passes import CORES, median_rate, report
from .photo_recipes import RECIPES, jpegs, with_pillow

PACKERS = [grain.experimental.FirstFitPackIterDataset, grain.experimental.BestFitPackIterDataset]


def load(folder: Path) -> list[dict[str, Any]]:
    records = tf.data.TFRecordDataset(sorted(map(str, folder.glob("documents-*.tfrecord"))))
    schema = {"tokens": tf.io.RaggedFeature(tf.int64)}
    return list(records.map(lambda r: tf.io.parse_single_example(r, schema)).as_numpy_iterator())


def time_packer(packer: Any, documents: list[dict[str, Any]]) -> dict[str, float]:
    shuffled = grain.MapDataset.source(documents).shuffle(seed=0)
    rows = shuffled.to_iter_dataset(grain.ReadOptions(0, 0))
    batches = packer(rows, length_struct={"tokens": 2048}, num_packing_bins=128).batch(32)
    slots = []

    def one_pass() -> int:
        slots.append(sum(batch["tokens"].size for batch in batches))
        return len(documents)

    rate = median_rate(one_pass)
    fill = sum(len(document["tokens"]) for document in documents) / slots[-1]
    return {"elements_per_s": rate, "fill": round(fill, 4)}


def packing(data: Path) -> None:
    documents = load(data)
    forms = {packer.__name__: time_packer(packer, documents) for packer in PACKERS}
    best = {key: max(form[key] for form in forms.values()) for key in ("elements_per_s", "fill")}
    print(json.dumps({"workload": "packing", **best, "forms": forms}))


def photos(data: Path, workload: str) -> None:
    """On threads, since Pillow lets go of the interpreter's lock."""
    recipe = RECIPES[workload]
    images = grain.MapDataset.source(list(jpegs(data, recipe.files))).seed(0).shuffle()
    batches = images.random_map(partial(with_pillow, workload)).batch(recipe.batch)
    ahead = batches.to_iter_dataset(grain.ReadOptions(CORES, 2 * CORES))
    report(workload, {"threads": median_rate(lambda: sum(map(len, ahead)))})


if __name__ == "__main__":
    folder, name = sys.argv[1:]
    packing(Path(folder)) if name == "packing" else photos(Path(folder), name)
