"""Stands in for a Linear CLI: it hands its call to the fake, and prints what comes back.

It imports only built-in modules, because it is started thousands of times.
"""

import _socket
import marshal
import posix
import sys

folder, _, program = sys.argv[0].rpartition("/")
connection = _socket.socket(_socket.AF_UNIX)
connection.connect(f"{folder}/socket")
call = (program, sys.argv[1:], sys.stdin.buffer.read().decode(), posix.getcwd())
connection.sendall(marshal.dumps(call))
connection.shutdown(_socket.SHUT_WR)
exit_code, stdout, stderr = marshal.loads(b"".join(iter(lambda: connection.recv(65536), b"")))
sys.stdout.buffer.write(stdout.encode())
sys.stderr.buffer.write(stderr.encode())
sys.exit(exit_code)
