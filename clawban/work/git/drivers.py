"""Keeps the filters and merge drivers in the person's config from running a worktree's code.

Git starts them in the worktree, where `./clean.sh` or `python -m strip` is what an agent wrote.
"""

import shlex

from clawban.work.git.command import LOCATION_VARIABLES, Git

_DRIVERS = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$"
_PLAIN_MERGE = "git merge-file --marker-size=%L %A %O %B"
_FORGET_WORKTREE = f"unset {' '.join(LOCATION_VARIABLES)}"
"""git-crypt, for one, looks for its key in the git folder that these name."""
_LOAD_NOTHING = {"git-lfs", "true", "false"}


def safe_drivers(checkout: Git) -> dict[str, str]:
    """Return settings that start each filter in the checkout, and merge without a program."""
    listing = checkout.attempt("config", "-z", "--get-regexp", _DRIVERS).stdout
    commands = dict(entry.partition("\n")[::2] for entry in listing.split("\0")[:-1])
    folder = shlex.quote(str(checkout.folder.absolute()))
    settings = {}
    for key, command in commands.items():
        if not command or command.partition(" ")[0] in _LOAD_NOTHING:
            continue
        if key.startswith("merge."):
            settings[key] = _PLAIN_MERGE
        else:
            spelled = folder if key.endswith(".process") else folder.replace("%", "%%")
            settings[key] = f"cd {spelled} || exit; {_FORGET_WORKTREE}; {command}"
    return settings
