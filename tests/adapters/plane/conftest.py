import os

import pytest

from tests.fakes.plane.platform import FakePlatform, RealPlatform
from tests.fakes.plane.server import running_plane


@pytest.fixture
def fake():
    with running_plane() as running:
        yield running


@pytest.fixture
def platform(fake):
    return FakePlatform(fake)


@pytest.fixture
def real_or_fake(fake):
    """A real server, if the environment names one."""
    if "CLAWBAN_TEST_PLANE_URL" in os.environ:
        real = RealPlatform()
        yield real
        real.call("DELETE", real.path)
    else:
        fake.world.page_size = 100
        yield FakePlatform(fake)


@pytest.fixture
def call_log(fake):
    return fake.calls
