import pytest

from tests.contract.steps import set_up
from tests.fakes.github.platform import GitHubPlatform
from tests.support.cli import Clawban
from tests.support.github import github_or_skip


@pytest.fixture
def platform():
    with github_or_skip() as fake:
        yield GitHubPlatform(fake)


@pytest.fixture
def machine(platform, tmp_path):
    """Sets up a project folder of its own for a login."""

    def set_up_for(login, *flags):
        (tmp_path / login).mkdir()
        clawban = Clawban(tmp_path / login, platform.fake.env(login))
        set_up(clawban, platform, *flags)
        return clawban

    return set_up_for
