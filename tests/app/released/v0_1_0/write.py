"""Writes this folder's project. Run it with release 0.1.0 on PYTHONPATH: see README.md."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

HERE = Path(__file__).absolute().parent
TODO = Path("TODO.md")

# What a watcher does with a save while the platform has told it to wait.
KEEP_ANSWERS = """
from clawban.app import mirroring, project
with project.open_project() as opened:
    mirroring.record_answers(opened)
"""
GITHUB_KEYS = """
from clawban.adapters.github import keys
keys.Database(keys.Path(".clawban/github-keys.db"), keys._MIGRATIONS).close()
"""


class Phone(BaseHTTPRequestHandler):
    def do_POST(self):
        is_refused = b"Which currency?" in self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(500 if is_refused else 200)
        self.end_headers()


def python(*args):
    subprocess.run([sys.executable, *args], check=True)


def clawban(*args):
    python("-m", "clawban", *args)


def retype(old, new):
    assert old in TODO.read_text()
    TODO.write_text(TODO.read_text().replace(old, new, 1))


def live():
    clawban("setup", "--adapter", "local")
    config = Path("config/clawban.json")
    config.write_text(config.read_text().replace('"settle": 5', '"settle": 0'))
    TODO.write_text("# Shop\n\n- [ ] Call the bank\n  > Ask for Robin.\n")
    clawban("create", "--title", "Keep carts", "--body", "Carts are lost on restart.")
    clawban("create", "--title", "Send receipts")
    clawban("create", "--title", "Speed up search", "--body", "It takes two seconds.")
    clawban("create", "--title", "Drop the old API")
    clawban("create", "--title", "Show prices")
    clawban("sync")
    clawban("ask", "T-1", "--text", "Redis or Postgres?")
    clawban("ask", "T-2", "--text", "HTML or plain text?")
    clawban("suggest", "T-3", "--text", "Add an index first.")
    clawban("sync")

    retype("Redis or Postgres? -->", "Redis or Postgres? --> Answer: Postgres")
    retype("Speed up search", "Rewrite search")
    retype("It takes two seconds.", "Privately: I doubt that it matters.")
    retype("  > Carts are lost on restart.\n", "  > Carts are lost on restart.\n  > My own note.\n")
    retype("- [ ] T-4", "- [x] T-4")
    retype("- [ ] Call", "- [ ] Export orders #agent\n  > As CSV.\n- [ ] Call")
    shutil.copy(TODO, HERE / "old-copy.md")
    clawban("sync")
    retype("Rewrite search", "Speed up search")
    clawban("ask", "T-5", "--text", "Which currency?")
    clawban("sync")

    unanswered = TODO.read_text()
    retype("HTML or plain text? -->", "HTML or plain text? --> Answer: Plain text")
    python("-c", KEEP_ANSWERS)
    TODO.write_text(unanswered)
    python("-c", GITHUB_KEYS)


def store():
    shutil.copy(TODO, HERE)
    shutil.copy("config/clawban.json", HERE)
    (HERE / "target.txt").write_text(os.environ["CLAWBAN_NOTIFY"] + "\n")
    for path in Path(".clawban").glob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            lines = [*database.iterdump(), f"PRAGMA user_version = {version};\n"]
        (HERE / f"{path.stem}.sql").write_text("\n".join(lines))


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), Phone) as phone, TemporaryDirectory() as folder:
        Thread(target=phone.serve_forever, daemon=True).start()
        os.environ["CLAWBAN_NOTIFY"] = f"json://127.0.0.1:{phone.server_port}"
        os.environ["no_proxy"] = "127.0.0.1"
        os.chdir(folder)
        live()
        store()
