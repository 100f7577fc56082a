"""The workloads of photographs, for peers that leave reading and augmenting to their users.

Those are favoured: their JPEGs are already in memory, so they read, verify and parse nothing.
"""

import io
import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

SIDE = 224
MEAN = np.array([123.7, 116.3, 103.5], np.float32)[:, None, None]
SCALE = 1 / np.array([58.4, 57.1, 57.4], np.float32)[:, None, None]


class Recipe(NamedTuple):
    files: str
    batch: int
    normalises: bool = False


RECIPES = {
    "photos": Recipe("photos", 64),
    "imagenet": Recipe("photos", 64, normalises=True),
    "large_photos": Recipe("large_photos", 16),
    "large_photos_reduced": Recipe("large_photos", 16),
}


def jpegs(data: Path, files: str) -> Iterator[bytes]:
    for path in sorted(data.glob(f"{files}-*.tfrecord")):
        with path.open("rb") as file:
            while header := file.read(12):
                record = file.read(struct.unpack("<Q", header[:8])[0] + 4)[:-4]
                yield record[record.index(b"\xff\xd8\xff") : record.rindex(b"\xff\xd9") + 2]


def random_box(width: int, height: int, rng: np.random.Generator) -> tuple[int, int, int, int]:
    """The left, top, width and height of a crop with 8% to all of the area."""
    while True:
        area = width * height * rng.uniform(0.08, 1)
        ratio = math.exp(rng.uniform(-1, 1) * math.log(4 / 3))
        across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if across <= width and down <= height:
            left, top = rng.integers([width - across + 1, height - down + 1]).tolist()
            return left, top, across, down


def finished(workload: str, pixels: Any) -> Any:
    if not RECIPES[workload].normalises:
        return pixels
    planes = pixels.transpose(2, 0, 1).astype(np.float32, order="C")
    planes -= MEAN
    planes *= SCALE
    return planes


def with_pillow(workload: str, jpeg: bytes, rng: np.random.Generator) -> Any:
    image = Image.open(io.BytesIO(jpeg))
    width, height = image.size
    left, top, across, down = random_box(width, height, rng)
    if workload.endswith("_reduced"):
        image.draft("RGB", (width * SIDE // across, height * SIDE // down))
    scale = image.width / width
    box = (left * scale, top * scale, (left + across) * scale, (top + down) * scale)
    pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box))
    return finished(workload, pixels[:, ::-1] if rng.random() < 0.5 else pixels)
