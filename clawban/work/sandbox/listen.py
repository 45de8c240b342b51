"""Opens ports on a sandbox's own loopback for Clawban to serve, and then becomes the command.

It runs as a script inside the sandbox, and so imports only the standard library.
"""

import os
import signal
import socket
import sys
from contextlib import suppress


def main(door: str, ports: str, *command: str) -> None:
    listeners = []
    for port in set(map(int, ports.split(","))):
        listeners.append(socket.create_server(("127.0.0.1", port)))
        with suppress(OSError):  # The machine may have no IPv6.
            listeners.append(socket.create_server(("::1", port), family=socket.AF_INET6))
    with socket.socket(socket.AF_UNIX) as clawban:
        clawban.connect(door)
        socket.send_fds(clawban, [b"."], [listener.fileno() for listener in listeners])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and so would the command.
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
