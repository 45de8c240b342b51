"""Runs `clawban`, and sends itself SIGKILL the COUNTth time that it reaches POINT.

Usage: doomed.py POINT COUNT ARGUMENT…
"""

import os
import signal
import sys
from collections import Counter
from pathlib import Path

from clawban.cli import root
from tests.proof.boundaries import watched


def main(fatal, count, *arguments):
    reached = Counter()

    def reach(point):
        reached[point] += 1
        if (point, reached[point]) == (fatal, int(count)):
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, details):
        if event == "os.rename":
            reach(f"before {Path(details[1]).name}")
        elif event == "os.remove":
            reach(f"before deleting {Path(details[0]).name}")

    sys.addaudithook(audit)
    with watched(lambda boundary: reach(f"{boundary.side} {boundary.step}")):
        root(arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
