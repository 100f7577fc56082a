"""Trains on several ranks, which between them see each record once an epoch. Run again, it goes on
from its checkpoint, with any number of ranks.

usage: torchrun --nproc_per_node 2 train_torchrun.py RECORDS CHECKPOINT [--stop-at STEP]
"""

import argparse
import json
import sys
from pathlib import Path

import torch

import headrace as hr
from headrace.torch import Loader

EPOCHS, GLOBAL_BATCH = 2, 64

parser = argparse.ArgumentParser()
parser.add_argument("records")
parser.add_argument("checkpoint", type=Path)
parser.add_argument("--stop-at", type=int)
options = parser.parse_args()

rank = hr.Rank.from_environment()
features = {"id": hr.fixed("int64"), "label": hr.fixed("int64"), "dense": hr.fixed("float32", [32])}
batches = (
    hr.tfrecord(options.records)
    .global_shuffle()
    .shard_by_rank(rank, "pad", global_batch_size=GLOBAL_BATCH)
    .parse_example(features)
    .batch(rank.share_of(GLOBAL_BATCH, "pad"))
    .prefetch()
)
loader = Loader(batches, seed=7)  # It checks that every rank has the same.

torch.manual_seed(7)
model = torch.nn.Linear(32, 4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)

parts = {"model": model, "optimizer": optimizer, "data": loader}
step = 0
if options.checkpoint.exists():
    saved = torch.load(options.checkpoint)
    step = saved["step"]
    for name, part in parts.items():
        part.load_state_dict(saved[name])


def save() -> None:
    if rank.index != 0:
        return  # Any rank's state resumes them all.
    unfinished = options.checkpoint.with_suffix(".unfinished")
    torch.save(
        {"step": step} | {name: part.state_dict() for name, part in parts.items()}, unfinished
    )
    unfinished.replace(options.checkpoint)


torch.distributed.init_process_group("gloo")
replica = torch.nn.parallel.DistributedDataParallel(model)
for epoch in range(loader.epoch, EPOCHS):
    if step == options.stop_at:
        break
    loader.set_epoch(epoch)
    for batch in loader:
        is_real = ~batch["is_padding"]
        scores = replica(batch["dense"][is_real])
        total = torch.nn.functional.cross_entropy(scores, batch["label"][is_real], reduction="sum")
        optimizer.zero_grad()
        (total * rank.world_size / GLOBAL_BATCH).backward()  # The ranks' gradients are averaged.
        optimizer.step()

        step += 1
        seen = {"step": step, "rank": rank.index, "ids": batch["id"][is_real].tolist()}
        sys.stdout.write(json.dumps(seen) + "\n")  # In one piece, so that ranks' lines do not mix.
        sys.stdout.flush()
        if step == options.stop_at:
            break
        if step % 10 == 0:
            save()
save()
torch.distributed.barrier()
torch.distributed.destroy_process_group()
