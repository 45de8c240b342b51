"""Stands in for radjathaher/plane-cli. It imports little, so that it starts quickly."""

import marshal
import os
import sys
from _socket import AF_UNIX, SHUT_WR, socket


def main():
    arguments = sys.argv[1:]
    stdin = sys.stdin.buffer.read() if "/dev/stdin" in arguments else b""
    connection = socket(AF_UNIX)
    connection.connect(os.environ["FAKE_PLANE_SOCKET"])
    connection.sendall(marshal.dumps((arguments, os.environ.get("PLANE_API_KEY"), stdin)))
    connection.shutdown(SHUT_WR)
    exit_code, stdout, stderr = marshal.loads(b"".join(iter(lambda: connection.recv(65536), b"")))
    sys.stdout.buffer.write(stdout.encode())
    sys.stderr.buffer.write(stderr.encode())
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
