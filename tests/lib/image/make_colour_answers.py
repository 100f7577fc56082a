"""Prints colour_answers.json: what torchvision makes of one image, and how its draws are spread.

usage: python make_colour_answers.py > colour_answers.json
"""

import json
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import PIL
import torch
import torchvision
from PIL import Image
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

BINS = [0, 9, 15, 20, 30]


def picture(height: int, width: int, channels: int) -> Any:
    """colour_answers.cpp has the same formula."""
    y, x, channel = np.indices((height, width, channels))
    return (20 + 9 * channel + (y * y * 3 + x * (5 + 4 * channel) + x * y) % 211).astype(np.uint8)


def augmented(policy: Any, channels: int) -> Iterator[list[int]]:
    """For each op, the CRC-32 of Pillow's pixels at each bin and sign."""
    image = Image.fromarray(picture(29, 43, channels).squeeze())
    for name, (magnitudes_of, is_signed) in policy._AUGMENTATION_SPACE.items():
        magnitudes = magnitudes_of(31, image.height, image.width)
        checksums = []
        for magnitude in [0.0] * len(BINS) if magnitudes is None else magnitudes[BINS].tolist():
            for signed in (magnitude, -magnitude if is_signed else magnitude):
                result = policy._apply_image_or_video_transform(
                    image, name, signed, policy.interpolation, policy._fill
                )
                checksums.append(zlib.crc32(result.tobytes()))
        yield checksums


def changed(function: Callable[..., Any], *arguments: Any) -> list[int]:
    tensor = torch.from_numpy(picture(5, 11, 3)).permute(2, 0, 1)
    return list(function(tensor, *arguments).permute(1, 2, 0).flatten().tolist())


def deciles(draw: Callable[[], dict[str, float]]) -> dict[str, list[list[float]]]:
    """Of each figure: nine values, each with the share of draws that are no larger."""
    draws = [draw() for _ in range(100_000)]
    spreads = {}
    for name in draws[0]:
        values = np.array([one[name] for one in draws])
        marks = np.quantile(values, np.arange(1, 10) / 10, method="lower").round(6)
        spreads[name] = [[mark.item(), round(np.mean(values <= mark).item(), 4)] for mark in marks]
    return spreads


BATCH = [torch.zeros(2, 1, 24, 40)]
ERASING = v2.RandomErasing()
CUTMIX = v2.CutMix(num_classes=2)


def erased_box() -> dict[str, float]:
    box = ERASING.make_params(BATCH)
    return {"top": box["i"], "left": box["j"], "height": box["h"], "width": box["w"]}


def pasted_box() -> dict[str, float]:
    left, top, right, bottom = CUTMIX.make_params(BATCH)["box"]
    if right == left or bottom == top:
        return dict.fromkeys(["top", "left", "height", "width"], 0)
    return {"top": top, "left": left, "height": bottom - top, "width": right - left}


def kept_shares(alpha: float) -> list[list[float]]:
    mixup = v2.MixUp(alpha=float(alpha))
    return deciles(lambda: mixup.make_params(BATCH))["lam"]


torch.manual_seed(0)
ANSWERS = {
    "made_with": f"torchvision {torchvision.__version__}, Pillow {PIL.__version__}",
    "augmentations": {
        f"{name} {channels}": list(augmented(policy, channels))
        for name, policy in [("usual", v2.RandAugment()), ("wide", v2.TrivialAugmentWide())]
        for channels in (1, 3)
    },
    "grey": zlib.crc32(Image.fromarray(picture(29, 43, 3)).convert("L").tobytes()),
    "hue": {str(share): changed(functional.adjust_hue, share) for share in (-0.5, -0.1, 0.3)},
    "blur": {
        f"{size} {sigma}": changed(functional.gaussian_blur, [size, size], [sigma, sigma])
        for size, sigma in [(3, 2), (9, 0.4), (9, 1.5)]
    },
    "erasing": deciles(erased_box),
    "cutmix": deciles(pasted_box),
    "mixup": {str(alpha): kept_shares(alpha) for alpha in (0.2, 0.8, 4)},
}
print(json.dumps(ANSWERS, separators=(",", ":")).replace('],"', '],\n"').replace('},"', '},\n"'))
