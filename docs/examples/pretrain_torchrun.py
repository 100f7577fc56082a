"""Pre-trains a tiny language model on packed rows, on several ranks. Run again with as many ranks,
it goes on from its checkpoint.

usage: torchrun --nproc_per_node 2 pretrain_torchrun.py RECORDS CHECKPOINT [--stop-at STEP]
"""

import argparse
from pathlib import Path

import torch

import headrace as hr
from headrace.torch import Loader

LENGTH, BATCH, STEPS, VOCABULARY, WIDTH = 64, 8, 30, 100, 16

parser = argparse.ArgumentParser()
parser.add_argument("records")
parser.add_argument("checkpoint", type=Path)
parser.add_argument("--stop-at", type=int, default=STEPS)
options = parser.parse_args()

rank = hr.Rank.from_environment()
batches = (
    hr.tfrecord(options.records)
    .global_shuffle()
    .repeat()
    .shard_by_rank(rank, "keep")
    .parse_example({"tokens": hr.varlen("int64")})
    .pack("tokens", LENGTH)
    .batch(BATCH)
    .take(STEPS)
    .prefetch()
)
loader = Loader(batches, seed=7)  # It checks that every rank has the same.


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.token = torch.nn.Embedding(VOCABULARY, WIDTH)
        self.position = torch.nn.Embedding(LENGTH, WIDTH)
        self.layer = torch.nn.TransformerEncoderLayer(WIDTH, 1, 32, dropout=0, batch_first=True)
        self.scores = torch.nn.Linear(WIDTH, VOCABULARY)

    def forward(
        self, tokens: torch.Tensor, segments: torch.Tensor, positions: torch.Tensor
    ) -> torch.Tensor:
        # A token sees itself, and the earlier ones of its own document.
        is_seen = (segments[:, :, None] == segments[:, None, :]).tril()
        return self.scores(self.layer(self.token(tokens) + self.position(positions), ~is_seen))


torch.manual_seed(7)
model = Model()
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
torch.distributed.init_process_group("gloo")

step = 0
if options.checkpoint.exists():
    saved = torch.load(options.checkpoint)
    step = saved["step"]
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    loader.load_state_dict(saved["data"][rank.index])


def save() -> None:
    positions = [None] * rank.world_size  # Each rank has its own.
    torch.distributed.all_gather_object(positions, loader.state_dict())
    if rank.index == 0:
        parts = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        unfinished = options.checkpoint.with_suffix(".unfinished")
        torch.save({"step": step, "data": positions} | parts, unfinished)
        unfinished.replace(options.checkpoint)


replica = torch.nn.parallel.DistributedDataParallel(model)
for batch in loader:
    tokens, segments, positions = (
        batch[f"tokens{part}"] for part in ("", "_segment_ids", "_positions")
    )
    has_next = positions[:, 1:] > 0  # Not at a document's end, nor in padding.
    scores = replica(tokens, segments, positions)[:, :-1]
    loss = torch.nn.functional.cross_entropy(scores[has_next], tokens[:, 1:][has_next])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

    step += 1
    if rank.index == 0:
        print(loss.item(), flush=True)
    if step % 10 == 0 or step == options.stop_at:
        save()
    if step == options.stop_at:
        break
torch.distributed.barrier()
torch.distributed.destroy_process_group()
