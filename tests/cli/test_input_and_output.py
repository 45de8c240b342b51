import json
import os

import pytest

from clawban.core.errors import LONGEST_TEXT
from tests.support.processes import PATIENCE
from tests.support.todo import answer
from tests.sync.steps import replies


@pytest.mark.parametrize(
    "command",
    [
        ("assign", "T-1"),
        ("show",),
        ("ask", "T-1"),
        ("next", "--config", "other.json"),
        ("watch", "--settle", "soon"),
        ("watch", "--poll", "0"),
    ],
)
def test_a_usage_error_in_both_forms(clawban, command):
    assert clawban.fails(*command) == (2, "usage")

    result = clawban.run(*command)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--help" in result.stderr


def test_text_ends_in_a_hint_at_the_next_step(clawban):
    for command, hint in (
        (("next",), "clawban start T-1"),
        (("start", "T-1"), "clawban complete T-1"),
        (("ask", "T-1", "--text", "Which?"), "clawban next"),
        (("next",), "clawban create"),
        (("sync",), "clawban watch"),
    ):
        result = clawban.run(*command)
        assert (result.exit_code, result.stderr) == (0, "")
        assert hint in result.stdout.splitlines()[-1]


def test_ticket_text_cannot_drive_the_terminal(clawban):
    text = "red\x1b[31m\x1b]0;title\x07\x9b2J\x08"
    clawban.ok("create", "--title", text, "--body", text)
    clawban.ok("ask", "T-2", "--text", text)

    for command in (("show", "T-2"), ("sync",), ("start", "T-2"), ("next",)):
        output = "".join(clawban.spawn(*command).communicate())
        assert "red" in output
        assert output.replace("\n", "").isprintable(), command
    assert clawban.ok("show", "T-2")["ticket"]["body"] == text


@pytest.mark.parametrize("stdin", ["Größe\n\n- two\n", "\ufeffGröße\n\n- two"])
def test_a_dash_reads_stdin(clawban, stdin):
    clawban.ok("update", "T-1", "--text", "-", stdin=stdin.encode())

    assert clawban.ok("show", "T-1")["ticket"]["comments"][0]["body"] == "Größe\n\n- two"


@pytest.mark.parametrize("stdin", [b"", b" \n", b"caf\xe9"])
def test_empty_or_undecodable_stdin_is_refused(clawban, stdin):
    assert clawban.fails("ask", "T-1", "--text", "-", stdin=stdin) == (2, "usage")
    assert clawban.ok("show", "T-1")["ticket"]["comments"] == []


def test_an_unreadable_file_fails_sync_but_only_warns_next(clawban):
    clawban.todo.write_bytes("- [ ] café\n".encode("utf-16"))

    assert clawban.fails("sync") == (7, "unreadable_file")
    result = clawban.run("next", "--json")

    assert (result.exit_code, result.json["ticket"]["id"]) == (0, "T-1")
    assert "TODO.md" in result.stderr
    assert clawban.todo.read_bytes() == "- [ ] café\n".encode("utf-16")


def test_a_damaged_board_is_explained(clawban):
    (clawban.folder / ".clawban" / "board.db").write_bytes(b"not a database" * 100)

    assert clawban.fails("next") == (6, "platform_error")


@pytest.mark.parametrize(
    "command",
    [
        ("ask", "T-1", "--text"),
        ("update", "T-1", "--text"),
        ("update", "T-1", "--text", "Done", "--key"),
        ("suggest", "T-1", "--text"),
        ("comment", "T-1", "--text"),
        ("complete", "T-1", "--summary"),
        ("create", "--title"),
        ("create", "--title", "Export", "--body"),
    ],
)
def test_a_text_past_the_limit_is_refused_before_any_call(clawban, command, monkeypatch):
    monkeypatch.delattr("clawban.adapters.local.board.LocalBoard.transaction")

    result = clawban.run(*command, "x" * (LONGEST_TEXT + 1))

    assert (result.exit_code, f"{LONGEST_TEXT:,} characters" in result.stderr) == (2, True)


def test_the_limit_counts_characters_and_not_bytes(clawban):
    text = "🛒" * LONGEST_TEXT

    clawban.ok("update", "T-1", "--text", "-", stdin=f"\ufeff{text}\r\n".encode())

    assert clawban.ok("show", "T-1")["ticket"]["comments"][0]["body"] == text


def finish(process):
    stdout, stderr = process.communicate(timeout=PATIENCE)
    assert not any(noise in stderr for noise in ("Traceback", "Exception ignored")), stderr
    return process.returncode, stdout, stderr


def reopened(descriptor, path, flags):
    return lambda: os.dup2(os.open(path, flags), descriptor)


def stdout_without_reader():
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, 1)


@pytest.mark.parametrize(
    "spoil",
    [
        reopened(0, "/dev/zero", os.O_RDONLY),
        reopened(0, os.devnull, os.O_WRONLY),
        lambda: os.close(0),
    ],
    ids=["endless", "unreadable", "closed"],
)
@pytest.mark.parametrize("command", [("ask", "T-1", "--text", "-"), ("mcp",)], ids=["ask", "mcp"])
def test_a_stdin_that_cannot_be_used_is_explained(clawban, command, spoil):
    exit_code, _, stderr = finish(clawban.spawn(*command, preexec_fn=spoil))

    assert (exit_code, "stdin" in stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "spoil"),
    [
        (("next", "--json"), stdout_without_reader),
        (("next", "--json"), lambda: os.close(1)),
        *(
            (command, reopened(1, os.devnull, os.O_RDONLY))
            for command in [("next", "--json"), ("--help",), ("board",), ("watch",), ("mcp",)]
        ),
    ],
)
def test_a_stdout_that_takes_nothing_is_explained_on_stderr(clawban, command, spoil, tmp_path):
    (tmp_path / "ping").write_text('{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
    with (tmp_path / "ping").open() as ping:
        exit_code, _, stderr = finish(clawban.spawn(*command, stdin=ping, preexec_fn=spoil))

    assert (exit_code, "cannot be written to stdout" in stderr) == (6, True)


def test_a_stderr_that_takes_nothing_stops_no_command(clawban):
    clawban.todo.write_bytes(b"\xff\xfe")
    spoil = reopened(2, os.devnull, os.O_RDONLY)

    exit_code, stdout, _ = finish(clawban.spawn("next", "--json", preexec_fn=spoil))

    assert (exit_code, json.loads(stdout)["ticket"]["id"]) == (0, "T-1")


def test_a_user_name_that_is_not_utf8_is_named_and_loses_no_answer(clawban):
    clawban.ok("ask", "T-1", "--text", "Which?")
    clawban.ok("sync")
    answer(clawban.todo, "T-1", "Postgres")
    clawban.env["CLAWBAN_USER"] = os.fsdecode(b"Ren\xe9")

    for command in (("create", "--title", "Export"), ("sync",), ("next",)):
        result = clawban.run(*command)
        assert (result.exit_code, "CLAWBAN_USER is not UTF-8" in result.stderr) == (2, True)

    clawban.env["CLAWBAN_USER"] = "René"
    clawban.ok("sync")
    assert replies(clawban) == ["Postgres"]
