"""`setup` and `show`."""

from datetime import datetime

import pytest

from clawban.app.project import open_project
from clawban.core.board import Board
from tests.contract.steps import rendered, said, set_up, show
from tests.support.platform import STAGES

TICKET_FIELDS = {
    *("id", "title", "stage", "state", "closed", "url", "body", "updated_at"),
    *("assignees", "labels", "attachments", "links", "comments"),
}
COMMENT_FIELDS = {"id", "author", "human", "member", "internal", "created_at", "body"}


class Reading:
    @pytest.fixture
    def port(self, clawban, platform, monkeypatch):
        """The project's `Board`, for what no verb shows or does by itself."""
        for name, value in platform.env.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, value)
        with open_project(clawban.folder) as project:
            yield project.board

    def test_the_batch_reads_tell_what_the_ports_defaults_do(self, port, platform):
        tickets = [platform.add_ticket(title) for title in ("Keep carts", "Mend the till")]
        platform.comment(tickets[0], "For a week?")
        cards = [port.thread(ticket).card for ticket in tickets]
        names = [cards[0].uid, "no such ticket", cards[1].uid]

        def said_on(threads):
            return {card.uid: [each.body for each in comments] for card, comments in threads}

        expected = {cards[0].uid: ["For a week?"], cards[1].uid: []}
        assert said_on(Board.threads(port, cards)) == said_on(port.threads(cards)) == expected
        for found in (Board.cards(port, names), port.cards(names)):
            assert {card.uid: card.blockers for card in found} == dict.fromkeys(expected, ())

    def test_only_the_signed_in_users_comments_are_mine(self, port, platform):
        ticket = platform.add_ticket("Keep carts")
        for author in platform.authors:
            platform.comment(ticket, f"From {author}", by=author)

        comments = port.thread(ticket).comments

        assert len(comments) == len(platform.authors)
        assert [comment.body for comment in comments if comment.mine] == ["From me"]

    def test_setup_says_which_reads_an_empty_board_kept_it_from_trying(self, clawban, platform):
        again = ("setup", *platform.setup_args, "--force")
        assert clawban.ok(*again)["unchecked"] == ["body", "comments", "attachments", "history"]
        is_told = "Not checked, since the board has no ticket" in clawban.run(*again).stdout
        assert is_told == ("local" not in platform.setup_args)

        platform.add_ticket("Keep carts")

        assert clawban.ok(*again)["unchecked"] == []

    def test_setup_writes_nothing_and_keeps_paths_out_of_the_config(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts", stage="blocked")
        platform.comment(ticket, "Postgres")

        assert clawban.fails("setup", *platform.setup_args) == (3, "config_exists")
        set_up(clawban, platform)

        assert platform.titles() == ["Keep carts"]
        assert (platform.stage(ticket), len(platform.comments(ticket))) == ("blocked", 1)
        config = (clawban.folder / "config" / "clawban.json").read_text()
        assert str(clawban.folder.parent) not in config

    def test_show_gives_the_whole_ticket(self, clawban, platform):
        body = "\n\n".join(f"Paragraph {number} of a long story." for number in range(200))
        ticket = platform.add_ticket("Keep carts", body=body, stage="blocked", assignee="me")
        platform.comment(ticket, "Postgres")

        shown = show(clawban, ticket)

        assert shown.keys() >= TICKET_FIELDS
        assert (shown["id"], shown["title"]) == (ticket, "Keep carts")
        assert (shown["stage"], shown["closed"]) == ("stage:blocked", False)
        assert rendered(shown["body"]) == rendered(body)
        assert (shown["attachments"], shown["links"]) == ([], [])
        [comment] = shown["comments"]
        assert comment.keys() >= COMMENT_FIELDS
        assert shown["assignees"] == [comment["author"]]
        assert (comment["human"], comment["member"]) == (True, True)
        assert datetime.fromisoformat(shown["updated_at"]).tzinfo
        assert datetime.fromisoformat(comment["created_at"]).tzinfo
        assert platform.stage(ticket) == "blocked", "`show` must not reopen"

    def test_show_follows_a_ticket_through_every_stage_and_off_the_board(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts", stage=None)

        def place():
            shown = show(clawban, ticket)
            return shown["stage"], shown["closed"]

        assert place() == (None, False)
        for stage in STAGES:
            platform.move(ticket, stage)
            assert place() == (f"stage:{stage}", False)
        platform.close(ticket)
        assert place() == (None, True)

    def test_show_gives_the_last_ten_comments_newest_first(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        for number in range(1, 121):
            platform.comment(ticket, f"Note {number}")

        expected = [rendered(f"Note {number}") for number in range(120, 110, -1)]
        assert said(show(clawban, ticket)) == expected

    def test_show_tells_people_from_bots_and_members_from_outsiders(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        for author in platform.authors:
            platform.comment(ticket, f"From {author}", by=author)

        comments = reversed(show(clawban, ticket)["comments"])

        for author, comment in zip(platform.authors, comments, strict=True):
            assert rendered(comment["body"]) == rendered(f"From {author}")
            assert comment["human"] is (author != "bot"), author
            if author in ("me", "colleague", "outsider"):
                assert comment["member"] is (author != "outsider"), author

    def test_every_spelling_of_an_id_names_the_same_ticket(self, clawban, platform):
        platform.add_ticket("Another")
        ticket = platform.add_ticket("Keep carts")
        spellings = [ticket, ticket.lower(), *platform.spellings(ticket)]

        for spelling in spellings:
            assert show(clawban, spelling)["id"] == ticket, spelling
            clawban.ok("update", spelling, "--text", "Halfway", "--key", "halfway")

        assert len(platform.comments(ticket)) == 1

    def test_an_unknown_id_is_not_found_and_changes_nothing(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        unknown = platform.unknown_id()

        for verb, *flags in (
            ["show"],
            ["start"],
            ["update", "--text", "Halfway"],
            ["ask", "--text", "Which?"],
            ["complete", "--summary", "Done"],
            ["comment", "--text", "Postgres"],
        ):
            assert clawban.fails(verb, unknown, *flags) == (4, "not_found"), verb
        for malformed in ("no such id", "../1", "9" * 30):
            assert clawban.fails("show", malformed) == (4, "not_found"), malformed

        assert (platform.stage(ticket), platform.comments(ticket)) == ("backlog", [])
