"""Time TensorFlow Datasets on the episodes, as the loaders of robot data use it.

usage: python -m peers.tfds DATA_DIR episodes
Steps are shuffled in a buffer while still encoded, and decoded afterwards.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds

from .tfdata import AUTO, report_fastest


def write_folder(data: Path, folder: Path) -> None:
    """Links to the workload's shards, and the description that TFDS needs."""
    shards = sorted(data.resolve().glob("episodes-*.tfrecord"))
    for number, shard in enumerate(shards):
        (folder / f"episodes-train.tfrecord-{number:05}-of-{len(shards):05}").symlink_to(shard)
    step = {
        "action": tfds.features.Tensor(shape=(7,), dtype=np.float32),
        "observation": {"image": tfds.features.Image(shape=(256, 256, 3), encoding_format="jpeg")},
    }
    lengths = [sum(1 for _ in tf.data.TFRecordDataset(str(shard))) for shard in shards]
    tfds.folder_dataset.write_metadata(
        data_dir=str(folder),
        features=tfds.features.FeaturesDict({"steps": tfds.features.Dataset(step)}),
        split_infos=[tfds.core.SplitInfo("train", lengths, num_bytes=0)],
        version="1.0.0",
        check_data=False,
    )


def load(step: dict[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
    image = tf.io.decode_jpeg(step["observation"]["image"], channels=3)
    return step["action"], tf.cast(tf.image.resize(image, (224, 224)), tf.uint8)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_folder(Path(sys.argv[1]), Path(folder))
        episodes = tfds.builder_from_directory(folder).as_dataset(
            split="train",
            decoders={"steps": {"observation": {"image": tfds.decode.SkipDecoding()}}},
            read_config=tfds.ReadConfig(try_autocache=False),
        )
        steps = episodes.flat_map(lambda episode: episode["steps"])
        batches = steps.shuffle(2000).map(load, AUTO).batch(64).prefetch(4)
        report_fastest("episodes", [("flat_map", batches)])


if __name__ == "__main__":
    main()
