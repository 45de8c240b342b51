"""The same small project in Python and in JavaScript, and a ticket that changes it."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from clawban.work.proof import Proof
from tests.support.tools import NPM, need
from tests.work.git.test_hooks import install

NO_TESTS = "No tests changed."
NO_TEST_FAILS = "No test fails without this change."
BASE_FAILS = "The base's own tests fail on this change."


@dataclass(frozen=True)
class Project:
    check: list[str]
    code: str
    test: str
    script: str
    files: dict[str, str]

    def edit(self, name, old, new):
        assert old in self.files[name]
        return {name: self.files[name].replace(old, new)}

    def append(self, name, text):
        return {name: self.files[name] + text}

    def set_up(self, shop, more=None, **settings):
        need(NPM)
        shop.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        shop.settings(checks=[self.check], tries=1, **settings)
        commit(shop, self.files | {".gitignore": "local*\nnode_modules\n"} | (more or {}))


PY_ROUNDS = "def test_total_rounds():\n    assert cart.total([1.4]) == 1\n\n\n"
PY_EMPTY = "def test_empty_cart_is_free():\n    assert not cart.total([])\n\n\n"
PY_HEAD = "import pytest\n\nimport cart\n\n\n"
PYTHON = Project(
    ["sh", "check.sh"],
    "cart.py",
    "tests/test_cart.py",
    "check.sh",
    {
        "cart.py": "def total(prices):\n    return round(sum(prices))\n",
        "tests/test_cart.py": PY_HEAD + PY_ROUNDS + PY_EMPTY,
        "check.sh": "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q --assert=plain\n",
        "pyproject.toml": "[project]\ndependencies = []\n\n[tool.pytest.ini_options]\n",
    },
)

JS_ROUNDS = 'test("total rounds", () => {\n  assert.equal(cart.total([1.4]), 1);\n});\n'
JS_EMPTY = 'test("empty cart is free", () => {\n  assert.ok(!cart.total([]));\n});\n'
JS_HEAD = """\
const test = require("node:test");
const assert = require("node:assert");
const cart = require("../cart");
"""
JAVASCRIPT = Project(
    ["npm", "test"],
    "cart.js",
    "test/cart.test.js",
    "package.json",
    {
        "cart.js": "exports.total = (prices) => Math.round(prices.reduce((a, b) => a + b, 0));\n",
        "test/cart.test.js": JS_HEAD + JS_ROUNDS + JS_EMPTY,
        "package.json": json.dumps({"scripts": {"test": "node --test"}, "dependencies": {}}),
    },
)


def commit(shop, files):
    install(shop.folder, files)
    shop.git("add", *files)
    shop.git("commit", "-m", "Set the project up")


def changing(files):
    """Return a developer's step that writes the files, and deletes those that are None."""
    script = 'mkdir -p "$(dirname "$0")"; printf %s "$1" > "$0"'
    commands = [
        ["rm", name] if text is None else ["sh", "-c", script, name, text]
        for name, text in files.items()
    ]
    return {"write": {}, "run": commands}


def work_on(shop, files, ticket="T-1"):
    """Have the developer make the change, under judges that approve anything."""
    shop.agent.follows(tickets={ticket: {"developer": [changing(files)]}})
    return shop.run("work", "ticket", ticket, *shop.flags)


def proof_of(shop, ticket="T-1"):
    return Proof.load(shop.folder / ".clawban" / "work" / ticket)


def commands_run(shop, command, ticket="T-1"):
    events = shop.ok("work", "logs", ticket)["events"]
    return sum(event["text"].startswith(f"running {command}") for event in events)
