"""The lock files that git leaves in a worktree's record when it is killed."""

from pathlib import Path

from clawban.work import disk
from clawban.work.git import links


def remove_stale_locks(worktree: Path) -> None:
    """Unlock a worktree in which no command runs any more, and the branch that it is on."""
    if not ((record := links.git_dir_named_in(worktree)) and links.worktree_of(record)):
        return
    files = [record / name for name in ("index", "HEAD", "ORIG_HEAD")]
    if ref := links.ref_checked_out(record):
        files.append(record.parents[1] / ref)
    for file in files:
        disk.delete(Path(f"{file}.lock"))
