"""Carries connections from ports on a sandbox's own loopback to the same ports of the host."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from pathlib import Path
from threading import Thread

_MOST_LISTENERS = 253
"""Linux passes no more in one message."""
_CHUNK_BYTES = 1 << 16


@contextmanager
def forwarding(door: Path) -> Iterator[Path]:
    """Serve the listening sockets that `listen` hands in at the Unix socket `door`."""
    with socket.create_server(str(door), family=socket.AF_UNIX) as entrance:
        entrance.setblocking(False)
        loop = asyncio.new_event_loop()
        serving = loop.create_task(_serve(entrance))

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(asyncio.wait([serving]))

        thread = Thread(target=run, daemon=True)
        thread.start()
        try:
            yield door
        finally:
            with suppress(RuntimeError):  # It has ended by itself.
                loop.call_soon_threadsafe(serving.cancel)
            thread.join()


async def _serve(entrance: socket.socket) -> None:
    # Only the first visitor counts. It comes before the command starts, which could ask for more.
    visitor, _ = await asyncio.get_running_loop().sock_accept(entrance)
    with visitor:
        visitor.setblocking(True)
        _, listeners, _, _ = socket.recv_fds(visitor, 1, _MOST_LISTENERS)
    async with AsyncExitStack() as servers:
        for listener in listeners:
            server = await asyncio.start_server(_relay, sock=socket.socket(fileno=listener))
            servers.callback(server.close)
        await asyncio.Future()


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    port = writer.get_extra_info("sockname")[1]
    with closing(writer), suppress(OSError, asyncio.CancelledError):
        host_reader, host_writer = await asyncio.open_connection("localhost", port)
        with closing(host_writer):
            await asyncio.gather(_copy(reader, host_writer), _copy(host_reader, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while chunk := await reader.read(_CHUNK_BYTES):
        writer.write(chunk)
        await writer.drain()
    writer.write_eof()
