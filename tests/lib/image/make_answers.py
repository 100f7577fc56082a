"""Writes answers.json: what Pillow and TensorFlow make of small random images.

Usage: python make_answers.py > answers.json
"""

import io
import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import PIL
import tensorflow as tf
from PIL import Image, ImageOps

RANDOM = np.random.default_rng(0)
ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]


def noise(*shape: int) -> Any:
    return RANDOM.integers(0, 256, shape, dtype=np.uint8)


def tensor(values: Any) -> dict[str, Any]:
    array = np.asarray(values)
    return {"shape": array.shape, "values": [round(value, 4) for value in array.ravel().tolist()]}


def picture(mode: str) -> Any:
    return Image.frombytes(mode, (7, 3), noise(3, 7, 4).tobytes())


def saved(image: Any, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def interlaced_png(grey: Any) -> bytes:
    """Pillow reads these but cannot write them."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    passes = [grey[top::down, left::across] for top, left, down, across in ADAM7]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in part if row.size)
    header = b"IHDR" + struct.pack(">IIBBBBB", grey.shape[1], grey.shape[0], 8, 0, 0, 0, 1)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")
    )


def files() -> Iterator[tuple[str, bytes]]:
    for mode in ["1", "L", "LA", "RGB", "RGBA", "I;16"]:
        yield f"png {mode}", saved(picture(mode), "PNG")
    palette = picture("RGB").quantize(4)
    yield "png palette", saved(palette, "PNG")
    yield "png palette with alpha", saved(palette, "PNG", transparency=bytes([0, 90, 200]))
    keyed = picture("RGB")
    yield "png colour key", saved(keyed, "PNG", transparency=keyed.getpixel((1, 1)))
    yield "png interlaced", interlaced_png(noise(5, 7))
    for mode in ["L", "RGB", "CMYK"]:
        yield f"jpeg {mode}", saved(picture(mode), "JPEG", optimize=True)
    yield "jpeg progressive", saved(picture("RGB"), "JPEG", progressive=True)
    inks = bytearray(saved(picture("CMYK"), "JPEG", optimize=True))
    inks[inks.index(b"Adobe") + 11] = 2  # The marker's colour transform.
    yield "jpeg YCCK", bytes(inks)
    exif = Image.Exif()
    for orientation in range(10):
        exif[0x0112] = orientation
        yield f"png orientation {orientation}", saved(picture("L"), "PNG", exif=exif)
    exif[0x0112] = 6
    yield "jpeg orientation 6", saved(picture("RGB"), "JPEG", optimize=True, exif=exif)
    for mode in ["1", "L", "RGB", "RGBA"]:
        yield f"bmp {mode}", saved(picture(mode), "BMP")
    yield "bmp palette", saved(palette, "BMP")
    yield "gif", saved(palette, "GIF")
    yield "gif with alpha", saved(palette, "GIF", transparency=2)
    yield "gif interlaced", saved(palette.resize((16, 17)), "GIF", interlace=True)
    for kind in ["GIF", "WEBP"]:
        later = [picture("RGB")]
        yield f"{kind.lower()} animated", saved(palette, kind, save_all=True, append_images=later)
    for mode in ["RGB", "RGBA"]:
        yield f"webp {mode}", saved(picture(mode), "WEBP")
        yield f"webp lossless {mode}", saved(picture(mode), "WEBP", lossless=True)
    yield "webp orientation 6", saved(picture("RGB"), "WEBP", exif=exif)


def decoded(file: bytes) -> dict[str, Any]:
    image: Any = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    stored = {"stored": tensor(np.atleast_3d(image).astype(int))}
    if image.mode not in ("1", "P", "I;16"):
        stored = {}
    if image.mode == "I;16":  # Pillow would clip.
        image = Image.fromarray(np.round(np.asarray(image) / 257).astype(np.uint8))
    grey = image.mode in ("1", "L", "LA")
    rgba = image.convert("RGBA")
    white = Image.alpha_composite(Image.new("RGBA", rgba.size, "white"), rgba)
    return {
        "channels": (1 if grey else 3) + image.has_transparency_data,
        "rgba": tensor(rgba),
        "on_white": tensor(white.convert("RGB")),
        **stored,
    }


def ops() -> dict[str, Any]:
    rgb = noise(5, 7, 3)
    floats = rgb.astype(np.float32)
    answers = {
        "input": rgb,
        "crop_to_bounding_box": tf.image.crop_to_bounding_box(rgb, 1, 2, 3, 4),
        "pad_to_bounding_box": tf.image.pad_to_bounding_box(rgb, 1, 2, 7, 9),
        "resize_with_crop_or_pad 2 10": tf.image.resize_with_crop_or_pad(rgb, 2, 10),
        "resize_with_crop_or_pad 8 4": tf.image.resize_with_crop_or_pad(rgb, 8, 4),
        "flip_left_right": tf.image.flip_left_right(rgb),
        "flip_up_down": tf.image.flip_up_down(rgb),
        "per_image_standardization": tf.image.per_image_standardization(rgb),
        "normalize": tf.keras.layers.Normalization(
            mean=[120, 110, 100], variance=[2500, 3600, 4900]
        )(floats[None])[0],
        "preserve_aspect_ratio": tf.image.resize(
            rgb, (4, 4), preserve_aspect_ratio=True, antialias=True
        ),
    }
    for perm in [(2, 0, 1), (1, 0, 2), (0, 2, 1), (2, 1, 0)]:
        answers["transpose {} {} {}".format(*perm)] = tf.transpose(rgb, perm)
    return {name: tensor(values) for name, values in answers.items()}


def resizes() -> Iterator[dict[str, Any]]:
    for shape, size in [
        ((9, 37, 1), (4, 18)),
        ((3, 4, 1), (5, 9)),
        ((11, 7, 3), (2, 9)),
        ((1, 19, 5), (2, 1)),
    ]:
        image = noise(*shape)
        yield {
            "input": tensor(image),
            "antialias": tensor(tf.image.resize(image, size, antialias=True)),
            "plain": tensor(tf.image.resize(image, size)),
        }


ANSWERS = {
    "made_with": f"Pillow {PIL.__version__}, TensorFlow {tf.__version__}",
    "files": {name: {"hex": file.hex(), **decoded(file)} for name, file in files()},
    "ops": ops(),
    "resizes": list(resizes()),
}
print(json.dumps(ANSWERS, separators=(",", ":")).replace('},"', '},\n"'))
