"""The model: what the person has asked for, and so what Clawban must and may do."""

import re
from collections import Counter
from itertools import dropwhile, takewhile

from tests.proof import page

_WAITS_AFTER = {"ask": "blocked", "complete": "in-review"}


class Ledger:
    def __init__(self, world):
        self._world = world
        self._typed = set()
        self._seen = set()
        """The answers that have to reach the board, whatever becomes of the file."""
        self._delegated = Counter()
        """By title, how often the person has typed `#agent` on a task."""
        self._edits = Counter()
        """How often the person has set a field to a value, by (ticket, field, value)."""
        self._applied = Counter()
        self._titles_held = set()
        self._saved = {}
        """By hidden line, the entries as they were saved, oldest first."""
        self._undos = Counter()
        """Like `_edits`, for the saves that may be undos. An answer's field is "answer"."""
        self._closed_from = {}

    def note_save(self, before, after):
        self._typed |= page.answers(after)
        self._note_withdrawals(after)
        self._delegated.update(page.delegated(after) - page.delegated(before))
        for old, new in zip(page.entries(before), page.entries(after), strict=False):
            if old.ticket == new.ticket and old.title != new.title:
                self._edits[new.ticket, "title", new.title] += 1
            if old.ticket == new.ticket and (old.stage, old.stages) != (new.stage, new.stages):
                self._edits[new.ticket, "stage", new.stage or "backlog"] += 1
        for new in page.entries(after):
            self._note_undos(new, self._saved.setdefault(new.hidden_line, []))

    def _note_withdrawals(self, saved):
        """An answer that goes from above a note, under the same hidden line, need not arrive."""
        shown = {e.hidden_line: e.text for e in page.entries(self._world.read())}
        for new in page.entries(saved):
            old = shown.get(new.hidden_line, "")
            if "Not sent:" in old and "Not sent:" in new.text:
                self._seen -= self._unsent(page.answers(old) - page.answers(new.text))

    def _note_undos(self, new, earlier):
        """A save may take back what its view saved last. A pass may have missed the very last."""
        if any(old.title != new.title for old in earlier):
            self._undos[new.ticket, "title", new.title] += 1
        if any(old.stage != new.stage for old in earlier):
            self._undos[new.ticket, "stage", new.stage or "backlog"] += 1
        said = [page.answers(each.text) for each in (*earlier, new)]
        for answer in said[-1]:
            since = dropwhile(lambda each, answer=answer: answer not in each, said)
            self._undos[new.ticket, "answer", answer.text] += any(e - {answer} for e in since)
        earlier.append(new)

    def note_seen(self, text):
        self._seen |= page.answers(text)

    def note_state_deleted(self):
        """The unsent answers go with the outbox, unless a pass sees them again."""
        self._seen -= self._unsent(self._seen)
        # A stated limit: boards keep no history of titles, so only the journal stops this replay.
        for edit in [edit for edit in self._applied if edit[1] == "title"]:
            del self._applied[edit]

    def check_pass(self, saved):
        """Holds after any pass, however it ended. `saved` is the person's last save."""
        text = self._world.read()
        self._check_changes()
        self._check_nothing_twice()
        assert not self._unsent(page.answers(saved) - page.answers(text)), "An answer was eaten."
        handed_over = page.delegated(saved)
        assert page.own_lines(text, handed_over) == page.own_lines(saved, handed_over)
        assert handed_over - page.delegated(text) <= self._created().keys(), "A task was eaten."
        for entry in page.entries(saved):
            if self._edits[entry.ticket, "title", entry.title]:
                assert entry.title in self._titles_held or entry.title in text, "A title was eaten."

    def check_settled(self):
        """Holds after a pass that met no trouble."""
        text, tickets = self._world.read(), self._world.tickets()
        assert not self._unsent(self._seen), "An answer was lost."
        assert not page.answers(text)
        shown = {entry.ticket: entry for entry in page.entries(text)}
        assert len(shown) == len(page.entries(text)), "A ticket is in the file twice."
        # A task that may be a ticket in other words is held, and that ticket waits with it.
        held = re.findall(r"T-\d+", "".join(re.findall("this may be .* in other words", text)))
        for title in page.delegated(text):
            assert title in self._created() or held
        for ticket in (ticket for ticket in tickets.values() if ticket.id not in held):
            if ticket.stage not in ("closed", None):
                self._check_entry(shown[ticket.id], ticket)
            elif entry := shown.get(ticket.id):
                assert not entry.stages
                assert entry.ticked or "bot: note:" in entry.text

    def _check_entry(self, entry, ticket):
        assert (entry.ticked, entry.stages, entry.title) == (False, [ticket.stage], ticket.title)
        kind, body, replies = self._last_question(ticket.id)
        if _WAITS_AFTER.get(kind) == ticket.stage and not replies:
            assert entry.question, "A question is not shown."
            assert body.splitlines()[-1] in entry.text
        else:
            assert entry.question is None

    def _check_changes(self):
        for ticket, field, old, new in self._world.new_changes():
            self._titles_held.add(new)
            may_reopen = old in _WAITS_AFTER.values() and self._last_question(ticket)[2]
            if not (new == "backlog" and may_reopen):
                edit = ticket, field, new
                self._applied[edit] += 1
                asked = self._edits[edit] + self._undos[edit]
                if (old, new) == ("closed", self._closed_from.get(ticket)):  # Where it was ticked.
                    asked += sum(self._undos[ticket, field, e] for e in page.TAGS.values())
                assert self._applied[edit] <= asked, f"Nobody asked for {edit} now."
            if new == "closed":
                self._closed_from[ticket] = old

    def _check_nothing_twice(self):
        for (ticket, text), extra in (self._posted() - _tally(self._typed)).items():
            assert extra <= self._undos[ticket, "answer", text], "An answer was posted twice."
        assert not self._created() - self._delegated, "A ticket was created unasked."

    def _unsent(self, answers):
        """An answer that was typed on is superseded once its longer text has arrived."""
        posted = self._posted()
        missing = _tally(answers) - posted
        return {
            answer
            for answer in answers
            if missing[answer.ticket, answer.text]
            and not any(text.startswith(answer.text) and text != answer.text for _, text in posted)
        }

    def _posted(self):
        """An addition counts as the last earlier answer that it was typed on."""
        posted, typed = Counter(), _tally(self._typed)
        for ticket in self._world.tickets():
            texts = [""]
            for kind, body in self._world.comments(ticket):
                if kind == "answer":
                    text = body.splitlines()[-1]
                    if text.startswith("and "):
                        joined = [f"{each} {text}" for each in reversed(texts)]
                        text = next((each for each in joined if typed[ticket, each]), joined[0])
                    texts.append(text)
                    posted[ticket, text] += 1
        return posted

    def _created(self):
        """By the body, since titles change."""
        return Counter(
            ticket.body.splitlines()[0].replace("Details of chore", "Chore")
            for ticket in self._world.tickets().values()
            if not ticket.body.startswith("Details follow.")
        )

    def _last_question(self, ticket):
        """Its kind, its body and its replies. A late answer quotes an earlier question."""
        comments = self._world.comments(ticket)[::-1]
        since = list(takewhile(lambda comment: comment[0] not in _WAITS_AFTER, comments))
        kind, body = comments[len(since)] if len(since) < len(comments) else (None, "\n")
        replies = [
            reply
            for reply_kind, reply in since
            if reply_kind in (None, "answer", "comment")
            and (not reply.startswith("In answer to") or body.splitlines()[-1] in reply)
        ]
        return kind, body, replies


def _tally(answers):
    return Counter((answer.ticket, answer.text) for answer in answers)
