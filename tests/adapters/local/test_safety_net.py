from clawban.bridge import catalog
from tests.contract.steps import next_id
from tests.support.cli import Clawban
from tests.sync.steps import on_board


def test_an_idle_next_finds_a_reply_that_was_never_reported(tmp_path, monkeypatch):
    clawban = Clawban(tmp_path)
    clawban.ok("setup", "--adapter", "local")
    clawban.ok("create", "--title", "Keep carts")
    clawban.ok("ask", "T-1", "--text", "Redis or Postgres?")
    assert next_id(clawban) is None
    on_board(clawban, "DROP TRIGGER comment_added")
    clawban.ok("comment", "T-1", "--text", "Postgres")
    assert next_id(clawban) is None

    monkeypatch.setattr(catalog, "FULL_READ_SECONDS", 0)

    assert next_id(clawban) == "T-1"
