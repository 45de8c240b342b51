"""A state machine of receipts and ticks: only what the person saw and ticked is accepted."""

import re
from itertools import pairwise

from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from clawban.core.acceptance import Receipt
from tests.proof import page
from tests.proof.life import Machine, NoLedger, ages, crash, moments, whole_pass
from tests.proof.scribbles import items

TICKET = "T-1"


class Reviews(Machine):
    def __init__(self, prepared):
        super().__init__(prepared, NoLedger)
        self.ticked = set()
        """The commits of the receipts that were the last on a line when it was saved ticked."""
        self.lapsed = set()
        """How many verdicts there were whenever it was reopened, which needs a new one."""
        self.a_receipt_comes(is_synced=True)

    @rule(is_synced=st.booleans())
    def a_receipt_comes(self, is_synced):
        commit = f"{next(self.serials):012x}".ljust(40, "f")
        self.use(lambda project: project.complete(TICKET, f"At `{commit}`.", Receipt(commit, True)))
        self.world.new_changes()
        if is_synced:
            self.sync()

    @rule(edit=st.sampled_from([page.toggle, page.toggle, page.answer]), age=ages)
    def person_saves(self, edit, age):
        self.save(edit, self.line_of(TICKET), age)
        for item in items(self.saved):
            if item.startswith(f"- [x] {TICKET} "):
                self.ticked.update(re.findall(r"`(\w{12})f{28}`", item)[-1:])

    @rule(age=ages, moment=moments)
    def a_tick_meets_a_crash(self, age, moment):
        self.person_saves(page.toggle, age)
        self.run_pass(whole_pass, moment, crash)
        self.sync()

    @rule()
    def an_unopposed_tick_accepts(self):
        self.sync()
        self.person_acts_on_the_board("in-progress", 0)
        self.a_receipt_comes(is_synced=True)
        self.person_saves(page.toggle, 0)
        self.sync()
        if self.world.tickets()[TICKET].stage == "closed":
            assert self.verdicts()[-1] == ("Accepted", max(self.ticked))
        else:
            assert "Overruled" in self.world.read()

    @invariant()
    def only_what_was_seen_and_ticked_is_accepted(self):
        verdicts = self.verdicts()
        assert {commit for _, commit in verdicts} <= self.ticked
        repeats = {n for n, (one, other) in enumerate(pairwise(verdicts), 1) if one == other}
        assert repeats <= self.lapsed
        if self.world.tickets()[TICKET].stage != "closed":
            self.lapsed.add(len(verdicts))

    def verdicts(self):
        said = "\n".join(text for _, text in self.world.comments(TICKET))
        return re.findall(r"(Accepted|No longer accepted):? `(\w+)`", said)
