"""Times the `tokens` workload from a Python loop, as headrace-bench does from C++.

usage: PYTHONPATH=build/python /usr/bin/python3 tools/bench/python_loop.py DATA_DIR
"""

import json
import statistics
import sys
import time

import headrace as hr

features = {
    "label": hr.fixed("int64"),
    "dense": hr.fixed("float32", [32]),
    "tokens": hr.varlen("int64"),
}
records = hr.tfrecord(f"{sys.argv[1]}/tokens-*.tfrecord").shuffle(10_000)
batches = records.parse_example(features).padded_batch(256).prefetch()

rates = []
for _ in range(4):
    start = time.perf_counter()
    elements = sum(len(batch["label"]) for batch in batches)
    rates.append(elements / (time.perf_counter() - start))
rate = round(statistics.median(rates[1:]))
print(json.dumps({"workload": "tokens", "elements": elements, "elements_per_s": rate}))
