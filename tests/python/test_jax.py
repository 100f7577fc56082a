import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import PATIENCE, loop_example, unused_port

import headrace as hr

jax = pytest.importorskip("jax")
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 4)

from jax.sharding import Mesh, NamedSharding, PartitionSpec  # noqa: E402

from headrace.jax import Loader  # noqa: E402

BATCHES = hr.range(24).shuffle(24).batch(8)


def sharded(*axes):
    return NamedSharding(Mesh(jax.devices(), ["data"]), PartitionSpec(*axes))


def values(batches):
    return [batch["0"].tolist() for batch in batches]


def test_epochs_and_resuming_although_it_is_a_batch_ahead():
    epochs = [values(BATCHES.iterate(seed=7, epoch=number)) for number in range(2)]
    loader = Loader(BATCHES, seed=7, sharding=sharded("data"))
    assert len(loader) == 3
    for done, batch in enumerate(loader, 1):
        assert batch["0"].sharding == sharded("data")
        parts = [shard.data.tolist() for shard in batch["0"].addressable_shards]
        assert parts == np.reshape(epochs[0][done - 1], (4, 2)).tolist()
        resumed = Loader(BATCHES)
        resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
        assert [values(resumed), values(resumed)] == [epochs[0][done:], epochs[1]]


@pytest.mark.parametrize("dtype", ["uint8", "int32", "uint32", "float16", "bfloat16", "float32"])
def test_jax_takes_the_memory_and_the_library_leaves_it_alone(dtype, monkeypatch):
    addresses = []
    fetch = hr.Pipeline.__next__

    def note_address(run):
        batch = fetch(run)
        addresses.append(batch["0"].ctypes.data)
        return batch

    monkeypatch.setattr(hr.Pipeline, "__next__", note_address)
    arrays = [batch["0"] for batch in Loader(hr.range(200).cast("0", dtype).batch(3))]
    assert [array.unsafe_buffer_pointer() for array in arrays] == addresses
    assert np.concatenate(arrays).tolist() == list(range(200)) and arrays[0].dtype == dtype


@pytest.mark.parametrize("value", [np.int64(2**31), np.int64(-(2**31) - 1), np.uint64(2**32)])
def test_integers_are_not_cut_in_silence(value):
    rows = hr.from_tensor_slices({"id": np.array([1, value], value.dtype)})
    loop = iter(Loader(rows))
    assert next(loop)["id"] == 1
    with pytest.raises(hr.Error, match=f"'id' holds {value}, which JAX would cut"):
        next(loop)
    with jax.enable_x64(True):
        assert next(loop)["id"].item() == value


def test_strings_and_a_sharding_for_each_field():
    rows = hr.range(4).map(
        lambda row: {"name": "n", "items": np.arange(row["0"])},
        schema={"name": ("string", []), "items": ("int64", [None])},
    )
    ragged = rows.ragged_batch(4)
    with pytest.raises(hr.Error, match=r"'items', of shape \(6,\), does not fit its sharding"):
        list(Loader(ragged, sharding=sharded("data")))
    with pytest.raises(hr.Error, match="no entry for 'items_offsets'"):
        list(Loader(ragged, sharding={"items": sharded()}))
    device = jax.devices()[2]
    [batch] = Loader(ragged, sharding={"items": sharded(), "items_offsets": device})
    assert batch["name"].tolist() == [b"n"] * 4 and batch["items"].is_fully_replicated
    assert batch["items_offsets"].devices() == {device}


def test_the_manuals_example(records, monkeypatch):
    monkeypatch.chdir(records.parent.parent)
    names = {}
    exec(loop_example("JAX"), names)
    assert names["loss"] < 0.3


def test_two_processes_make_global_arrays_and_must_agree():
    script = """
import json, sys, jax
from jax.experimental.multihost_utils import process_allgather
import headrace as hr
from headrace.jax import Loader

address, me = sys.argv[1], int(sys.argv[2])
jax.distributed.initialize(address, 2, me, coordinator_bind_address=address,
                           cluster_detection_method="deactivate")
mesh = jax.sharding.Mesh(jax.devices(), ["data"])
sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("data"))
batches = hr.range(12).shuffle(12).shard_by_rank(hr.Rank(me, 2), "drop").batch(3)
seen = [process_allgather(batch["0"], tiled=True).tolist()
        for batch in Loader(batches, sharding=sharding)]
try:
    list(Loader(batches, seed=9 + me))
except hr.Error as error:
    print(json.dumps([seen, str(error)]))
"""
    address = f"127.0.0.1:{unused_port()}"
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "no_proxy": "*"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", script, address, rank], stdout=subprocess.PIPE, env=environment
        )
        for rank in "01"
    ]
    try:
        outputs = [process.communicate(timeout=PATIENCE)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    first, second = (json.loads(output.splitlines()[-1]) for output in outputs)
    assert first == second and "the seed 9 and process 1 has 10" in first[1]
    assert np.shape(first[0]) == (2, 6) and sorted(np.ravel(first[0])) == list(range(12))
