"""Prints a digest of what each pipeline gives, to compare one build of the package with another.

usage: python digests.py IMAGES    (a folder of JPEG and PNG files, at any depth)
"""

import hashlib
import sys
from pathlib import Path

import headrace as hr


def print_digest(name, dataset):
    digest = hashlib.sha256()
    try:
        for element in dataset.iterate(seed=7):
            for values in element.values():
                digest.update(f"{values.shape}".encode() + values.tobytes())
    except hr.DataError:
        digest.update(b"refused")
    print(name, digest.hexdigest()[:16])


for path in sorted(Path(sys.argv[1]).rglob("*.[jp][pn]g")):
    files = hr.from_tensors({"image": path.read_bytes(), "label": 3})
    print_digest(path, files.decode_image("image"))
    print_digest(
        f"{path}, augmented",
        files.repeat(4)
        .decode_image("image", channels=3)
        .random_resized_crop("image", 64, 64, method="bicubic")
        .rand_augment("image")
        .normalize("image", [124, 116, 104], [58, 57, 57])
        .random_erasing("image", noise=True)
        .batch(4)
        .mixup_or_cutmix("image", "label", 10),
    )
print_digest("hashed", hr.range(10_000).shuffle(100).hash_bucket("0", 1 << 40).batch(1000))
