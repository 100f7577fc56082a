import pytest

import headrace as hr

stateful = pytest.importorskip("torchdata.stateful_dataloader")

from headrace.torch import IterableDataset  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BATCHES = hr.range(9).shuffle(9).batch(3)


def values(batches):
    return [batch["0"].tolist() for batch in batches]


@pytest.mark.parametrize(("workers", "persist"), [(0, False), (2, False), (2, True)])
def test_a_stateful_data_loader_resumes_at_every_place(workers, persist):
    def make():
        return stateful.StatefulDataLoader(
            IterableDataset(BATCHES, seed=7),
            batch_size=None,
            num_workers=workers,
            persistent_workers=persist,
            multiprocessing_context="fork" if workers else None,
        )

    epochs = [values(BATCHES.iterate(seed=7, epoch=number)) for number in range(4)]
    loader = make()
    cases = [(loader.state_dict(), epochs[:2])]
    assert values(loader) == epochs[0]
    for done, _ in enumerate(loader, 1):
        cases.append((loader.state_dict(), [epochs[1][done:], epochs[2]]))
    cases.append((loader.state_dict(), epochs[2:]))
    for state, expected in cases:
        resumed = make()
        resumed.load_state_dict(state)
        assert [values(resumed), values(resumed)] == expected
