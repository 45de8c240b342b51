"""The entry point of the `clawban` command. It spends little on garbage collection."""

import gc
import os
import sys

# A pass over a big file makes millions of objects, and next to no cycles.
_ALLOCATIONS_PER_COLLECTION = 200_000


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    if sys.platform == "win32":  # Or a `git.exe` in the project would come before the one on PATH.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    from clawban.cli import output, root

    output.guard_streams()
    try:
        root(prog_name="clawban")
    finally:
        gc.freeze()  # Or the interpreter would search all modules for cycles on its way out.


if __name__ == "__main__":
    main()
