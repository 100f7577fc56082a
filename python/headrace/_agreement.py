"""The check that the processes of a job divide the same rows, and all of them."""

import json
import os
import secrets
import warnings
from collections.abc import Callable
from itertools import zip_longest
from typing import Any, Protocol

from headrace import _native
from headrace._dataset import Dataset
from headrace._errors import Error

Report = dict[str, Any]


class Job(Protocol):
    """The processes that a framework has joined together."""

    size: int

    def confer(self, report: bytes, judge: Callable[[list[bytes]], bytes]) -> bytes:
        """Waits for every process's report, and gives them all what `judge` makes of those."""


def common_plan(dataset: Dataset) -> list[list[Any]]:
    """Each op's description and checksums, without the arguments in which ranks may differ."""
    plan = _native.common_plan_of(dataset._native)
    return [[os.fsdecode(description), *checksums] for description, *checksums in plan]


def is_divided(dataset: Dataset) -> bool:
    properties = _native.properties_of(dataset._native)
    return bool(properties["rank"][1] > 1 or properties["shards"])


def must_agree(dataset: Dataset, job: Job) -> bool:
    """Any other dataset may be read by one process alone, which must not wait for the rest."""
    properties = _native.properties_of(dataset._native)
    return properties["rank"][1] > 1 or (job.size, True) in properties["shards"]


def warn_if_undivided(dataset: Dataset, job: Job) -> None:
    if not is_divided(dataset):
        warnings.warn(
            f"This job has {job.size} processes, and each that reads this dataset gets all of its "
            "rows. Divide them with shard_by_rank() or, if that is meant, give check_ranks=False.",
            stacklevel=2,
        )


def agree(dataset: Dataset, seed: int | None, epoch: int, job: Job) -> int:
    """Raises on every process, or returns the seed. If none has one, they draw one for all."""
    report = {
        "seed": seed,
        "epoch": epoch,
        "rank": _native.properties_of(dataset._native)["rank"],
        "plan": common_plan(dataset),
        "fresh seed": secrets.randbits(63),
    }
    verdict = json.loads(job.confer(json.dumps(report).encode(), judge))
    if verdict["fault"]:
        raise Error(f"the ranks disagree: {verdict['fault']}")
    return verdict["fresh seed"] if seed is None else seed


def judge(encoded: list[bytes]) -> bytes:
    reports = [json.loads(report) for report in encoded]
    faults = (compare(reports[0], other, process) for process, other in enumerate(reports))
    fault = next(filter(None, faults), None) or find_unread_share(reports)
    return json.dumps({"fault": fault, "fresh seed": reports[0]["fresh seed"]}).encode()


def compare(first: Report, other: Report, process: int) -> str | None:
    def fault(ours: object, theirs: object, advice: str) -> str:
        return (
            f"process 0 has {ours} and process {process} has {theirs}, so some rows would be "
            f"repeated and others missed. {advice}"
        )

    if first["seed"] != other["seed"]:
        advice = "Give all the same seed, without the rank added: their draws differ anyway."
        return fault(f"the seed {first['seed']}", other["seed"], advice)
    if first["epoch"] != other["epoch"]:
        advice = "Call set_epoch() or load_state_dict() on all of them."
        return fault(f"the epoch {first['epoch']}", other["epoch"], advice)
    if first["rank"][1] != other["rank"][1]:
        return fault(f"the world size {first['rank'][1]}", other["rank"][1], "Give all the same.")
    for ours, theirs in zip_longest(first["plan"], other["plan"], fillvalue=["no further op"]):
        if ours != theirs:
            what = "other data" if ours[:2] == theirs[:2] else "other arguments"
            described = f"it with {what}" if ours[0] == theirs[0] else theirs[0]
            return fault(ours[0], described, "Build the same dataset on all, but for the Rank.")
    return None


def find_unread_share(reports: list[Report]) -> str | None:
    """Several may read one share, as those that hold parts of one model do."""
    world_size = reports[0]["rank"][1]
    if unread := set(range(world_size)) - {report["rank"][0] for report in reports}:
        return (
            f"none of the {len(reports)} processes is rank {min(unread)} of {world_size}, so its "
            "rows would be missed. Give each its own Rank or, if other jobs read those rows, "
            "give check_ranks=False."
        )
    return None
