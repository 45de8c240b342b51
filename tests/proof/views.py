"""A state machine of editors that stay open, in which the person edits and takes edits back.

Once things are quiet, each field on the board is what the last view showed, unless it was changed
elsewhere or a visible note says why not. One view alone, on a board at rest, never gets a note.
"""

import re
from contextlib import contextmanager
from difflib import unified_diff

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.proof import screen
from tests.proof.life import Machine, NoLedger, crash, fail, moments, tell, whole_pass
from tests.support.platform import STAGES

numbers = st.integers(0, 7)
edits = st.tuples(st.sampled_from(screen.EDITS), numbers, numbers)
"""An edit, its row and its shape."""
CLOSED = ("closed", "cancelled")
SET_ASIDE = (*CLOSED, "parked")
UNDO = None
moves = edits | st.just(UNDO)


def notes(text):
    return set(re.findall("Not sent.*", text))


class View:
    """The file as an editor has loaded it."""

    def __init__(self, text):
        self.texts = [text]
        """What undo goes back through. The last is on the screen."""
        self.changed_elsewhere = set()
        """The tickets' fields that the board or another view has changed since it was loaded."""
        self.unsent = {}
        """Those in which the board has not followed its edit, with their values before that."""
        self.is_alone = True
        """Nothing else has saved the file since it was loaded."""


class Views(Machine):
    def __init__(self, prepared):
        super().__init__(prepared, NoLedger)
        self.agent_creates()
        self.sync()
        self.view, self.other = View(self.world.read()), View(self.world.read())
        self.tidied = set()
        self.last_saved = {}

    # The person.

    @rule(moves=st.lists(moves, min_size=1, max_size=2))
    def person_edits(self, moves):
        for move in moves:
            self.make(move)

    @rule(edit=edits, shapes=st.lists(numbers, max_size=1))
    def person_hesitates(self, edit, shapes):
        self.person_edits([edit, *((*edit[:2], shape) for shape in shapes), UNDO])

    @rule(move=moves, moment=moments, event=st.sampled_from([crash, fail]))
    def a_pass_is_cut_off(self, move, moment, event):
        self.make(move, moment if event is crash else ("board", moment[1]), event)

    @rule(move=moves)
    def person_turns_to_the_other_view(self, move):
        self.view, self.other = self.other, self.view
        self.make(move)

    @rule()
    def person_reloads(self):
        self.sync()
        self.view = View(self.world.read())
        # With other tickets than these, it cannot be told from an earlier view.
        untidied = self.world.tickets().keys() - self.tidied
        self.view.is_alone = self.shown(self.world.read()).keys() == untidied

    @rule(tidies=st.booleans())
    def a_chore_comes_round(self, tidies):
        self.person_reloads()
        for at, row in enumerate(screen.rows(self.world.read())):
            if row.title == screen.CHORE and not row.is_ticked:
                self.make((screen.toggle, at, 0))
        if tidies:
            shown = self.shown(self.world.read())
            self.use(lambda project: project.sync.tidy())
            self.tidied |= shown.keys() - self.shown(self.world.read())
        self.person_reloads()
        shown = self.shown(self.world.read())
        # An open one that the file lacks may be this very task's.
        old = {n: e for n, e in self.world.tickets().items() if n in shown or e.stage == "closed"}
        self.make((screen.add_chore, 0, 0))
        assert old.items() <= self.world.tickets().items(), "A new task changed an old ticket."

    @rule(age=numbers)
    def an_old_copy_is_restored(self, age):
        before = self.board()
        super().an_old_copy_is_restored(age)
        self.view.is_alone = self.other.is_alone = False
        with self.elsewhere(self.view, self.other):
            self.sync()
        assert self.board() == before, "An old copy rolled something back."

    # The board.

    @rule(verb=st.sampled_from(["ask", "ask", "complete", "start"]), at=numbers)
    def agent_acts(self, verb, at):
        with self.elsewhere(self.view, self.other):
            super().agent_acts(verb, at)

    @rule(action=st.sampled_from(["rename", "close", *STAGES]), at=numbers)
    def person_acts_on_the_board(self, action, at):
        with self.elsewhere(self.view, self.other):
            super().person_acts_on_the_board(action, at)

    # These are left to the other machines.
    something_is_deleted = agent_takes_next = None

    # The model.

    def make(self, move, *interruption):
        """Make an edit or an undo in the view, save, let things get quiet, and check them."""
        view, before = self.view, self.view.texts[-1]
        if move is not UNDO:
            view.texts.append(move[0](before, move[1], next(self.serials), move[2]))
        elif view.texts[1:]:
            view.texts.pop()
        if (text := view.texts[-1]) == before:
            return
        tell("".join(unified_diff(before.splitlines(True), text.splitlines(True), n=2)))
        board, order = screen.on_board(self.world), self.world.order()
        self.other.is_alone = False
        with self.elsewhere(self.other):
            self.world.write(text)
            self.keep_version()
            if interruption:
                self.run_pass(whole_pass, *interruption)
            self.sync()
        self.note_reopenings(board)
        self.check_answers(before)
        self.check_fields(before, board)
        self.check_order(before, order, board)
        if view.is_alone and not view.changed_elsewhere:
            assert notes(self.world.read()) <= notes(view.texts[0]), "One view alone got a note."

    def note_reopenings(self, old_board):
        """An answer moves its ticket to the backlog, which its view does not show."""
        for name, ticket in self.world.tickets().items():
            was_waiting = old_board.get((name, "stage")) in ("blocked", "in-review")
            if was_waiting and ticket.stage == "backlog" and self.answers(name):
                self.view.changed_elsewhere.add((name, "stage"))
                old_board[name, "stage"] = ticket.stage

    def check_fields(self, before, old_board):
        view, board = self.view, screen.on_board(self.world)
        old, new = self.shown(before), self.shown(view.texts[-1])
        for ticket, row in new.items():
            for field, value in row.fields.items():
                part = ticket, field
                previous = old[ticket].fields[field] if ticket in old else object()
                if view.unsent.setdefault(part, previous) == value:
                    del view.unsent[part]
                is_repeated = self.last_saved.get((row.hidden_line, part)) == value
                self.last_saved[row.hidden_line, part] = value
                if is_repeated and previous != value:  # The other view has made that edit.
                    view.unsent.pop(part, None)
                if part in view.changed_elsewhere and part not in view.unsent:
                    assert board[part] == old_board[part] or not view.is_alone, f"{part} went back."
                elif self.has_arrived(part, previous, value, board[part]):
                    view.unsent.pop(part, None)
                else:
                    assert self.has_note(ticket), f"{part} is {board[part]!r}, not {value!r}."
        for row in screen.rows(view.texts[-1]):
            if not (row.is_ticked or row.ticket or self.made_of(row)):
                assert self.has_note(row.details), f"{row.title!r} made no ticket."

    def has_arrived(self, part, previous, shown, on_board):
        ticket, field = part
        is_taken_back = field == "stage" and previous in SET_ASIDE and shown not in CLOSED
        if part in self.view.changed_elsewhere and is_taken_back:
            return on_board not in (previous, *CLOSED)  # It goes back to where it was taken from.
        if part in self.view.changed_elsewhere and field == "body":
            said = [*on_board, *self.answers(ticket)]  # What cannot be merged goes as a comment.
            return all(any(paragraph in each for each in said) for paragraph in shown)
        return shown == on_board

    def check_answers(self, before):
        old = self.shown(before)
        for ticket, row in self.shown(self.view.texts[-1]).items():
            said = self.answers(ticket)
            if row.answer and row.answer != old[ticket].answer and self.view.is_alone:
                assert " ".join(said).endswith(row.answer), "That is not the last word."
                if old[ticket].answer and row.answer.startswith(f"{old[ticket].answer} "):
                    assert f"{old[ticket].answer} {said[-1]}" == row.answer, "More was sent."

    def check_order(self, before, old_order, old_board):
        """A backlog that was in the view's order stays so."""
        stages = old_board, screen.on_board(self.world)
        old, new = self.shown(before), self.shown(self.view.texts[-1])

        def backlog(names):
            shown = (name for name in names if name in old and name in new)
            return [
                name for name in shown if all(e.get((name, "stage")) == "backlog" for e in stages)
            ]

        is_known = all(new[name].fields["stage"] == "backlog" for name in backlog(new))
        is_dragged = backlog(old) != backlog(new)
        if is_known and backlog(old_order) == backlog(old) and (is_dragged or self.view.is_alone):
            assert backlog(self.world.order()) == backlog(new) or "Not sent" in self.world.read()

    @contextmanager
    def elsewhere(self, *views):
        """Tell these views' models of what the block changes on the board."""
        before = screen.on_board(self.world)
        yield
        after = screen.on_board(self.world)
        for view in views:
            view.changed_elsewhere |= {e for e, value in before.items() if after[e] != value}

    def shown(self, text):
        """A text's rows by their tickets. An `#agent` task is known by its details."""
        found = (([e.ticket] if e.ticket else self.made_of(e), e) for e in screen.rows(text))
        return {tickets[0]: row for tickets, row in found if len(tickets) == 1}

    def made_of(self, row):
        """A task that is reworded once its ticket is closed makes a second one."""
        tickets = self.world.tickets().values()
        return [each.id for each in tickets if each.body.partition("\n")[0] == row.details]

    def has_note(self, name):
        """Tell whether the file has a note under this ticket, or the task with these details."""
        text = self.world.read()
        named = [row for row in screen.rows(text) if row.details == name]
        return any(row and row.has_note for row in (self.shown(text).get(name), *named))

    def answers(self, ticket):
        """The last line of each, since a late answer first quotes its question."""
        comments = self.world.comments(ticket)
        return [body.splitlines()[-1] for kind, body in comments if kind == "answer"]

    def board(self):
        tickets = self.world.tickets()
        return tickets, self.world.plan(), self.world.order(), list(map(self.answers, tickets))
