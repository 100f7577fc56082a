"""Dataset's ops that change colours, and those that mix the rows of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from headrace._fields import listed
from headrace._images import Fields, Method, _moved
from headrace._node import Node
from headrace._values import to_tensor

if TYPE_CHECKING:
    from typing_extensions import Self

Jitter = float | Sequence[float]


class AugmentOps(Node):
    __slots__ = ()

    def color_jitter(
        self,
        field: Fields,
        brightness: Jitter = 0,
        contrast: Jitter = 0,
        saturation: Jitter = 0,
        hue: Jitter = 0,
        *,
        probability: float = 1,
    ) -> Self:
        """Changes these four by random amounts, in a random order.

        Each is how far to go either way, or a range. The first three are factors around 1, and hue
        is a share of the colour wheel, from -0.5 to 0.5.

        Like every op on colours, it takes uint8 images of 1 or 3 channels, in one field or a list,
        and makes one draw for all of them and for all their frames.
        """
        amounts = {
            "brightness": brightness,
            "contrast": contrast,
            "saturation": saturation,
            "hue": hue,
        }
        return self._apply(
            "color_jitter",
            field=listed(field),
            probability=probability,
            **{
                name: np.array(to_tensor(name, amount), np.float64, ndmin=1)
                for name, amount in amounts.items()
            },
        )

    def rand_augment(
        self,
        field: Fields,
        num_ops: int = 2,
        magnitude: int = 9,
        num_magnitude_bins: int = 31,
        *,
        probability: float = 1,
        method: Method = "nearest",
        value: float = 0,
        mask_value: float = 0,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Applies `num_ops` ops, each drawn from the 14 of torchvision's RandAugment.

        probability: That each op which is drawn is also applied.
        method, masks, boxes, per_box: As in resize().
        value, mask_value: For the pixels that a shear, a shift or a turn leaves empty.
        """
        return self._apply(
            "rand_augment",
            num_ops=num_ops,
            magnitude=magnitude,
            num_magnitude_bins=num_magnitude_bins,
            probability=probability,
            method=method,
            value=value,
            mask_value=mask_value,
            **_moved(field, masks, boxes, per_box),
        )

    def trivial_augment(
        self,
        field: Fields,
        num_magnitude_bins: int = 31,
        *,
        method: Method = "nearest",
        value: float = 0,
        mask_value: float = 0,
        masks: Fields | None = None,
        boxes: str | None = None,
        per_box: Fields | None = None,
    ) -> Self:
        """Applies one of rand_augment()'s ops at a random magnitude, as TrivialAugmentWide does."""
        return self._apply(
            "trivial_augment",
            num_magnitude_bins=num_magnitude_bins,
            method=method,
            value=value,
            mask_value=mask_value,
            **_moved(field, masks, boxes, per_box),
        )

    def rgb_to_grayscale(self, field: Fields, *, channels: int = 1) -> Self:
        """Makes every image grey, with 1 or 3 channels."""
        return self._apply("rgb_to_grayscale", field=listed(field), channels=channels)

    def random_grayscale(self, field: Fields, *, probability: float = 0.1) -> Self:
        """Makes a row's images grey by chance, with the channels that they have."""
        return self._apply("random_grayscale", field=listed(field), probability=probability)

    def gaussian_blur(
        self,
        field: Fields,
        kernel_size: int = 0,
        *,
        min_sigma: float = 0.1,
        max_sigma: float = 2,
        probability: float = 1,
    ) -> Self:
        """Blurs uint8, uint16 or float32 with a random sigma, in pixels.

        kernel_size: Odd, or 0 for as wide as sigma needs.
        """
        return self._apply(
            "gaussian_blur",
            field=listed(field),
            kernel_size=kernel_size,
            min_sigma=min_sigma,
            max_sigma=max_sigma,
            probability=probability,
        )

    def random_solarize(
        self, field: Fields, threshold: float = 128, *, probability: float = 0.5
    ) -> Self:
        """By chance, inverts the values that are at least `threshold`."""
        return self._apply(
            "random_solarize", field=listed(field), threshold=threshold, probability=probability
        )

    def random_erasing(
        self,
        field: Fields,
        *,
        probability: float = 0.5,
        min_area: float = 0.02,
        max_area: float = 0.33,
        min_aspect_ratio: float = 0.3,
        max_aspect_ratio: float = 3.3,
        value: float | Sequence[float] = 0,
        noise: bool = False,
        channels_first: bool | None = None,
    ) -> Self:
        """By chance, fills a random rectangle, in numbers of any type.

        The area is its share of the image, and the ratio its height over its width.

        value: One number, or one for each channel.
        noise: In place of that, values of mean 0 and standard deviation 1.
        channels_first: Without it, they are last if that makes 4 at most, and else first.
        """
        return self._apply(
            "random_erasing",
            field=listed(field),
            probability=probability,
            min_area=min_area,
            max_area=max_area,
            min_aspect_ratio=min_aspect_ratio,
            max_aspect_ratio=max_aspect_ratio,
            value=np.atleast_1d(value),
            noise=noise,
            channels_first=channels_first,
        )

    def mixup(
        self,
        field: Fields,
        labels: str,
        num_classes: int,
        *,
        alpha: float = 1,
        probability: float = 1,
        label_smoothing: float = 0,
    ) -> Self:
        """Blends each row of a batch with the one before it, and so its label too.

        labels: Integers [batch], or shares. They become float32 [batch, num_classes].
        alpha: The share that each row keeps is drawn from Beta(alpha, alpha), once for the batch.
        probability: That a batch is mixed. Its labels become shares in any case.
        label_smoothing: The share of each label that is spread over all classes.
        """
        return self._apply(
            "mixup",
            field=listed(field),
            labels=labels,
            num_classes=num_classes,
            alpha=alpha,
            probability=probability,
            label_smoothing=label_smoothing,
        )

    def cutmix(
        self,
        field: Fields,
        labels: str,
        num_classes: int,
        *,
        alpha: float = 1,
        probability: float = 1,
        label_smoothing: float = 0,
        channels_first: bool | None = None,
    ) -> Self:
        """Like mixup(), but it pastes a rectangle. The labels follow that rectangle's area.

        channels_first: As in random_erasing().
        """
        return self._apply(
            "cutmix",
            field=listed(field),
            labels=labels,
            num_classes=num_classes,
            alpha=alpha,
            probability=probability,
            label_smoothing=label_smoothing,
            channels_first=channels_first,
        )

    def mixup_or_cutmix(
        self,
        field: Fields,
        labels: str,
        num_classes: int,
        *,
        mixup_alpha: float = 0.8,
        cutmix_alpha: float = 1,
        cutmix_probability: float = 0.5,
        probability: float = 1,
        label_smoothing: float = 0,
        channels_first: bool | None = None,
    ) -> Self:
        """Chooses one of mixup() and cutmix() for each batch, as DeiT does."""
        return self._apply(
            "mixup_or_cutmix",
            field=listed(field),
            labels=labels,
            num_classes=num_classes,
            mixup_alpha=mixup_alpha,
            cutmix_alpha=cutmix_alpha,
            cutmix_probability=cutmix_probability,
            probability=probability,
            label_smoothing=label_smoothing,
            channels_first=channels_first,
        )
