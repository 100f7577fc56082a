"""What the loaders for PyTorch and JAX share: epochs, a length, a state and the check of ranks."""

from __future__ import annotations

import hashlib
import json
import operator
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from headrace import _native
from headrace._agreement import Job, agree, common_plan, must_agree, warn_if_undivided
from headrace._dataset import Dataset, check_dataset
from headrace._epoch import EpochReader, Place, Transfer
from headrace._errors import Error
from headrace._length import find_length
from headrace._pipeline import Pipeline, Stats
from headrace._values import Element, type_name

if TYPE_CHECKING:
    from typing_extensions import Self


def whole_number(op: str, name: str, value: Any, bits: int = 63) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{op}: {name} must be an integer, not {type_name(value)}.")
    if not 0 <= value < 2**bits:
        raise ValueError(f"{op}: {name} must be from 0 to {2**bits - 1}, not {value}.")
    return operator.index(value)


class Loop:
    """One `for` over a loader. Frameworks make some just to try, so it begins only when asked."""

    def __init__(self, loader: BaseLoader) -> None:
        self._loader = loader
        self._reader: EpochReader | None = None
        self._loads = -1
        self._number = 0  # Among the loader's loops, once it has taken up its epoch.
        self._has_ended = False
        self.start = Place(0)

    def __del__(self) -> None:
        self._loader._dropped_loop = self._number or self._loader._dropped_loop

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Element:
        batch, place = self.fetch()
        self.note(place)
        return batch

    def begin(self) -> None:
        self._reader = None  # Its buffers go before the next are filled.
        self.start, self._reader = self._loader._open_next_epoch()
        self._loads = self._loader._loads
        self._number = 0

    def fetch(self) -> tuple[Element, Place]:
        if self._has_ended:
            raise StopIteration
        if self._reader is None or self._loads != self._loader._loads:
            self.begin()
        assert self._reader is not None
        if 0 < self._number < self._loader._saved_loop:
            raise Error(
                "Loader: a state was saved after a second loop had read from this loader, so it "
                "would resume that loop and not this one. Give the second a Loader of its own."
            )
        try:
            return next(self._reader)
        except StopIteration:
            self._has_ended, self._reader = True, None
            self.note(None)
            raise

    def note(self, place: Place | None) -> None:
        """The loop has come so far, or with None to its end."""
        loader = self._loader
        is_first_batch = place is not None and not self._number
        loader._looks = loader._looks + 1 if is_first_batch else 0
        if loader._looks == 1:
            loader._before_looks = self.start
        if not self._number:
            self._number = loader._loops = loader._loops + 1
            loader._skipped = 0
            loader._seed = loader._seed_of_latest_run()
        if loader._latest_loop != self._number:  # Loops within this one use up no epochs.
            loader._latest_loop = self._number
            following = self.start.next_epoch
            loader._next = Place(self.start.epoch + 1 if following is None else following)
        loader._last = replace(place, next_epoch=loader._next.epoch) if place else loader._next


class BaseLoader:
    def __init__(
        self,
        dataset: Dataset,
        transfer: Transfer,
        seed: int | None,
        threads: int,
        read_ahead_bytes: int | None,
        allow_changes: bool,
        check_ranks: bool,
    ) -> None:
        self._dataset = check_dataset("Loader", dataset)
        self._properties = _native.properties_of(dataset._native)
        self._transfer = transfer
        self._given_seed = None if seed is None else whole_number("Loader", "seed", seed, 64)
        self._seed = self._given_seed
        self._options: dict[str, Any] = {
            "threads": whole_number("Loader", "threads", threads, 31),
            "read_ahead_bytes": read_ahead_bytes,
            "allow_changes": allow_changes,
        }
        self._must_check_ranks = check_ranks

        self._next = Place(0)  # Where the next loop begins.
        self._last = self._next  # What state_dict() describes.
        self._skipped = 0
        self._loads = 0
        self._loops = 0
        self._latest_loop = 0  # The number of the one that delivered last.
        self._saved_loop = 0  # And of the one that the latest state describes.
        self._dropped_loop = 0
        # A look is a loop that has given just one batch, as next(iter(loader)) does.
        self._looks = 0  # In a row.
        self._before_looks = self._next
        self._run: Pipeline | None = None  # The latest.
        self._run_waits_at: Place | None = None  # If no loop has read from it yet.

    def __iter__(self) -> Loop:
        return Loop(self)

    def __len__(self) -> int:
        """The batches in a whole epoch. Where that is not known it raises TypeError."""
        if self._length is None:
            raise TypeError(
                "this Loader has no length: its dataset is endless, or must be read to be counted. "
                "That is so after ops such as filter() and pack(), and for over 1 GiB of files "
                "without indexes, which `recordtool index` writes."
            )
        return self._length

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        places = {
            name: replace(place, save=place.save and partial(bytes, place.save()))
            for name, place in {"_next": self._next, "_last": self._last}.items()
        }
        return vars(self) | places | {"_run": None, "_run_waits_at": None}

    @property
    def epoch(self) -> int:
        """That of an unfinished loop, or else of the next. Looks at one batch leave it as it is."""
        return (self._before_looks if self._looks else self._last).epoch

    def set_epoch(self, epoch: int) -> None:
        """Makes the next loop this epoch. If a loaded state is in it, that still holds."""
        epoch = whole_number("set_epoch", "epoch", epoch)
        if self._looks and epoch == self._before_looks.epoch:
            self._next = self._before_looks
        elif epoch != self._next.epoch:
            self._next = Place(epoch)
        self._last, self._looks = self._next, 0

    def skip(self, batches: int) -> Self:
        """Makes the next loop read past its epoch's first batches, as some frameworks resume."""
        self._skipped = whole_number("skip", "batches", batches)
        return self

    def stats(self) -> Stats:
        """What each op has done so far in the latest loop."""
        if self._run is None:
            raise Error("stats: no loop has begun.")
        return self._run.stats()

    def state_dict(self) -> dict[str, Any]:
        """The place just after the last batch delivered, in plain numbers and text.

        After a loop has ended, or after set_epoch(), it is the start of the next loop.
        """
        place, self._saved_loop = self._last, self._latest_loop
        may_be_replayed = place.batches > 0 and (place.save is None or self._has_own_position())
        if place.batches > 0 and (reason := self._why_it_cannot_resume()):
            # To raise here would lose the model's checkpoint too.
            warnings.warn(f"Loader: this state will not load. {reason}", stacklevel=2)
            place, may_be_replayed = replace(place, save=None), False
        return {
            "seed": self._seed,
            "epoch": place.epoch,
            "batches": place.batches,
            "next_epoch": place.next_epoch,
            "position": place.save().hex() if place.save else "",
            "rank": self._properties["rank"][0],
            "plan": self._plan if may_be_replayed else "",
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Makes the next loop, or the running one, give the rest of the state's epoch.

        A state that does not fit raises, and changes nothing.
        """
        seed, place, rank, plan = read_state(state_dict)
        if seed is not None and self._given_seed not in (None, seed):
            raise Error(
                f"resume: the state was saved with the seed {seed}, not {self._given_seed}. "
                "Give that seed, or none."
            )
        if place.batches > 0 and (reason := self._why_it_cannot_resume()):
            raise Error(f"resume: this state cannot be loaded. {reason} Call set_epoch() instead.")
        # Frameworks save the state of one rank. In one job, the others have had as many batches.
        if rank != self._properties["rank"][0] and plan and self._job() and plan == self._plan:
            place = replace(place, save=None)
        if place.batches > 0 and place.save is None and plan != self._plan:
            raise Error("resume: the state is from another dataset or world size. Undo the change.")
        self._run = self._iterate(place, seed) if place.save else None
        self._run_waits_at = place if place.save else None
        self._seed = self._seed if seed is None else seed
        self._next = self._last = place
        self._looks = 0
        self._loads += 1

    def _copy_at(self, epoch: int) -> Self:
        """One whose loops this loader and the other ranks know nothing of."""
        copy = object.__new__(type(self))
        vars(copy).update(
            vars(self), _next=Place(epoch), _skipped=0, _looks=0, _must_check_ranks=False
        )
        return copy

    def _job(self) -> Job | None:
        """None unless there are several processes."""
        raise NotImplementedError

    @cached_property
    def _length(self) -> int | None:
        return find_length(self._dataset)

    @cached_property
    def _plan(self) -> str:
        plan = [common_plan(self._dataset), self._properties["rank"][1]]
        return hashlib.sha256(json.dumps(plan).encode()).hexdigest()[:16]

    def _has_own_position(self) -> bool:
        return self._properties["rank"][1] > 1 and not self._properties["shares_positions"]

    def _why_it_cannot_resume(self) -> str:
        op = self._properties["unreplayable_op"]
        return f"It is within an epoch, and {op} cannot give its rows again." if op else ""

    def _iterate(self, place: Place, seed: int | None) -> Pipeline:
        resume = place.save() if place.save else None
        return self._dataset.iterate(seed=seed, epoch=place.epoch, resume=resume, **self._options)

    def _seed_of_latest_run(self) -> int | None:
        """A drawn seed is kept only once a run has accepted it, since sharding may not."""
        return self._run.seed() if self._seed is None and self._run else self._seed

    def _check_ranks(self) -> None:
        if not self._must_check_ranks or (job := self._job()) is None:
            return
        if must_agree(self._dataset, job):
            self._seed = agree(self._dataset, self._seed, self._next.epoch, job)
        else:
            warn_if_undivided(self._dataset, job)
        self._must_check_ranks = False

    def _has_only_been_looked_at(self) -> bool:
        """Look after look, or one whose state was saved, is a way to train and must move on."""
        is_over = self._dropped_loop == self._loops != self._saved_loop
        return self._looks == 1 and is_over

    def _open_next_epoch(self) -> tuple[Place, EpochReader]:
        self._check_ranks()
        if self._has_only_been_looked_at():
            self._next = self._before_looks
        start = self._last = self._next
        if self._skipped not in (0, start.batches):
            start = Place(start.epoch, self._skipped)
        if self._run is None or self._run_waits_at is not start:
            self._run = None
            self._run = self._iterate(start, self._seed)
        self._run_waits_at = None
        # A generator's next row may depend on what the loop does with this one.
        ahead = 0 if self._properties["unreplayable_op"] else self._transfer.ahead
        return start, EpochReader(self._run, start, self._transfer, ahead)


def read_state(state: Mapping[str, Any]) -> tuple[int | None, Place, int, str]:
    op = "load_state_dict"
    try:
        seed = None if state["seed"] is None else whole_number(op, "seed", state["seed"], 64)
        epoch, batches, rank = (
            whole_number(op, name, state[name]) for name in ("epoch", "batches", "rank")
        )
        position = bytes.fromhex(state["position"])
        following = state["next_epoch"]
        following = None if following is None else whole_number(op, "next_epoch", following)
        place = Place(epoch, batches, partial(bytes, position) if position else None, following)
        return seed, place, rank, state["plan"]
    except (KeyError, TypeError, ValueError):
        raise Error(f"{op}: this is not what a Loader's state_dict() gave.") from None
