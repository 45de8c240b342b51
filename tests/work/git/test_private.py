"""An agent may commit by itself. What is private stays out of the branch all the same."""

import pytest

from clawban.core.errors import ClawbanError
from tests.work.shop import ONE_PASS


def commit(git, message, **files):
    for name, text in files.items():
        (git.folder / f"{name}.md").write_text(text)
    git.run("add", "--all")
    git.run("commit", "--author=Agent <agent@example.com>", "-m", message)


@pytest.mark.parametrize(("sandbox", "commit"), [({}, "Store the cart"), (False, "Mine")])
def test_an_agent_that_commits_everything_is_not_held_up_by_the_notes(shop, agent, sandbox, commit):
    shop.settings(sandbox=sandbox)
    (shop.folder / "CLAUDE.local.md").write_text("Use tabs.")
    agent.follows(developer=[{"run": [["git", "add", "-A"], ["git", "commit", "-m", "Mine"]]}])
    shop.work("task", "Keep carts")

    assert agent.roles() == ONE_PASS
    assert (shop.commits(), shop.changed_files()) == ([commit], ["change-1.txt"])
    assert (shop.worktree() / "CLAUDE.local.md").read_text() == "Use tabs."


def test_the_commits_keep_all_else(tree):
    commit(tree.git, "Clean", first="1")
    clean = tree.head()
    commit(tree.git, "Leak\n\nWith a body.", TODO="secret", second="2")
    commit(tree.git, "Später", third="3")
    described = ("log", "--format=%an %ae %aI %B")
    before = tree.git.run(*described)

    with pytest.raises(ClawbanError, match=r"TODO\.md"):
        tree.push(tree.repository.fetch_base(None))
    assert tree.commit_all("Nothing more") is None

    assert (tree.git.run(*described), tree.git.commit_of("HEAD~2")) == (before, clean)
    assert "TODO.md" not in tree.git.run("rev-list", "--objects", "HEAD")
    assert tree.git.run("ls-files").split() == ["first.md", "second.md", "third.md"]
    assert (tree.path / "TODO.md").read_text() == "secret"


def test_a_merge_loses_what_the_agent_added_and_keeps_what_the_base_changed(tree):
    home = tree.repository.git
    commit(home, "Track the todo file", TODO="old")
    tree.git.run("merge", "main")
    commit(tree.git, "Work", code="1")
    commit(home, "Move on", TODO="new")
    tree.git.run("merge", "--no-commit", "main")
    commit(tree.git, "Merge", **{"CLAUDE.local": "secret"})

    assert tree.commit_all("Nothing more") is None

    assert tree.git.commit_of("HEAD^2") == home.commit_of("main")
    assert tree.git.run("diff", "--name-only", "main", "HEAD") == "code.md"
