"""Starts the recordtool beside this file, from where it can find the wheel's libraries.

This is a package apart from headrace, so that the tool does not wait for NumPy to load.
"""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and so would the program that replaces it.
    for number in [signal.SIGPIPE, signal.SIGXFSZ]:
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "recordtool"), sys.argv)
