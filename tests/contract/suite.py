"""The contract that every adapter passes, through the command line.

To test an adapter, inherit `BoardContract` and give it a `platform` fixture that returns a
`tests.support.platform.Platform`. Nothing here may depend on the shape of an id, on how a
platform stores text, or on how it hides a mark. Where outsiders can write, inherit `Outsiders` too.
"""

import pytest

from tests.contract.accepting import Accepting
from tests.contract.briefing import Briefing
from tests.contract.caching import Caching
from tests.contract.claiming import Claiming
from tests.contract.overseeing import Overseeing
from tests.contract.planning import Planning
from tests.contract.reading import Reading
from tests.contract.reopening import Reopening
from tests.contract.selecting import Selecting
from tests.contract.setting_aside import SettingAside
from tests.contract.speaking import Speaking
from tests.contract.steps import set_up
from tests.contract.todo_edits import TodoEdits
from tests.contract.todo_loop import TodoLoop
from tests.contract.writing import Writing
from tests.support.cli import Clawban


class BoardContract(
    Reading,
    Writing,
    Selecting,
    Claiming,
    Speaking,
    Planning,
    SettingAside,
    Overseeing,
    Briefing,
    Reopening,
    Caching,
    TodoLoop,
    TodoEdits,
    Accepting,
):
    @pytest.fixture
    def clawban(self, platform, tmp_path):
        folder = tmp_path / "project"
        folder.mkdir()
        clawban = Clawban(folder, platform.env)
        set_up(clawban, platform)
        platform.attach(folder)
        return clawban
