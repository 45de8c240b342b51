"""The commands that look over a whole board, against `show`, which reads one ticket."""

from collections.abc import Iterator

from bench.boards import Shape, briefed, synced
from bench.lab import Lab
from bench.report import Row, worst_ratio
from bench.rounds import Contender, interleave


def measure(lab: Lab) -> Iterator[Row]:
    size = lab.plan.large
    quiet, edited = briefed(lab, Shape(size)), synced(lab, Shape(size))
    blocked, claimed = (synced(lab, Shape(size, relations="blockers")) for _ in range(2))
    measures = {
        "`inbox`, `list`, search, `board`": (
            3,
            [quiet.inbox, quiet.list, quiet.search, quiet.overview],
        ),
        "`inbox`, an unsynced edit": (3, [edited.inbox_after_an_answer, edited.inbox_after_a_note]),
        "The same, with the parser": (3, [edited.inbox_after_code]),
        "`inbox`, half blocked": (3, [blocked.inbox]),
        "`next --claim`, half blocked": (1.5, [claimed.claim]),
    }
    runs = [quiet.show, *(run for _, runs in measures.values() for run in runs)]
    took = interleave({run: Contender(run, lab.plan.some_turns) for run in runs})
    for name, (limit, runs) in measures.items():
        ratios = [took[run].seconds / took[quiet.show].seconds for run in runs]
        yield worst_ratio(name, limit, "`show`", ratios)
