"""Runs `clawban sync`, and sends itself SIGKILL at the boundary that its arguments name."""

import os
import signal
import sys

from clawban.cli import root
from tests.proof.boundaries import Boundary, watched


def main(fatal):
    def reach(boundary):
        if boundary == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def before_renaming(event, _):
        if event == "os.rename":
            reach(Boundary("file", "rename", "before"))

    sys.addaudithook(before_renaming)
    with watched(reach):
        root(["sync"])


if __name__ == "__main__":
    main(Boundary(*sys.argv[1:]))
