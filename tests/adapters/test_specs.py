"""What is known of an adapter comes from its spec, and reading that is cheap."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import clawban
from clawban.adapters import ADAPTERS

PACKAGE = Path(clawban.__file__).parent
TESTS_OF_TEXT = {"startswith", "endswith", "removeprefix"}


def name_tests(source):
    """The lines that compare with an adapter's name, or with the prefix of its boards' names."""
    return [
        part.lineno
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Compare | ast.MatchValue)
        or (isinstance(node, ast.Call) and getattr(node.func, "attr", None) in TESTS_OF_TEXT)
        for part in ast.walk(node)
        if isinstance(part, ast.Constant) and str(part.value).partition(":")[0] in ADAPTERS
    ]


def test_nothing_outside_the_adapters_tests_an_adapters_name():
    places = [
        f"{path.relative_to(PACKAGE)}:{line}"
        for path in PACKAGE.rglob("*.py")
        if not any(map(path.is_relative_to, (PACKAGE / "adapters", PACKAGE / "forges" / "github")))
        for line in name_tests(path.read_bytes())
    ]

    assert places == [], "Put what these know in the AdapterSpec."


@pytest.mark.parametrize(
    "source",
    [
        'config.adapter == "local"',
        'adapter not in ("plane", "planka")',
        'board.name == f"github:{repo}"',
        'ref.startswith("linear:")',
        'match adapter:\n case "github": pass',
    ],
)
def test_each_way_to_test_a_name_is_noticed(source):
    assert name_tests(source)


def test_the_specs_load_nothing_slow():
    script = "import sys, clawban.app.platforms; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert {f"clawban.adapters.{adapter}" for adapter in ADAPTERS} <= set(loaded)
    assert not {"dataclasses", "markdown_it", "pydantic", "subprocess"} & set(loaded)
