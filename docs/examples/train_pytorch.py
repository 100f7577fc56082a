"""Trains a small PyTorch model from TFRecord files. If it is stopped, it goes on from its
checkpoint when run again, and ends with exactly the weights of a run that never stopped.

usage: python train_pytorch.py RECORDS CHECKPOINT [--stop-at STEP]
"""

import argparse
from pathlib import Path

import torch

import headrace as hr
from headrace.torch import Loader

EPOCHS = 2

parser = argparse.ArgumentParser()
parser.add_argument("records")
parser.add_argument("checkpoint", type=Path)
parser.add_argument("--stop-at", type=int)
options = parser.parse_args()

batches = (
    hr.tfrecord(options.records)
    .shuffle(500)
    .parse_example({"label": hr.fixed("int64"), "tokens": hr.varlen("int64")})
    .padded_batch(50)
    .prefetch()
)
loader = Loader(batches, seed=7)

torch.manual_seed(7)
model = torch.nn.Sequential(torch.nn.EmbeddingBag(100, 16, padding_idx=0), torch.nn.Linear(16, 4))
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

# A loader is saved and restored just as the other two are.
parts = {"model": model, "optimizer": optimizer, "data": loader}
step = 0
if options.checkpoint.exists():
    saved = torch.load(options.checkpoint)
    step = saved["step"]
    for name, part in parts.items():
        part.load_state_dict(saved[name])


def save() -> None:
    unfinished = options.checkpoint.with_suffix(".unfinished")
    torch.save(
        {"step": step} | {name: part.state_dict() for name, part in parts.items()}, unfinished
    )
    unfinished.replace(options.checkpoint)


for epoch in range(loader.epoch, EPOCHS):
    if step == options.stop_at:
        break
    loader.set_epoch(epoch)
    for batch in loader:  # After a resume, the rest of that epoch.
        loss = torch.nn.functional.cross_entropy(model(batch["tokens"]), batch["label"])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

        step += 1
        print(f"step {step}: loss {loss.item():.6f}")
        if step == options.stop_at:
            break
        if step % 10 == 0:
            save()
save()
