"""Runs the checks on the two mixtures of the base and the branch, and says what they show."""

from typing import NamedTuple

from clawban.work.git.trees import Tree
from clawban.work.job import Job
from clawban.work.proof.change import Change
from clawban.work.proof.runs import INIT, failures_on
from clawban.work.text import as_code


class Statement(NamedTuple):
    """One sentence of the proof."""

    text: str
    is_in_favour: bool = False


def try_mixtures(job: Job, change: Change) -> list[Statement]:
    """Return what the mixtures show. The checks must have passed on the branch."""
    statements = (_branchs_tests_on_base(job, change), _bases_tests_on_branch(job, change))
    return list(dict.fromkeys(filter(None, statements)))


def _branchs_tests_on_base(job: Job, change: Change) -> Statement | None:
    if not change.tests:
        return Statement(_untested(change))
    if not job.checks:
        return None
    mixture = change.mixture(code=change.base, tests=change.branch)
    failed = _failed(job, change, mixture, "trying the branch's tests on the base's code")
    if not failed:
        return Statement("No test fails without this change.")
    if not (telling := _telling(job, change, failed)):
        return _proves_nothing(failed)
    names = ", ".join(map(as_code, telling))
    return Statement(f"The branch's tests fail without this change: {names}.", is_in_favour=True)


def _bases_tests_on_branch(job: Job, change: Change) -> Statement | None:
    if not (job.checks and (change.tests or change.check_scripts)):
        return None
    mixture = change.mixture(code=change.branch, tests=change.base)
    if not mixture.differences(change.base):
        return None  # No code has changed.
    if not (
        failed := _failed(job, change, mixture, "trying the base's tests on the branch's code")
    ):
        text = "The base's own tests pass on this change."
        return Statement(text, is_in_favour=True) if change.base_has_tests else None
    if not _telling(job, change, failed):
        return _proves_nothing(failed)
    return Statement("The base's own tests fail on this change.")


def _failed(job: Job, change: Change, mixture: Tree, announcement: str) -> list[str]:
    """Return the checks that fail on a mixture. If it equals either side, that side's run tells."""
    sides = (side for side in (change.branch, change.base) if not side.differences(mixture))
    return list(failures_on(job, next(sides, mixture).commit, announcement))


def _telling(job: Job, change: Change, failed: list[str]) -> list[str]:
    """Return those of the failed checks that pass on the base. Only they tell of the change."""
    on_base = failures_on(job, change.base.commit, "trying the checks on the base")
    return [] if INIT in (*on_base, *failed) else [name for name in failed if name not in on_base]


def _proves_nothing(failed: list[str]) -> Statement:
    if INIT in failed:
        return Statement("`init` fails on a mixture with the base, so that proves nothing.")
    return Statement("The base fails its checks already, so a mixture with it proves nothing.")


def _untested(change: Change) -> str:
    def inline_tests(tree: Tree, name: str) -> str:
        return tree.text(name).partition("#[cfg(test)]")[2]

    rust = (name for name in change.files if name.endswith(".rs"))
    if any(inline_tests(change.base, name) != inline_tests(change.branch, name) for name in rust):
        return "The changed tests lie in the code's own files, so they were not tried on the base."
    return "No tests changed."
