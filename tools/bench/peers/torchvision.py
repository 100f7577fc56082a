"""Time PyTorch's DataLoader with torchvision on the ImageNet recipes.

usage: python -m peers.torchvision DATA_DIR imagenet|randaugment
"""

import io
import sys
from collections.abc import Callable
from pathlib import Path

import torch
import torchvision
from PIL import Image
from torchvision.transforms import v2

from .passes import CORES, median_rate, report
from .photo_recipes import jpegs


def with_pillow(encoded: bytes) -> object:
    return Image.open(io.BytesIO(encoded)).convert("RGB")


def with_torchvision(encoded: bytes) -> object:
    return torchvision.io.decode_jpeg(torch.frombuffer(bytearray(encoded), dtype=torch.uint8))


class Photos(torch.utils.data.Dataset):  # type: ignore[misc]
    def __init__(
        self, images: list[bytes], decode: Callable[[bytes], object], augment: bool
    ) -> None:
        self.images, self.decode = images, decode
        extra = [v2.RandAugment(num_ops=2, magnitude=9)] if augment else []
        self.transform = v2.Compose(
            [
                v2.RandomResizedCrop(224),
                v2.RandomHorizontalFlip(),
                *extra,
                v2.ToImage(),
                v2.ToDtype(torch.float32, scale=True),
                v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
            ]
        )

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return self.transform(self.decode(self.images[index])), index


def rate(photos: Photos) -> int:
    loader = torch.utils.data.DataLoader(
        photos, 64, shuffle=True, num_workers=CORES, persistent_workers=True
    )
    return median_rate(lambda: sum(len(labels) for _, labels in loader))


def main() -> None:
    data, workload = sys.argv[1:]
    images = list(jpegs(Path(data), "photos"))
    forms = {
        decode.__name__: rate(Photos(images, decode, workload == "randaugment"))
        for decode in (with_pillow, with_torchvision)
    }
    report(workload, forms)


if __name__ == "__main__":
    main()
