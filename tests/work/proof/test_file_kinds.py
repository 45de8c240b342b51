"""Which files are tests and check scripts, and which of them `init` depends on."""

import json
import shlex

import pytest

from clawban.app.config.work import WorkSettings
from clawban.work.git.command import Git
from clawban.work.git.trees import Tree
from clawban.work.proof.change import Change
from clawban.work.proof.init_inputs import digest_of_inputs
from clawban.work.proof.weakening import name_weakenings

JS_TEST = 'it("adds", () => {});\n'


@pytest.fixture
def trees(shop):
    """Return a function that makes a base with some files, and a branch with some more."""

    def with_texts(tree, files):
        return tree.with_files({name: tree.store(text) for name, text in files.items()})

    def make(files, changes):
        base = with_texts(Tree(Git(shop.folder), shop.git("rev-parse", "HEAD").strip()), files)
        return base, with_texts(base, changes)

    return make


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


MAKEFILE = (
    "RUN = sh\n.PHONY: test\ntest: lint\n\t@$(RUN) ci/a\n\nlint:\n\t./ci/b\nship:\n\tsh ci/c\n"
)


@pytest.mark.parametrize(
    ("check", "files", "name", "text", "kind"),
    [
        ("true", {}, "pkg/cart_test.go", "", "test"),
        ("true", {}, "src/test/java/CartTest.java", "", "test"),
        ("true", {}, "src/cart.spec.tsx", "", "test"),
        ("true", {}, "shop/testing.py", "def fake(): ...", "code"),
        ("true", {}, "shop/latest.py", "", "code"),
        ("true", {}, "jest.config.js", "", "script"),
        ("ruff check cart.py", {}, "cart.py", "", "code"),
        ("pytest shop", {}, "shop/db.py", "def test_connection(): ...", "code"),
        ("uv run pytest qa/all.py", {}, "qa/all.py", "", "test"),
        ("pytest", {"tox.ini": "python_files = qa_*.py"}, "qa_a.py", "def test_a(): ...", "test"),
        ("pytest -c ci/options", {}, "ci/options", "", "script"),
        ("npm test", package(test="mocha qa"), "qa/a.js", JS_TEST, "test"),
        ("npm test", package(test="mocha src"), "src/a.js", "let a;", "code"),
        ("npm test", package(pretest="npm run a", a="node ci/a.js"), "ci/a.js", "", "script"),
        ("npm test", package(test="jest", start="node app.js"), "app.js", "", "code"),
        ("sh -c 'cd web && ./check'", {"web/check": "#!/bin/sh\n. ./lib"}, "web/lib", "", "script"),
        ("make test", {"Makefile": MAKEFILE}, "ci/a", "", "script"),
        ("make", {"Makefile": MAKEFILE}, "ci/b", "", "script"),
        ("make test", {"Makefile": MAKEFILE}, "ci/c", "", "code"),
        ("make test", {"Makefile": MAKEFILE}, "Makefile", "", "script"),
    ],
)
def test_a_file_is_told_by_its_path_or_by_what_names_it(trees, check, files, name, text, kind):
    change = Change(*trees(files, {name: text}), [shlex.split(check)], [])

    assert (change.tests, change.check_scripts) == (
        [name] * (kind == "test"),
        [name] * (kind == "script"),
    )


def test_a_mixture_keeps_the_dependencies_with_the_code(trees):
    new = {"package.json": json.dumps({"scripts": {"test": "true"}, "dependencies": {"a": "1"}})}
    base, branch = trees(package(test="jest"), new)
    mixture = Change(base, branch, [["npm", "test"]], []).mixture(code=branch, tests=base)

    assert json.loads(mixture.text("package.json")) == {
        "scripts": {"test": "jest"},
        "dependencies": {"a": "1"},
    }


@pytest.mark.parametrize(
    ("name", "test", "skipped"),
    [
        ("a_test.go", "func TestA(t *testing.T) {\n}", "func TestA(t *testing.T) {\nt.Skip()}"),
        ("src/lib.rs", "#[test]\nfn a() {}", "#[test]\n#[ignore]\nfn a() {}"),
        ("ATest.java", "@Test\nvoid a() {}", "@Disabled\n@Test\nvoid a() {}"),
        ("a_spec.rb", "it 'adds' do\nend", "xit 'adds' do\nend"),
        ("a.test.ts", JS_TEST, f"describe.only('all', () => {{\n{JS_TEST}}});"),
        ("test_a.py", "def test_a(self):\n  ...", "def test_a(self):\n  self.skipTest('')"),
    ],
)
def test_skips_and_deletions_are_named_in_each_language(trees, name, test, skipped):
    def named(text):
        return name_weakenings(Change(*trees({name: test}, {name: text}), [], []), [], [])

    assert named(skipped) == [f"New skips: `{name}`."]
    assert named("") == [f"Deleted tests: `{name}`."]


def test_a_files_name_stays_text(trees):
    change = Change(*trees({}, {"config/a`\n@all": ""}), [], [])

    assert name_weakenings(change, [], ["config/"]) == ["Changed config: `` config/a` @all ``."]


@pytest.mark.parametrize(
    ("init", "files", "changed", "is_repeated"),
    [
        ("npm ci", package(prepare="husky"), "src/a.js", False),
        ("npm ci", package(prepare="tsc"), "src/a.js", True),
        ("npm ci", {}, "web/package.json", True),
        ("npm run build", {}, "src/a.js", True),
        ("sh -c 'npm ci && uv sync --extra dev'", {}, "shop/a.py", False),
        ("sh -c 'npm ci && make'", {}, "shop/a.py", True),
        ("uv sync", {}, "uv.lock", True),
        ("uv sync", {}, "new/__init__.py", True),
        ("uv sync --no-editable", {}, "shop/a.py", True),
        ("uv sync", {"pyproject.toml": 'build-backend = "maturin"'}, "src/lib.rs", True),
        ("pip install -e .[dev]", {}, "shop/a.py", False),
        ("pip install -e .", {"setup.py": ""}, "shop/a.py", True),
        ("pip install .", {}, "shop/a.py", True),
        ("pip install -r needs", {"needs": "click"}, "shop/a.py", False),
        ("pip install -r needs", {"needs": "click"}, "needs", True),
        ("pip install -r needs", {"needs": "."}, "shop/a.py", True),
        ("./bin/npm ci", {"bin/npm": ""}, "shop/a.py", True),
    ],
)
def test_init_is_repeated_if_it_could_give_another_result(trees, init, files, changed, is_repeated):
    settings = WorkSettings(init=shlex.split(init))
    before, after = (digest_of_inputs(settings, tree) for tree in trees(files, {changed: "new"}))

    assert (before != after) is is_repeated


def test_with_no_sandbox_an_install_outside_the_checkout_is_never_reused(trees):
    settings = WorkSettings(init=["pip", "install", "-e", "."], sandbox=False)

    assert digest_of_inputs(settings, trees({}, {})[0]) is None
