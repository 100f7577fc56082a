"""One job of two ranks under torchrun tries all the cases, since starting it takes long."""

import json

import pytest
from support import torchrun

pytest.importorskip("torch")

SCRIPT = """
import json, sys, warnings
import torch
import headrace as hr
from headrace.torch import IterableDataset, Loader

torch.distributed.init_process_group("gloo")
rank = hr.Rank.from_environment()
me = rank.index
rows = hr.range(12).shuffle(12)
mine = rows.shard_by_rank(rank, "drop")

def read(dataset, epoch=0, kind=Loader, **options):
    loader = kind(dataset, **options)
    loader.set_epoch(epoch)
    return [[row["0"].tolist() for row in loader] for _ in range(2)]

def read_alone():
    return read(rows, seed=7) if me == 0 else None

def resume_from_the_first(size):
    def make(size):
        return Loader(mine.shuffle(3).batch(size), seed=7)
    loader = make(2)
    loop = iter(loader)
    next(loop)
    states = [loader.state_dict()]
    torch.distributed.broadcast_object_list(states)
    resumed = make(size)
    resumed.load_state_dict(states[0])
    return [[batch["0"].tolist() for batch in each] for each in (resumed, loop)]

global_batches = rows.shard_by_rank(rank, "keep", global_batch_size=3).batch(2 - me)
cases = {
    "same seed": lambda: read(mine.prefetch(1 + me), seed=7, threads=1 + me),
    "no seed": lambda: read(mine),
    "shard": lambda: read(rows.shard(2, me)),
    "global batch": lambda: read(global_batches.unbatch(), seed=7),
    "adapter": lambda: read(mine, seed=7, kind=IterableDataset),
    "seed + rank": lambda: read(mine, seed=7 + me),
    "seed + rank, shard": lambda: read(rows.shard(2, me), seed=7 + me),
    "seed + rank, adapter": lambda: read(mine, seed=7 + me, kind=IterableDataset),
    "op's seed + rank": lambda: read(hr.range(12).shuffle(12, seed=me).shard_by_rank(rank, "drop")),
    "epoch": lambda: read(mine, epoch=me, seed=7),
    "another op": lambda: read(mine.batch(2) if me else mine, seed=7),
    "other data": lambda: read(hr.from_tensor_slices([me, 2]).shard_by_rank(rank, "drop")),
    "same rank": lambda: read(rows.shard_by_rank(hr.Rank(0, 2), "drop"), seed=7),
    "world size": lambda: read(rows.shard_by_rank(hr.Rank(me, 2 + me), "drop"), seed=7),
    "unchecked": lambda: read(mine, seed=7 + me, check_ranks=False),
    "alone": read_alone,
    "resume": lambda: resume_from_the_first(2),
    "resume, changed": lambda: resume_from_the_first(3),
}
outcomes = {}
for name, case in cases.items():
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            outcomes[name] = {"result": case()}
        except hr.Error as error:
            outcomes[name] = {"error": str(error)}
    outcomes[name]["warnings"] = [str(warning.message) for warning in warned]
with open(f"{me}.json", "w") as out:
    json.dump(outcomes, out)
torch.distributed.barrier()
torch.distributed.destroy_process_group()
"""


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    (folder / "main.py").write_text(SCRIPT)
    torchrun(2, "main.py", cwd=folder)
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]


@pytest.mark.parametrize("case", ["same seed", "no seed", "shard", "global batch", "adapter"])
def test_ranks_that_agree_read_each_row_once_an_epoch(ranks, case):
    first, second = (rank[case]["result"] for rank in ranks)
    assert sorted(first[0] + second[0]) == sorted(first[1] + second[1]) == list(range(12))
    assert first[0] != first[1] and ranks[0][case]["warnings"] == []


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("seed + rank", "process 0 has the seed 7 and process 1 has 8"),
        ("seed + rank, shard", "the seed 7"),
        ("seed + rank, adapter", "the seed 7"),
        ("op's seed + rank", "shuffle(12, seed=0) and process 1 has shuffle(12, seed=1)"),
        ("epoch", "the epoch 0 and process 1 has 1"),
        ("another op", "no further op and process 1 has batch(2)"),
        ("other data", "process 1 has it with other data"),
        ("same rank", "none of the 2 processes is rank 1 of 2"),
        ("world size", "the world size 2 and process 1 has 3"),
    ],
)
def test_ranks_that_disagree_all_raise(ranks, case, message):
    assert all(message in rank[case]["error"] for rank in ranks)


def test_the_check_can_be_left_out(ranks):
    assert all(len(rank["unchecked"]["result"][0]) == 6 for rank in ranks)


def test_one_rank_may_read_an_undivided_dataset_and_is_warned_once(ranks):
    [warning] = ranks[0]["alone"]["warnings"]
    assert "gets all of its rows" in warning and len(ranks[0]["alone"]["result"][0]) == 12


def test_the_first_ranks_state_resumes_ranks_with_positions_of_their_own(ranks):
    for rank in ranks:
        resumed, unbroken = rank["resume"]["result"]
        assert resumed == unbroken and len(resumed) == 2
        assert "resume: " in rank["resume, changed"]["error"]
