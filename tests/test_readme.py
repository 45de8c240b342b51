"""Runs the README's examples, in order, as a new user would."""

import re
import shlex
from pathlib import Path

import pytest

from tests.work.shop import Shop

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
PLAN, RECEIPT = re.findall(r"```md\n(.*?)```", README, re.DOTALL)
SHOP = {"Makefile": "test:\n\tfor t in tests/*; do sh $$t || exit 1; done\n", "tests/a.sh": ""}
TABLE = {"orders.sql": "CREATE TABLE orders (id);\n", "tests/orders.sh": "test -s orders.sql\n"}


def examples():
    for block in re.findall(r"```sh\n(.*?)```", README, re.DOTALL):
        for line in block.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "clawban":
                yield arguments


@pytest.mark.slow
def test_the_way_from_a_goal_to_merged_work_goes_as_shown(tmp_path):
    shop = Shop(tmp_path)
    shop.thorough = False
    (shop.folder / "tests").mkdir()
    for name, text in SHOP.items():
        (shop.folder / name).write_text(text)
    shop.git("add", ".")
    shop.git("commit", "-m", "Add a check")
    shop.agent.follows(developer=[{"write": TABLE}])
    agent = ("--agent-command", shop.agent.command)
    setup, planning, night = examples()

    shop.ok(*setup)
    shop.configure(settle=0)
    shop.ok(*planning, *agent)
    assert "Store the cart" in shop.todo.read_text()
    shop.todo.write_text(PLAN)
    shop.ok(*night, *agent, "--no-pr")

    lines = [line.strip() for line in shop.todo.read_text().splitlines()]
    assert [line for line in map(str.strip, RECEIPT.splitlines()) if line not in lines] == []
    shop.todo.write_text(shop.todo.read_text().replace("[ ] T-2", "[x] T-2"))
    shop.ok("work", "land")
    assert shop.git("log", "--format=%s", "-1") == "Add the orders table\n"


def test_the_table_has_every_page():
    table = README.partition("\n## Docs\n")[2]

    assert set(re.findall(r"\(docs/(.*?)\)", table)) == {p.name for p in ROOT.glob("docs/*.md")}
