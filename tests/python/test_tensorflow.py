"""Headrace beside tf.data: the same rows from the same ops, and the same records."""

import gzip
import random
import zlib

import numpy as np
import pytest
from support import rows, run_python

import headrace as hr

tf = pytest.importorskip("tensorflow")

CHAINS = 1000
MOST_ROWS = 60


class Chain:
    """The same random ops on both sides. A row is {"x": int64 tensor of known rank}."""

    def __init__(self, choose, depth=0):
        self.choose, self.depth = choose, depth
        self.rank, self.is_ragged, self.log = 0, False, []
        choose.choice([self.start_range, self.start_slices])()

    def start_range(self):
        step = self.choose.choice([1, 1, 3, -2])
        start = self.choose.randint(-5, 5)
        stop = start + step * self.choose.choice([0, 1, 7, 20, 33, 40])
        self.ours = hr.range(start, stop, step).rename("0", "x")
        self.theirs = tf.data.Dataset.range(start, stop, step)
        self.log.append(f"range({start}, {stop}, {step})")

    def start_slices(self):
        shape = [self.choose.randint(1, 30), *self.choose.choice([[], [3], [2, 2]])]
        values = np.random.default_rng(self.choose.getrandbits(32)).integers(-50, 50, shape)
        self.ours = hr.from_tensor_slices({"x": values})
        self.theirs = tf.data.Dataset.from_tensor_slices(values)
        self.rank = len(shape) - 1
        self.log.append(f"slices{shape}")

    def same(self, op, *arguments, **options):
        self.ours = getattr(self.ours, op)(*arguments, **options)
        self.theirs = getattr(self.theirs, op)(*arguments, **options)
        return arguments, options

    def flag(self):
        return self.choose.random() < 0.5

    def another_like_this(self):
        while True:
            other = Chain(self.choose, self.depth + 1).extend(2)
            if other.rank == self.rank:
                return other

    def extend(self, count):
        for _ in range(count):
            ops = [self.take, self.skip, self.repeat, self.shard, self.map, self.filter]
            ops += [self.prefetch, self.cache, self.enumerate]
            if self.rank < 3:
                ops += [self.padded_batch, self.group_by_window]
                ops += [] if self.is_ragged else [self.batch, self.window]
            if self.rank == 0:
                ops += [self.flat_map, self.interleave, self.ragged]
            else:
                ops += [self.unbatch] + [self.bucket] * (self.rank < 3)
            if self.depth == 0 and self.rank < 2:
                ops += [self.concatenate, self.zip]
            op = self.choose.choice(ops)
            self.log.append(f"{op.__name__}{op() or ''}")
        return self

    def take(self):
        return self.same("take", self.choose.choice([-1, 0, 1, 5, 12, 25, 100]))

    def skip(self):
        return self.same("skip", self.choose.choice([-1, 0, 1, 1, 2, 2, 3, 5, 9]))

    def repeat(self):
        return self.same("repeat", self.choose.choice([0, 1, 2, 2, 2, 3, 3]))

    def shard(self):
        shards = self.choose.randint(1, 4)
        return self.same("shard", shards, self.choose.randrange(shards))

    def prefetch(self):
        return self.same("prefetch", self.choose.randint(1, 4))

    def cache(self):
        return self.same("cache")

    def map(self):
        factor = self.choose.randint(-3, 3)
        self.ours = self.ours.map(lambda row: {"x": row["x"] * factor + 1})
        self.theirs = self.theirs.map(lambda x: x * factor + 1)
        return (factor,)

    def filter(self):
        divisor = self.choose.randint(2, 5)
        self.ours = self.ours.filter(lambda row: row["x"].sum() % divisor != 0)
        self.theirs = self.theirs.filter(lambda x: tf.reduce_sum(x) % divisor != 0)
        return (divisor,)

    def enumerate(self):
        start = self.choose.randint(-3, 3)
        self.ours = self.ours.enumerate(start).map(lambda row: {"x": row["x"] + 7 * row["index"]})
        self.theirs = self.theirs.enumerate(start).map(lambda index, x: x + 7 * index)
        return (start,)

    def ragged(self):
        self.ours = self.ours.map(lambda row: {"x": np.arange(row["x"] % 7) + row["x"]})
        self.theirs = self.theirs.map(lambda x: tf.range(x % 7) + x)
        self.rank, self.is_ragged = 1, True

    def batch(self):
        drop = self.flag()
        self.rank, self.is_ragged = self.rank + 1, not drop
        return self.same("batch", self.choose.randint(1, 5), drop_remainder=drop)

    def unbatch(self):
        self.rank -= 1
        self.is_ragged = self.is_ragged and self.rank > 0
        return self.same("unbatch")

    def padding(self):
        value, drop = self.choose.randint(-2, 2), self.flag()
        ours = {"padding_values": value, "drop_remainder": drop, "add_lengths": False}
        theirs = {"padding_values": np.int64(value), "drop_remainder": drop}
        self.rank, self.is_ragged = self.rank + 1, True
        return ours, theirs

    def padded_batch(self):
        size = self.choose.randint(1, 5)
        ours, theirs = self.padding()
        self.ours = self.ours.padded_batch(size, **ours)
        self.theirs = self.theirs.padded_batch(size, **theirs)
        return size, theirs

    def bucket(self):
        bounds = sorted(self.choose.sample(range(1, 7), 2))
        sizes = [self.choose.randint(1, 4) for _ in range(3)]
        ours, theirs = self.padding()
        ours["max_age"] = None if ours["drop_remainder"] else 10**9  # tf.data has no limit.
        self.ours = self.ours.bucket_by_sequence_length("x", bounds, sizes, **ours)
        self.theirs = self.theirs.bucket_by_sequence_length(
            lambda x: tf.shape(x)[0], bounds, sizes, **theirs
        )
        return bounds, sizes, theirs

    def window(self):
        size, shift, stride = (self.choose.randint(1, 4) for _ in range(3))
        drop = self.flag()
        self.same("window", size, shift=shift, stride=stride, drop_remainder=drop)
        self.theirs = self.theirs.flat_map(lambda window: window.batch(size))
        self.rank, self.is_ragged = self.rank + 1, not drop
        return size, shift, stride, drop

    def group_by_window(self):
        keys, size = self.choose.randint(1, 4), self.choose.randint(1, 5)
        self.ours = self.ours.group_by_window(
            lambda row: row["x"].sum() % keys,
            lambda key, window: window.padded_batch(key + 2, add_lengths=False),
            size,
        )
        self.theirs = self.theirs.group_by_window(
            lambda x: tf.reduce_sum(x) % keys,
            lambda key, window: window.padded_batch(key + 2),
            size,
        )
        self.rank, self.is_ragged = self.rank + 1, True
        return keys, size

    @staticmethod
    def our_run(row):
        return hr.range(row["x"], row["x"] + row["x"] % 4).rename("0", "x")

    @staticmethod
    def their_run(x):
        return tf.data.Dataset.range(x, x + x % 4)

    def flat_map(self):
        self.ours = self.ours.flat_map(self.our_run)
        self.theirs = self.theirs.flat_map(self.their_run)

    def interleave(self):
        cycle, block = self.choose.randint(1, 4), self.choose.randint(1, 3)
        self.ours = self.ours.interleave(self.our_run, cycle, block_length=block)
        self.theirs = self.theirs.interleave(self.their_run, cycle, block_length=block)
        return cycle, block

    def concatenate(self):
        other = self.another_like_this()
        self.ours = self.ours.concatenate(other.ours)
        self.theirs = self.theirs.concatenate(other.theirs)
        self.is_ragged = self.rank > 0
        return other.log

    def zip(self):
        other = self.another_like_this()
        pairs = hr.zip([self.ours, other.ours.rename("x", "y")])
        self.ours = pairs.map(lambda row: {"x": row["x"] - 3 * row["y"].sum()})
        pairs = tf.data.Dataset.zip((self.theirs, other.theirs))
        self.theirs = pairs.map(lambda x, y: x - 3 * tf.reduce_sum(y))
        return other.log


def exactly(arrays):
    return [(array.dtype.name, array.shape, array.tolist()) for array in arrays]


def test_random_chains_give_the_rows_of_tf_data():
    with_rows = 0
    for seed in range(CHAINS):
        choose = random.Random(seed)
        chain = Chain(choose).extend(choose.randint(1, 6))
        theirs = exactly(chain.theirs.take(MOST_ROWS).as_numpy_iterator())
        run = chain.ours.take(MOST_ROWS).iterate(threads=choose.randint(1, 4))
        assert exactly(row["x"] for row in run) == theirs, (seed, chain.log)
        with_rows += bool(theirs)
    assert with_rows > CHAINS * 2 / 3


def test_tensorflow_reads_our_records(records):
    ours = hr.tfrecord(records).parse_example(
        {"dense": hr.fixed("float32", [32]), "tokens": hr.varlen("int64")}
    )
    features = {
        "dense": tf.io.FixedLenFeature([32], tf.float32),
        "tokens": tf.io.RaggedFeature(tf.int64),
    }
    files = tf.data.TFRecordDataset(sorted(map(str, records.glob("*.tfrecord"))))
    theirs = files.map(lambda record: tf.io.parse_single_example(record, features))
    assert rows(ours) == rows(theirs.as_numpy_iterator())


@pytest.mark.parametrize("compression", ["", "gzip"])
def test_tensorflow_reads_shards_written_from_columns(tmp_path, compression):
    generator = np.random.default_rng(0)
    columns = {
        "id": generator.integers(-(2**63), 2**63, 50),
        "name": [b"n" * i * 5 for i in range(50)],
        "dense": generator.random((50, 40), np.float32),
        "ids": [list(range(i % 7)) for i in range(50)],
    }
    with hr.RecordWriter(tmp_path / "a@3", compression=compression or None) as out:
        out.write_batch(columns)
    files = tf.data.Dataset.list_files(str(tmp_path / "a-?????-of-00003"), shuffle=False)
    shards = files.interleave(lambda file: tf.data.TFRecordDataset(file, compression.upper()), 3)
    records = list(shards.as_numpy_iterator())
    features = {
        "id": tf.io.FixedLenFeature([], tf.int64),
        "name": tf.io.FixedLenFeature([], tf.string),
        "dense": tf.io.FixedLenFeature([40], tf.float32),
        "ids": tf.io.RaggedFeature(tf.int64),
    }
    theirs = tf.io.parse_example(records, features)
    assert theirs.pop("ids").to_list() == columns.pop("ids")
    assert rows([{name: values.numpy() for name, values in theirs.items()}]) == rows([columns])


def test_tensorflow_reads_our_sequence_examples():
    steps = {"xy": np.arange(6.0).reshape(3, 2), "words": [["a"], [], ["b", "c"]]}
    context, lists = tf.io.parse_single_sequence_example(
        hr.SequenceExample({"id": 7}, steps).serialize(),
        {"id": tf.io.FixedLenFeature([], tf.int64)},
        {
            "xy": tf.io.FixedLenSequenceFeature([2], tf.float32),
            "words": tf.io.RaggedFeature(tf.string),
        },
    )
    assert context["id"] == 7
    assert lists["xy"].numpy().tolist() == steps["xy"].tolist()
    assert lists["words"].to_list() == [[b"a"], [], [b"b", b"c"]]


def test_ragged_batches_and_hashes_are_tensorflows():
    rng = np.random.default_rng(0)
    lists = {
        "int64": lambda n: rng.integers(-(2**63), 2**63 - 1, n) >> rng.integers(64, size=n),
        "float32": lambda n: rng.normal(size=n).astype("float32"),
        "string": lambda n: np.array([rng.bytes(rng.integers(90)) for _ in range(n)], object),
    }
    types = {f"{dtype}/{i}": dtype for dtype in lists for i in range(30)}
    records = [
        hr.Example(
            {
                name: lists[dtype](rng.integers(9))
                for name, dtype in types.items()
                if rng.integers(5)
            }
        ).serialize()
        for _ in range(40)
    ]
    theirs = tf.io.parse_example(records, {n: tf.io.RaggedFeature(t) for n, t in types.items()})
    ours = hr.from_tensor_slices(records).parse_example({n: hr.varlen(t) for n, t in types.items()})
    [batch] = ours.ragged_batch(40)
    for name, ragged in theirs.items():
        expected = [ragged.values.numpy(), ragged.row_splits.numpy().astype("int64")]
        assert exactly([batch[name], batch[f"{name}_offsets"]]) == exactly(expected)

    hashed = [name for name, dtype in types.items() if dtype != "float32"]
    [batch] = ours.hash_bucket(hashed, 10**15).ragged_batch(40)
    for name in hashed:
        values = theirs[name].values
        text = values if types[name] == "string" else tf.strings.as_string(values)
        assert batch[name].tolist() == tf.strings.to_hash_bucket_fast(text, 10**15).numpy().tolist()


NUMBERS = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
NUMBERS += ["float16", "bfloat16", "float32", "float64"]


@pytest.mark.parametrize("dtype", [*NUMBERS, "string"])
def test_tensors_are_tensorflows(dtype):
    for shape in [(), (0, 2), (1,), (2, 3, 4)]:
        numbers = tf.constant(np.random.default_rng(0).integers(-(2**15), 2**15, shape))
        tensor = tf.strings.as_string(numbers) if dtype == "string" else tf.cast(numbers, dtype)
        repeated = tf.make_tensor_proto(tf.reshape(tensor, [-1])[:1].numpy(), dtype, shape)
        for message in [tf.io.serialize_tensor(tensor).numpy(), repeated.SerializeToString()]:
            [row] = hr.from_tensors([message]).parse_tensor("0", dtype)
            assert exactly([row["0"]]) == exactly(
                [tf.io.parse_tensor(message, dtype)[None].numpy()]
            )


@pytest.mark.parametrize("dtype", NUMBERS)
def test_raw_values_come_back(dtype):
    values = tf.cast(tf.range(-5, 300), dtype).numpy()
    raw = values.tobytes()
    for compression, data in {
        "none": raw,
        "zlib": zlib.compress(raw),
        "gzip": gzip.compress(raw),
    }.items():
        [row] = hr.from_tensors(data).decode_raw("0", dtype, compression=compression)
        assert exactly([row["0"]]) == exactly([values])


BESIDE = """
import numpy as np
pixels = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
for encoded in [tf.io.encode_png(pixels).numpy(), tf.io.encode_jpeg(pixels).numpy()]:
    record = hr.Example({"image": encoded}).serialize()
    theirs = tf.train.Example.FromString(record).features.feature["image"]
    assert theirs.bytes_list.value == [encoded]
    dataset = hr.from_tensors(record).parse_example({"image": hr.fixed("string")})
    dataset = dataset.decode_image("image")
    [row] = dataset.iterate(resume=iter(dataset).save())
    assert np.abs(row["image"] - tf.io.decode_image(encoded).numpy().astype(int)).max() < 8
assert list(tf.data.Dataset.range(2).map(lambda x: x + 1).as_numpy_iterator()) == [1, 2]
"""


@pytest.mark.parametrize(
    "order", ["headrace as hr, tensorflow as tf", "tensorflow as tf, headrace as hr"]
)
def test_both_work_in_one_process(order):
    """Each has a protobuf, a libjpeg, a libpng and a zlib of its own."""
    run_python("-c", f"import {order}\n{BESIDE}")
