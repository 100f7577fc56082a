"""Writes geometry_answers.json: what torchvision makes of small images, boxes and many draws.

Usage: python make_geometry_answers.py > geometry_answers.json
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torchvision
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional

RANDOM = np.random.default_rng(0)
METHODS = {name: InterpolationMode(name) for name in ["bilinear", "bicubic", "nearest"]}
PICTURE = Image.fromarray(RANDOM.integers(0, 256, (9, 14, 3), dtype=np.uint8))
BOXES = np.array([[0.25, 0.125, 0.75, 0.5], [0, 0.5, 0.5, 1]])


def tensor(values: Any) -> dict[str, Any]:
    array = np.asarray(values)
    return {"shape": array.shape, "values": [round(value, 5) for value in array.ravel().tolist()]}


def boxes_after(transform: Any) -> Any:
    """torchvision's are in pixels, with x first."""
    pixels = torch.tensor(BOXES[:, [1, 0, 3, 2]] * (PICTURE.size * 2))
    moved = transform(tv_tensors.BoundingBoxes(pixels, format="XYXY", canvas_size=(9, 14)))
    return moved.numpy()[:, [1, 0, 3, 2]] / (tuple(moved.canvas_size) * 2)


def fixed_moves() -> Iterator[tuple[str, dict[str, Any]]]:
    moves: dict[str, Any] = {
        "shrink": lambda x, **how: functional.resize(x, [4, 6], **how),
        "enlarge": lambda x, **how: functional.resize(x, [11, 17], **how),
        "center": lambda x, **how: functional.center_crop(functional.resize(x, [7], **how), [4, 5]),
        "pad": lambda x, **how: functional.center_crop(functional.resize(x, [4], **how), [9, 3]),
        "affine": lambda x, **how: functional.affine(x, 20, [0, 0], 1.25, [10, -5], fill=7, **how),
    }
    for name, move in moves.items():
        images = {key: tensor(move(PICTURE, interpolation=mode)) for key, mode in METHODS.items()}
        yield name, {**images, "boxes": tensor(boxes_after(move))}


def center_crops() -> Iterator[list[int]]:
    """An image's size, then the size after Resize(64), and where CenterCrop(56) starts in that."""
    for height, width in RANDOM.integers(40, 160, (40, 2)).tolist():
        scaled = functional.resize(torch.zeros(1, height, width), [64]).shape[1:]
        corner = functional.center_crop(torch.tensor(np.indices(scaled)), [56])[:, 0, 0]
        yield [height, width, *scaled, *corner.tolist()]


def quantiles(draws: list[list[float]]) -> dict[str, Any]:
    return tensor(np.quantile(draws, [0.1, 0.3, 0.5, 0.7, 0.9], axis=0).T)


def draws() -> dict[str, Any]:
    """Where the box from 0.45 to 0.55 of an image 60 by 80 ends up, if it is not dropped."""
    transforms = {
        "random_resized_crop": v2.RandomResizedCrop(16),
        "random_affine": v2.RandomAffine((-10, 40), (0.1, 0.3), (0.5, 1.5), (-20, 5, 0, 15)),
        "scale_jitter": v2.Compose(
            [v2.ScaleJitter((40, 40)), lambda box: pad_to(box, 40), v2.RandomCrop(40)]
        ),
    }
    box = tv_tensors.BoundingBoxes([[36.0, 27, 44, 33]], format="XYXY", canvas_size=(60, 80))
    found = {}
    for name, transform in transforms.items():
        moved = [transform(box) for _ in range(10_000)]
        bounds = [(one[0, [1, 0, 3, 2]].numpy() / (tuple(one.canvas_size) * 2)) for one in moved]
        found[name] = quantiles([b.tolist() for b in bounds if b[2] > b[0] and b[3] > b[1]])
    return found


def pad_to(box: Any, side: int) -> Any:
    height, width = box.canvas_size
    return functional.pad(box, [0, 0, max(side - width, 0), max(side - height, 0)])


torch.manual_seed(0)
GEOMETRY = {
    "made_with": f"torchvision {torchvision.__version__}",
    "input": tensor(PICTURE),
    "boxes": tensor(BOXES),
    "moves": dict(fixed_moves()),
    "center_crops": tensor(list(center_crops())),
    "draws": draws(),
}
print(json.dumps({"geometry": GEOMETRY}, separators=(",", ":")).replace('},"', '},\n"'))
