"""Dataset's ops on images, of shape [height, width, channels], and on stacks of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from headrace._node import Node
from headrace._values import dtype_name

if TYPE_CHECKING:
    from typing_extensions import Self

Fields = str | Sequence[str]
Method = Literal["bilinear", "bicubic", "nearest"]


def _moved(
    field: Fields, masks: Fields | None, boxes: str | None, per_box: Fields | None
) -> dict[str, Any]:
    lists = {"field": field, "masks": masks or [], "per_box": per_box or []}
    return {"boxes": boxes} | {
        name: [value] if isinstance(value, str) else value for name, value in lists.items()
    }


def _numbers(given: float | Sequence[float] | None) -> Any:
    return [] if given is None else np.atleast_1d(given)


class ImageOps(Node):
    __slots__ = ()

    def decode_image(
        self,
        field: str,
        *,
        channels: int = 0,
        apply_orientation: bool | None = None,
        max_pixels: int = 250_000_000,
        dtype: DTypeLike = "uint8",
        palette_indices: bool = False,
        discard_alpha: bool = False,
        height: int = 0,
        width: int = 0,
    ) -> Self:
        """Turns PNG, JPEG, WebP, GIF or BMP bytes into pixels, and a list of them into frames.

        A cut or damaged file is an error, and so are frames of unequal size.

        channels: 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA, or 0 for those of the file. Where that
            drops alpha, the image is composited on white.
        apply_orientation: Whether to turn the image upright, as its EXIF data says. Without it
            the image is turned, unless a later op has boxes or masks: they may be for either way
            up, so that is an error.
        max_pixels: A larger image is an error, before any memory is taken for it.
        dtype: Or "uint16", which keeps all of a 16-bit PNG file, and multiplies 8 bits by 257.
        palette_indices: For masks: one channel with a palette's indices, or a grey file's numbers.
        discard_alpha: As TensorFlow does, rather than composite it.
        height, width: If given, these are in the schema, and any other size is an error.
        """
        return self._apply(
            "decode_image",
            field=field,
            channels=channels,
            apply_orientation=apply_orientation,
            max_pixels=max_pixels,
            dtype=dtype_name(dtype),
            palette_indices=palette_indices,
            discard_alpha=discard_alpha,
            height=height,
            width=width,
        )

    def resize(
        self,
        field: Fields,
        height: int = 0,
        width: int = 0,
        *,
        shorter_side: int = 0,
        preserve_aspect_ratio: bool = False,
        antialias: bool = True,
        method: Method = "bilinear",
        allow_reduced_decoding: bool = False,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Scales an image, and keeps its type: uint8, uint16 or float32, or any with "nearest".

        height, width: Leave one of the two out to keep the aspect ratio.
        shorter_side: Given instead of those two, the new length of whichever side is shorter.
        preserve_aspect_ratio: With both, the largest size within them that keeps the ratio.
        antialias: When shrinking, let every pixel count, not just the nearest.
        allow_reduced_decoding: After decode_image, lets a JPEG file decode at a half, a quarter or
            an eighth of its size, but never below the size asked for.

        Like every op that moves pixels, it takes one field or a list, and makes one draw for all of
        them, for all their frames, and for these:

        masks: Of the images' size and any numeric type. They are sampled by nearest neighbour.
        boxes: float32 [n, 4], as ymin, xmin, ymax and xmax in fractions of the image. They are
            clipped, and one that leaves the image is dropped.
        per_box: Each has a row for each box, and loses it with the box. It may also be a mask.
        """
        return self._apply(
            "resize",
            height=height,
            width=width,
            shorter_side=shorter_side,
            preserve_aspect_ratio=preserve_aspect_ratio,
            antialias=antialias,
            method=method,
            allow_reduced_decoding=allow_reduced_decoding,
            **_moved(field, masks, boxes, per_box),
        )

    def resize_and_center_crop(
        self,
        field: Fields,
        shorter_side: int,
        height: int,
        width: int = 0,
        *,
        antialias: bool = True,
        method: Method = "bilinear",
        allow_reduced_decoding: bool = False,
        value: float = 0,
        mask_value: float = 0,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Scales the shorter side and keeps the middle, as torchvision's Resize and CenterCrop do.

        Without a width, the result is square. The options are those of resize.
        """
        return self._apply(
            "resize_and_center_crop",
            shorter_side=shorter_side,
            height=height,
            width=width,
            antialias=antialias,
            method=method,
            allow_reduced_decoding=allow_reduced_decoding,
            value=value,
            mask_value=mask_value,
            **_moved(field, masks, boxes, per_box),
        )

    def random_resized_crop(
        self,
        field: Fields,
        height: int,
        width: int,
        *,
        min_area: float = 0.08,
        max_area: float = 1,
        min_aspect_ratio: float = 3 / 4,
        max_aspect_ratio: float = 4 / 3,
        antialias: bool = True,
        method: Method = "bilinear",
        allow_reduced_decoding: bool = False,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Scales a part of random area, aspect ratio and place to one size.

        The area is the part's share of the image, and the ratio its width over its height. The
        other options are those of resize.
        """
        return self._apply(
            "random_resized_crop",
            height=height,
            width=width,
            min_area=min_area,
            max_area=max_area,
            min_aspect_ratio=min_aspect_ratio,
            max_aspect_ratio=max_aspect_ratio,
            antialias=antialias,
            method=method,
            allow_reduced_decoding=allow_reduced_decoding,
            **_moved(field, masks, boxes, per_box),
        )

    def scale_jitter(
        self,
        field: Fields,
        height: int,
        width: int,
        *,
        min_scale: float = 0.1,
        max_scale: float = 2,
        antialias: bool = True,
        method: Method = "bilinear",
        allow_reduced_decoding: bool = False,
        value: float = 0,
        mask_value: float = 0,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Scales by a random factor, and then crops at a random place or pads at the end, to size.

        At a scale of 1 the image just fits. Padding is value in images and mask_value in masks. The
        other options are those of resize.
        """
        return self._apply(
            "scale_jitter",
            height=height,
            width=width,
            min_scale=min_scale,
            max_scale=max_scale,
            antialias=antialias,
            method=method,
            allow_reduced_decoding=allow_reduced_decoding,
            value=value,
            mask_value=mask_value,
            **_moved(field, masks, boxes, per_box),
        )

    def random_affine(
        self,
        field: Fields,
        degrees: float | Sequence[float] | None = None,
        *,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: float | Sequence[float] | None = None,
        method: Method = "bilinear",
        value: float = 0,
        mask_value: float = 0,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Turns, shifts, scales and shears about the centre, as torchvision's RandomAffine does.

        degrees: The most either way, or the lowest and the highest. Positive is clockwise.
        translate: The most across and the most down, either way, in fractions of the image.
        scale: The lowest and the highest.
        shear: Sideways, like degrees. Two more numbers are the range up and down.
        value, mask_value: For the pixels that come from outside, in images and in masks.
        """
        return self._apply(
            "random_affine",
            degrees=_numbers(degrees),
            translate=_numbers(translate),
            scale=_numbers(scale),
            shear=_numbers(shear),
            method=method,
            value=value,
            mask_value=mask_value,
            **_moved(field, masks, boxes, per_box),
        )

    def crop_to_bounding_box(
        self,
        field: Fields,
        offset_height: int,
        offset_width: int,
        target_height: int,
        target_width: int,
        *,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Keeps a rectangle. An image too small for it is an error."""
        return self._apply(
            "crop_to_bounding_box",
            offset_height=offset_height,
            offset_width=offset_width,
            target_height=target_height,
            target_width=target_width,
            **_moved(field, masks, boxes, per_box),
        )

    def random_crop(
        self,
        field: Fields,
        height: int,
        width: int,
        *,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Keeps a rectangle at a random place. An image too small for it is an error."""
        return self._apply(
            "random_crop", height=height, width=width, **_moved(field, masks, boxes, per_box)
        )

    def pad_to_bounding_box(
        self,
        field: Fields,
        offset_height: int,
        offset_width: int,
        target_height: int,
        target_width: int,
        *,
        value: float = 0,
        mask_value: float = 0,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Puts the image at an offset in a larger one. An image that does not fit is an error."""
        return self._apply(
            "pad_to_bounding_box",
            offset_height=offset_height,
            offset_width=offset_width,
            target_height=target_height,
            target_width=target_width,
            value=value,
            mask_value=mask_value,
            **_moved(field, masks, boxes, per_box),
        )

    def resize_with_crop_or_pad(
        self,
        field: Fields,
        target_height: int,
        target_width: int,
        *,
        value: float = 0,
        mask_value: float = 0,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Crops or pads each dimension evenly at both ends, and scales nothing."""
        return self._apply(
            "resize_with_crop_or_pad",
            target_height=target_height,
            target_width=target_width,
            value=value,
            mask_value=mask_value,
            **_moved(field, masks, boxes, per_box),
        )

    def flip_left_right(
        self,
        field: Fields,
        *,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Mirrors every image."""
        return self._apply("flip_left_right", **_moved(field, masks, boxes, per_box))

    def flip_up_down(
        self,
        field: Fields,
        *,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Mirrors every image from top to bottom."""
        return self._apply("flip_up_down", **_moved(field, masks, boxes, per_box))

    def random_flip_left_right(
        self,
        field: Fields,
        *,
        probability: float = 0.5,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Mirrors each row's images by chance."""
        return self._apply(
            "random_flip_left_right",
            probability=probability,
            **_moved(field, masks, boxes, per_box),
        )

    def random_flip_up_down(
        self,
        field: Fields,
        *,
        probability: float = 0.5,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Mirrors each row's images from top to bottom by chance."""
        return self._apply(
            "random_flip_up_down", probability=probability, **_moved(field, masks, boxes, per_box)
        )

    def normalize(
        self,
        field: str,
        mean: float | Sequence[float],
        stddev: float | Sequence[float],
        *,
        dtype: DTypeLike = "float32",
    ) -> Self:
        """Turns uint8, uint16 or float32 of any rank into (value - mean) / stddev.

        mean, stddev: Each is one number, or one for each place along the last dimension.
        dtype: Or "float16" or "bfloat16", to which the float32 result is rounded.
        """
        return self._apply(
            "normalize",
            field=field,
            mean=_numbers(mean),
            stddev=_numbers(stddev),
            dtype=dtype_name(dtype),
        )

    def per_image_standardization(self, field: str) -> Self:
        """Normalizes with each image's own mean and standard deviation, over all its channels."""
        return self._apply("per_image_standardization", field=field)

    def transpose(self, field: str, perm: Sequence[int]) -> Self:
        """Makes dimension perm[i] its dimension i: [2, 0, 1] puts an image's channels first."""
        return self._apply("transpose", field=field, perm=perm)
