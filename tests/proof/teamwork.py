"""A state machine of plans that are typed and changed, and of agents who race for their tickets."""

import re
from contextlib import suppress

from hypothesis import strategies as st
from hypothesis.stateful import rule

from clawban.app.project import open_project
from clawban.core.tickets import Ticket
from tests.proof.boundaries import watched
from tests.proof.life import (
    OVERRULED,
    Crash,
    Machine,
    NoLedger,
    ages,
    crash,
    fail,
    moments,
    whole_pass,
)
from tests.support.cli import Clawban

_LINE = re.compile(r"(?m)^( *)(?:-|\d\.) \[ \] (T-\d+) .*")
_TOP_ITEM = re.compile(r"(?m)^- \[.\] T-\d+ .*\n(?:  .*\n)*")

places = st.integers(0, 6)


def _pick(pattern, text, where):
    found = list(pattern.finditer(text))
    return found[where % len(found)] if found else None


def _in_line(change):
    def edit(text, where, serial, other):
        if not (line := _pick(_LINE, text, where)):
            return text
        return text.replace(line[0], change(line[0], serial, _pick(_LINE, text, other)[2]))

    edit.__name__ = edit.__qualname__ = change.__name__
    return edit


@_in_line
def add_blocker(line, _serial, other):
    return line if f"after:{other} " in f"{line} " else f"{line} after:{other}"


@_in_line
def remove_blocker(line, *_):
    return re.sub(r" after:\S+", "", line, count=1)


@_in_line
def set_due(line, serial, _other):
    return f"{re.sub(r' due:[0-9-]+', '', line)} due:{2030 + serial}-01-01"


def drag(text, where, _serial, other):
    if not (item := _pick(_TOP_ITEM, text, where)):
        return text
    rest = text.replace(item[0], "")
    target = _pick(_TOP_ITEM, rest, other)
    at = target and (target.end() if other % 2 else target.start())
    return rest[:at] + item[0] + rest[at:] if target else text


def nest(text, where, *_):
    item = _pick(_TOP_ITEM, text, where)
    if item and any(each.end() == item.start() for each in _TOP_ITEM.finditer(text)):
        return text.replace(item[0], re.sub(r"(?m)^(?=.)", "  ", item[0]))
    return text


def unnest(text, where, *_):
    item = _pick(re.compile(r"(?m)^  - \[ \] T-.*\n(?:    .*\n)*(?!  )"), text, where)
    return text.replace(item[0], re.sub("(?m)^  ", "", item[0])) if item else text


def type_a_plan(text, _where, serial, _other):
    steps = "".join(f"  {n}. [ ] Step {serial}.{n} #agent\n" for n in (1, 2))
    return f"- [ ] Goal {serial} #agent\n{steps}\n{text}"


def type_a_plan_with_an_own_step(text, _where, serial, _other):
    steps = f"  1. [ ] Step {serial}.1\n  2. [ ] Secret {serial} #me\n  3. [ ] Step {serial}.3\n"
    return f"- [ ] Goal {serial} #agent\n{steps}\n{text}"


def type_a_plan_in_the_app(text, _where, serial, _other):
    steps = "".join(f"{'  ' * n}- [ ] {n}\\. Part {serial}\n" for n in (1, 2, 3))
    return f"- [ ] Goal {serial} #agent\n{steps}\n{text}"


def cancel_an_own_step(text, where, *_):
    step = _pick(re.compile(r"\[ \]( Secret \d+ #me)"), text, where)
    return text.replace(step[0], f"[-]{step[1]}") if step else text


@_in_line
def cancel(line, *_):
    return line.replace("[ ]", "[-]", 1)


@_in_line
def park(line, *_):
    return line.replace(" #later", "") if " #later" in line else f"{line} #later"


def reopen(text, *_):
    return re.sub(r"\[[x-]\] (?=T-\d)", "[ ] ", text, count=1)


def tick_an_own_step(text, where, *_):
    step = _pick(re.compile(r"\[ \]( Secret \d+ #me)"), text, where)
    return text.replace(step[0], f"[x]{step[1]}") if step else text


EDITS = [add_blocker, remove_blocker, set_due, drag, drag, nest, unnest, type_a_plan]
EDITS += [type_a_plan_with_an_own_step, tick_an_own_step, cancel_an_own_step]
EDITS += [type_a_plan_in_the_app, cancel, park, reopen]
edits = st.sampled_from(EDITS)


class Teamwork(Machine):
    def __init__(self, prepared):
        super().__init__(prepared, NoLedger)
        self.dealt_with = []
        for _ in range(2):
            self.agent_creates()
        self.sync()

    @rule(edit=edits, at=places, other=places, age=ages)
    def person_edits_the_plan(self, edit, at, other, age):
        self.save(edit, at, age, other)
        saved = self.saved
        self.sync()
        if "Not sent" not in (text := self.world.read()) and OVERRULED not in text:
            self.dealt_with.append(saved)

    @rule(edit=edits, at=places, other=places, moment=moments, event=st.sampled_from([crash, fail]))
    def a_pass_is_cut_off(self, edit, at, other, moment, event):
        self.save(edit, at, 0, other)
        self.run_pass(whole_pass, moment if event is crash else ("board", moment[1]), event)

    @rule(edit=edits, at=places, other=places)
    def a_dry_run_lists_what_the_pass_then_does(self, edit, at, other):
        self.save(edit, at, 0, other)
        known, reports = self.world.tickets(), []
        self.use(lambda project: reports.append(project.sync.run(dry_run=True)))
        self.run_pass(lambda project: reports.append(whole_pass(project)))
        told, done = (repr(report.events) for report in reports)
        for new in self.world.tickets().keys() - known:
            done = re.sub(rf"{new}\b", "(new)", done)
        assert told == done

    @rule(edit=st.sampled_from([add_blocker, set_due, drag, nest]), at=places, other=places)
    def a_fresh_edit_is_applied_or_explained(self, edit, at, other):
        self.sync()
        before, old = self.world.read(), self.world.order()
        self.save(edit, at, 0, other)
        saved = self.saved
        self.sync()
        text, plan, tickets = self.world.read(), self.world.plan(), self.world.tickets()
        if "Not sent" in text or (OVERRULED in text and not self.journal_is_whole):
            return
        old_lines = before.split("\n")
        for line in (each for each in _LINE.finditer(saved) if each[0] not in old_lines):
            relations = plan[line[2]]
            if edit is add_blocker:
                assert line[0].rpartition("after:")[2] in relations.blockers
            elif edit is set_due:
                assert line[0].endswith(f"due:{relations.due}")
            elif not line[0].startswith("   ") and f"\n{line[0][2:]}" in f"\n{before}":
                above = re.findall(r"(?m)^- \[.\] (T-\d+)", saved[: line.start()])
                assert relations.parent == above[-1]

        def backlog(names):
            return [name for name in names if tickets[name].stage == "backlog"]

        shown, dragged = ([line[2] for line in _LINE.finditer(e)] for e in (before, saved))
        if backlog(old) == backlog(shown) == shown:
            assert backlog(self.world.order()) == dragged

    @rule(change=st.integers(0, 5), at=places, other=places)
    def the_plan_changes_on_the_board(self, change, at, other):
        name, second = self.ticket(at), self.ticket(other)
        blocker = min(self.world.plan()[name].blockers, default=second)
        arguments = [
            ("move", name, "--top"),
            ("edit", name, "--after", second),
            ("edit", name, "--not-after", blocker),
            ("edit", name, "--parent", second),
            ("edit", name, "--no-parent"),
            ("edit", name, "--due", "none"),
        ][change]
        assert Clawban(self.world.folder).run(*arguments).exit_code in (0, 2, 5)

    @rule(which=places, change=st.integers(0, 5), at=places, other=places)
    def an_old_copy_undoes_nothing(self, which, change, at, other):
        if not self.dealt_with:
            return
        self.sync()
        self.the_plan_changes_on_the_board(change, at, other)
        before = self.world.plan(), self.world.order()
        self.world.restore(self.dealt_with[which % len(self.dealt_with)])
        self.sync()
        assert (self.world.plan(), self.world.order()) == before

    @rule(edit=edits, at=places, other=places, forgotten=st.booleans())
    def a_copy_returns_after_the_board_went_back(self, edit, at, other, forgotten):
        self.sync()
        restore = self.world.plan_as_it_is()
        self.save(edit, at, 0, other)
        copy = self.saved
        self.sync()
        if "Not sent" in self.world.read():
            return
        restore()
        if forgotten:
            self.something_is_deleted("state")
        before = self.world.plan(), self.world.order()
        self.world.write(copy)
        self.sync()
        assert (self.world.plan(), self.world.order()) == before

    @rule(at=places)
    def an_own_step_holds_the_next_one_until_it_is_ticked(self, at):
        self.save(type_a_plan_with_an_own_step, at, 0, at)
        serial = re.search(r"Secret (\d+)", self.saved)[1]
        for stage, edit in (("blocked", tick_an_own_step), ("backlog", None)):
            self.sync()
            stages = {each.title: each.stage for each in self.world.tickets().values()}
            if "Not sent" in self.world.read():
                return
            assert stages[f"Step {serial}.3"] == stages[f"Goal {serial}"] == stage
            assert not any("Secret" in title for title in stages)
            if edit:
                self.save(edit, 0, 0, at)  # The new plan is at the top.

    @rule(edits=st.lists(st.sampled_from([cancel, park, reopen]), min_size=1, max_size=4))
    def no_detour_gets_a_step_past_an_own_step(self, edits):
        self.save(type_a_plan_with_an_own_step, 0, 0, 0)
        serial = re.search(r"Secret (\d+)", self.saved)[1]
        self.sync()
        for edit in edits:
            if "Not sent" in self.world.read():
                return
            self.save(edit, 2, 0, 0)  # The new plan is at the top, and this is its last ticket.
            self.sync()
            stages = {each.title: each.stage for each in self.world.tickets().values()}
            assert stages[f"Step {serial}.3"] in ("blocked", "closed")

    @rule(moment=st.integers(0, 24), dies=st.booleans())
    def two_agents_race(self, moment, dies):
        self.two_agents_race_at(moment, dies)

    def two_agents_race_at(self, moment, dies):
        """The second runs from start to end at some point in the first one's call."""
        won, reached = {}, []

        def claim():
            agent = f"agent-{next(self.serials)}"
            with open_project(self.world.folder, agent=agent) as project:
                if isinstance(found := project.next(claim=True), Ticket):
                    assert found.card.id not in won
                    won[found.card.id] = agent

        def reach(boundary):
            reached.extend([boundary] if boundary.place.startswith("board") else [])
            if len(reached) == moment + 1 and reached[-1] is boundary:
                claim()
                if dies:
                    crash()

        self.sync()
        with suppress(Crash), watched(reach):
            claim()
        for name, agent in won.items():
            assert self.is_ready(name)
            with open_project(self.world.folder) as project:
                assert project.show(name).claim.agent == agent
        return won

    def run_pass(self, use_case, *interruption):
        """No part of a typed plan reaches the backlog before its relations."""
        before = self.world.tickets()
        super().run_pass(use_case, *interruption)
        plan, tickets = self.world.plan(), self.world.tickets()
        by_title = {ticket.title: name for name, ticket in tickets.items()}
        for title, name in by_title.items():
            if name not in before and title.startswith("Step") and tickets[name].stage == "backlog":
                assert plan[name].parent == by_title[f"Goal {title[5:-2]}"]
                assert title.endswith("1") or by_title[f"{title[:-1]}1"] in plan[name].blockers

    def is_ready(self, name):
        plan, tickets = self.world.plan(), self.world.tickets()
        awaited = {child for child, relations in plan.items() if relations.parent == name}
        while name:
            awaited, name = awaited | plan[name].blockers, plan[name].parent
        return all(tickets[each].stage == "closed" for each in awaited)
