"""Keeps loaders in step with Lightning's Trainer: its epoch n is the data's epoch n.

A loader that finds a fit loop among its callers adds a callback to that Trainer, for that fit.
Lightning makes its first iterator before it knows where it resumes, and from some checkpoints it
miscounts. So when training starts, the callback mends the count and has the loaders set up again.
"""

import sys
import weakref
from functools import cache
from typing import Any

from headrace._epoch import Place
from headrace._errors import Error
from headrace._loader import BaseLoader, Loop
from headrace._values import Element
from headrace.torch._callers import find_caller
from headrace.torch._epoch_log import EpochLog

FIT_LOOP, FETCHERS = ".loops.fit_loop", ".loops.fetchers"


def epoch_of(fit: Any) -> int:
    return int(fit.epoch_progress.current.processed)


def fit_that_trains_on(loader: object) -> Any:
    """The calling fit loop, if this is one of its training loaders."""
    fit = find_caller(FIT_LOOP)
    loaders = [] if fit is None or fit._combined_loader is None else fit._combined_loader.flattened
    return fit if any(each is loader for each in loaders) else None


def begin_loop(loader: BaseLoader) -> Loop:
    fit = fit_that_trains_on(loader)
    if fit is None:
        return Loop(loader)
    fetcher = find_caller(FETCHERS)
    if fetcher is None or fetcher is not fit._data_fetcher:
        # A hook looks at some batches, or the loader validates too. Training must not notice.
        return Loop(loader._copy_at(epoch_of(fit)))
    # Or else it goes on from a loaded state, or is the shortest of several and begins again.
    if find_caller(FETCHERS, "__iter__") and not (fit.is_resuming and fit.restarting):
        loader.set_epoch(epoch_of(fit))
    return TrainingLoop(loader, fetcher)


def note_length_asked(loader: object, log: EpochLog | None = None) -> None:
    """A Trainer asks for that before it loads a state or reads, even through a DataLoader."""
    if (fit := fit_that_trains_on(loader)) is None:
        return
    followers = [each for each in fit.trainer.callbacks if isinstance(each, Follower)]
    follower = followers[0] if followers else add_follower(fit)
    follower.states = fit._combined_loader_states_to_load or follower.states
    if log is not None:
        follower.data_loaders.add(loader)
        follower.logs.add(log)
        if find_caller(FIT_LOOP, "setup_data"):
            log.hold(epoch_of(fit))


class TrainingLoop(Loop):
    """If the Trainer knows no length, it reads one batch ahead. The state then stays one behind."""

    def __init__(self, loader: BaseLoader, fetcher: Any) -> None:
        super().__init__(loader)
        loader._check_ranks()  # Now all ranks are here. A hook may look at a batch on just one.
        self._fetcher = weakref.proxy(fetcher)
        self._planned = loader._loads, loader._next
        self._unused: Place | None = None

    def begin(self) -> None:
        loads, start = self._planned
        if loads == self._loader._loads:
            self._loader._next = start  # A sanity check may have read the loader since.
        super().begin()

    def __next__(self) -> Element:
        if self._fetcher.length is not None or not hasattr(self._fetcher, "prefetch_batches"):
            return super().__next__()
        if self._unused is not None:
            self.note(self._unused)
            self._unused = None
        batch, self._unused = self.fetch()
        return batch


class EpochSampler:
    """Is told the epoch before each validation, test or prediction."""

    def __init__(self, loader: BaseLoader) -> None:
        self._loader = loader

    def set_epoch(self, epoch: int) -> None:
        if fit_that_trains_on(self._loader) is None:
            self._loader.set_epoch(epoch)


class Follower:
    """The callback. It comes before all others."""

    def __init__(self) -> None:
        self.states: list[Any] = []
        """The checkpoint's, for those training loaders that have one."""
        self.data_loaders: weakref.WeakSet[Any] = weakref.WeakSet()
        """Those that read an IterableDataset."""
        self.logs: weakref.WeakSet[EpochLog] = weakref.WeakSet()

    def on_train_start(self, trainer: Any, _: Any) -> None:
        fit = trainer.fit_loop
        if not fit.is_resuming:
            return
        self.states = fit._combined_loader_states_to_load or self.states
        if is_within_epoch(fit):
            self._resume_within_epoch(fit)
        else:
            self._resume_between_epochs(fit)
        self.states = []

    def on_train_epoch_start(self, trainer: Any, _: Any) -> None:
        for log in self.logs:
            log.hold(epoch_of(trainer.fit_loop))

    def on_train_batch_start(self, trainer: Any, _: Any, __: Any, batch_index: int) -> None:
        fetcher = trainer.fit_loop._data_fetcher
        loader, *others = fetcher.combined_loader.flattened
        if others or not self._data_loaders_among([loader]) or not loader.persistent_workers:
            return
        ahead = getattr(fetcher, "batches", None)
        if ahead is not None and loader._iterator._num_yielded != batch_index + 1 + len(ahead):
            raise Error(
                "IterableDataset: a DataLoader with persistent workers has just one iterator, and "
                "another loop has moved it during training. Give that loop a DataLoader of its own."
            )

    def on_save_checkpoint(self, trainer: Any, _: Any, checkpoint: dict[str, Any]) -> None:
        """A StatefulDataLoader describes its latest loop, which may have been a hook's."""
        combined = trainer.fit_loop._combined_loader
        if combined is None or combined._iterator is None:
            return
        loops = zip(combined.flattened, combined._iterator.iterators, strict=True)
        stateful = [(loader, loop) for loader, loop in loops if is_stateful(loader)]
        for index, (loader, loop) in enumerate(stateful):
            if self._data_loaders_among([loader]) and loader._iterator is not loop:
                saved = checkpoint["loops"]["fit_loop"]["state_dict"]
                saved["combined_loader"][index] = loop.state_dict()

    def on_train_epoch_end(self, trainer: Any, _: Any) -> None:
        # Lightning leaves this unset if the data end before limit_train_batches.
        fit = trainer.fit_loop
        fit.epoch_loop.batch_progress.is_last_batch |= fit._data_fetcher.done

    def teardown(self, trainer: Any, *_: Any, **__: Any) -> None:
        trainer.callbacks = [each for each in trainer.callbacks if each is not self]
        for log in self.logs:
            log.hold(None)
            log.set_next(epoch_of(trainer.fit_loop))

    on_exception = teardown

    def _resume_between_epochs(self, fit: Any) -> None:
        start = {"epoch": epoch_of(fit), "batches": 0, "position": "", "next_epoch": None}
        self._set_up_again(fit, keeps_data_loader_states=False, changes=start)
        count_epoch_as_over(fit)

    def _resume_within_epoch(self, fit: Any) -> None:
        count_epoch_as_running(fit)
        progress, loaders = fit.epoch_loop.batch_progress, fit._combined_loader.flattened
        # With no length, a StatefulDataLoader's state is past a batch that was only read ahead.
        must_replay = not progress.is_last_batch and any(
            not is_stateful(loader) or fit._data_fetcher.length is None
            for loader in self._data_loaders_among(loaders)
        )
        if must_replay and len(loaders) > 1:
            raise Error(
                "IterableDataset: as one of several training loaders, its DataLoader cannot resume "
                "within an epoch. Use a Loader, or a checkpoint from the end of an epoch."
            )
        self._set_up_again(fit, keeps_data_loader_states=not must_replay, changes={})
        if must_replay:
            read_past(fit._data_fetcher, progress.current.processed)
        if progress.is_last_batch:  # Only validation and hooks are left of this epoch.
            fit._data_fetcher.done, fit._data_fetcher.batches = True, []

    def _data_loaders_among(self, loaders: list[Any]) -> list[Any]:
        return [each for each in self.data_loaders if any(each is other for other in loaders)]

    def _set_up_again(
        self, fit: Any, keeps_data_loader_states: bool, changes: dict[str, Any]
    ) -> None:
        """The changes are to each Loader's state."""
        stateful = [each for each in fit._combined_loader.flattened if is_stateful(each)]
        states = list(self.states)
        for index, loader in enumerate(stateful[: len(states)]):
            if isinstance(loader, BaseLoader):
                states[index] = states[index] | changes
            elif self._data_loaders_among([loader]) and not keeps_data_loader_states:
                states[index] = {}
        fit._combined_loader, fit._combined_loader_states_to_load = None, states
        fit.setup_data()


def add_follower(fit: Any) -> Follower:
    follower: Follower = callback_class(type(fit).__module__.removesuffix(FIT_LOOP))()
    callbacks = list(fit.trainer.callbacks)  # The Trainer may be going through its own.
    # The search for a learning rate expects its callback to stay the first.
    callbacks.insert(1 if find_caller(".callbacks.lr_finder") else 0, follower)
    fit.trainer.callbacks = callbacks
    if fit.is_resuming and was_cut_short(fit):
        count_epoch_as_running(fit)  # If it was the last, training would not even start.
    return follower


@cache
def callback_class(package: str) -> type:
    """Lightning has two names, and each has classes of its own."""
    return type("HeadraceFollower", (Follower, sys.modules[package].Callback), {})


def is_stateful(loader: object) -> bool:
    return hasattr(loader, "state_dict") and hasattr(loader, "load_state_dict")


def is_within_epoch(fit: Any) -> bool:
    epochs = fit.epoch_progress.total
    return bool(epochs.started > epochs.processed) or was_cut_short(fit)


def was_cut_short(fit: Any) -> bool:
    """Lightning counts an epoch as done if max_steps or max_time stopped it."""
    epochs, batches = fit.epoch_progress.total, fit.epoch_loop.batch_progress
    has_batches_left = batches.current.processed > 0 and not batches.is_last_batch
    return bool(epochs.ready == epochs.processed and has_batches_left)


def count_epoch_as_running(fit: Any) -> None:
    for count in (fit.epoch_progress.total, fit.epoch_progress.current):
        count.processed = count.completed = count.started - 1
    fit.restarting = True
    fit.update_restart_stage()


def count_epoch_as_over(fit: Any) -> None:
    """Or else Lightning may go on with the last one's batch numbers, and end the next at once."""
    batches = fit.epoch_loop
    if batches.restarted_on_train_batch_end:
        batches.reset()  # It counts the batch that the checkpoint was saved in.
    for count in (fit.epoch_progress.total, fit.epoch_progress.current):
        count.ready = count.started = count.completed = count.processed
    fit._restarting = batches.restarting = False
    fit.reset_restart_stage()
    batches.update_restart_stage()


def read_past(fetcher: Any, batches: int) -> None:
    source = getattr(fetcher, "iterator_wrapper", fetcher)  # For a step that takes the iterator.
    for _ in range(batches):
        next(source, None)
    fetcher.fetched -= batches  # Lightning adds them itself.
