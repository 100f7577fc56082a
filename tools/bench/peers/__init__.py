"""Other loaders on the same workloads. In tools/bench, run one as `python -m peers.NAME`."""
