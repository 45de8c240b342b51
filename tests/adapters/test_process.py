import sys

import pytest

from clawban.adapters import process
from clawban.core.errors import TransientError


def test_a_silent_program_is_given_up_on(monkeypatch):
    monkeypatch.setattr(process, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(TransientError, match="gave no answer") as raised:
        process.run([sys.executable, "-c", "import time; time.sleep(600)"])
    assert raised.value.code == "unreachable"
