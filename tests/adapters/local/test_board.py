import json

import pytest

from tests.contract.steps import next_id
from tests.contract.suite import BoardContract
from tests.support.local import LocalPlatform


def in_parallel(clawban, *command):
    processes = [clawban.spawn(*command, "--json") for _ in range(6)]
    outputs = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0] * 6, outputs
    return [json.loads(stdout) for stdout, _ in outputs]


class TestLocalBoard(BoardContract):
    @pytest.fixture
    def platform(self):
        return LocalPlatform()

    def test_parallel_creates_get_distinct_ids(self, clawban):
        replies = in_parallel(clawban, "create", "--title", "Dark mode")

        assert {reply["ticket"]["id"] for reply in replies} == {f"T-{n}" for n in range(1, 7)}

    def test_parallel_repeats_write_once(self, clawban, platform):
        for command in (
            ("create", "--title", "Dark mode", "--key", "dark"),
            ("update", "T-1", "--text", "Halfway", "--key", "half"),
            ("ask", "T-1", "--text", "Which colour?"),
        ):
            assert sum(reply["changed"] for reply in in_parallel(clawban, *command)) == 1, command

        assert (platform.titles(), len(platform.comments("T-1"))) == (["Dark mode"], 2)

    def test_an_id_is_never_reused(self, clawban, platform):
        clawban.ok("create", "--title", "Keep carts")
        platform.sql("DELETE FROM tickets")

        ticket = clawban.ok("create", "--title", "Dark mode")["ticket"]

        assert (ticket["id"], ticket["url"]) == ("T-2", None)

    def test_equal_positions_go_by_id(self, clawban, platform):
        for _ in range(11):
            platform.add_ticket("Keep carts")
        platform.sql("UPDATE tickets SET position = 1")
        platform.close("T-1")

        assert next_id(clawban) == "T-2"

    @pytest.mark.parametrize("verb", [("next",), ("show", "T-1"), ("ask", "T-1", "--text", "?")])
    def test_a_verb_imports_no_slow_library(self, clawban, platform, verb):
        platform.add_ticket("Keep carts")
        clawban.ok("next")
        clawban.env["PYTHONPROFILEIMPORTTIME"] = "1"

        process = clawban.spawn(*verb)
        imported = {line.split()[-1] for line in process.communicate()[1].splitlines()}

        assert process.returncode == 0
        assert "click" in imported
        assert not imported & {"pydantic", "markdown_it", "watchdog"}
