import os

import pytest

from tests.contract.outsiders import Outsiders
from tests.contract.suite import BoardContract
from tests.fakes.linear.platform import FakePlatform, RealPlatform


class TestLinearTeam(BoardContract):
    @pytest.fixture
    def platform(self, linear):
        if "CLAWBAN_TEST_LINEAR_TEAM" not in os.environ:
            yield FakePlatform(linear)
            return
        ids = (os.environ[f"CLAWBAN_TEST_LINEAR_{name}"] for name in ("TEAM", "VIEW", "COLLEAGUE"))
        real = RealPlatform(*ids)
        assert real.titles() == [], "The tests delete the team's issues, so it has to be empty."
        yield real
        real.delete_all()


class TestLinearProjectThroughTheOtherCli(BoardContract, Outsiders):
    @pytest.fixture
    def platform(self, linear):
        return FakePlatform(linear, "linear-cli", as_project=True)
