import json
from pathlib import Path
from typing import get_args

import pytest
from jsonschema import Draft202012Validator

from clawban.core.errors import Code
from mdbridge.sync.report import Action
from tests.support import todo

SCHEMA = json.loads((Path(__file__).parents[2] / "config/output.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)


def check(shape, document):
    VALIDATOR.validate(document)
    VALIDATOR.evolve(schema=SCHEMA["$defs"][shape]).validate(document)
    return document


def test_the_schema_is_valid_and_knows_every_code_and_step():
    Draft202012Validator.check_schema(SCHEMA)

    assert set(SCHEMA["$defs"]["error"]["properties"]["code"]["enum"]) == set(Code)
    assert set(SCHEMA["$defs"]["step"]["properties"]["event"]["enum"]) == set(get_args(Action))


def test_real_output_fits(clawban):
    def run(shape, command):
        return check(shape, clawban.run(*command.split(), "--json").json)

    run("shown", "next")
    run("written", "start T-1")
    run("error", "next")
    run("written", "update T-1 --text Half.")
    run("written", "suggest T-1 --text Tax.")
    run("written", "ask T-1 --text Redis?")
    run("info", "next")
    run("info", "wait T-1 --timeout 0")
    assert run("sync", "sync")["steps"]
    run("board", "board")
    assert run("inbox", "inbox")["tickets"]
    todo.answer(clawban.todo, "T-1", "Postgres.")
    run("shown", "wait T-1 --timeout 0")
    run("shown", "show T-1 --all")
    run("page", "show T-1 --page 1")
    run("written", "complete T-1 --summary Done.")
    run("written", "comment T-1 --text Thanks.")
    run("written", "create --title Tax")
    run("written", "move T-2 --top")
    run("written", "edit T-2 --parent T-1 --due 2027-01-15")
    assert run("shown", "show T-2")["ticket"]["context"]
    assert run("listed", "list")["tickets"]
    run("written", "close T-2")
    run("error", "show")
    run("error", "show T-9")
    for command in ("reopen", "tidy", "doctor", "service systemd"):
        run("ok", command)
    run("ok", "skill install --dir skills")
    run("ok", "skill remind")
    with clawban.todo.open("a") as stream:
        stream.writelines(f"\n- [ ] Task {number} #agent\n" for number in range(11))
    assert run("sync", "sync")["held"]
    assert run("error", "doctor")["checks"]


@pytest.mark.parametrize(
    "damage", [{"stage": "done"}, {"id": 1}, {"updated_at": "today"}, {"comments": [{"id": "1"}]}]
)
def test_a_damaged_ticket_does_not_fit(clawban, damage):
    document = clawban.ok("show", "T-1")
    document["ticket"] |= damage

    assert not VALIDATOR.is_valid(document)
