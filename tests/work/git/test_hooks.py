"""A worktree runs the repository's hooks, and a refusal says which kind it is."""

import pytest

from clawban.core.errors import ClawbanError

REFUSES = "#!/bin/sh\necho No. >&2\nexit 1\n"
WANTS_A_TYPE = '#!/bin/sh\ngrep -q "^feat: " "$1" || { echo "Begin with feat:"; exit 1; }\n'
# The layouts of husky 9 and 8: the hook is tracked, and what runs it is generated and ignored.
HUSKY = {
    ".husky/_": {".husky/_/{hook}": '#!/bin/sh\nsh -e "$(dirname "$0")/../{hook}" "$@"\n'},
    ".husky": {".husky/_/husky.sh": "true\n"},
}


def install(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def use_husky(tree, hooks_path, hook):
    home = tree.repository
    helper = '. "$(dirname "$0")/_/husky.sh"\n' if hooks_path == ".husky" else ""
    generated = {
        name.format(hook=hook): text.format(hook=hook) for name, text in HUSKY[hooks_path].items()
    }
    install(home.folder, {**generated, ".husky/_/.gitignore": "*", ".husky/.gitignore": "_"})
    install(home.folder, {f".husky/{hook}": f"#!/bin/sh -e\n{helper}echo No. >&2\nexit 1\n"})
    home.git.run("config", "core.hooksPath", hooks_path)
    home.git.run("add", ".")
    home.git.run("commit", "-m", "Use husky")
    tree.git.run("merge", "main")


@pytest.mark.parametrize("hooks_path", HUSKY)
def test_husky_judges_a_commit(tree, hooks_path):
    use_husky(tree, hooks_path, "pre-commit")
    (tree.path / "code").write_text("text")

    assert tree.commit_all("Add code").reason == "No."
    assert tree.uncommitted_files() == ["code"]


def test_husky_judges_a_push(tree):
    use_husky(tree, ".husky/_", "pre-push")

    with pytest.raises(ClawbanError, match="the pre-push hook ended with exit code 1") as caught:
        tree.push(tree.repository.fetch_base(None))
    assert caught.value.output == "No."


@pytest.mark.parametrize("ignore", ["", "hooks"])
def test_hooks_that_only_the_checkout_has_run_and_are_not_committed(tree, ignore):
    install(tree.repository.folder, {"hooks/commit-msg": WANTS_A_TYPE, ".gitignore": ignore})
    tree.repository.git.run("config", "core.hooksPath", "hooks")
    (tree.path / "code").write_text("text")

    assert tree.commit_all("Add code").is_of_message
    assert tree.commit_all("feat: add code") is None
    assert (tree.git.changes(), tree.git.run("ls-files")) == ([], "code")


@pytest.mark.parametrize("folder", [".", ".git/hooks", "../shared"])
def test_hooks_that_lie_in_no_folder_of_the_repositorys_are_the_checkouts(tree, folder):
    install(tree.repository.folder / folder, {"pre-commit": REFUSES})
    tree.repository.git.run("config", "core.hooksPath", folder)
    (tree.path / "pre-commit").write_text("true")

    assert tree.commit_all("Add code").reason == "No."


def test_hooks_are_not_copied_through_a_link(tree, tmp_path):
    use_husky(tree, ".husky/_", "pre-commit")
    tree.git.run("rm", "-r", ".husky")
    (tmp_path / "mine").mkdir()
    (tree.path / ".husky").symlink_to(tmp_path / "mine")

    assert tree.commit_all("Drop the hooks").reason == "No."
    assert list((tmp_path / "mine").iterdir()) == []


@pytest.mark.parametrize("hook", ["pre-commit", "prepare-commit-msg", "commit-msg"])
def test_only_the_message_hook_blames_the_message(tree, hook):
    install(tree.repository.git_dir / "hooks", {"commit-msg": "#!/bin/sh\n"} | {hook: REFUSES})
    (tree.path / "code").write_text("text")

    refusal = tree.commit_all("Add code")
    assert (refusal.reason, refusal.is_of_message) == ("No.", hook == "commit-msg")


def test_a_failed_signature_does_not_blame_the_message(tree):
    install(tree.repository.git_dir / "hooks", {"commit-msg": "#!/bin/sh\n"})
    tree.git.run("config", "commit.gpgSign", "true")
    tree.git.run("config", "gpg.program", "false")
    (tree.path / "code").write_text("text")

    assert not tree.commit_all("Add code").is_of_message
