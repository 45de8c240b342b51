"""Edits the file's text so that it shows the tickets, and what came of the steps. No I/O."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from mdbridge.document import Editor, Task, flatten, log_entry, parse, plain, spelling
from mdbridge.quote.markdown import guard, wording
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import Place
from mdbridge.sync import format1
from mdbridge.sync.agent_tasks import TAG, AgentTask
from mdbridge.sync.conversation import Exchange, Shown, show_conversation, show_description
from mdbridge.sync.merge import cited
from mdbridge.sync.notes import noted, write_note
from mdbridge.sync.placing import Placing
from mdbridge.sync.read import TicketIndex, read
from mdbridge.sync.record import GONE, Record, Sharing, digest
from mdbridge.sync.report import Event
from mdbridge.sync.state import Journal
from mdbridge.sync.steps import Accept, Adopt, Change, Hold, KeepOut, Overrule, Part, Step, Unsent
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import CLOSED, Answer, Profile, Ticket

HEADING = "Tickets"

_SUMMARY = re.compile(r"Nothing waits for you\.|Waiting for you: .+?\.(?=\s|$)")
_MOST_NAMED = 10


class Context(NamedTuple):
    text: str
    """The whole file, of which the document may omit parts."""
    journal: Journal
    sent: Collection[str]
    """The keys of the file's answers that the tracker has."""
    waiting: Mapping[str, str]
    """By ref, the labels of all tickets that have an open question."""
    now: datetime
    archive: bool = True
    """Whether answered questions go to the Bot Log, or are only cleared."""
    share: Collection[str] = ()
    ranks: Mapping[str | int, int] = {}
    only_waiting: bool = False
    is_adding_barred: bool = False
    spares_format_1: bool = False
    """Leave a ticket in format 1, which is shorter, unless it has a conversation to show."""


class Rendered(NamedTuple):
    text: str
    events: list[Event]
    warnings: list[str]
    bases: dict[str, str]
    """By ref, the `at` of each hidden line that has a new one."""
    logged: list[Answer]
    """The answers that can never be posted, and are now in the Bot Log."""
    edited: Collection[Task]
    added: Mapping[str, str]
    """By ref, the text of each new item."""


def render(
    index: TicketIndex, steps: Sequence[Step], tickets: Mapping[str, Ticket], context: Context
) -> Rendered:
    """`steps` and `tickets` are as they came out of `apply`."""
    return _Renderer(index, steps, context).render(tickets)


def new_items(profile: Profile, tickets: Mapping[str, Ticket], now: datetime) -> Iterable[str]:
    """The text that each of them would add to a file."""
    context = Context("", Journal(), (), {}, now)
    return render(read(parse(""), profile), (), tickets, context).added.values()


class _Renderer:
    def __init__(self, index: TicketIndex, steps: Sequence[Step], context: Context) -> None:
        self._index = index
        self._context = context
        self._profile = index.profile
        self._editor = Editor(index.document)
        self._placing = Placing(self._editor, context.share, context.ranks)
        self._events: list[Event] = []
        self._logged: set[Event] = set()
        self._warnings: list[str] = []
        self._bases: dict[str, str] = {}
        self._rewritten: set[Task] = set()

        self._reasons: dict[int, list[str]] = defaultdict(list)
        self._held: dict[int, set[Part]] = defaultdict(set)
        self._kept_out: set[str] = set()
        self._settled: dict[str, set[str]] = defaultdict(set)
        """By ref, the fields whose edits are now dealt with, one way or another."""
        self._overruled: dict[str, list[str]] = defaultdict(list)
        self._adopted: dict[int, Ticket] = {}
        self._given_up: list[Unsent] = []
        for step in steps:
            self._take_in(step)

    def _take_in(self, step: Step) -> None:
        match step:
            case Change(edit=edit) | Accept(edit):
                self._settled[edit.ref].add(edit.field)
            case Overrule(ref, words):
                self._settled[ref].add("title line")
                self._overruled[ref].append(words)
            case Hold(line=line):
                self._reasons[line].append(step.reason)
                self._held[line].update(step.parts)
                self._kept_out.update(step.keeps_out)
            case KeepOut(ref):
                self._kept_out.add(ref)
            case Adopt(line=line, ticket=ticket):
                self._adopted[line] = ticket
            case Unsent(post, reason) if post.line is not None:
                self._reasons[post.line].append(
                    f"Refused (the {'description' if post.part == 'body' else 'answer'}): {reason}"
                )
                self._held[post.line].add(post.part)
            case Unsent(is_given_up=True):
                self._given_up.append(step)

    def render(self, tickets: Mapping[str, Ticket]) -> Rendered:
        index, context = self._index, self._context
        for ref, line in index.lines.items():
            if ref in tickets:
                self._update(line, tickets[ref])
            else:
                self._mark_gone(line)
        present = self._kept_out | self._show_own_tasks(tickets)
        added = {
            ref: self._add(ticket)
            for ref, ticket in tickets.items()
            if (ticket.open_question if context.only_waiting else ticket.stage)
            and not (ref in present or index.holds(ref) or context.is_adding_barred)
        }
        for step in self._given_up:
            answer = step.post.answer
            self._log(f"{answer.ref} | Not posted: {step.reason} | A: {answer.text}")
        self._show_summary(tickets)
        return Rendered(
            text=self._editor.render(),
            events=self._events,
            warnings=self._warnings,
            bases=self._bases,
            logged=[step.post.answer for step in self._given_up],
            edited={*self._editor.edited_tasks, *self._rewritten},
            added=added,
        )

    def _show_summary(self, tickets: Mapping[str, Ticket]) -> None:
        waiting = {r: label for r, label in self._context.waiting.items() if r not in tickets}
        waiting |= {ref: each.label for ref, each in tickets.items() if each.open_question}
        labels = sorted(waiting.values(), key=lambda label: (len(label), label))
        more = f" and {len(labels) - _MOST_NAMED} more" if len(labels) > _MOST_NAMED else ""
        text = f"Waiting for you: {', '.join(labels[:_MOST_NAMED])}{more}."
        text = spelling.paragraph(text) if labels else "Nothing waits for you."
        is_needed = bool(labels) and not self._context.is_adding_barred
        self._editor.set_lead(HEADING, _SUMMARY, text, create=is_needed)

    # New lines.

    def _add(self, ticket: Ticket) -> str:
        record = Record(ticket.ref, 2, ticket.state, digest(plain(ticket.title)))
        record, additions = self._placing.new(record, ticket)
        self._events.append(Event("added", ticket.label, ticket.title))
        quote, record = self._fill(Quote([], self._profile.bot), record, ticket, is_settled=True)
        title = spelling.title(ticket.title, ticket.label, ticket.url)
        head = " ".join(("[ ]", title, *additions))
        quoted = (f"> {text}" if text else ">" for text in quote.texts)
        hidden = self._hidden(self._rebased(record, ticket))
        return self._editor.add_item(HEADING, [head, hidden, *quoted])

    def _show_own_tasks(self, tickets: Mapping[str, Ticket]) -> set[str]:
        """Returns the tickets that have taken some of them over."""
        index, bot = self._index, self._profile.bot
        adopted = [each for each in index.agent_tasks if each.line in self._adopted]
        taken = {number for each in adopted for number in (each.line, *each.body_lines)}
        for each in adopted:
            ticket = self._adopted[each.line]
            self._adopt(each, tickets.get(ticket.ref, ticket))
        for task in index.own_tasks:
            has_note = any(marker.bot == bot for marker in task.markers)
            if task.line not in taken and (has_note or task.line in self._reasons):
                place = Place(index.document, task, bot)
                if place.write(self._editor, noted(place.inner, self._reason(task))):
                    self._rewritten.add(task)
        return {ticket.ref for ticket in self._adopted.values()}

    def _adopt(self, each: AgentTask, ticket: Ticket) -> None:
        task, editor = each.task, self._editor
        if ticket.state == CLOSED and not task.checked:
            self._warnings.append(
                f'"{each.title}" was {ticket.label} already. Untick it to reopen it.'
            )
        if each.subtasks:
            self._warnings.append(
                f"Tasks with no #{TAG} tag went into the description of {ticket.label}, which the "
                f"agent reads: {', '.join(map(cited, each.subtasks))}. To make a ticket of one, "
                "move it below the quote, without its >, and tag it."
            )
        for words in self._overruled.get(ticket.ref, ()):
            self._log_overruled(ticket, words)
        editor.replace_tags(task, [TAG], ticket.stage)
        line = TicketLine(self._index.document, task, Record(ticket.ref), self._profile)
        if each.title == plain(ticket.title):
            editor.set_label(task, ticket.label, ticket.url)
        else:
            self._log_overruled(ticket, f"title: {each.title}")
            editor.set_title(task, ticket.title, ticket.label, ticket.url)
        stage = self._show_state(line, ticket) or ticket.state
        record = self._placing.adopted(line)._replace(
            stage=stage, title=digest(plain(ticket.title))
        )
        record = self._placed(line, record, ticket)
        is_stranded = "body" in self._held.get(task.line, ())
        texts = "\n\n".join(filter(None, (guard(each.body), *each.private))).split("\n")
        quote = Quote(texts if any(texts) else [], self._profile.bot)
        record = record._replace(sharing=Sharing.STRANDED) if is_stranded else record
        quote, record = self._fill(quote, record, ticket, is_settled=not is_stranded)
        quote = noted(quote, self._reason(task), record.stage)

        place = line.place
        first = [n for n, number in enumerate(each.body_lines, each.title_end) if n == number]
        lines = [place.indent + self._hidden(self._rebased(record, ticket))]
        lines += map(place.quoted, [*quote.texts, *[""] * (len(first) - len(quote.texts) - 1)])
        end = each.title_end + len(first)
        if place.is_followed_by_notes(end, set(each.body_lines)):
            lines.append(place.indent + spelling.END_OF_ANSWER)
        editor.replace_lines(each.title_end, end, lines)
        for number in each.body_lines[len(first) :]:
            editor.replace_lines(number, number + 1, [place.indent.rstrip()])

    def _fill(
        self, quote: Quote, record: Record, ticket: Ticket, *, is_settled: bool
    ) -> tuple[Quote, Record]:
        shown = self._described(Shown(quote, record), ticket, is_settled=is_settled)
        shown = self._conversation(shown, ticket, "")
        self._events += (event for event in shown.events if event.action == "asked")
        return shown.quote, shown.record

    # Lines that are there.

    def _update(self, line: TicketLine, ticket: Ticket) -> None:
        task, old = line.task, line.record
        held = self._held.get(task.line, set())
        for words in self._overruled.get(ticket.ref, ()):
            self._log_overruled(ticket, words)
        record = old._replace(
            stage=self._show_state(line, ticket),
            title=self._show_title(line, ticket),
        )
        is_sent = "answer" not in held and all(a.key in self._context.sent for a in line.answers)
        shown = self._show_quote(
            line, record, ticket, is_sent=is_sent and not line.said.needs_ticket
        )
        record = self._placed(line, shown.record, ticket)
        has_new_body = record.body != old.body and record.sharing is not Sharing.PRIVATE
        is_rebased = (record.stage, record.title) != (old.stage, old.title) or (
            old.version == 2
            and (has_new_body or (record.due, record.after) != (old.due, old.after))
        )
        if "hidden line" not in held:
            if is_rebased or ticket.ref in self._settled or self._is_old_copy(line):
                record = self._rebased(record, ticket)
            if record != old or task.hidden(self._profile.bot) is None:
                self._editor.set_hidden(task, self._profile.bot, record.to_fields(self._profile))
        if (record.at, record.due) != (old.at, old.due):
            self._events.append(Event("updated", ticket.label, f"{ticket.title} ({record.stage})"))
        for exchange in shown.exchanges:
            self._log_exchange(ticket, exchange, is_old=self._is_old_copy(line))
        self._events += shown.events

    def _show_quote(
        self, line: TicketLine, record: Record, ticket: Ticket, *, is_sent: bool
    ) -> Shown:
        """Until an answer is sent, its key hangs on the conversation, which therefore rests."""
        task, place, context = line.task, line.place, self._context
        is_spared = context.spares_format_1 and not (line.answers or record.ask or ticket.entries)
        if record.version == 1 and (is_spared or not is_sent):
            write_note(self._editor, replace(line, record=record), self._reason(task))
            return Shown(place.inner, record)
        answer = line.said.text if is_sent else ""
        shown = Shown(place.quote if answer else place.inner, record)
        if record.version == 1:
            shown = format1.upgrade(
                self._editor,
                task,
                record,
                place,
                ticket,
                bot=self._profile.bot,
                now=context.now,
                is_logged=context.archive,
            )
        elif is_sent:
            shown = self._conversation(
                shown._replace(quote=shown.quote.with_note(None) if answer else shown.quote),
                ticket,
                answer,
            )
        if "body" not in self._held.get(task.line, ()):
            is_settled = "body" in self._settled.get(ticket.ref, ())
            shown = self._described(shown, ticket, is_settled=is_settled)
        if shown.record.sharing is Sharing.PRIVATE and record.sharing is not Sharing.PRIVATE:
            self._warnings.append(
                f"The description of {ticket.label} was edited while that was private, "
                "so it is not sent. Empty it to get the board's."
            )
        quote = noted(shown.quote, self._reason(task), record.stage)
        if place.write(
            self._editor, quote, takes_in_answer=bool(answer), is_upgrade=record.version == 1
        ):
            self._rewritten.add(task)
        return shown

    def _conversation(self, shown: Shown, ticket: Ticket, answer: str) -> Shown:
        now, is_logged = self._context.now, self._context.archive
        return show_conversation(
            shown.quote, shown.record, ticket, answer, now, is_logged=is_logged
        )

    def _described(self, shown: Shown, ticket: Ticket, *, is_settled: bool) -> Shown:
        is_shared = "description" in self._context.share
        quote, record, *_ = show_description(
            shown.quote, shown.record, ticket, is_shared=is_shared, is_settled=is_settled
        )
        return shown._replace(quote=quote, record=record)

    def _mark_gone(self, line: TicketLine) -> None:
        task, record = line.task, line.record
        if record.stage != GONE and line.needs_ticket and not line.words_in_hidden_line:
            record = record._replace(stage=GONE)
            self._editor.replace_tags(task, self._profile.stage_tags, None)
        if record.version == 2 and not line.words_in_hidden_line:
            record = self._placing.ranked(line, record)
        if record != line.record:
            self._editor.set_hidden(task, self._profile.bot, record.to_fields(self._profile))
        reason = self._reason(task)
        if (
            not reason
            and record.stage == GONE
            and (line.said.unclear or line.said.needs_ticket or line.has_edited_description)
        ):
            reason = "Refused: this ticket was deleted or moved away."
        if write_note(self._editor, replace(line, record=record), reason):
            self._rewritten.add(task)

    def _is_old_copy(self, line: TicketLine) -> bool:
        """It needs a new base even if it agrees with the ticket, or its next edit would lose."""
        is_superseded = self._context.journal.is_superseded(line.record.ticket, line.record.at)
        return is_superseded and self._held.get(line.task.line, set()) <= {"answer"}

    def _show_state(self, line: TicketLine, ticket: Ticket) -> str | None:
        if "state" in self._held.get(line.task.line, ()):
            return line.record.stage
        task, shown = line.task, list(line.stage_tags())
        if task.checked != (ticket.state == CLOSED):
            self._editor.set_checked(task, ticket.state == CLOSED)
        if shown != ([ticket.stage] if ticket.stage else []):
            self._editor.replace_tags(task, shown, ticket.stage)
        return ticket.state

    def _show_title(self, line: TicketLine, ticket: Ticket) -> str | None:
        if "title" in self._held.get(line.task.line, ()):
            return line.record.title
        wanted, head = plain(ticket.title), line.task.head
        if line.title(ticket.label) != wanted:
            if head.markdown.count("](") > bool(head.link and ticket.url):
                self._log_overruled(ticket, f"title: {head.markdown}")
            self._editor.set_title(line.task, ticket.title, ticket.label, ticket.url)
        return line.record.title if line.record.has_title(wanted) else digest(wanted)

    def _placed(self, line: TicketLine, record: Record, ticket: Ticket) -> Record:
        held, placing = self._held.get(line.task.line, set()), self._placing
        if record.version == 1:
            held, placing = held | {"after", "parent", "order"}, placing._replace(share=())
        parent = self._index.parent_of(line.task, self._adopted_refs)
        return placing.show(line, record, ticket, parent, held)

    @cached_property
    def _adopted_refs(self) -> dict[int, str]:
        return {line: ticket.ref for line, ticket in self._adopted.items()}

    def _reason(self, task: Task) -> str | None:
        return " ".join(dict.fromkeys(self._reasons.get(task.line, ()))) or None

    def _rebased(self, record: Record, ticket: Ticket) -> Record:
        record = record.dated(ticket.updated_at)
        self._bases[ticket.ref] = record.at or ""
        return record

    def _hidden(self, record: Record) -> str:
        return spelling.hidden(self._profile.bot, record.to_fields(self._profile))

    # The Bot Log.

    def _log_exchange(self, ticket: Ticket, exchange: Exchange, *, is_old: bool) -> None:
        at, question, answer, _ = exchange
        entry = log_entry(at, f"{ticket.label} {ticket.title}", question, answer)
        self._events.append(Event("archived", ticket.label, question or flatten(answer)))
        if self._context.archive and not (is_old and self._is_logged(entry, ticket)):
            self._editor.log(entry)

    def _log_overruled(self, ticket: Ticket, words: str) -> None:
        entry = f"{ticket.label} {ticket.title} | The board's version stands. Your {words}"
        event = Event("overruled", ticket.label, words)
        if event not in self._logged:
            self._logged.add(event)
            self._events.append(event)
            self._log(entry)

    def _is_logged(self, entry: str, ticket: Ticket) -> bool:
        """An old copy of a ticket's lines can come back into a file that has a newer log."""
        said = wording(entry.partition(" | ")[2])
        start = f"{entry.partition(' ')[0]} {ticket.label} "
        return any(start in line and wording(line).endswith(said) for line in self._log_lines)

    @cached_property
    def _log_lines(self) -> list[str]:
        return re.findall(r"\d\dZ .* \| Q: .*", self._context.text)

    def _log(self, entry: str) -> None:
        self._editor.log(f"{self._context.now.astimezone(UTC):%Y-%m-%dT%H:%MZ} {entry}")
