"""A check judges the branch, though the person's shell leads to their checkout."""

import os
import venv

import pytest

from tests.work.preflight.conftest import commit, write_script

IMPORT = ["python", "-B", "-c", "import cart"]


def before_path(shop, folder):
    shop.env["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def activate(shop, folder):
    venv.create(folder, symlinks=True)
    shop.env["VIRTUAL_ENV"] = str(folder)
    before_path(shop, folder / "bin")
    return next(folder.glob("lib/python*/site-packages"))


def editable(shop):
    (activate(shop, shop.folder / ".venv") / "cart.pth").write_text(f"{shop.folder}/src\n")
    return IMPORT


def editable_through_a_finder(shop):
    site = activate(shop, shop.folder.with_name("venv"))
    (site / "__editable__.cart.pth").write_text("import __editable___cart_finder\n")
    (site / "__editable___cart_finder.py").write_text(
        f"import importlib.util, sys\nMAPPING = {{'cart': '{shop.folder}/src/cart'}}\n"
        "class Finder:\n"
        "    def find_spec(name, *_):\n"
        "        if name in MAPPING:\n"
        "            return importlib.util.spec_from_file_location(name, MAPPING[name] + '.py')\n"
        "sys.meta_path.append(Finder)\n"
    )
    return IMPORT


def python_path(shop):
    activate(shop, shop.folder.with_name("venv"))
    shop.env["PYTHONPATH"] = str(shop.folder / "src")
    return IMPORT


def path(shop):
    before_path(shop, shop.folder / "bin")
    return ["cart"]


def npm_link(shop):
    prefix = shop.folder.with_name("npm")
    (prefix / "lib" / "node_modules").mkdir(parents=True)
    (prefix / "lib" / "node_modules" / "cart").symlink_to(shop.folder)
    (prefix / "bin").mkdir()
    (prefix / "bin" / "cart").symlink_to("../lib/node_modules/cart/bin/cart")
    before_path(shop, prefix / "bin")
    return ["cart"]


@pytest.mark.parametrize("sandbox", [{}, False], ids=["sandbox", "no sandbox"])
@pytest.mark.parametrize(
    "lead_to_checkout", [editable, editable_through_a_finder, python_path, path, npm_link]
)
def test_it_fails_on_a_broken_branch_and_passes_once_mended(shop, agent, lead_to_checkout, sandbox):
    good = {"src/cart.py": "", "bin/cart": write_script(shop.folder / "bin/cart", "").read_text()}
    commit(shop, good)
    shop.settings(checks=[lead_to_checkout(shop)], sandbox=sandbox)
    broken = {name: f"{text}(" for name, text in good.items()}
    agent.follows(developer=[{"write": broken}, {"write": good | {"new.txt": ""}}])

    [work] = shop.work("task", "Keep carts")["work"]

    assert (work["phase"], agent.roles()) == ("done", ["developer", "developer", "gatekeeper"])
