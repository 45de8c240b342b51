"""The demo's loop, in real processes whose pipes are cp1252, as on Windows.

It runs on Windows too: `python -m pytest --noconftest tests/systems/test_demo_loop.py`.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.slow

WORDS = "Größe 日本語 🎉 %PATH% & *"
AS_ON_WINDOWS = {"PYTHONIOENCODING": "cp1252"}


def run(folder, *arguments, stdin="", module="clawban"):
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        input=stdin.encode(),
        capture_output=True,
        cwd=folder,
        env=os.environ | AS_ON_WINDOWS,
    )
    assert done.returncode == 0, done
    assert b"\r" not in done.stdout
    return done.stdout.decode()


@contextmanager
def running(folder, *arguments, **streams):
    command = [sys.executable, "-m", "clawban", *arguments]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | AS_ON_WINDOWS, **streams
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(words, path):
    deadline = time.monotonic() + 90
    while words not in (text := text_of(path)):
        assert time.monotonic() < deadline, text
        time.sleep(0.2)


def text_of(path):
    try:
        return path.read_bytes().decode()
    except OSError:
        return ""


def save_with_crlf(path, old, new):
    text = text_of(path).replace("\r\n", "\n")
    assert old in text
    path.write_bytes(text.replace(old, new).replace("\n", "\r\n").encode())


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "Läden 店").mkdir()
    run(folder, "setup", "--adapter", "local")
    run(folder, "create", WORDS)
    return folder


def test_answer_next_complete_and_tick_under_the_watcher(tmp_path):
    folder, log = tmp_path / "Läden 店", tmp_path / "log"
    todo = folder / "TODO.md"
    with (
        log.open("wb") as stream,
        running(tmp_path, "demo", "--dir", folder, stdout=stream, stderr=stream),
    ):
        wait_for(f"Watching {todo}", log)
        save_with_crlf(todo, "--> Answer:", f"--> Answer: Postgres, {WORDS}")
        wait_for(f"T-1 answer posted: Postgres, {WORDS}", log)
        assert f"Postgres, {WORDS}" in run(folder, "next")

        run(folder, "start", "T-1")
        run(folder, "complete", "T-1", "--summary", "-", stdin=f"Done.\r\n\r\nKept {WORDS}\r\n")
        wait_for("Kept Größe 日本語 🎉", todo)
        save_with_crlf(todo, "- [ ] T-1 ", "- [x] T-1 ")
        wait_for("T-1 closed", log)

    run(folder, "tidy")
    assert "Keep carts" in text_of(folder / "TODO.archive.md")
    assert "\n" not in text_of(todo).replace("\r\n", "")
    assert "Error" not in text_of(log)
    comments = json.loads(run(folder, "show", "T-1", "--json"))["ticket"]["comments"]
    assert [each["body"] for each in comments].count(f"Postgres, {WORDS}") == 1


def test_an_answer_and_its_rule_arrive_while_the_file_is_open(shop):
    todo = shop / "TODO.md"
    run(shop, "ask", "T-1", "--text", "Which?")
    run(shop, "sync")
    save_with_crlf(todo, "--> Answer:", f"--> Answer: Always: {WORDS}")
    run(shop, "create", "Second")

    with todo.open("rb"):
        run(shop, "sync")

    assert "T-2 Second" in text_of(todo)
    assert text_of(shop / "config" / "rules.md") == f"- {WORDS} (T-1)\n"
    assert "Größe 日本語 🎉" in run(shop, "list", "TODO.md", module="mdbridge")
    assert not list(shop.rglob("*.tmp"))


def test_the_board_outlives_the_loss_of_its_folder(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    run(tmp_path, "setup", "--adapter", "local")
    run(tmp_path, "create", WORDS)
    with running(tmp_path, "watch", stdout=subprocess.DEVNULL):
        wait_for("T-1", tmp_path / "TODO.md")
        run(tmp_path, "next", "--claim", "--as", "CON")

    shutil.rmtree(tmp_path / ".clawban")

    assert WORDS in run(tmp_path, "show", "T-1")
    assert not list(tmp_path.rglob("*.tmp"))


def test_an_agent_that_drops_its_output_is_still_no_person(shop):
    command = [sys.executable, "-m", "clawban", "comment", "T-1", "--text", "Yes"]
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)

    code = subprocess.call(command, cwd=shop, env=os.environ | {"CLAWBAN_AGENT": "ann"}, **nowhere)

    assert code == 5


def test_mcp_over_pipes(shop):
    with running(shop, "mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(**message):
            line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False)
            server.stdin.write(f"{line}\r\n".encode())
            server.stdin.flush()

        client = {"name": "test", "version": "1"}
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        send(id=1, method="initialize", params=greeting)
        server.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "create", "arguments": {"title": WORDS}})
        reply = json.loads(server.stdout.readline())
        server.stdin.close()

        assert reply["result"]["structuredContent"]["ticket"]["title"] == WORDS
        assert server.wait() == 0
