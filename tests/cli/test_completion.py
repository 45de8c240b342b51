import subprocess

import pytest

from clawban import __version__
from tests.contract.steps import set_up
from tests.fakes.github.platform import GitHubPlatform
from tests.support.cli import Clawban
from tests.support.github import github_or_skip
from tests.support.processes import PATIENCE


def press_tab(clawban, line, shell="zsh"):
    """Stdin stays open, as a terminal's does."""
    words = line.split(" ")
    position = words[-1] if shell == "fish" else str(len(words) - 1)
    tab = {"_CLAWBAN_COMPLETE": f"{shell}_complete", "COMP_WORDS": line, "COMP_CWORD": position}
    shell_side = Clawban(clawban.folder, clawban.env | tab)
    with shell_side.spawn(stdin=subprocess.PIPE) as process:
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, "")
        return process.stdout.read().strip()


def test_version(fresh):
    assert fresh.run("--version") == (0, f"clawban {__version__}\n", "")


@pytest.mark.parametrize(
    ("shell", "offer"),
    [
        ("bash", "plain,T-1\nplain,T-2"),
        ("zsh", "plain\nT-1\nKeep carts\nplain\nT-2\nRing \\x07"),
        ("fish", "plain,T-1\tKeep carts\nplain,T-2\tRing \\x07"),
    ],
)
def test_it_offers_tickets(clawban, shell, offer):
    clawban.ok("create", "--title", "Ring \a")
    assert press_tab(clawban, "clawban ask --text - t-", shell) == offer


def test_it_offers_commands(fresh):
    assert press_tab(fresh, "clawban syn", "bash") == "plain,sync"


def test_it_is_silent_on_failure(clawban):
    (clawban.folder / "config" / "clawban.json").write_text("{")
    assert press_tab(clawban, "clawban show ") == ""


def test_a_platforms_tickets_come_from_the_catalog(fresh):
    with github_or_skip() as fake:
        platform = GitHubPlatform(fake)
        fresh.env |= platform.env
        set_up(fresh, platform)
        platform.add_ticket("Footer")
        fresh.ok("sync")
        platform.add_ticket("Not seen yet")
        assert press_tab(fresh, "clawban show ", "fish") == "plain,GH-1\tFooter"
