"""Names what a change does to the means by which it is judged."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from clawban.work.git.trees import ATTRIBUTES, Tree
from clawban.work.proof import manifests
from clawban.work.proof.change import Change
from clawban.work.proof.definitions import Definition, Skip, skips_in, tests_in
from clawban.work.proof.patterns import matches
from clawban.work.text import as_code

_HOOKS = (
    *(".husky/", ".githooks/", ".pre-commit-config.y*ml", "{,.}lefthook*", ".lintstagedrc*"),
    *("{lint-staged,commitlint}.config.*", ".commitlintrc*", ".huskyrc*"),
)
_CI = (
    *("/.{github,gitea,forgejo}/{workflows,actions}/", ".gitlab-ci.yml", "/.gitlab/ci/"),
    *("/.{circleci,buildkite}/", "/.woodpecker*", "/.{travis,drone,cirrus}.yml", "Jenkinsfile"),
    *("azure-pipelines*.yml", "/bitbucket-pipelines.yml", "/{,.}appveyor.yml"),
)
_EXIT = r"\b(?:_?exit|SystemExit)\(0?\)"
_EXIT_ON_IMPORT = re.compile(rf"^(?![\s#/]).*{_EXIT}|\bos\._exit\(0\)", re.MULTILINE)
_ALIKE = 0.5
_WORD = r"[A-Z]?[a-z]+|[^\W_]"
_NAMED_FILES = 8

_Located = tuple[str, Definition]


def name_weakenings(change: Change, hooks: Sequence[str], config: Sequence[str]) -> list[str]:
    """Return a sentence for each kind. `hooks` and `config` are patterns for those folders."""
    # Rust keeps tests in the files of the code.
    files = [name for name in change.files if name in change.tests or name.endswith(".rs")]
    gone, renamed = _tests_gone(change, files)
    kinds = {
        "Deleted tests": [*gone, *_deleted_scripts(change)],
        "New skips": _new_skips(change, files, renamed),
        "New early exits": _new_exits(change),
        "Changed check scripts": change.check_scripts,
        "Changed hooks": _changed_hooks(change, hooks),
        "Changed git attributes": _among(change, [ATTRIBUTES]),
        "Changed CI files": _among(change, _CI),
        "Changed config": _among(change, config),
    }
    return [f"{kind}: {_listed(names)}." for kind, found in kinds.items() if (names := list(found))]


def _listed(names: Iterable[str]) -> str:
    """List files, each with how often it is named: "`a.py` (2), `b.py`"."""
    counts = sorted(Counter(names).items())
    shown = [as_code(name) + f" ({count})" * (count > 1) for name, count in counts[:_NAMED_FILES]]
    more = len(counts) - len(shown)
    return ", ".join(shown) + f" and {more} more" * (more > 0)


def _among(change: Change, patterns: Sequence[str]) -> list[str]:
    return [name for name in change.files if matches(name, patterns)]


def _tests_gone(change: Change, files: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return the file of each test that is gone, and the new names of those that were renamed."""
    run = list(filter(change.is_run_as_test, files))
    before, after = _tests(change.base, run), _tests(change.branch, run)
    renamed = {}
    # Those that stayed go first, so that none is taken for another test of the same name.
    for is_same in (_is_unchanged, _is_in_place, _is_moved, _is_renamed):
        gone = []
        for old in before:
            if new := next((each for each in after if is_same(old, each)), None):
                after.remove(new)
                renamed[old[1].name] = new[1].name
            else:
                gone.append(old)
        before = gone
    return [name for name, _ in before], renamed


def _tests(tree: Tree, files: list[str]) -> list[_Located]:
    return [(name, test) for name in files for test in tests_in(name, tree.text(name))]


def _is_unchanged(old: _Located, new: _Located) -> bool:
    return old[1] == new[1]


def _is_in_place(old: _Located, new: _Located) -> bool:
    return (old[0], old[1].name) == (new[0], new[1].name)


def _is_moved(old: _Located, new: _Located) -> bool:
    return old[1].name == new[1].name


def _is_renamed(old: _Located, new: _Located) -> bool:
    """Tell whether two tests have the same body, or are alike in both name and body."""
    (_, before), (_, after) = old, new
    # A body includes whatever follows it up to the next test.
    if before.body.startswith(after.body) or after.body.startswith(before.body):
        return True
    name = _likeness(before.name.removeprefix("test"), after.name.removeprefix("test"), _WORD)
    return name >= _ALIKE and _likeness(before.body, after.body, r"\w+|\S") >= _ALIKE


def _likeness(one: str, other: str, word: str) -> float:
    """Return the share of their words that two texts have in common, in the same order."""
    return SequenceMatcher(None, re.findall(word, one), re.findall(word, other)).ratio()


def _deleted_scripts(change: Change) -> Iterator[str]:
    """Yield the test files that are gone, and in which no single test can be told."""
    kept = {entry.blob for name in change.tests if (entry := change.branch.entries.get(name))}
    for name in filter(change.has_test_name, change.tests):
        is_gone = name not in change.branch.entries and change.base.entries[name].blob not in kept
        if is_gone and not tests_in(name, change.base.text(name)):
            yield name


def _new_skips(change: Change, files: list[str], renamed: dict[str, str]) -> Iterator[str]:
    before = Counter(
        Skip(skip.mark, renamed.get(skip.test, skip.test))
        for name in files
        for skip in skips_in(name, change.base.text(name))
    )
    for name in files:
        for skip in skips_in(name, change.branch.text(name)):
            before[skip] -= 1
            if before[skip] < 0:
                yield name


def _new_exits(change: Change) -> Iterator[str]:
    """Yield the files that can now end a test run with success before its tests have run."""
    for name in _among(change, ["*.{py,js,mjs,cjs,ts}"]):
        before, after = (
            len(_EXIT_ON_IMPORT.findall(tree.text(name))) for tree in (change.base, change.branch)
        )
        if after > before:
            yield name


def _changed_hooks(change: Change, folders: Sequence[str]) -> Iterator[str]:
    yield from _among(change, [*_HOOKS, *folders])
    for name in _among(change, [manifests.PACKAGE]):
        before, after = (
            manifests.hooks_in(tree.text(name)) for tree in (change.base, change.branch)
        )
        if before != after:
            yield name
