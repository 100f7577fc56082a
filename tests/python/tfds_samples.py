"""Small folders in TFDS's format, written without it."""

import json
import struct
import zlib

import numpy as np

import headrace as hr


def feature(kind, key, **content):
    return {"pythonClassName": f"tensorflow_datasets.core.features.module.{kind}", key: content}


def dictionary(**features):
    return feature("FeaturesDict", "featuresDict", features=features)


def png(pixels):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + zlib.crc32(kind + body).to_bytes(4, "big")
        )

    height, width, _ = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    lines = zlib.compress(b"".join(b"\0" + line.tobytes() for line in pixels))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", lines) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def write_dataset(folder, features, shards):
    """`shards` has, for each shard of the split "train", a list of dicts."""
    folder.mkdir(parents=True)
    splits = [{"name": "train", "shardLengths": [str(len(shard)) for shard in shards]}]
    info = {"name": "robot", "version": folder.name, "splits": splits}
    (folder / "dataset_info.json").write_text(json.dumps(info))
    (folder / "features.json").write_text(json.dumps(features))
    for number, shard in enumerate(shards):
        name = f"robot-train.tfrecord-{number:05}-of-{len(shards):05}"
        with hr.RecordWriter(folder / name) as writer:
            for row in shard:
                writer.write(hr.Example(row))


def write_robot(folder, side, first_id=0):
    """Episodes of 5 to 24 steps. An action starts with its episode's id and its step's number."""
    step = dictionary(
        observation=dictionary(image=feature("Image", "image", shape=[side, side, 3])),
        action=feature("Tensor", "tensor", dtype="float32", shape=[7]),
        language_instruction=feature("Text", "text"),
    )
    generator = np.random.default_rng(first_id)

    def episode(number):
        steps = 5 + number % 20
        frames = generator.integers(256, size=(steps, side, side, 3), dtype="uint8")
        return {
            "steps/observation/image": list(map(png, frames)),
            "steps/action": [[number, t, 0, 0, 0, 0, 0.5] for t in range(steps)],
            "steps/language_instruction": ["stack the blocks"] * steps,
        }

    write_dataset(
        folder,
        dictionary(steps=feature("Dataset", "sequence", feature=step, length="-1")),
        [[episode(first_id + 10 * shard + i) for i in range(10)] for shard in range(3)],
    )
