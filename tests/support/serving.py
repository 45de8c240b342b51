from contextlib import contextmanager
from threading import Thread


@contextmanager
def serving(server):
    """Runs a `socketserver` server on a thread, and closes it afterwards."""
    with server:
        thread = Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
