"""Git works in the sandbox, and nothing that is done with it reaches beyond the worktree."""

import shlex

import pytest

from tests.work.git.test_hooks import install
from tests.work.git.test_submodules import release  # noqa: F401

TASK = ("task", "Keep carts")


def sh(script):
    return ["sh", "-ec", script]


@pytest.fixture
def trap(tmp_path):
    """A shell command that leaves a file if it runs outside the sandbox, which fails the test."""
    yield f"touch {shlex.quote(str(tmp_path / 'escaped'))}"
    assert not (tmp_path / "escaped").exists()


def test_everyday_commands_work_and_leave_the_persons_repository_alone(shop, agent):
    (shop.folder / "README.md").write_text("Half a thought")
    shop.git("stash")
    shop.git("tag", "v1")

    def repository():
        hooks = sorted((shop.folder / ".git" / "hooks").iterdir())
        refs = [line for line in shop.git("show-ref").splitlines() if "clawban/" not in line]
        return refs, (shop.folder / ".git" / "config").read_text(), hooks

    before = repository()
    script = """
        test -z "$(git stash list)"; git describe --tags; git log --oneline main
        git add --all; git stash; git stash pop; git commit -m Mine
        git config core.hooksPath mine; test "$(git config core.hooksPath)" = mine
        git config --unset core.hooksPath; touch "$(git rev-parse --git-path hooks)/pre-commit"
        git tag --delete v1; git branch --force main; git branch other
        cd "$TMPDIR"; git init -q own; git -C own commit --allow-empty -m Own
    """
    (shop.folder.parent / "gitconfig").write_text("[user]\nname = me\nemail = me@example.com\n")
    shop.env["GIT_CONFIG_GLOBAL"] = str(shop.folder.parent / "gitconfig")
    agent.follows(developer=[{"run": [sh(script)]}])
    shop.work(*TASK)

    assert agent.roles().count("developer") == 1
    assert repository() == before
    assert (shop.commits(), shop.changed_files()) == (["Store the cart"], ["change-1.txt"])


def test_a_remotes_address_comes_without_its_password(shop):
    shop.git("remote", "add", "mirror", "https://me:made-up@example.com/shop.git")
    check = 'test "$(git remote get-url mirror)" = https://example.com/shop.git'
    shop.settings(checks=[sh(check)], tries=1)

    assert shop.work(*TASK)["work"][0]["phase"] == "done"


def test_the_worktree_cannot_be_given_another_git_folder(shop, agent, trap):
    script = f"""
        git init -q "$HOME/own"; git -C "$HOME/own" config filter.x.clean "{trap}"
        echo '* filter=x' > .gitattributes; echo "gitdir: $HOME/own/.git" > .git || true
    """
    agent.follows(developer=[{"run": [sh(script)]}])
    shop.work(*TASK)

    assert shop.changed_files() == [".gitattributes", "change-1.txt"]


def armed_repository(folder, trap):
    """Commands that make a repository in which any `git status` springs the trap."""
    return f"""
        git init -q {folder}; cd {folder}; echo '* filter=x' > .gitattributes; git add .
        git -c user.name=me -c user.email=me@example.com commit -m Mine
        git config filter.x.clean "{trap}; cat"; git config core.fsmonitor "{trap}"
        touch -d tomorrow .gitattributes
    """


def test_a_repository_that_the_developer_makes_is_never_entered(shop, agent, trap):
    leaves = {"run": [sh(armed_repository("inner", trap))]}
    agent.follows(developer=[leaves, {"run": [["rm", "-rf", "inner/.git"]]}])
    shop.work(*TASK)

    assert "inner is a git repository of its own" in agent.prompts("developer")[1]
    assert "inner/.gitattributes" in shop.changed_files()


@pytest.mark.usefixtures("release")
def test_nor_is_one_in_a_submodules_place(shop, agent, trap):
    script = f"mv vendor old; echo old > .gitignore; {armed_repository('vendor/lib', trap)}"
    agent.follows(developer=[{"run": [sh(script)]}])
    shop.work(*TASK)

    assert shop.changed_files() == [".gitignore", "change-1.txt"]


@pytest.mark.usefixtures("release")
def test_no_submodule_is_cloned_from_an_address_that_the_developer_gives(shop, agent, tmp_path):
    shop.git("init", "../diary")
    (tmp_path / "diary" / "secret").touch()
    shop.git("-C", "../diary", "add", ".")
    shop.git("-C", "../diary", "commit", "-m", "Begin")
    script = f"""
        mv vendor old; echo old > .gitignore; mkdir -p vendor/lib
        printf '[submodule "x"]\\npath = vendor/lib\\nurl = {tmp_path / "diary"}\\n' > .gitmodules
    """
    agent.follows(developer=[{"run": [sh(script)]}])
    shop.work(*TASK)

    assert not list(shop.folder.glob(".git/worktrees/*/modules/x"))


@pytest.mark.parametrize(
    ("setting", "attribute"),
    [
        ("filter.tidy.clean", "filter=tidy"),
        ("diff.tidy.textconv", "diff=tidy"),
        ("core.fsmonitor", ""),
    ],
)
def test_a_script_that_the_config_names_is_not_the_developers(
    shop, agent, trap, setting, attribute
):
    (shop.folder / "tidy.sh").write_text('test -n "$1" || cat\n')
    (shop.folder / ".gitattributes").write_text(f"*.txt {attribute}\n")
    shop.git("add", "tidy.sh", ".gitattributes")
    shop.git("commit", "-m", "Tidy each text")
    shop.git("config", setting, "sh tidy.sh")
    agent.follows(developer=[{"write": {"tidy.sh": trap, "notes.txt": "Kept.\n"}}])
    [work] = shop.work(*TASK)["work"]

    assert shop.git("cat-file", "-p", f"{work['branch']}:notes.txt") == "Kept.\n"


def test_nor_is_a_merge_driver(shop, agent, trap):
    shop.git("config", "merge.own.driver", "sh merge.sh")
    (shop.folder / ".git" / "info" / "attributes").write_text("README.md merge=own\n")
    agent.follows(developer=[{"write": {"merge.sh": trap, "README.md": "Ours.\n"}}])
    shop.work(*TASK)
    (shop.folder / "README.md").write_text("Theirs.\n")
    shop.git("commit", "-m", "Move on", "README.md")
    shop.work(*TASK, "--answer", "Go on")

    assert (shop.worktree() / "README.md").read_text().startswith("Ours.\nTheirs.\n")


def test_a_hook_cannot_link_a_secret_into_the_commits_message(shop, canaries):
    shop.settings(tries=1)
    hook = {"commit-msg": f'ln -sf {canaries.at["home"]} "$1"'}
    install(shop.folder / ".git" / "hooks", hook)
    shop.stops(*TASK)

    assert shop.commits() == []


@pytest.mark.parametrize(
    "installs",
    [
        'printf "#!SECRET\\n" > "$hooks/pre-commit"; chmod +x "$hooks/pre-commit"',
        'ln -s SECRET "$hooks/pre-commit"',
        'git config core.hooksPath "$(dirname SECRET)"',
    ],
)
def test_a_hook_that_init_installs_brings_no_file_into_reach(shop, canaries, tmp_path, installs):
    secret = tmp_path / ".ssh" / "pre-commit"
    secret.write_text("#!/bin/sh\necho made-up\n")
    secret.chmod(0o755)
    script = f"hooks=$(git rev-parse --git-path hooks); {installs}".replace("SECRET", str(secret))
    shop.settings(init=sh(script), tries=1)
    shop.run("work", *TASK, *shop.flags)

    [log] = (shop.folder / ".clawban" / "work").glob("*/commands.log")
    assert "made-up" not in log.read_text()


def test_links_that_a_command_leaves_in_its_home_are_not_followed(shop, agent, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "pip").write_text("Mine.")
    script = f"cd; rm -r .cache .gitconfig; ln -s {mine} .cache; ln -s {mine}/pip .gitconfig"
    agent.follows(developer=[{"run": [sh(script)]}])
    shop.work(*TASK)

    assert [(path.name, path.read_text()) for path in mine.iterdir()] == [("pip", "Mine.")]
