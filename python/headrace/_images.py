"""Dataset's ops on images, of shape [height, width, channels]."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from headrace._node import Node


class ImageOps(Node):
    __slots__ = ()

    def decode_image(
        self,
        field: str,
        *,
        channels: int = 0,
        apply_orientation: bool = True,
        max_pixels: int = 250_000_000,
    ) -> Self:
        """Turns PNG or JPEG bytes into uint8. A cut or damaged file is an error.

        channels: 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA, or 0 for those of the file. Where that
            drops alpha, the image is composited on white.
        apply_orientation: Turn the image upright, as its EXIF data says.
        max_pixels: A larger image is an error, before any memory is taken for it.
        """
        return self._apply(
            "decode_image",
            field=field,
            channels=channels,
            apply_orientation=apply_orientation,
            max_pixels=max_pixels,
        )

    def resize(
        self,
        field: str,
        height: int = 0,
        width: int = 0,
        *,
        shorter_side: int = 0,
        preserve_aspect_ratio: bool = False,
        antialias: bool = True,
    ) -> Self:
        """Scales a uint8 or float32 image bilinearly, and keeps its type.

        height, width: Leave one of the two out to keep the aspect ratio.
        shorter_side: Given instead of those two, the new length of whichever side is shorter.
        preserve_aspect_ratio: With both, the largest size within them that keeps the ratio.
        antialias: When shrinking, let every pixel count, not just the nearest four.
        """
        return self._apply(
            "resize",
            field=field,
            height=height,
            width=width,
            shorter_side=shorter_side,
            preserve_aspect_ratio=preserve_aspect_ratio,
            antialias=antialias,
        )

    def random_resized_crop(
        self,
        field: str,
        height: int,
        width: int,
        *,
        min_area: float = 0.08,
        max_area: float = 1,
        min_aspect_ratio: float = 3 / 4,
        max_aspect_ratio: float = 4 / 3,
        antialias: bool = True,
    ) -> Self:
        """Scales a part of random area, aspect ratio and place to one size.

        The area is the part's share of the image, and the ratio its width over its height.
        """
        return self._apply(
            "random_resized_crop",
            field=field,
            height=height,
            width=width,
            min_area=min_area,
            max_area=max_area,
            min_aspect_ratio=min_aspect_ratio,
            max_aspect_ratio=max_aspect_ratio,
            antialias=antialias,
        )

    def crop_to_bounding_box(
        self,
        field: str,
        offset_height: int,
        offset_width: int,
        target_height: int,
        target_width: int,
    ) -> Self:
        """Keeps a rectangle. An image too small for it is an error."""
        return self._apply(
            "crop_to_bounding_box",
            field=field,
            offset_height=offset_height,
            offset_width=offset_width,
            target_height=target_height,
            target_width=target_width,
        )

    def random_crop(self, field: str, height: int, width: int) -> Self:
        """Keeps a rectangle at a random place. An image too small for it is an error."""
        return self._apply("random_crop", field=field, height=height, width=width)

    def pad_to_bounding_box(
        self,
        field: str,
        offset_height: int,
        offset_width: int,
        target_height: int,
        target_width: int,
        *,
        value: float = 0,
    ) -> Self:
        """Puts the image at an offset in a larger one. An image that does not fit is an error."""
        return self._apply(
            "pad_to_bounding_box",
            field=field,
            offset_height=offset_height,
            offset_width=offset_width,
            target_height=target_height,
            target_width=target_width,
            value=value,
        )

    def resize_with_crop_or_pad(
        self, field: str, target_height: int, target_width: int, *, value: float = 0
    ) -> Self:
        """Crops or pads each dimension evenly at both ends, and scales nothing."""
        return self._apply(
            "resize_with_crop_or_pad",
            field=field,
            target_height=target_height,
            target_width=target_width,
            value=value,
        )

    def flip_left_right(self, field: str) -> Self:
        """Mirrors every image."""
        return self._apply("flip_left_right", field=field)

    def flip_up_down(self, field: str) -> Self:
        """Mirrors every image from top to bottom."""
        return self._apply("flip_up_down", field=field)

    def random_flip_left_right(self, field: str) -> Self:
        """Mirrors each image with a chance of one half."""
        return self._apply("random_flip_left_right", field=field)

    def random_flip_up_down(self, field: str) -> Self:
        """Mirrors each image from top to bottom with a chance of one half."""
        return self._apply("random_flip_up_down", field=field)

    def normalize(
        self, field: str, mean: float | Sequence[float], stddev: float | Sequence[float]
    ) -> Self:
        """Turns uint8 or float32 of any rank into float32 (value - mean) / stddev.

        Each is one number, or one for each place along the last dimension.
        """
        return self._apply(
            "normalize", field=field, mean=np.atleast_1d(mean), stddev=np.atleast_1d(stddev)
        )

    def per_image_standardization(self, field: str) -> Self:
        """Normalizes with each image's own mean and standard deviation, over all its channels."""
        return self._apply("per_image_standardization", field=field)

    def transpose(self, field: str, perm: Sequence[int]) -> Self:
        """Makes dimension perm[i] its dimension i: [2, 0, 1] puts an image's channels first."""
        return self._apply("transpose", field=field, perm=perm)
