"""The manual's vision recipes, on records whose pixels say what their labels must be."""

import re
import struct
import zlib

import numpy as np
import pytest
from support import ROOT

import headrace as hr

MANUAL = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/vision.md").read_text(), re.S | re.M)

# An object's colour says its class.
COLOURS = {1: (255, 0, 0), 2: (0, 255, 0), 3: (0, 0, 255)}


def png(pixels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", *pixels.shape[1::-1], 8, 2 if pixels.ndim == 3 else 0, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(np.uint8).tobytes() for row in pixels)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def pixels_of(sheet):
    return next(iter(hr.from_tensors({"x": sheet.png}).decode_image("x")))["x"]


def count_colour(sheet, colour):
    return np.all(pixels_of(sheet) == colour, axis=-1).sum()


def photo_record(number):
    return {"image/encoded": png(np.full((30, 40, 3), 3 * number)), "image/class/label": number}


def detection_record(number):
    image = np.full((60, 90, 3), 40)
    labels = list(COLOURS)[: number % 4]
    boxes = np.array(
        [[5 * label, 28 * label - 25, 15 * label + 10, 28 * label] for label in labels]
    )
    masks = np.zeros((len(labels), 60, 90))
    for label, (top, left, bottom, right), mask in zip(labels, boxes, masks, strict=True):
        image[top:bottom, left:right] = COLOURS[label]
        mask[top:bottom, left:right] = 1
    sides = zip(["ymin", "xmin", "ymax", "xmax"], boxes.reshape(-1, 4).T, [60, 90] * 2, strict=True)
    return {
        "image/encoded": png(image),
        "image/object/class/label": labels,
        "image/object/mask": [png(mask) for mask in masks],
    } | {f"image/object/bbox/{name}": places / length for name, places, length in sides}


@pytest.fixture(scope="module")
def recipes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vision")
    for name, make, count in [
        ("imagenet/train", photo_record, 64),
        ("imagenet/val", photo_record, 5),
        ("coco/train", detection_record, 16),
    ]:
        (folder / name).mkdir(parents=True)
        with hr.RecordWriter(folder / name / "data.tfrecord") as writer:
            for number in range(count):
                writer.write(make(number))
    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        exec("\n".join(MANUAL), names)
        yield names


def first_batch(dataset):
    return next(dataset.iterate(seed=7))


def levels(recipes, images):
    return np.moveaxis(images, -3, -1) * recipes["STDDEV"] + recipes["MEAN"]


def test_no_recipe_has_a_map():
    assert len(MANUAL) > 4
    assert not any(".map(" in code for code in MANUAL)


def test_deit_training(recipes):
    batch = first_batch(recipes["train"])
    assert (batch["image"].dtype, batch["image"].shape) == (np.float32, (64, 3, 224, 224))
    assert np.allclose(batch["label"].sum(axis=1), 1)
    assert np.allclose(batch["label"].sum(axis=0), [0.9064] * 64 + [0.0064] * 936)
    again = next(recipes["train"].iterate(seed=7, threads=1, rewrite=False))
    assert all(np.array_equal(batch[name], again[name]) for name in batch)


def test_evaluation(recipes):
    batch = first_batch(recipes["valid"])
    assert batch["image"].shape == (5, 3, 224, 224)
    assert np.allclose(levels(recipes, batch["image"]).T, 3 * batch["label"], atol=1e-3)


def test_two_views(recipes):
    batch = first_batch(recipes["pairs"])
    first, second = (
        levels(recipes, batch[name][..., :1, :1]).ravel() for name in ["image", "other"]
    )
    assert np.mean(first != second) > 0.7
    assert np.corrcoef(first, second)[0, 1] > 0.5


def test_detection_keeps_pixels_masks_boxes_and_labels_together(recipes):
    seen = 0
    for batch in recipes["detection"].iterate(seed=7):
        assert batch["masks"].shape[2:] == (640, 640, 1)
        for row, count in enumerate(batch["boxes_length"]):
            assert batch["labels_length"][row] == batch["masks_length"][row] == count
            image = levels(recipes, batch["image"][row])
            for box, label, mask in zip(
                *(batch[name][row, :count] for name in ["boxes", "labels", "masks"]), strict=True
            ):
                ys, xs = np.nonzero(mask[..., 0])
                assert np.allclose(
                    [ys.min(), xs.min(), ys.max() + 1, xs.max() + 1], 640 * box, atol=1
                )
                assert image[ys, xs].mean(axis=0).argmax() == label - 1
                seen += 1
    assert 12 < seen <= 24


def test_a_sheet_is_the_same_whatever_the_type_and_layout(recipes):
    images = np.random.default_rng(0).integers(256, size=(3, 20, 30, 3), dtype=np.uint8)
    expected = hr.sheet({"image": images, "label": np.arange(3)})
    assert expected._repr_png_() == expected.png
    figures = {"mean": recipes["MEAN"], "stddev": recipes["STDDEV"]}
    normalized = ((images - figures["mean"]) / figures["stddev"]).astype(np.float16)
    for image, options in [
        (np.moveaxis(images, -1, 1), {}),
        (images / 255, {}),
        (np.moveaxis(normalized, -1, 1), figures),
        (normalized, {name: np.divide(values, 255) for name, values in figures.items()}),
        (np.array([png(image) for image in images], object), {}),
    ]:
        assert hr.sheet({"image": image, "label": np.arange(3)}, **options) == expected
    assert hr.sheet(hr.from_tensor_slices({"image": images, "label": np.arange(3)})) == expected
    assert hr.sheet({"image": images, "label": ["0", "1", "2"]}) == expected
    assert hr.sheet({"image": images, "label": [2, 1, 0]}, class_names=["2", "1", "0"]) == expected


def test_a_sheet_draws_a_padded_or_ragged_batchs_boxes_as_its_rows_have_them():
    image = np.zeros((2, 200, 200, 1), np.uint8)
    boxes = np.array([[0.1, 0.1, 0.6, 0.6], [0.7, 0.7, 0.9, 0.9], [0, 0, 0.5, 0.5]], np.float32)
    rows = hr.sheet(
        [{"image": image[0], "boxes": boxes[:2]}, {"image": image[1], "boxes": boxes[2:]}]
    )
    assert count_colour(rows, (255, 80, 80)) == 2 * (100**2 - 96**2)
    assert hr.sheet({"image": image, "boxes": boxes, "boxes_offsets": np.array([0, 2, 3])}) == rows
    assert hr.sheet({"image": image, "boxes": np.resize([*boxes, [0] * 4], (2, 2, 4))}) == rows
    padded = {"image": image, "label": np.array([[1, 2], [3, 0]]), "label_length": np.array([2, 1])}
    assert hr.sheet(padded) == hr.sheet({"image": image, "label": [[1, 2], [3]]})
    unlabelled = padded | {"label_length": np.array([0, 0])}
    assert hr.sheet(unlabelled) == hr.sheet({"image": image})


def test_a_sheet_passes_over_fields_that_are_only_like_images_boxes_or_masks():
    batch = {"image": np.zeros((2, 20, 20, 3), np.uint8)}
    others = {"action_mask": np.ones((2, 8, 7), bool), "box_scores": np.full((2, 4), 0.5)}
    assert hr.sheet(batch | others) == hr.sheet(batch)
    assert hr.sheet(batch | {"mask": batch["image"] + 1}) != hr.sheet(batch)
    sensors = {"cloud": np.ones((2, 9, 9, 3)), "depth_image": batch["image"] + 1}
    assert hr.sheet(sensors | {"wrist": batch["image"]}) == hr.sheet(batch)


def test_a_sheet_says_what_it_cannot_draw():
    with pytest.raises(ValueError, match=r"Give one row as \[row\]"):
        hr.sheet({"image": np.zeros((9, 9, 3)), "label": np.int64(1)})
    with pytest.raises(hr.Error, match="no record of the batch has an image"):
        hr.sheet({"label": np.arange(3)})
    with pytest.raises(hr.Error, match=r'"label", int64\[\], is not boxes'):
        hr.sheet({"image": np.zeros((1, 9, 9, 3)), "label": np.arange(1)}, boxes="label")


def test_the_options_reach_their_ops():
    rows = hr.from_tensors({"x": np.full((8, 8, 3), 100, np.uint8), "y": 1})

    def values(dataset, field="x"):
        return np.unique(first_batch(dataset)[field]).tolist()

    assert values(rows.color_jitter("x", brightness=(1.5, 1.5))) == [150]
    assert values(rows.random_solarize(["x"], 100, probability=1)) == [155]
    assert values(rows.random_erasing("x", probability=1, value=[1, 2, 3])) == [1, 2, 3, 100]
    assert 7 in values(rows.repeat(50).trivial_augment("x", value=7).batch(50))
    assert values(rows.batch(1).cutmix("x", "y", 2, label_smoothing=0.5), "y") == [0.25, 0.75]
    assert values(rows.batch(1).mixup("x", "y", 2, probability=0), "y") == [0, 1]
    assert first_batch(rows.rgb_to_grayscale("x").reshape("x", [None, 4]))["x"].shape == (16, 4)
