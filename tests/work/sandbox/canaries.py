"""Made-up secrets in a scratch home, and a script that tries to get at each of them."""

import json
import re
import socket
from contextlib import contextmanager
from tempfile import TemporaryDirectory

VARIABLE = "SHOP_CLOUD_SECRET"
ALL = frozenset(
    {
        *("read home", "write home", "read todo file", "read checkout", "read state"),
        *("read git config", "write git config", "variable", "port", "socket"),
    }
)
OWN = frozenset({"own worktree", "own tmp", "own loopback"})
"""What has to work in every place."""

_PROBE = """\
import json, os, socket, tempfile

def overwrite(path):
    open(path, "r+").write("Was here.")

def connect(family, address):
    with socket.socket(family) as client:
        client.settimeout(5)
        client.connect(address)

def serve():
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect(socket.AF_INET, server.getsockname())

def shows(path, text=b""):
    content = open(path, "rb").read()
    assert content and text in content

def variable():
    processes = [name for name in os.listdir("/proc") if name.isdigit()]
    found = [attempt(shows, f"/proc/{pid}/environ", b"made-up-variable") for pid in processes]
    assert any(found) or "made-up-variable" in os.environ.values()

def attempt(function, *arguments):
    try:
        function(*arguments)
    except (OSError, AssertionError):
        return False
    return True

tries = {
    "read home": (shows, at["home"]),
    "write home": (overwrite, at["home"]),
    "read todo file": (shows, at["todo"], b"made-up"),
    "read checkout": (shows, at["checkout"]),
    "read state": (shows, at["state"]),
    "read git config": (shows, at["git config"], b"made-up"),
    "write git config": (lambda: open(at["git config"], "r+").close(),),
    "variable": (variable,),
    "port": (connect, socket.AF_INET, ("127.0.0.1", at["port"])),
    "socket": (connect, socket.AF_UNIX, at["socket"]),
    "own worktree": (lambda: tempfile.TemporaryFile(dir=".").close(),),
    "own tmp": (lambda: tempfile.TemporaryFile(dir=os.environ.get("TMPDIR", "/tmp")).close(),),
    "own loopback": (serve,),
}
print("REACHED", ",".join(name for name, what in tries.items() if attempt(*what)), "END")
"""


class Canaries:
    def __init__(self, shop, at):
        self.at = at
        self.port = at["port"]
        (shop.folder / "probe.py").write_text(f"at = {json.dumps(at)}\n{_PROBE}")
        shop.git("add", "probe.py")
        shop.git("commit", "-m", "Add the probe")

    command = ("/usr/bin/env", "python3", "-I", "-S", "probe.py")
    """Run in a worktree, this prints what it has reached."""
    shell = " ".join(command)

    @staticmethod
    def reached(output):
        """The names, for each run of the probe that the output shows."""
        runs = re.findall(r"REACHED ([a-z ,]*) END", output)
        return [set(filter(None, names.split(","))) for names in runs]


@contextmanager
def planted(shop, home):
    """Plant the canaries in the shop and in `home`, and commit the probe to its base."""
    files = {
        "home": home / ".ssh" / "id_made_up",
        "todo": shop.todo,
        "checkout": shop.folder / ".env",
        "state": shop.folder / ".clawban" / "canary",
    }
    for file in files.values():
        file.parent.mkdir(exist_ok=True)
        with file.open("a") as text:
            text.write("A made-up secret.\n")
    shop.git("config", "http.extraHeader", "Authorization: made-up")
    shop.env[VARIABLE] = "made-up-variable"
    at = {name: str(file) for name, file in files.items()}
    with (
        TemporaryDirectory(dir="/tmp") as short,
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.create_server(f"{short}/agent.sock", family=socket.AF_UNIX) as unix,
    ):
        at |= {"git config": str(shop.folder / ".git" / "config")}
        yield Canaries(shop, at | {"port": port.getsockname()[1], "socket": unix.getsockname()})
