"""The sandbox on Linux: bubblewrap, which shows a command a file system with nothing else in it."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from clawban.work.sandbox import listen
from clawban.work.sandbox.access import Access, Right

PROGRAM = "bwrap"
REMEDY = (
    "Install `bubblewrap`, and let it make user namespaces. On Ubuntu that takes an AppArmor "
    "profile, or `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
)
HAS_OWN_LOOPBACK = True
STAYS_AS_PARENT = True
_LISTEN = (sys.executable, "-I", "-S", listen.__file__)
PORT_HELPERS: Sequence[Sequence[str]] = [_LISTEN]
"""What runs inside, before a command that may reach ports of the host."""

_OWN_FOLDERS: dict[Path, Sequence[str]] = {
    Path("/proc"): ("--proc", "/proc"),
    Path("/dev"): ("--dev", "/dev"),
    Path("/tmp"): ("--tmpfs", "/tmp"),
    Path("/var/tmp"): ("--dir", "/var/tmp"),
}
_BOUND_SOCKET = re.compile(r"^\S+(?: +\S+){6} (/.+)$", re.MULTILINE)


@contextmanager
def confining(program: str, access: Access, folder: Path, scratch: Path) -> Iterator[list[str]]:
    """Yield the words to put before a command, so that it reaches only what `access` allows."""
    mounts = _OWN_FOLDERS | {path: _mount(path, right) for path, right in access.paths.items()}
    arguments = [
        program,
        # A process list of its own also hides the tokens in /proc/PID/environ.
        *("--unshare-all", "--cap-drop", "ALL"),
        *(["--share-net"] if access.network else []),
        *(word for path in sorted(mounts, key=lambda path: path.parts) for word in mounts[path]),
        *(word for link, to in access.links.items() for word in ("--symlink", to, str(link))),
        *_ending(access, folder),
    ]
    if access.network or not access.ports:
        yield arguments
        return
    from clawban.work.sandbox.ports import forwarding  # asyncio is slow to import.

    with forwarding(scratch / ".ports") as door:
        yield [*arguments, *_LISTEN, str(door), ",".join(map(str, access.ports))]


@contextmanager
def placing_stand_ins(program: str, access: Access, folder: Path) -> Iterator[list[str]]:
    """Yield the words to put before an agent that has its own sandbox. They restrict nothing."""
    yield [program, "--dev-bind", "/", "/", *_ending(access, folder)]


def sockets() -> list[Path]:
    """Return the host's Unix sockets, which can be used even where they can only be read."""
    table = Path("/proc/net/unix").read_text(encoding="utf-8", errors="surrogateescape")
    return list(map(Path, set(_BOUND_SOCKET.findall(table))))


def _mount(path: Path, right: Right) -> Sequence[str]:
    if right is Right.NONE:
        return ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", "/dev/null", str(path))
    return ("--bind" if right is Right.WRITE else "--ro-bind", str(path), str(path))


def _ending(access: Access, folder: Path) -> Iterator[str]:
    for file, stand_in in access.stand_ins.items():
        yield from ("--ro-bind", str(stand_in), str(file))
    yield from ("--chdir", str(folder), "--die-with-parent", "--")
