"""Uses Protocol Buffers, JPEG, PNG, WebP, FreeType and TLS in the wheel, and in a peer that has its
own. Whatever is imported first is loaded globally, so that its symbols could serve the other.

usage: python beside.py URL MODULE...    (URL has the records of write_records.py, over HTTPS)
"""

import importlib
import io
import os
import sys
import urllib.request

url, *modules = sys.argv[1:]
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
importlib.import_module(modules[0])
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_LOCAL)
for module in modules[1:]:
    importlib.import_module(module)

import numpy as np  # noqa: E402
from PIL import Image, ImageFont  # noqa: E402

import headrace as hr  # noqa: E402

PIXELS = np.random.default_rng(0).integers(256, size=(200, 300, 3), dtype=np.uint8)


def by_headrace(record):
    images = hr.from_tensors(record).parse_example({"image": hr.fixed("string")})
    images = images.decode_image("image", channels=3)
    [row] = images.iterate(resume=iter(images).save())
    return row["image"]


def by_pillow(encoded):
    return np.asarray(Image.open(io.BytesIO(encoded)).convert("RGB"))


def use_pillow():
    assert ImageFont.load_default(12).getlength("text") > 0
    for kind in ["JPEG", "PNG", "WEBP"]:
        Image.fromarray(PIXELS).save(file := io.BytesIO(), kind)
        record = hr.Example({"image": file.getvalue()}).serialize()
        assert np.array_equal(by_headrace(record), by_pillow(file.getvalue())), kind
    sheet = hr.sheet([{"image": PIXELS, "text": b"noise"}], text="text")
    assert by_pillow(sheet.png).shape[1] > 100


def use_tensorflow():
    import tensorflow as tf

    for encode, decode in [
        (tf.io.encode_png, tf.io.decode_png),
        (tf.io.encode_jpeg, lambda file: tf.io.decode_jpeg(file, dct_method="INTEGER_ACCURATE")),
    ]:
        record = hr.Example({"image": encode(PIXELS).numpy()}).serialize()
        features = {"image": tf.io.FixedLenFeature([], tf.string)}
        theirs = decode(tf.io.parse_single_example(record, features)["image"])
        assert np.array_equal(by_headrace(record), theirs)


def use_torch():
    import torch
    from torchvision import io as vision

    for encode in [vision.encode_png, vision.encode_jpeg]:
        encoded = encode(torch.from_numpy(PIXELS).permute(2, 0, 1))
        record = hr.Example({"image": encoded.numpy().tobytes()}).serialize()
        assert np.array_equal(by_headrace(record), vision.decode_image(encoded).permute(1, 2, 0))
    # This goes through its own Protocol Buffers.
    torch.onnx.export(torch.nn.ReLU(), (torch.ones(2),), model := io.BytesIO(), dynamo=False)
    assert b"Relu" in model.getvalue()


def use_tls():
    with urllib.request.urlopen(url) as reply:
        size = len(reply.read())
    framing = 16
    assert sum(len(row["record"]) + framing for row in hr.tfrecord(url)) == size


use_tls()
use_pillow()
if "tensorflow" in modules:
    use_tensorflow()
if "torch" in modules:
    use_torch()
use_tls()
