"""A branch's change, with its files sorted into tests, check scripts and the rest."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from clawban.app.config.work import Command
from clawban.work.git.trees import Tree
from clawban.work.package import WHOLE_REPOSITORY, Package
from clawban.work.proof import manifests
from clawban.work.proof.definitions import tests_in
from clawban.work.proof.named_files import NamedFiles
from clawban.work.proof.patterns import matches

_TEST_NAMES = (
    *("test_*.py", "*_test.py", "*.{test,spec,cy}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"),
    *("test.{js,mjs,cjs,ts,sh}", "test-*.{js,mjs,cjs,sh}", "*{-,_}test.{js,mjs,cjs,ts,sh}"),
    *("*_test.{go,rb,exs,dart,c,cc,cpp}", "*_spec.rb", "*{Test,Tests}.{java,kt,cs,php,swift}"),
    "*.bats",
)
_TEST_FOLDERS = (
    *("test/", "tests/", "Tests/", "*.Tests/", "spec/", "e2e/", "cypress/", "testdata/"),
    *("__tests__/", "__mocks__/", "__snapshots__/"),
)
_CHECKERS_FILES = (
    *("pytest.{ini,toml}", ".pytest.{ini,toml}", "tox.{ini,toml}", "noxfile.py", ".coveragerc"),
    *("sitecustomize.py", "{,.}mypy.ini", "{,.}ruff.toml", ".flake8", "pyrightconfig.json"),
    *("{jest,vitest,playwright,cypress,ava,eslint}.config.*", "{jest,vitest}.setup.*"),
    *(".{mocharc,eslintrc,eslintignore,c8rc,nycrc}*", "karma.conf.*", ".rspec", "phpunit.xml*"),
    *(".golangci.*", "nextest.toml"),
)
_STEERS_PYTEST = re.compile(r"\bpytest_\w+|collect_ignore|autouse|exit\(")
"""A `conftest.py` without these has only fixtures, and is a test file like any other."""
_WHERE_TESTS_ARE = re.compile(
    r"""\b(?:python_files|testpaths|testMatch|roots|spec|include|files)["']?
        \s*[=:]\s*(\[[^\]]*|.*(?:\n[ \t]+.*)*)""",
    re.VERBOSE,
)


class Change:
    def __init__(
        self,
        base: Tree,
        branch: Tree,
        checks: Sequence[Command],
        patterns: Sequence[str],
        package: Package = WHOLE_REPOSITORY,
    ) -> None:
        """`patterns` are those of `work.tests`."""
        self.base = base
        self.branch = branch
        self.files = base.differences(branch)
        self._ruled_in = package.patterns(each for each in patterns if not each.startswith("!"))
        self._ruled_out = package.patterns(each[1:] for each in patterns if each.startswith("!"))
        self._package = package
        self._named = (NamedFiles(base), NamedFiles(branch))
        for named in self._named:
            for check in checks:
                named.follow([check], package.path)
        self._npm_scripts = {script for named in self._named for script in named.npm_scripts}

    @cached_property
    def tests(self) -> list[str]:
        """The changed test files, with their helpers and data."""
        return list(filter(self._is_test, self.files))

    @cached_property
    def check_scripts(self) -> list[str]:
        """The changed files that decide which tests run, and what counts as a pass."""
        return list(filter(self._is_check_script, self.files))

    @property
    def base_has_tests(self) -> bool:
        return any(map(self._is_test, self.base.entries))

    def is_run_as_test(self, name: str) -> bool:
        """Tell whether a runner would find the tests in a test file. pytest goes by its name."""
        return not name.endswith(".py") or matches(name, [*_TEST_NAMES, *self._python_names])

    def has_test_name(self, name: str) -> bool:
        return matches(name, _TEST_NAMES)

    def mixture(self, code: Tree, tests: Tree) -> Tree:
        """Return the files of `code`, with the test files and check scripts of `tests`."""
        taken = {name: tests.entries.get(name) for name in (*self.tests, *self.check_scripts)}
        for name in filter(manifests.is_manifest, self.check_scripts):
            if name in code.entries:
                own, other = code.text(name), tests.text(name)
                mixed = manifests.with_check_settings(name, own, other, self._npm_scripts)
                is_all = mixed == manifests.with_check_settings(
                    name, other, other, self._npm_scripts
                )
                taken[name] = tests.entries.get(name) if is_all else code.store(mixed)
        return code.with_files(taken)

    def _is_test(self, name: str) -> bool:
        if matches(name, self._ruled_out):
            return False
        if matches(name, [*_TEST_FOLDERS, *_TEST_NAMES, "conftest.py", *self._ruled_in]):
            return True
        # A folder that is given to a test runner may hold the code too.
        patterns = self._python_names if name.endswith(".py") else self._configured
        texts = (tree.text(name) for tree in (self.base, self.branch))
        is_named = f"/{name}" in self._configured and not self._is_check_script(name)
        return is_named or (matches(name, patterns) and any(tests_in(name, t) for t in texts))

    def _is_check_script(self, name: str) -> bool:
        if matches(name, self._ruled_out):
            return False
        texts = (tree.text(name) for tree in (self.base, self.branch))
        if manifests.is_manifest(name):
            before, after = (self._check_settings(name, text) for text in texts)
            return before != after
        if matches(name, ["conftest.py"]):
            return any(map(_STEERS_PYTEST.search, texts))
        if any(name in named.scripts for named in self._named):
            return not (self.has_test_name(name) and any(tests_in(name, text) for text in texts))
        return matches(name, _CHECKERS_FILES)

    def _check_settings(self, name: str, text: str) -> str:
        return manifests.check_settings(name, text, self._npm_scripts)

    @cached_property
    def _configured(self) -> set[str]:
        """The patterns by which the checks, or their test runners' settings, find tests."""
        found = {pattern for named in self._named for pattern in named.tests}
        configured, folders = set[str](), {"", self._package.path}
        for tree in (self.base, self.branch):
            for name in (name for name in tree.entries if posixpath.dirname(name) in folders):
                if manifests.is_manifest(name):
                    configured |= _patterns_in(self._check_settings(name, tree.text(name)))
                elif matches(name, _CHECKERS_FILES):
                    configured |= _patterns_in(tree.text(name))
        return found.union(self._package.patterns(configured))

    @property
    def _python_names(self) -> list[str]:
        """The further names under which unittest and pytest find tests."""
        given = (*self._configured, *self._ruled_in)
        return ["test*.py", *(each for each in given if each.endswith(".py"))]


def _patterns_in(settings: str) -> set[str]:
    values = " ".join(_WHERE_TESTS_ARE.findall(settings)).replace("<rootDir>", "")
    return set(re.findall(r"(?:[\w.*/?-]|\{[\w,]*\})+", values))
