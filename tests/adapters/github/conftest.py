import shutil

import pytest

from clawban.adapters import Site, open_board
from clawban.core.tickets import Stage
from tests.fakes.github.api import SCHEMA_PATH
from tests.fakes.github.platform import GitHubPlatform
from tests.fakes.github.server import running_github
from tests.support.cli import Clawban


@pytest.fixture
def github():
    if not shutil.which("gh"):
        pytest.skip("needs gh on PATH")
    if not SCHEMA_PATH.exists():
        pytest.skip("needs GitHub's schema in .tools/: see docs/github.md")
    with running_github() as fake:
        yield fake


@pytest.fixture
def platform(github):
    return GitHubPlatform(github)


@pytest.fixture
def unconfigured(platform, tmp_path):
    return Clawban(tmp_path, platform.env)


@pytest.fixture
def clawban(unconfigured, platform):
    unconfigured.ok("setup", *platform.setup_args)
    platform.fake.requests.clear()
    return unconfigured


@pytest.fixture
def board(platform, tmp_path, monkeypatch):
    for name, value in platform.env.items():
        if value is None:
            monkeypatch.delenv(name)
        else:
            monkeypatch.setenv(name, value)
    settings = {"repo": "acme/shop", "project": {"owner": "acme", "number": 1}}
    return open_board("github", Site(settings, {stage: stage.value for stage in Stage}, tmp_path))
