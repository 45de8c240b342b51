import pytest

from tests.support.cli import Clawban


@pytest.fixture
def clawban(tmp_path):
    """A local board whose T-1 asks a question, mirrored to the todo file."""
    clawban = Clawban(tmp_path)
    clawban.ok("setup", "--adapter", "local")
    clawban.configure(settle=0)
    clawban.ok("create", "--title", "Keep carts", "--body", "Carts are lost on restart.")
    clawban.ok("ask", "T-1", "--text", "Redis or Postgres?")
    clawban.ok("sync")
    return clawban
