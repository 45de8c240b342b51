"""The verbs that write, and what happens when they are repeated."""

from tests.contract.steps import blocked_ticket, forget_local_state, rendered, said, show

HAND_OVERS = (("ask", "--text", "blocked"), ("complete", "--summary", "in-review"))

ODD_TEXTS = (
    "Größe 日本語 שלום 🎉",
    "--help",
    "@notes.txt",
    "12345",
    "null",
    """It's "quoted"; $(echo hi) {owner} %s a & b""",
    "Use `<b>` and `-->` in `C:\\temp\\new`",
    "Steps:\n\n- **one**\n- two\n\n```\nif a < b:\n    pass\n```",
)


class Writing:
    def test_start_moves_the_ticket_silently_and_once(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")

        first, again = clawban.ok("start", ticket), clawban.ok("start", ticket)

        assert (first["status"], first["changed"], again["changed"]) == ("ok", True, False)
        for reply in (first, again):
            assert reply["ticket"].keys() >= {"id", "title", "stage", "url"}
            assert reply["ticket"]["id"] == ticket
            assert reply["ticket"]["stage"] == "stage:in-progress"
        assert (platform.stage(ticket), platform.comments(ticket)) == ("in-progress", [])

    def test_update_posts_the_text_as_given_and_keeps_the_stage(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts", stage="in-progress")

        clawban.ok("update", ticket, "--text", "Halfway there")
        clawban.ok("update", ticket, "--text", "Halfway there")

        shown = show(clawban, ticket)
        assert said(shown) == [rendered("Halfway there")] * 2
        assert [comment["human"] for comment in shown["comments"]] == [False, False]
        assert platform.stage(ticket) == "in-progress"

    def test_ask_and_complete_comment_and_move(self, clawban, platform):
        for (verb, flag, stage), word in zip(
            HAND_OVERS, ("larification", "Completed"), strict=True
        ):
            ticket = platform.add_ticket("Keep carts", stage="in-progress")

            reply = clawban.ok(verb, ticket, flag, "Carts live in Redis")

            assert (reply["changed"], reply["ticket"]["stage"]) == (True, f"stage:{stage}")
            assert platform.stage(ticket) == stage
            [comment] = show(clawban, ticket)["comments"]
            assert word in comment["body"]
            assert "Carts live in Redis" in comment["body"]
            assert comment["human"] is False

    def test_a_repeated_hand_over_posts_nothing_and_finishes_the_move(self, clawban, platform):
        for verb, flag, stage in HAND_OVERS:
            ticket = platform.add_ticket("Keep carts", stage="in-progress")
            command = (verb, ticket, flag, "Is *a_b* < c & d?")
            clawban.ok(*command)
            assert clawban.ok(*command)["changed"] is False

            platform.move(ticket, "in-progress")
            forget_local_state(clawban)

            assert clawban.ok(*command)["changed"] is True
            assert (platform.stage(ticket), len(platform.comments(ticket))) == (stage, 1)

    def test_a_question_is_new_after_a_reply_or_with_other_words(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        platform.comment(ticket, "Yes")

        clawban.ok("ask", ticket, "--text", "Redis or Postgres?")
        assert len(platform.comments(ticket)) == 3
        clawban.ok("ask", ticket, "--text", "Or SQLite?")
        assert len(platform.comments(ticket)) == 4

    def test_an_update_key_writes_once_per_ticket(self, clawban, platform):
        ticket, other = platform.add_ticket("Keep carts"), platform.add_ticket("Dark mode")
        clawban.ok("update", ticket, "--text", "Halfway", "--key", "step 1")
        for number in range(110):
            platform.comment(ticket, f"Note {number}")
        forget_local_state(clawban)

        again = clawban.ok("update", ticket, "--text", "Reworded", "--key", "step 1")
        assert (again["changed"], len(platform.comments(ticket))) == (False, 111)

        clawban.ok("update", ticket, "--text", "Halfway", "--key", "step 2")
        clawban.ok("update", other, "--text", "Halfway", "--key", "step 1")
        assert (len(platform.comments(ticket)), len(platform.comments(other))) == (112, 1)

    def test_create_adds_an_unstarted_ticket_for_the_signed_in_user(self, clawban, platform):
        mine = platform.add_ticket("Keep carts", assignee="me")

        reply = clawban.ok("create", "--title", "Dark mode", "--body", "Follow the **system**")

        ticket = reply["ticket"]["id"]
        shown = show(clawban, ticket)
        assert (reply["changed"], reply["ticket"]["stage"]) == (True, "stage:backlog")
        assert (platform.stage(ticket), platform.comments(ticket)) == ("backlog", [])
        assert platform.titles() == ["Keep carts", "Dark mode"]
        assert rendered(shown["body"]) == rendered("Follow the **system**")
        assert shown["assignees"] == show(clawban, mine)["assignees"] != []
        assert shown["links"] == []

    def test_create_without_a_key_adds_a_ticket_each_time(self, clawban, platform):
        first, second = (clawban.ok("create", "--title", "Dark mode")["ticket"] for _ in range(2))

        assert first["id"] != second["id"]
        assert platform.titles() == ["Dark mode", "Dark mode"]
        assert show(clawban, first["id"])["body"] == ""

    def test_a_create_key_writes_once_whatever_became_of_the_ticket(self, clawban, platform):
        command = ("create", "--title", "Dark mode", "--key", "dark")
        ticket = clawban.ok(*command)["ticket"]["id"]
        platform.rename(ticket, "Night mode")

        for change in (lambda: platform.move(ticket, "blocked"), lambda: platform.close(ticket)):
            change()
            stage = platform.stage(ticket)
            forget_local_state(clawban)
            again = clawban.ok(*command)
            assert (again["changed"], again["ticket"]["id"]) == (False, ticket)
            assert platform.stage(ticket) == stage

        assert platform.titles() == ["Night mode"]

    def test_comment_speaks_for_the_person(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")

        clawban.ok("comment", ticket, "--text", "Postgres")

        shown = show(clawban, ticket)
        assert said(shown) == [rendered("Postgres")]
        assert shown["comments"][0]["human"] is True

    def test_a_closed_ticket_is_refused(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        platform.close(ticket)

        assert clawban.fails("start", ticket) == (5, "ticket_closed")
        for verb, flag, _ in HAND_OVERS:
            assert clawban.fails(verb, ticket, flag, "Words") == (5, "ticket_closed")

        assert (platform.stage(ticket), platform.comments(ticket)) == (None, [])

    def test_an_open_ticket_with_no_stage_is_accepted(self, clawban, platform):
        for verb, *flags, stage in (
            ("start", "in-progress"),
            ("ask", "--text", "Which?", "blocked"),
            ("complete", "--summary", "Done", "in-review"),
        ):
            ticket = platform.add_ticket("Keep carts", stage=None)
            clawban.ok(verb, ticket, *flags)
            assert platform.stage(ticket) == stage

    def test_empty_text_is_a_usage_error_and_changes_nothing(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")

        for command in (
            ("update", ticket, "--text"),
            ("ask", ticket, "--text"),
            ("complete", ticket, "--summary"),
            ("comment", ticket, "--text"),
            ("create", "--title"),
        ):
            assert clawban.fails(*command, " \n") == (2, "usage"), command

        assert (platform.stage(ticket), platform.comments(ticket)) == ("backlog", [])
        assert platform.titles() == ["Keep carts"]

    def test_odd_text_arrives_as_text(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")

        for text in ODD_TEXTS:
            clawban.ok("update", ticket, f"--text={text}")

        assert said(show(clawban, ticket)) == [rendered(text) for text in reversed(ODD_TEXTS)]

    def test_odd_titles_arrive_as_text(self, clawban, platform):
        titles = ["@notes.txt", "12345", """--Größe 🎉 <b> & "it's" {owner} $(echo hi) \\n *x*"""]

        for title in titles:
            ticket = clawban.ok("create", f"--title={title}")["ticket"]["id"]
            assert show(clawban, ticket)["title"] == title

        assert platform.titles() == titles

    def test_a_new_body_reads_back_and_can_be_replaced_again(self, port, platform):
        ticket = platform.add_ticket("Keep carts", body="Old words", stage="blocked")
        card = port.thread(ticket).card

        for body in ("\n\n".join(ODD_TEXTS).replace("@", ""), ""):
            assert port.can_set_body(card)
            written = port.set_body(card, body)
            card = port.thread(ticket).card
            assert rendered(card.body) == rendered(body)
            # A platform's background worker may mark it as changed once more.
            assert written.updated_at <= card.updated_at
            written = written._replace(updated_at=card.updated_at)
            assert written in (card, card._replace(read_only=True))
        assert (card.title, platform.stage(ticket)) == ("Keep carts", "blocked")

    def test_a_key_outlives_new_bodies(self, clawban, port, platform):
        create = ("create", "--title", "Keep carts", "--body", "First", "--key", "carts")
        ticket = clawban.ok(*create)["ticket"]["id"]
        platform.set_body(ticket, "By **hand**")
        card = port.thread(ticket).card
        assert card.body == "By **hand**"

        for body in ("", "From the file"):
            card = port.set_body(card, body)
            assert card.body == body

        forget_local_state(clawban)
        assert clawban.ok(*create)["ticket"]["id"] == ticket
        assert platform.titles() == ["Keep carts"]
