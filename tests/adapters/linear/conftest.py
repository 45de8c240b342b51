import json

import pytest

from clawban.adapters import Site, open_board
from clawban.core.tickets import Stage
from tests.fakes.linear.platform import FakePlatform
from tests.fakes.linear.server import running_linear


@pytest.fixture
def linear():
    with running_linear() as fake:
        yield fake


@pytest.fixture
def platform(linear):
    return FakePlatform(linear)


@pytest.fixture
def call_log(linear):
    return linear.requests


@pytest.fixture
def board(clawban, platform, monkeypatch):
    monkeypatch.setenv("CLAWBAN_LINEAR", platform.env["CLAWBAN_LINEAR"])
    config = json.loads((clawban.folder / "config" / "clawban.json").read_text())
    stages = {stage: config["stages"][stage.word] for stage in Stage}
    return open_board("linear", Site(config["board"], stages, clawban.folder))
