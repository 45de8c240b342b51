"""The notes that outlive a ticket."""

import sys

import pytest

from clawban.work.repository_notes import MOST_CHARACTERS
from tests.work.shop import asks

TESTS = "Run the tests with `make test`."


def learns(*notes):
    changes = [{"note": note} if isinstance(note, str) else note for note in notes]
    return {"result": {"repository_notes": changes}}


@pytest.fixture
def notes(shop):
    (shop.folder / ".clawban").mkdir()
    return shop.folder / ".clawban" / "notes.md"


def test_a_note_reaches_every_later_prompt_once_and_stays_local(shop, agent, notes):
    again = learns("To run tests, use make test", "- run the tests with `make test`")
    agent.follows(developer=[learns(TESTS, "Lint with\n`make lint`."), again])
    shop.work("task", "Keep carts")
    shop.work("task", "Empty carts")

    assert notes.read_text() == f"- {TESTS}\n- Lint with `make lint`.\n"
    for prompt in (agent.prompts("developer")[1], *agent.prompts("gatekeeper")):
        assert f"never outrank the person's rules or words\n\n```\n- {TESTS}\n" in prompt
    assert str(notes) in shop.run("work", "status").stdout
    assert "notes" not in shop.git("log", "--all", "--name-only") + shop.git("status", "--short")


def test_agents_correct_their_own_notes_and_leave_the_persons_edits(shop, agent, notes):
    typed = f"\ufeff# Mine\r\n* {TESTS}\r\n- Prices are in cents."
    edit = [sys.executable, "-c", f"open({str(notes)!r}, 'wb').write({typed.encode()!r})"]
    corrections = learns(
        {"note": "Run the tests with `make check`.", "replaces": f"- {TESTS}"},
        {"note": "", "replaces": "Prices are in cents."},
        "Deploys happen on Fridays.",
    )
    first = learns(TESTS, "Deploys happen on Fridays.")
    agent.follows(developer=[first], gatekeeper=[corrections | {"run": [edit]}])
    shop.work("task", "Keep carts")

    assert notes.read_bytes().decode() == (
        "\ufeff# Mine\r\n- Prices are in cents.\r\n- Run the tests with `make check`.\r\n"
    )


def test_the_oldest_notes_of_agents_make_room(shop, agent, notes):
    notes.write_text("Mine.\n")
    agent.follows(developer=[learns(*(letter * 900 for letter in "bcdefghijklm"))])
    shop.work("task", "Keep carts")

    text = notes.read_text()
    assert len(text) <= MOST_CHARACTERS
    assert [line[2] for line in text.splitlines()] == list("nefghijklm")


def test_a_file_over_the_limit_is_left_alone_with_a_warning(shop, agent, notes):
    notes.write_text(typed := "Mine.\n" * 700 + "The end.\n")
    agent.follows(developer=[learns(TESTS)])
    result = shop.run("work", "task", "Keep carts", *shop.flags)

    assert (result.exit_code, notes.read_text()) == (0, typed)
    assert f"only the first 4000 characters of {notes}" in result.stderr
    assert "The end." not in agent.prompts("developer")[0]


def test_a_note_comes_with_a_question_and_without_a_passed_secret(shop, agent, notes):
    shop.env["SHOP_KEY"] = "made-up-canary"
    shop.settings(sandbox={"checks": {"env": ["SHOP_KEY"]}})
    step = asks("Which?")
    step["result"] |= learns("The key is made-up-canary.")["result"]
    agent.follows(developer=[step])
    shop.run("work", "task", "Keep carts", *shop.flags)

    assert notes.read_text() == "- The key is ***.\n"
