import pytest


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
    clawban.todo.write_bytes(b"- [ ] caf\xe9\n")

    assert clawban.fails("sync") == (7, "unreadable_file")
    result = clawban.run("next", "--json")

    assert (result.exit_code, result.json["ticket"]["id"]) == (0, "T-1")
    assert "TODO.md" in result.stderr
    assert clawban.todo.read_bytes() == b"- [ ] caf\xe9\n"


def test_a_damaged_board_is_explained(clawban):
    (clawban.folder / ".clawban" / "board.db").write_bytes(b"not a database" * 100)

    assert clawban.fails("next") == (6, "platform_error")
