"""Each op and option reaches the library. What the ops do is tested in C++."""

import gzip
import struct
import zlib

import numpy as np
import pytest
from support import column, rows

import headrace as hr

TEN = hr.range(10)
RAGGED = hr.range(1, 5).map(lambda row: {"x": np.arange(row["0"]) + 1})
PIXELS = np.arange(24, dtype=np.uint8).reshape(4, 6, 1)
IMAGE = hr.from_tensors({"x": PIXELS})


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        (hr.range(7, 1, -2), [7, 5, 3]),
        (hr.range(2).repeat(2), [0, 1, 0, 1]),
        (hr.range(2).repeat().take(5), [0, 1, 0, 1, 0]),
        (TEN.skip(8), [8, 9]),
        (TEN.shard(4, 1), [1, 5, 9]),
        (TEN.filter(lambda row: row["0"] % 4 == 0), [0, 4, 8]),
        (hr.range(2).concatenate(hr.range(1)), [0, 1, 0]),
        (hr.range(5).batch(2), [[0, 1], [2, 3], [4]]),
        (hr.range(5).batch(2, drop_remainder=True).unbatch(), [0, 1, 2, 3]),
        (hr.range(3).window(2), [[0, 1], [2]]),
        (hr.range(7).window(2, shift=3, stride=2, drop_remainder=True), [[0, 2], [3, 5]]),
        (hr.range(3).flat_map(lambda row: hr.range(row["0"] + 1)), [0, 0, 1, 0, 1, 2]),
        (
            hr.range(2).interleave(lambda row: hr.range(row["0"], 8, 2), 2, block_length=2),
            [0, 2, 1, 3, 4, 6, 5, 7],
        ),
        (
            hr.range(6).group_by_window(
                lambda row: row["0"] % 2, lambda key, w: w.batch(key + 1), 2
            ),
            [[0], [2], [1, 3], [4], [5]],
        ),
        (hr.range(2).prefetch().prefetch(3).cache().repeat(2), [0, 1, 0, 1]),
        (hr.from_tensors([1.9, -1.9]).cast("0", np.int8), [[1, -1]]),
        (hr.from_tensors(b"\1\0\2\1").decode_raw("0", "int16"), [[1, 258]]),
        (hr.from_tensors("e\u0301").unicode_decode("0"), [[0x65, 0x301]]),
        (hr.from_tensors("e\u0301").unicode_decode("0", nfc=True), [[0xE9]]),
        (hr.from_tensors(["b", "?"]).lookup("0", ("a", "b"), default_value=-1), [[1, -1]]),
        (hr.from_tensors([7, 5]).lookup("0", range(5, 9)), [[2, 0]]),
        (hr.sample_from_datasets([hr.range(2), TEN], weights=[1, 0]), [0, 1]),
        (TEN.shard_by_rank(hr.Rank(1, 3), "drop"), [1, 4, 7]),
        (TEN.shard_by_rank(hr.Rank(0, 3), "keep"), [0, 3, 6, 9]),
        (TEN.shard_by_rank(hr.Rank(1, 2), "keep", global_batch_size=3), [1, 4, 7]),
        (TEN.batch(5).slice_by_rank(hr.Rank(1, 2), "drop"), [[2, 3], [7, 8]]),
    ],
)
def test_op(dataset, expected):
    assert column(dataset) == expected


def test_fields():
    named = hr.zip([hr.range(2), hr.range(5, 9)]).rename("1", "y").enumerate(3)
    assert rows(named) == [{"index": 3, "0": 0, "y": 5}, {"index": 4, "0": 1, "y": 6}]
    assert list(next(iter(named.select(("y", "index"))))) == ["y", "index"]
    assert list(next(iter(named.select("index")))) == ["index"]


def test_random_orders_follow_the_seed():
    many = hr.range(100)
    mixed = hr.sample_from_datasets([hr.range(50), hr.range(50, 100)])
    for dataset in [many.shuffle(100), many.global_shuffle(), mixed]:
        first = column(dataset.iterate(seed=1))
        assert sorted(first) == list(range(100))
        assert first == column(dataset.iterate(seed=1, threads=3, read_ahead_bytes=0))
        assert first != column(dataset.iterate(seed=2))


def test_shuffle_options():
    twice = column(hr.range(50).shuffle(50, seed=3, reshuffle_each_iteration=False).repeat(2))
    assert twice == 2 * column(hr.range(50).shuffle(50, seed=3, reshuffle_each_iteration=False))


def test_split():
    train, valid = hr.range(1000).split(0.1, key="0")
    assert sorted(column(train) + column(valid)) == list(range(1000))
    assert 50 < len(column(valid)) < 150


def test_padding():
    assert rows(RAGGED.padded_batch(3, drop_remainder=True)) == [
        {"x": [[1, 0, 0], [1, 2, 0], [1, 2, 3]], "x_length": [1, 2, 3]}
    ]
    padded = RAGGED.take(1).padded_batch(
        1, padded_shapes={"x": [2]}, padding_values={"x": -1}, add_lengths=False
    )
    assert rows(padded) == [{"x": [[1, -1]]}]


@pytest.mark.parametrize("value", [-1, -1.0, np.int8(-1)])
def test_one_padding_value_for_all_fields(value):
    both = RAGGED.take(2).map(lambda row: {"x": row["x"], "half": row["x"] / 2, "name": "a"})
    for batches in (
        both.padded_batch(2, padding_values=value),
        both.bucket_by_sequence_length("x", [9], [2, 2], padding_values=value),
    ):
        [batch] = rows(batches)
        assert (batch["x"], batch["half"]) == ([[1, -1], [1, 2]], [[0.5, -1], [0.5, 1]])


def test_buckets():
    def lengths(**options):
        return column(
            RAGGED.bucket_by_sequence_length("x", [3, 9], [2, 2, 2], **options), "x_length"
        )

    assert lengths() == [[1, 2], [3, 4]]
    assert lengths(max_padded_values=4) == [[1, 2], [3], [4]]
    assert lengths(max_age=1) == [[1], [2], [3], [4]]
    wide = RAGGED.bucket_by_sequence_length("x", [9], [4, 4], pad_to_bucket_boundary=True)
    assert next(iter(wide))["x"].shape == (4, 8)


def test_ranks(monkeypatch):
    monkeypatch.setenv("RANK", "2")
    monkeypatch.setenv("WORLD_SIZE", "3")
    rank = hr.Rank.from_environment()
    assert rank == hr.Rank(index=2, world_size=3)
    assert [rank.share_of(8, remainder) for remainder in ("drop", "pad", "keep")] == [2, 3, 2]
    assert column(TEN.shard_by_rank(rank, "pad"), "is_padding") == [False, False, False, True]


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        (IMAGE.crop_to_bounding_box("x", 1, 2, 3, 4), PIXELS[1:4, 2:6]),
        (
            IMAGE.pad_to_bounding_box("x", 1, 2, 6, 8, value=9),
            np.pad(PIXELS, [(1, 1), (2, 0), (0, 0)], constant_values=9),
        ),
        (
            IMAGE.resize_with_crop_or_pad("x", 2, 8, value=9),
            np.pad(PIXELS[1:3], [(0, 0), (1, 1), (0, 0)], constant_values=9),
        ),
        (IMAGE.flip_left_right("x"), PIXELS[:, ::-1]),
        (IMAGE.flip_up_down("x"), PIXELS[::-1]),
        (IMAGE.transpose("x", (2, 0, 1)), PIXELS.transpose(2, 0, 1)),
        (IMAGE.normalize("x", 4, [2]), (PIXELS - 4.0) / 2),
        (IMAGE.resize(["x"], 2, 3, method="nearest"), PIXELS[1::2, 1::2]),
        (IMAGE.resize_and_center_crop("x", 4, 2, 4), PIXELS[1:3, 1:5]),
        (IMAGE.random_affine("x", (180, 180), method="nearest"), PIXELS[::-1, ::-1]),
        (IMAGE.random_affine("x", 0, translate=(0, 0), scale=(1, 1), shear=0), PIXELS),
        (IMAGE.random_flip_up_down("x", probability=1), PIXELS[::-1]),
        (
            IMAGE.scale_jitter("x", 5, 6, min_scale=1, max_scale=1, value=9),
            np.pad(PIXELS, [(0, 1), (0, 0), (0, 0)], constant_values=9),
        ),
        (IMAGE.per_image_standardization("x"), (PIXELS - PIXELS.mean()) / PIXELS.std()),
    ],
)
def test_image_op(dataset, expected):
    np.testing.assert_allclose(next(iter(dataset))["x"], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("dataset", "shape"),
    [
        (IMAGE.resize("x", 3, 5, antialias=False), (3, 5, 1)),
        (IMAGE.resize("x", width=3), (2, 3, 1)),
        (IMAGE.resize("x", shorter_side=8), (8, 12, 1)),
        (IMAGE.resize("x", 2, 60, preserve_aspect_ratio=True), (2, 3, 1)),
        (IMAGE.random_crop("x", 2, 3), (2, 3, 1)),
        (IMAGE.random_resized_crop("x", 5, 7, min_area=0.5), (5, 7, 1)),
    ],
)
def test_image_size(dataset, shape):
    assert next(iter(dataset))["x"].shape == shape


def test_masks_and_boxes_move_with_images():
    boxes = np.array([[0, 0, 0.25, 0.5], [0.5, 0, 1, 0.5]], np.float32)
    rows = hr.from_tensors({"x": PIXELS, "mask": PIXELS[..., 0], "boxes": boxes, "ids": [7, 8]})
    moved = {"masks": "mask", "boxes": "boxes", "per_box": ["ids"]}
    rows = rows.resize_with_crop_or_pad("x", 2, 8, mask_value=255, **moved)
    (row,) = rows.flip_left_right("x", **moved).normalize("x", 0, 1, dtype="float16")
    assert row["x"].dtype == np.float16
    assert row["mask"].tolist()[0] == [255, 11, 10, 9, 8, 7, 6, 255]
    assert row["boxes"].tolist() == [[0.5, 0.5, 1, 0.875]]
    assert row["ids"].tolist() == [8]
    with pytest.raises(hr.Error, match='"bicubic" or "nearest", not "cubic"'):
        rows.resize("x", 2, 2, method="cubic")


def test_random_flips():
    def corners(dataset):
        return {int(row["x"][0, 0, 0]) for row in dataset.iterate(seed=0)}

    assert corners(IMAGE.repeat(40).random_flip_left_right("x")) == {0, 5}
    assert corners(IMAGE.repeat(40).random_flip_up_down("x")) == {0, 18}


def test_decode_image():
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    png = hr.from_tensors(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", 2, 1, 8, 0, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(b"\0\x10\x20"))
        + chunk(b"IEND", b"")
    )
    assert column(png.decode_image("0", channels=3)) == [[[[16] * 3, [32] * 3]]]
    assert column(png.decode_image("0", dtype="uint16")) == [[[[16 * 257], [32 * 257]]]]
    assert column(png.decode_image("0", dtype=np.uint16, palette_indices=True)) == [[[[16], [32]]]]
    with pytest.raises(hr.DataError, match="over the limit of 1"):
        list(png.decode_image("0", max_pixels=1))


def test_files(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbf1\r\n2\r\n")
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"3\n4"))
    both = [tmp_path / "a.txt", str(tmp_path / "b.gz")]
    for paths in [tmp_path, bytes(tmp_path), both, tuple(both), set(both), iter(both)]:
        assert column(hr.text_lines(paths), "line") == [b"1", b"2", b"3", b"4"]
    assert column(hr.text_lines(both, num_parallel_reads=2), "line") == [b"1", b"3", b"2", b"4"]
    by_name = hr.list_files(both).flat_map(lambda row: hr.text_lines(row["path"]))
    assert column(by_name, "line") == [b"1", b"2", b"3", b"4"]


def test_what_is_known_without_reading(records):
    parsed = hr.tfrecord(records).parse_example({"tokens": hr.varlen(int, 1)})
    assert parsed.schema() == {"tokens": ("int64", (None, 1))}
    assert RAGGED.schema() is None
    assert TEN.cardinality() == 10
    assert TEN.repeat().cardinality() == hr.Dataset.infinite
    assert parsed.cardinality() == hr.Dataset.unknown
    assert "parse_example" in repr(parsed)


def test_random_access(records):
    assert hr.tfrecord(records).count() == 1000
    assert hr.tfrecord(records).at(np.int32(5)) == next(iter(hr.tfrecord(records).skip(5)))


def test_stats():
    run = TEN.batch(4).iterate()
    assert len(list(run)) == 3
    stats = run.stats()
    assert [(stage.name, stage.depth, stage.rows, stage.bytes) for stage in stats.stages] == [
        ("batch(4)", 0, 3, 80),
        ("range(0, 10)", 1, 10, 80),
    ]
    assert str(stats).startswith("stage")


@pytest.mark.parametrize(
    ("build", "kind", "message"),
    [
        (lambda: TEN.batch(0), hr.Error, "batch: batch_size must be at least 1, not 0."),
        (lambda: TEN.batch(2.0), TypeError, "batch: batch_size must be an integer, not float."),
        (lambda: TEN.batch(True), TypeError, "must be an integer, not bool"),
        (lambda: TEN.take(2**63), ValueError, "take: count must be from"),
        (lambda: TEN.batch(2, drop_remainder="no"), TypeError, "must be True or False, not str"),
        (lambda: TEN.iterate(seed=-1), ValueError, "iterate: seed must be from 0 to"),
        (lambda: TEN.iterate(threads=2**32), ValueError, "iterate: threads must be from"),
        (lambda: TEN.iterate(resume="text"), TypeError, "resume must be bytes, not str"),
        (lambda: TEN.cast("0", "complex64"), ValueError, "or string, not 'complex64'"),
        (lambda: TEN.cast("x", int), hr.Error, 'there is no field "x"'),
        (lambda: TEN.rename(0, "x"), TypeError, "rename: field must be a str, not int"),
        (lambda: TEN.split("0.1"), TypeError, "fraction must be a number, not str"),
        (lambda: TEN.transpose("0", [0.5]), TypeError, "perm[0] must be an integer"),
        (lambda: TEN.padded_batch(2, padded_shapes=[3]), TypeError, "must be a dict, not list"),
        (lambda: TEN.padded_batch(2, padded_shapes={"0": 3}), TypeError, "must be a list, not int"),
        (lambda: TEN.padded_batch(2, padding_values=int), TypeError, "'padding_values': type is"),
        (lambda: TEN.map(None), TypeError, "map: a function is needed, not None"),
        (lambda: TEN.map(dict, schema={"x": "int64"}), TypeError, "must be a pair"),
        (lambda: TEN.lookup("0", {1, 2}), TypeError, "vocabulary must be a list, not set"),
        (lambda: TEN.concatenate([1]), TypeError, "a Dataset is needed, not list"),
        (lambda: TEN.parse_example({"x": "int64"}), TypeError, "must be a fixed() or a varlen()"),
        (lambda: TEN.shard_by_rank(0, "pad"), TypeError, "rank must be a headrace.Rank, not int"),
        (lambda: TEN.slice_by_rank(hr.Rank(), "cut"), ValueError, '"drop", "pad" and "keep"'),
        (lambda: hr.from_tensors(b"").decode_raw("0", ">i4"), ValueError, "little-endian"),
        (lambda: hr.zip(TEN.repeat()), TypeError, "must be a list, not a Dataset"),
        (lambda: hr.from_generator(iter([])), TypeError, "a function that returns an iterable"),
        (lambda: hr.tfrecord(3), TypeError, "a path or a list of them, not int"),
        (lambda: hr.tfrecord("a\0b"), ValueError, "zero byte"),
        (lambda: hr.tfrecord("no/such/file"), hr.Error, "no/such/file"),
        (hr.Dataset, TypeError, "starts from a source"),
    ],
)
def test_bad_argument(build, kind, message):
    with pytest.raises(kind) as caught:
        build()
    assert message in str(caught.value)


def test_explain_shows_the_stages():
    plan = TEN.cast("0", "float32").rename("0", "x").explain(threads=3)
    assert [line.count("+") for line in plan.splitlines()] == [0, 1]
    assert plan.endswith("[on 3 threads]")
