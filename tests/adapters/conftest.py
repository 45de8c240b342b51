import pytest

from tests.contract.steps import set_up
from tests.support.cli import Clawban


@pytest.fixture
def call_log():
    """The list in which the package's fake records its calls, for tests that count them."""
    return []


@pytest.fixture
def unconfigured(platform, tmp_path):
    return Clawban(tmp_path, platform.env)


@pytest.fixture
def clawban(unconfigured, platform, call_log):
    set_up(unconfigured, platform)
    call_log.clear()
    return unconfigured
