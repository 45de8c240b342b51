"""The sandbox on macOS: `sandbox-exec`, which refuses a command all that its profile omits."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from clawban.work.git import links
from clawban.work.sandbox.access import Access, Right

PROGRAM = "sandbox-exec"
REMEDY = "Run Clawban outside any other sandbox, since those of macOS do not nest."
HAS_OWN_LOOPBACK = False
STAYS_AS_PARENT = False
PORT_HELPERS: Sequence[Sequence[str]] = []

_BASICS = """\
(version 1)
(deny default)
(allow process-exec process-fork file-map-executable pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow user-preference-read iokit-get-properties)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-read-metadata)
(allow system-socket (socket-domain AF_UNIX))
(allow file-read* (literal "/") (literal "/dev") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero")
  (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.logd")
  (global-name "com.apple.FSEvents"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""
_NETWORK = """\
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd") (global-name "com.apple.trustd.agent"))"""
_RULES = {
    Right.NONE: "(deny file-read-data file-write* {path})",
    Right.READ: "(allow file-read-data file-read-xattr {path})\n(deny file-write* {path})",
    Right.WRITE: (
        "(allow file-read-data file-read-xattr file-write* {path})\n"
        "(allow network-bind network-inbound (local unix-socket {path}))\n"
        "(allow network-outbound (remote unix-socket {path}))"
    ),
}


@contextmanager
def confining(program: str, access: Access, folder: Path, scratch: Path) -> Iterator[list[str]]:
    """Yield the words to put before a command, so that it reaches only what `access` allows.

    A later rule wins. Paths are parameters, so that none can be read as part of the profile.
    """
    paths = [*access.paths.items(), *((file, Right.READ) for file in access.stand_ins)]
    profile = [_BASICS, *([_NETWORK] if access.network else [])]
    parameters = []
    for number, (path, right) in enumerate(paths):
        parameters.append(f"-DPATH_{number}={path}")
        profile.append(_RULES[right].format(path=f'(subpath (param "PATH_{number}"))'))
    with placing_stand_ins(program, access, folder):
        yield [program, "-p", "\n".join(profile), *parameters, "--"]


@contextmanager
def placing_stand_ins(program: str, access: Access, folder: Path) -> Iterator[list[str]]:
    """Swap the stand-ins in for every process, since macOS cannot show them to only one."""
    with ExitStack() as undo:
        for file, stand_in in access.stand_ins.items():
            undo.enter_context(links.kept(file))
            links.replace(file, stand_in.read_bytes())
        yield []


def sockets() -> list[Path]:
    """Return no socket to hide: the profile refuses all that it does not name."""
    return []
