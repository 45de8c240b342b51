"""The diffs that roles are shown."""

import re

from clawban.work.job import Job
from clawban.work.prompting import LONGEST_SECTION
from clawban.work.state import FOLDER
from mdbridge.file import write_atomically

_WHOLE = f"{FOLDER}/whole.diff"


def of_branch(job: Job) -> str:
    return since(job, job.ledger.start_commit or "HEAD")


def since(job: Job, commit: str) -> str:
    diff = job.worktree.diff(commit)
    if len(diff) <= LONGEST_SECTION:
        return diff
    # The prompt cuts it, and a lock file must not push the code out of sight.
    write_atomically(job.folder / _WHOLE, diff.encode())
    by_size = sorted(re.split("^(?=diff --git )", f"{diff}\n", flags=re.MULTILINE), key=len)
    return (
        f"This diff is long, so its smallest files come first. All of it is in {_WHOLE}.\n\n"
        f"{job.worktree.diff(commit, '--name-status')}\n\n{''.join(by_size)}"
    )
