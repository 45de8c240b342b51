"""The fake GitHub, for tests that cannot run without the real `gh`."""

import shutil

import pytest

from tests.fakes.github.api import SCHEMA_PATH
from tests.fakes.github.server import running_github


def github_or_skip():
    if not shutil.which("gh"):
        pytest.skip("needs gh on PATH")
    if not SCHEMA_PATH.exists():
        pytest.skip("needs GitHub's schema in .tools/: see docs/github.md")
    return running_github()
