"""A state machine of verbs, edits, stale saves, failures and crashes."""

import re
from contextlib import suppress
from itertools import count, product

from hypothesis import currently_in_test_context, note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from clawban.app.project import Project, open_project
from clawban.core.errors import ClawbanError, Code, TransientError
from tests.proof import page, scribbles
from tests.proof.boundaries import watched
from tests.proof.ledger import Ledger
from tests.proof.wording import WordLedger
from tests.proof.world import World
from tests.support.platform import STAGES

FIELD_EDITS = [page.toggle, page.retag, page.retitle]
ANSWERS = [page.answer, page.say_yes, page.type_on]
OWN_EDITS = [page.add_note, page.add_chore, page.add_paragraph, page.add_agent_task, page.delegate]
EDITS = [*ANSWERS, *ANSWERS, *FIELD_EDITS, *OWN_EDITS, page.delete_ticket, page.change_nothing]
OVERRULED = "The board's version stands."
REFUSALS = (Code.CLAIMED, Code.TICKET_CLOSED, Code.ALREADY_IN_PROGRESS, Code.INCONSISTENT_STATE)

edits = st.sampled_from(EDITS)
places = st.integers(0, 3)
ages = st.sampled_from([0, 0, 0, 1, 1, 2, 3, 6])
board_moments = st.sampled_from(
    [*product(["board-write"], [0, 1, 1, 1, 2, 3] * 3), *product(["board"], range(16))]
)
moments = board_moments | st.sampled_from(
    [*product(["file"], [0, 1] * 10), *product([""], range(60))]
)
"""A prefix of the boundary's place, and how many such boundaries go by first."""
RICH_BODY = (
    "Details follow.\n\n## Done when\n* [ ] a_b is kept\n* it is fast\n\nNo <b>more</b> than that"
)
RICH_QUESTION = "Words 0 come first.\n\n1. Redis\n2. Postgres\n\n```sh\nls -l\n```\n\nWhich one?"
SCRIBBLES = [
    *[scribbles.type_on_a_line, scribbles.type_a_block, scribbles.answer, scribbles.reformat] * 4,
    *[scribbles.think_aloud, scribbles.type_below, scribbles.edit_in_the_app] * 2,
    *[scribbles.answer_below, scribbles.leave_open, scribbles.type_in_a_marker],
    *[scribbles.autocorrect, scribbles.change_nothing],
]
typings = st.tuples(
    st.sampled_from(SCRIBBLES), places, ages, st.integers(-12, 12), st.integers(0, 12)
)
"""An edit, the ticket, the age of the copy, the line and the shape."""
NEVER = ("", None)


class Crash(BaseException):
    """No handler in the product catches it."""


def tell(text):
    if currently_in_test_context():
        note(text)


def whole_pass(project):
    return project.sync.run()


def crash():
    raise Crash


def fail():
    raise TransientError(Code.UNREACHABLE, "The platform is down.", "Try again.")


class NoLedger:
    """For a machine whose rules check their own outcomes."""

    def __init__(self, _world):
        pass

    def __getattr__(self, _name):
        return lambda *_: None


class Machine(RuleBasedStateMachine):
    """What happens to a project whatever the person types."""

    def __init__(self, prepared, ledger):
        super().__init__()
        self.world = World(prepared)
        self.ledger = ledger(self.world)
        self.serials = count(1)
        self.versions = [self.world.read()]
        self.saved = self.versions[0]
        self.journal_is_whole = True

    @rule(verb=st.sampled_from(["ask", "ask", "complete", "start", "update", "suggest"]), at=places)
    def agent_acts(self, verb, at):
        words = [] if verb == "start" else [f"Words {next(self.serials)}."]
        self.use(lambda project: getattr(project, verb)(self.ticket(at), *words))
        self.world.new_changes()

    @rule()
    def agent_creates(self):
        self.use(lambda project: project.create(f"Job {next(self.serials)}", "Details follow."))

    @rule(action=st.sampled_from(["comment", "rename", "close", *STAGES, None]), at=places)
    def person_acts_on_the_board(self, action, at):
        platform, ticket = self.world.platform, self.ticket(at)
        if action in ("comment", "rename"):
            getattr(platform, action)(ticket, f"On the board {next(self.serials)}")
        elif action == "close":
            platform.close(ticket)
        else:
            platform.move(ticket, action)
        self.world.new_changes()

    def save(self, edit, at, age, *details):
        """With an age, the edit is made in an older text, so the save may be an undo too."""
        copy = self.versions[max(0, len(self.versions) - 1 - age)]
        self.saved = edit(copy, at, next(self.serials), *details)
        self.ledger.note_save(copy, self.saved)
        self.world.write(self.saved)
        self.keep_version()

    @rule(age=ages)
    def an_old_copy_is_restored(self, age):
        self.world.restore(self.versions[max(0, len(self.versions) - 1 - age)])
        self.keep_version()

    @rule(what=st.sampled_from(["state", "state", "file"]))
    def something_is_deleted(self, what):
        if what == "state":
            self.world.delete_state()
            self.ledger.note_state_deleted()
            self.journal_is_whole = False
        else:
            self.world.todo.unlink(missing_ok=True)
            self.keep_version()

    @rule()
    def sync(self):
        self.run_pass(whole_pass)
        self.ledger.check_settled()

    @rule()
    def agent_takes_next(self):
        self.run_pass(Project.next)

    def teardown(self):
        tell(f"# Last saved:\n{self.saved}\n# The file is now:\n{self.world.read()}")
        try:
            self.sync()
            if "nothing closes it" in self.world.read():
                self.sync()  # The note names a line, which that pass may have moved.
            settled = self.world.dump()
            self.sync()
            assert self.world.dump() == settled
        finally:
            self.world.remove()

    def run_pass(self, use_case, moment=NEVER, event=None):
        prefix, to_pass = moment
        self.saved = read = self.world.read()
        reached = []

        def reach(boundary):
            reached.append(boundary.place)
            passed = sum(place.startswith(prefix) for place in reached[:-1])
            if boundary.place.startswith(prefix) and passed == to_pass:
                tell(f"# At {boundary}.")
                event()

        with suppress(Crash, TransientError), watched(reach):
            self.use(use_case)
        if event is crash and "file" in reached:
            self.journal_is_whole = False
        # A pass has seen the file, at the latest, when it first turns to the board.
        if any(place.startswith("board") for place in reached):
            self.ledger.note_seen(read)
        self.ledger.check_pass(self.saved)
        self.keep_version()

    def use(self, use_case):
        try:
            with open_project(self.world.folder) as project:
                use_case(project)
        except ClawbanError as error:
            if error.code not in REFUSALS:
                raise

    def ticket(self, at):
        tickets = list(self.world.tickets())
        return tickets[at % len(tickets)]

    def line_of(self, ticket):
        shown = [entry.ticket for entry in page.entries(self.world.read())]
        return shown.index(ticket) if ticket in shown else 0

    def keep_version(self):
        if (text := self.world.read()) != self.versions[-1]:
            self.versions.append(text)


class Life(Machine):
    """The person answers, ticks, moves, renames and creates."""

    def __init__(self, prepared):
        super().__init__(prepared, Ledger)

    @rule(edit=edits, at=places, age=ages)
    def person_saves(self, edit, at, age):
        self.save(edit, at, age)

    @rule(edit=edits, at=places, age=ages)
    def save_and_sync(self, edit, at, age):
        self.person_saves(edit, at, age)
        self.sync()

    @rule(first=edits, second=edits, at=places, age=ages)
    def a_dry_run_lists_what_the_pass_then_does(self, first, second, at, age):
        self.person_saves(first, at, age)
        self.person_saves(second, at + 1, 0)
        before, known, reports = self.world.dump(), self.world.tickets(), []
        self.use(lambda project: reports.append(project.sync.run(dry_run=True)))
        assert self.world.dump() == before
        self.run_pass(lambda project: reports.append(whole_pass(project)))
        self.ledger.check_settled()
        # A dry run keeps no text, and so cannot say where a vanished one is.
        told, done = (
            repr((e.events, e.held, [each for each in e.warnings if "is kept in" not in each]))
            for e in reports
        )
        for new in self.world.tickets().keys() - known:
            done = re.sub(rf"{new}\b", "(new)", done)
        assert told == done

    @rule(edit=edits, at=places, age=ages, moment=board_moments, by_next=st.booleans())
    def platform_fails(self, edit, at, age, moment, by_next):
        self.person_saves(edit, at, age)
        self.run_pass(Project.next if by_next else whole_pass, moment, fail)

    @rule(edit=edits, at=places, age=ages, moment=moments)
    def process_dies(self, edit, at, age, moment):
        self.person_saves(edit, at, age)
        self.run_pass(whole_pass, moment, crash)

    @rule(first=edits, second=edits, at=places, age=ages, moment=moments)
    def person_saves_during_a_pass(self, first, second, at, age, moment):
        self.person_saves(first, at, 0)
        self.run_pass(whole_pass, moment, lambda: self.person_saves(second, at, age))

    @rule(at=places)
    def a_question_gets_a_yes(self, at):
        self.agent_acts("ask", at)
        self.sync()
        self.save_and_sync(page.say_yes, self.line_of(self.ticket(at)), 0)

    @rule(
        edit=st.sampled_from([*FIELD_EDITS, page.answer, page.add_agent_task]),
        at=places,
        moment=moments,
        forgotten=st.booleans(),
    )
    def a_copy_returns_after_the_board_went_back(self, edit, at, moment, forgotten):
        ticket = self.world.tickets()[self.ticket(at)]
        self.person_saves(edit, self.line_of(ticket.id), 0)
        copy = self.saved
        self.run_pass(whole_pass, moment, crash)
        self.person_acts_on_the_board("close" if ticket.stage == "closed" else ticket.stage, at)
        if forgotten:
            self.something_is_deleted("state")
        self.world.write(copy)
        self.sync()

    @rule(edit=st.sampled_from(FIELD_EDITS), at=places)
    def an_unopposed_edit_is_applied(self, edit, at):
        self.sync()
        before = page.entries(self.world.read())
        self.person_saves(edit, at, 0)
        edited = [entry for entry in page.entries(self.saved) if entry not in before]
        tickets = self.world.tickets()
        self.sync()
        for entry in edited:
            # Without the journal, an edit on an outdated base loses, and is logged.
            may_lose = not self.journal_is_whole or tickets[entry.ticket].stage is None
            if may_lose and self.world.read().count(OVERRULED) > self.saved.count(OVERRULED):
                continue
            ticket = self.world.tickets()[entry.ticket]
            if edit is page.retitle:
                assert ticket.title == entry.title
            else:
                assert ticket.stage == (entry.stage or "backlog")


class Scribbling(Machine):
    """The person types anywhere under a ticket, in any shape, and tools rewrite it."""

    def __init__(self, prepared):
        super().__init__(prepared, WordLedger)
        self.world.platform.sql("UPDATE tickets SET body = ? WHERE id = 1", RICH_BODY)
        self.use(lambda project: project.ask("T-2", RICH_QUESTION))
        self.sync()

    @rule(typing=typings)
    def person_types(self, typing):
        self.save(*typing)

    @rule(first=typings, second=typings)
    def type_and_sync(self, first, second):
        self.save(*first)
        self.save(second[0], first[1], 0, *second[3:])
        self.sync()

    @rule(typing=typings, moment=moments, event=st.sampled_from([crash, fail]))
    def a_pass_is_cut_off(self, typing, moment, event):
        self.save(*typing)
        self.run_pass(whole_pass, moment if event is crash else ("board", moment[1]), event)

    @rule(first=typings, second=typings, moment=moments)
    def person_types_during_a_pass(self, first, second, moment):
        self.save(*first)
        self.run_pass(whole_pass, moment, lambda: self.save(*second))

    @rule(at=places, line=st.integers(0, 9))
    def the_body_is_edited_on_the_board(self, at, line):
        ticket = self.world.tickets()[self.ticket(at)]
        lines = ticket.body.split("\n")
        if re.search(r"\w$", lines[line % len(lines)]) and "```" not in lines[line % len(lines)]:
            lines[line % len(lines)] += f" board {next(self.serials)}"
            self.world.platform.set_body(ticket.id, "\n".join(lines))
