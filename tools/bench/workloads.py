"""What is known of each pipeline workload: its files, and the peers that can do it."""

from typing import NamedTuple


class Peer(NamedTuple):
    environment: str
    module: str


class Workload(NamedTuple):
    files: str
    """A pattern. There is none for rows in memory."""
    peers: dict[str, str]
    """The workload of each that comes nearest."""


PEERS = {
    "tf.data": Peer("tensorflow", "peers.tfdata"),
    "TFDS": Peer("tfds", "peers.tfds"),
    "torchvision": Peer("torchvision", "peers.torchvision"),
    "DataLoader": Peer("pytorch", "peers.dataloader"),
    "Grain": Peer("grain", "peers.grain"),
    "DALI": Peer("dali", "peers.dali"),
    "SPDL": Peer("spdl", "peers.spdl"),
}


def beside(workload: str, *peers: str) -> dict[str, str]:
    return dict.fromkeys(peers, workload)


TOKENS, PHOTOS, LARGE = "tokens-*.tfrecord", "photos-*.tfrecord", "large_photos-*.tfrecord"
WORKLOADS = {
    "slices": Workload("", beside("slices", "tf.data")),
    "scan": Workload(PHOTOS, beside("scan", "tf.data")),
    "tokens": Workload(TOKENS, beside("tokens", "tf.data", "DataLoader")),
    "tokens_global": Workload(TOKENS, beside("tokens", "tf.data")),
    "tokens_gzip": Workload(f"{TOKENS}.gz", beside("tokens_gzip", "tf.data")),
    "wide": Workload("wide-*.tfrecord", beside("wide", "tf.data")),
    "packing": Workload("documents-*.tfrecord", beside("packing", "Grain")),
    "lines": Workload("lines-*.tfrecord", beside("lines", "tf.data")),
    "photos": Workload(PHOTOS, beside("photos", "tf.data", "DALI", "SPDL", "Grain")),
    "imagenet": Workload(
        PHOTOS, beside("imagenet", "tf.data", "torchvision", "DALI", "SPDL", "Grain")
    ),
    "randaugment": Workload(PHOTOS, beside("randaugment", "torchvision", "DALI")),
    "large_photos": Workload(LARGE, beside("large_photos", "tf.data", "DALI", "SPDL")),
    "large_photos_reduced": Workload(
        LARGE,
        beside("large_photos", "tf.data", "DALI") | beside("large_photos_reduced", "SPDL", "Grain"),
    ),
    "episodes": Workload("episodes-*.tfrecord", beside("episodes", "tf.data", "TFDS")),
}
