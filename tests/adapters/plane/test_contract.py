import pytest

from tests.contract.outsiders import Outsiders
from tests.contract.suite import BoardContract


class TestPlane(BoardContract):
    @pytest.fixture
    def platform(self, real_or_fake):
        return real_or_fake


class TestPlaneOutsiders(Outsiders):
    """Only the fake has outsiders, since they write through no route of this API."""
