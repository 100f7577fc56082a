"""Time PyTorch's BiLSTM-CTC training step: forward, CTC loss, backward, momentum update.

usage: torch_peer.py [cpu|cuda [MODEL ...]]
Prints one JSON line a model. Frames are real (unpadded) time steps.
"padded" runs over the padding, which is faster but gives the backward
direction a wrong start; "packed" is the exact computation, timed on a GPU
only because PyTorch's CPU path for it is far slower.
"""

import ctypes
import json
import statistics
import sys
import time

import torch
from torch import nn

FEATURES, CLASSES = 48, 80
# name: (hidden, layers, batch, shortest, longest)
MODELS = {"small": (128, 1, 32, 600, 800), "deep": (256, 3, 32, 200, 300)}


def frames_per_s(model: str, packed: bool, device: torch.device) -> float:
    hidden, layers, batch, shortest, longest = MODELS[model]
    torch.manual_seed(0)
    lstm = nn.LSTM(FEATURES, hidden, layers, bidirectional=True).to(device)
    head = nn.Linear(2 * hidden, CLASSES).to(device)
    optimizer = torch.optim.SGD([*lstm.parameters(), *head.parameters()], lr=1e-5, momentum=0.5)
    lengths = torch.randint(shortest, longest + 1, (batch,)).sort(descending=True).values
    images = torch.rand(int(lengths[0]), batch, FEATURES, device=device)
    label_lengths = lengths // 16
    labels = torch.randint(CLASSES - 1, (int(label_lengths.sum()),), device=device)

    def step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        if packed:
            sequences = nn.utils.rnn.pack_padded_sequence(images, lengths)
            outputs = nn.utils.rnn.pad_packed_sequence(lstm(sequences)[0])[0]
        else:
            outputs = lstm(images)[0]
        scores = head(outputs).log_softmax(-1)
        nn.functional.ctc_loss(scores, labels, lengths, label_lengths, blank=CLASSES - 1).backward()
        optimizer.step()
        if device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    times = [step() for _ in range(40 if device.type == "cuda" else 7)]
    return int(lengths.sum()) / statistics.median(times[2:])


def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks, whose page faults would be charged to PyTorch."""
    libc = ctypes.CDLL("libc.so.6")
    trim_threshold, mmap_max = -1, -4
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def main() -> None:
    device = torch.device(sys.argv[1] if len(sys.argv) > 1 else "cpu")
    keep_freed_memory()
    torch.set_flush_denormal(True)
    names = ("padded", "packed") if device.type == "cuda" else ("padded",)
    for model in sys.argv[2:] or MODELS:
        forms = {form: round(frames_per_s(model, form == "packed", device)) for form in names}
        result = {"model": model, "frames_per_s": max(forms.values()), "forms": forms}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
