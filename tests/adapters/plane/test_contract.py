import pytest

from tests.contract.suite import BoardContract


@pytest.fixture
def platform(real_or_fake):
    return real_or_fake


class TestPlane(BoardContract):
    pass
