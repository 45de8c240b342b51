"""What all of a project's tickets share does not let one of them stop the others."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from clawban.work.workspace import Workspace


@pytest.mark.parametrize("damage", [b"", b'{"version": 2}', b"\xff\0", None])
def test_a_damaged_ledger_stops_only_its_own_ticket(shop, board, damage):
    ledger = shop.folder / ".clawban" / "work" / "T-9" / "ledger.json"
    ledger.parent.mkdir(parents=True)
    ledger.mkdir() if damage is None else ledger.write_bytes(damage)

    assert [work["key"] for work in shop.work("next")["work"]] == ["T-1"]
    assert str(ledger) in shop.ok("work", "clean")["kept"]["T-9"]
    assert str(ledger) in shop.run("work", "status", "t-9").stderr


@pytest.mark.parametrize("force", ["-f", "-ff"])
def test_a_git_clean_forgets_no_spending(shop, force):
    shop.work("task", "Keep carts")
    before = Workspace(shop.folder).ledgers()

    shop.git("clean", force, "-dx")

    assert before[0].total.calls
    assert Workspace(shop.folder).ledgers() == before


def test_looking_at_a_ticket_is_not_taken_for_working_on_it(shop):
    workspace = Workspace(shop.folder)

    with ThreadPoolExecutor(4) as lookers:
        assert not any(lookers.map(workspace.is_running, ["T-1"] * 40))
    with workspace.claim("T-1"):
        assert workspace.is_running("T-1")


@pytest.mark.parametrize("template", [" ", "{summary}", "{title.upper}", "feat: {", "a\n{title}"])
def test_a_commit_message_that_is_no_template_is_refused(shop, template):
    shop.settings(commit_message=template)
    result = shop.run("work", "task", "Keep carts", *shop.flags, "--json").json

    assert (result["code"], "commit_message" in result["message"]) == ("invalid_config", True)


def test_a_title_is_text_in_the_commit_message(shop):
    shop.settings(commit_message="feat({key}): {title}")
    subject = Workspace(shop.folder).settings.commit_subject("T-1", "Print {key}\nonce")

    assert subject == "feat(T-1): Print {key} once"
