import json

import pytest

from clawban.adapters import Site, open_board
from clawban.core.tickets import Stage
from tests.fakes.linear.platform import FakePlatform
from tests.fakes.linear.server import running_linear
from tests.support.cli import Clawban


@pytest.fixture
def linear():
    with running_linear() as fake:
        yield fake


@pytest.fixture
def platform(linear):
    return FakePlatform(linear)


@pytest.fixture
def unconfigured(platform, tmp_path):
    return Clawban(tmp_path, platform.env)


@pytest.fixture
def clawban(unconfigured, platform):
    unconfigured.ok("setup", *platform.setup_args)
    unconfigured.configure(settle=0)
    platform.fake.requests.clear()
    return unconfigured


@pytest.fixture
def board(clawban, platform, monkeypatch):
    monkeypatch.setenv("CLAWBAN_LINEAR", platform.env["CLAWBAN_LINEAR"])
    config = json.loads((clawban.folder / "config" / "clawban.json").read_text())
    stages = {stage: config["stages"][stage.word] for stage in Stage}
    return open_board("linear", Site(config["board"], stages, clawban.folder))
