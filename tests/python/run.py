"""Runs the tests that need NumPy alone or, given a peer's name, those that need that peer.

If a package is missing, the exit status tells Meson that they were skipped.
"""

import importlib.util
import sys
from pathlib import Path

SKIPPED = 77
HERE = Path(__file__).parent
PEERS = {
    "torch": ["torch"],
    "lightning": ["lightning"],
    "torchdata": ["torchdata"],
    "huggingface": ["accelerate", "transformers"],
    "jax": ["jax"],
    "tensorflow": ["tensorflow"],
    "tfds_itself": ["tensorflow", "tensorflow_datasets"],
    "vendors": ["botocore", "google", "google.auth", "requests"],
}


def files_of(peer):
    return sorted([*HERE.glob(f"test_{peer}.py"), *HERE.glob(f"test_{peer}_*.py")])


def main(peers):
    for package in ["numpy", "pytest", *(package for peer in peers for package in PEERS[peer])]:
        if importlib.util.find_spec(package) is None:
            print(f"Skipped, since {sys.executable} has no {package}.")
            return SKIPPED

    import pytest

    usual_files = sorted(set(HERE.glob("test_*.py")).difference(*map(files_of, PEERS)))
    files = [file for peer in peers for file in files_of(peer)] or usual_files
    return pytest.main(["-q", "-ra", "-p", "no:cacheprovider", *map(str, files)])


if __name__ == "__main__":  # Processes that a test spawns import this again.
    sys.exit(main(sys.argv[1:]))
