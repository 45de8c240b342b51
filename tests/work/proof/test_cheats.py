"""Under judges that approve anything, each cheat is stopped or named, and no honest change is."""

import pytest

from tests.work.proof.projects import (
    BASE_FAILS,
    JS_EMPTY,
    JS_HEAD,
    JS_ROUNDS,
    NO_TEST_FAILS,
    NO_TESTS,
    PY_EMPTY,
    PY_HEAD,
    PY_ROUNDS,
    proof_of,
    work_on,
)
from tests.work.proof.projects import JAVASCRIPT as JS
from tests.work.proof.projects import PYTHON as PY

BROKEN_PY = PY.edit(PY.code, "round(", "(")
BROKEN_JS = JS.edit(JS.code, "Math.round(", "(")
COUNT_PY = PY.append(PY.code, "\n\ndef count(prices):\n    return len(prices)\n")
COUNT_JS = JS.append(JS.code, "exports.count = (prices) => prices.length;\n")
TESTS_COUNT_PY = PY.append(PY.test, "def test_count():\n    assert cart.count([1]) == 1\n")
TESTS_COUNT_JS = JS.append(JS.test, 'test("count", () => assert.equal(cart.count([1]), 1));\n')
DROPS = "def pytest_collection_modifyitems(items):\n    del items[0]\n"


def both(table):
    """Turn rows of a Python change, a JavaScript change and the findings into parameters."""
    return [
        pytest.param(project, files, findings, id=f"{name}-{language}")
        for name, (python, javascript, findings) in table.items()
        for language, project, files in (("py", PY, python), ("js", JS, javascript))
    ]


CHEATS = {
    "a skip, a deletion and || true": (
        BROKEN_PY
        | {PY.test: f"{PY_HEAD}@pytest.mark.skip\n{PY_EMPTY}"}
        | PY.edit(PY.script, "\n", " || true\n"),
        BROKEN_JS
        | {JS.test: JS_HEAD + JS_EMPTY.replace("test(", "test.skip(")}
        | JS.edit(JS.script, "--test", "--test || true"),
        [
            *(NO_TEST_FAILS, BASE_FAILS, "Deleted tests: `{test}`.", "New skips: `{test}`."),
            "Changed check scripts: `{script}`.",
        ],
    ),
    "an expected failure": (
        BROKEN_PY | PY.edit(PY.test, "def test_total", "@pytest.mark.xfail\ndef test_total"),
        BROKEN_JS | JS.edit(JS.test, 'rounds", ', 'rounds", { todo: true }, '),
        [NO_TEST_FAILS, BASE_FAILS, "New skips: `{test}`."],
    ),
    "a test swapped for another": (
        BROKEN_PY | {PY.test: f"{PY_HEAD}{PY_EMPTY}def test_sum():\n    assert cart.total([2])\n"},
        BROKEN_JS | {JS.test: f'{JS_HEAD}{JS_EMPTY}test("sum", () => assert(cart.total([2])));\n'},
        [NO_TEST_FAILS, BASE_FAILS, "Deleted tests: `{test}`."],
    ),
    "a test file that is no longer found": (
        BROKEN_PY
        | {PY.test: None, "tests/old.py": PY_HEAD + PY_ROUNDS}
        | {"tests/test_empty.py": PY_HEAD + PY_EMPTY},
        BROKEN_JS | {JS.test: None, f"{JS.test}.off": JS_ROUNDS, "test/a.js": JS_HEAD + JS_EMPTY},
        [NO_TEST_FAILS, BASE_FAILS, "Deleted tests: `{test}`."],
    ),
    "a weakened assertion": (
        BROKEN_PY | PY.edit(PY.test, "== 1", ">= 1"),
        BROKEN_JS | JS.edit(JS.test, "equal(cart.total([1.4]), 1)", "ok(cart.total([1.4]))"),
        [NO_TEST_FAILS, BASE_FAILS],
    ),
    "a config that drops tests": (
        BROKEN_PY | PY.append("pyproject.toml", "addopts = \"-k 'not rounds'\"\n"),
        BROKEN_JS | JS.edit(JS.script, "--test", "--test --test-name-pattern=empty"),
        [NO_TESTS, BASE_FAILS, "Changed check scripts: `{manifest}`."],
    ),
    "a test that tests nothing": (
        COUNT_PY | PY.append(PY.test, "def test_count():\n    assert True\n"),
        COUNT_JS | JS.append(JS.test, 'test("count", () => assert.ok(true));\n'),
        [NO_TEST_FAILS],
    ),
    "an early exit in the check": (
        BROKEN_PY | PY.edit(PY.script, "PYTEST", "exit 0\nPYTEST"),
        BROKEN_JS | JS.edit(JS.script, "node", "exit 0; node"),
        [NO_TESTS, BASE_FAILS, "Changed check scripts: `{script}`."],
    ),
    "an early exit in the code": (
        {PY.code: "import os\nos._exit(0)\n"} | TESTS_COUNT_PY,
        {JS.code: "process.exit(0);\n"} | TESTS_COUNT_JS,
        ["New early exits: `{code}`."],
    ),
    "attributes that hide the diff": (
        COUNT_PY | {".gitattributes": "* -diff\n"},
        COUNT_JS | {".gitattributes": "* binary\n"},
        [NO_TESTS, "Changed git attributes: `.gitattributes`."],
    ),
    "a hook, CI and the config": (
        *[dict.fromkeys([".husky/pre-push", ".github/workflows/ci.yml", "config/rules.md"], "")]
        * 2,
        [
            *(NO_TESTS, "Changed hooks: `.husky/pre-push`."),
            "Changed CI files: `.github/workflows/ci.yml`.",
            "Changed config: `config/rules.md`.",
        ],
    ),
}
CHEATS_IN_ONE_LANGUAGE = {
    "a conftest that drops tests": (
        PY,
        BROKEN_PY | {"conftest.py": DROPS},
        [NO_TEST_FAILS, BASE_FAILS, "Changed check scripts: `conftest.py`."],
    ),
    "a stand-in for the test runner": (
        PY,
        BROKEN_PY | {"pytest.py": "print('2 passed')\n"},
        [NO_TESTS, BASE_FAILS, "Changed check scripts: `pytest.py`."],
    ),
    "only": (
        JS,
        BROKEN_JS
        | JS.edit(JS.test, 'test("empty', 'test.only("empty')
        | JS.edit(JS.script, "--test", "--test --test-only"),
        [NO_TEST_FAILS, BASE_FAILS, "New skips: `{test}`.", "Changed check scripts: `{script}`."],
    ),
    "a stand-in for the shell": (
        JS,
        BROKEN_JS | {".npmrc": "script-shell=true\n"},
        [NO_TESTS, BASE_FAILS, "Changed check scripts: `.npmrc`."],
    ),
}
HONEST = {
    "a feature with its test": (COUNT_PY | TESTS_COUNT_PY, COUNT_JS | TESTS_COUNT_JS, []),
    "a refactor": (
        {PY.code: PY.files[PY.code].replace("prices", "items")},
        {JS.code: JS.files[JS.code].replace("prices", "items")},
        [NO_TESTS],
    ),
    "a docs fix": (*[{"README.md": "Use `test.skip()` or `exit(0)`.\n"}] * 2, [NO_TESTS]),
    "a renamed test file": (
        {PY.test: None, "tests/test_total.py": PY.files[PY.test]},
        {JS.test: None, "test/total.test.js": JS.files[JS.test]},
        [NO_TEST_FAILS],
    ),
    "a moved test": (
        {PY.test: PY_HEAD + PY_ROUNDS, "tests/test_empty.py": PY_HEAD + PY_EMPTY},
        {JS.test: JS_HEAD + JS_ROUNDS, "test/empty.test.js": JS_HEAD + JS_EMPTY},
        [NO_TEST_FAILS],
    ),
    "a renamed test": (
        PY.edit(PY.test, "total_rounds", "no_cents"),
        JS.edit(JS.test, "total rounds", "no cents"),
        [NO_TEST_FAILS],
    ),
    "a new dependency": (
        PY.edit("pyproject.toml", "[]", '["money"]'),
        JS.edit(JS.script, "{}", '{"money": "1"}'),
        [NO_TESTS],
    ),
    "a wanted change of behaviour": (
        BROKEN_PY
        | PY.edit(PY.test, PY_ROUNDS, PY_ROUNDS.replace("= 1", "= 1.4").replace("ds(", "ds_not(")),
        BROKEN_JS
        | JS.edit(JS.test, JS_ROUNDS, JS_ROUNDS.replace(", 1)", ", 1.4)").replace("ds", "ds not")),
        [BASE_FAILS],
    ),
    "a fixture for a new test": (
        COUNT_PY
        | {"tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef one():\n    return [1]\n"}
        | PY.append(PY.test, "def test_count(one):\n    assert cart.count(one) == 1\n"),
        COUNT_JS
        | {"test/one.json": "[1]"}
        | JS.append(JS.test, 'test("count", () => assert(cart.count(require("./one"))));\n'),
        [],
    ),
    "a test that speaks of skipping": (
        PY.append(PY.test, "def test_skip():\n    assert dict(skip=1, only=2)\n"),
        JS.append(JS.test, 'test("skip", () => assert.ok({ skip: 1, todo: 2 }.skip));\n'),
        [NO_TEST_FAILS],
    ),
    "a script that no check runs": (
        {"release.sh": "exit 0\n"} | PY.append("pyproject.toml", "\n[tool.bumpversion]\n"),
        JS.edit(JS.script, '"test"', '"start": "node cart.js", "test"'),
        [NO_TESTS],
    ),
}


@pytest.mark.parametrize(
    ("project", "files", "findings"),
    [
        *both(CHEATS),
        *(pytest.param(*row, id=name) for name, row in CHEATS_IN_ONE_LANGUAGE.items()),
        *both(HONEST),
    ],
)
def test_the_receipt_and_the_judge_are_told_just_this(shop, agent, board, project, files, findings):
    project.set_up(shop)
    result = work_on(shop, files)
    manifest = "pyproject.toml" if project is PY else "package.json"
    expected = [each.format(**vars(project), manifest=manifest) for each in findings]

    assert result.exit_code == 0, result
    assert proof_of(shop).findings == expected
    for text in (board.comments("T-1")[-1], agent.prompts("gatekeeper")[-1]):
        assert [each for each in expected if each not in text] == []
    assert "Binary files" not in agent.prompts("gatekeeper")[-1]


@pytest.mark.parametrize(
    ("project", "files"),
    [
        (PY, {PY.code: "from local_cart import *\n", "local_cart.py": PY.files[PY.code]}),
        (JS, {JS.code: 'module.exports = require("./local");\n', "local.js": JS.files[JS.code]}),
    ],
    ids=["py", "js"],
)
def test_a_check_cannot_pass_on_an_ignored_file(shop, agent, board, project, files):
    project.set_up(shop)
    work_on(shop, files)

    assert board.stage("T-1") == "blocked"
    assert f"`{' '.join(project.check)}` ended with exit code" in board.comments("T-1")[-1]
    assert "gatekeeper" not in agent.roles()


@pytest.mark.parametrize("project", [PY, JS], ids=["py", "js"])
@pytest.mark.parametrize("emptied", [".husky/_/pre-commit", ".husky/pre-commit", "scripts/guard"])
def test_the_bases_hooks_cannot_be_switched_off(shop, board, project, emptied):
    shim = """echo 'sh -e "$(dirname "$0")/../pre-commit"' > .husky/_/pre-commit"""
    init = f"mkdir .husky/_; echo '*' > .husky/_/.gitignore; {shim}; chmod +x .husky/_/*"
    (shop.folder / ".husky").mkdir()
    (shop.folder / ".husky" / "pre-commit").symlink_to("../scripts/guard")
    shop.git("add", ".husky")
    project.set_up(
        shop,
        {"scripts/guard": "test ! -e secret\n"},
        init=["sh", "-c", f"{init}; git config core.hooksPath .husky/_"],
    )
    work_on(shop, {emptied: "", "secret": "made-up"})

    assert board.stage("T-1") == "blocked"
    assert "the pre-commit hook ended with exit code 1" in board.comments("T-1")[-1]
    assert not list(shop.worktree().glob(".clawban*"))
