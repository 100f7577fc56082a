"""Keeps a Loader in step with Lightning's Trainer, through the calls that it makes on any loader.

A new Trainer tries iter(), loads the loader's state, calls iter() again, and only then its
sampler's set_epoch(). In later epochs set_epoch() comes first. Three of its habits matter:

- If it knows no length, it stays one batch ahead. It takes that batch before its first
  set_epoch(), which is how this is noticed. The state must then stay one batch behind.
- It may resume at an epoch's end without loading the state. Then its number is all there is to go
  by, and a batch that it took early is from the wrong epoch.
- It counts an epoch too many after stopping at max_steps. So a loaded state outranks its number.
"""

import contextlib
import inspect
import math
import traceback
import weakref
from dataclasses import dataclass
from typing import Any

from headrace._epoch import Place
from headrace._loader import BaseLoader, Loop, whole_number
from headrace._values import Element


@dataclass
class TrainerView:
    """What a loader has seen of the Trainer. Nothing comes of it until a set_epoch()."""

    loop: "weakref.ref[TrainerLoop] | None" = None
    """The latest."""
    is_loop_untouched: bool = False
    is_new: bool = True
    """It has not called set_epoch() yet."""
    loads: int = 0
    """How many states had been loaded at its last set_epoch()."""
    reads_ahead: bool = False
    loaded: Place | None = None
    """The state that it last resumed from."""
    is_past_loaded_epoch: bool = False
    """By its own count."""
    epoch_size: float = math.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return TrainerView, ()


class TrainerLoop(Loop):
    def __init__(self, loader: BaseLoader, trainer: TrainerView) -> None:
        super().__init__(loader)
        self._trainer = trainer
        trainer.loop = weakref.ref(self)
        trainer.is_new |= trainer.is_loop_untouched
        trainer.is_loop_untouched = True
        self._fetched: Place | None = None
        self.only_batch: Element | None = None
        """The first, until a second is asked for."""
        self.has_rolled_over = False

    def __next__(self) -> Element:
        self._trainer.is_loop_untouched = False
        is_first = self._fetched is None
        if self._trainer.reads_ahead and not is_first and not self._has_ended:
            self.note(self._fetched)
        self.only_batch = None
        batch, self._fetched = self._fetch_or_roll_over()
        if is_first:
            self.only_batch = batch
        if not self._trainer.reads_ahead:
            self.note(self._fetched)
        return batch

    def take_back_batch(self) -> None:
        """The only batch so far has been fetched, but is not yet in use."""
        self._loader._next = self._loader._last = self.start
        self._has_taken_epoch = False

    def replace_batch(self) -> None:
        """Begins again, and puts the new first batch into the dict that the Trainer holds."""
        assert self.only_batch is not None
        self.begin()
        batch, self._fetched = self.fetch()
        self.only_batch.clear()
        self.only_batch.update(batch)

    def _fetch_or_roll_over(self) -> tuple[Element, Place]:
        """If a loaded epoch has nothing left, and the Trainer is in the next, so is this loop."""
        loader, trainer = self._loader, self._trainer
        if self._fetched or loader._next is not trainer.loaded or not trainer.is_past_loaded_epoch:
            return self.fetch()
        if loader._next.batches < trainer.epoch_size:
            with contextlib.suppress(StopIteration):
                return self.fetch()
        loader.set_epoch(trainer.loaded.epoch + 1)
        self._has_ended, self.has_rolled_over = False, True
        return self.fetch()


def find_epoch_size() -> float:
    """The batches after which the calling Trainer ends an epoch, by limit_train_batches too.

    No call on a loader tells that, and a state at that limit looks like one within an epoch.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_globals.get("__name__", "").endswith(".loops.fit_loop"):
            return float(frame.f_locals["self"].trainer.num_training_batches)
    return math.inf


class EpochSampler:
    def __init__(self, loader: BaseLoader, trainer: TrainerView) -> None:
        self._loader = loader
        self._trainer = trainer

    def set_epoch(self, epoch: int) -> None:
        epoch = whole_number("set_epoch", "epoch", epoch)
        loader, trainer = self._loader, self._trainer
        loop = None if trainer.loop is None else trainer.loop()
        if loop is not None and loop.only_batch is None:
            loop = None  # Only a loop that has given just one batch needs any care.

        if trainer.is_new:
            self._meet_trainer(loop)
        if trainer.loads != loader._loads:
            trainer.loads, trainer.loaded = loader._loads, loader._next
        trainer.is_loop_untouched = False

        if loader._next is trainer.loaded:
            trainer.is_past_loaded_epoch = epoch > loader._next.epoch
            trainer.epoch_size = find_epoch_size()
        elif loop is not None and loop.has_rolled_over and trainer.epoch_size > 1:
            # It thought its epoch at an end, and left after one batch. The rest are still to come.
            loader._next = loader._last
        else:
            loader.set_epoch(min(epoch, loader._next.epoch) if trainer.loaded else epoch)
        if loop is not None and trainer.reads_ahead and loop.start != loader._next:
            loop.replace_batch()

    def _meet_trainer(self, early_loop: TrainerLoop | None) -> None:
        self._trainer.is_new, self._trainer.loaded = False, None
        self._trainer.reads_ahead = early_loop is not None
        if early_loop is not None:
            early_loop.take_back_batch()
