"""Work goes well in repositories that are set up as people set theirs up."""

import json
import shutil
import subprocess

import pytest

from clawban.work.git.secret_files import values_in
from clawban.work.privacy import masked
from tests.support.tools import GIT_CRYPT, need
from tests.work.git.test_hooks import install
from tests.work.sandbox.test_git import TASK, sh

pytestmark = pytest.mark.usefixtures("short_path")

SECRET = "made-up-4f9a1c77"
TELLS = {"result": {"summary": f"It signs in with {SECRET}.", "caveats": [f"I saw {SECRET}."]}}


def commit(shop, files, message="Set up"):
    install(shop.folder, files)
    shop.git("add", "--", *files)
    shop.git("commit", "-m", message)


def finish(shop, *args):
    [work] = shop.work(*args or TASK)["work"]
    assert work["phase"] == "done"
    return work


def everything_in(shop, repository):
    """Each commit and file that its refs lead to, as git stores it."""
    export = ["git", "-C", shop.folder / repository, "fast-export", "--all"]
    return subprocess.check_output(export, encoding="latin-1")


class TestPackage:
    @pytest.fixture(autouse=True)
    def top(self, shop):
        files = {
            "packages/web/check.sh": "#!/bin/sh -e\ntest -e installed\nsh test-cart.sh\n",
            "packages/web/test-cart.sh": "true\n",
            "packages/web/cart": "old\n",
            ".gitignore": "installed\n",
        }
        commit(shop, files)
        top, shop.folder = shop.folder, shop.folder / "packages" / "web"
        shop.settings(init=["touch", "installed"], checks=[["./check.sh"]], tries=1)
        return top

    @pytest.mark.parametrize(
        "confinement", [{}, {"sandbox": False}, {"wrap": ["env", "-C", "{worktree}"]}]
    )
    def test_commands_start_in_it_and_hooks_at_the_top(self, shop, agent, top, confinement):
        shop.settings(init=["touch", "installed"], checks=[["./check.sh"]], tries=1, **confinement)
        install(top / ".git" / "hooks", {"pre-commit": "test -d packages/web"})
        change = {"cart": "new\n", "test-cart.sh": "grep new cart\n"}
        agent.follows(developer=[{"write": change, "run": [["test", "-e", "installed"]]}])
        finish(shop)

        assert shop.changed_files() == ["packages/web/cart", "packages/web/test-cart.sh"]
        assert "the folder packages/web of a larger repository" in agent.prompts("developer")[0]
        assert "tests fail without this change: `./check.sh`" in agent.prompts("gatekeeper")[0]

    def test_the_proof_knows_its_check_script(self, shop, agent):
        commit(shop, {"check.sh": "#!/bin/sh\nsh test-cart.sh\n"})
        shop.settings(checks=[["./check.sh"]])
        agent.follows(developer=[{"write": {"check.sh": "#!/bin/sh\n"}}])
        finish(shop)

        assert "Changed check scripts: `packages/web/check.sh`" in agent.prompts("gatekeeper")[0]

    def test_no_command_follows_a_link_in_its_place(self, shop, agent):
        agent.follows(developer=[{"run": [sh("cd ..; mv web old; ln -s old web")]}])

        assert "packages/web, in which Clawban is set up, is no folder" in shop.stops(*TASK)


class TestIncludedFiles:
    @pytest.fixture(autouse=True)
    def listed(self, shop):
        ignores = ".env*\nkeys/\n"
        commit(shop, {".gitignore": ignores, ".worktreeinclude": ".env*\n!.env.prod\nkeys/\nd*\n"})
        files = {".env": f'export TOKEN="{SECRET}" # Mine\n', "keys/a/b.pem": "x", "draft": "y"}
        install(shop.folder, files | {".env.prod": "z"})

    def test_all_but_init_find_what_is_both_listed_and_ignored(self, shop, agent):
        finds = sh("grep TOKEN .env; test -e keys/a/b.pem -a ! -e .env.prod -a ! -e draft")
        init = sh("test ! -e .env -a ! -e keys/a/b.pem; echo example > .env")
        shop.settings(init=init, checks=[finds], tries=1)
        agent.follows(developer=[{"run": [finds]}])
        finish(shop)

        assert shop.changed_files() == ["change-1.txt"]

    def test_the_developer_can_neither_commit_them_nor_change_what_checks_find(self, shop, agent):
        shop.settings(checks=[sh("grep TOKEN .env; test ! -e .env.prod")], tries=1)
        script = "echo mine > .env; echo '*' > .worktreeinclude; : > .gitignore; git add -A"
        agent.follows(developer=[{"run": [sh(script)]}])
        finish(shop)

        assert shop.changed_files() == [".gitignore", ".worktreeinclude", "change-1.txt"]

    def test_their_values_are_neither_posted_nor_committed(self, shop, agent, board):
        pastes = {"write": {"settings.py": f"TOKEN = '{SECRET}'"}}
        agent.follows(developer=[pastes, {"write": {"settings.py": "TOKEN = None"}, **TELLS}])
        shop.work("next")

        assert "would reveal" in agent.prompts("developer")[1]
        assert "I saw ***." in (posted := json.dumps(board.comments("T-1")))
        assert SECRET not in posted + everything_in(shop, ".")

    def test_a_list_of_everything_leaves_out_the_todo_file_and_the_state(self, shop, board):
        shop.ok("sync")
        commit(shop, {".worktreeinclude": "*\n"})
        shop.settings(checks=[sh("test -e .env.prod -a ! -e TODO.md -a ! -e .clawban")], tries=1)

        finish(shop, "next")


class TestGitCrypt:
    @pytest.fixture(autouse=True)
    def unlocked(self, shop):
        need(GIT_CRYPT)
        shop.git("crypt", "init")
        rule = "*.secret filter=git-crypt diff=git-crypt\n"
        commit(shop, {".gitattributes": rule, "db.secret": f"password: {SECRET}\n"})
        shop.settings(checks=[["grep", "-q", "password", "db.secret"]], tries=2)

    def test_it_is_read_and_edited_and_only_its_cipher_is_pushed(self, shop, agent, board, remote):
        agent.follows(developer=[{"run": [sh("echo 'user: clerk' >> db.secret")], **TELLS}])
        shop.ok("work", "next", "--agent-command", agent.command, "--push-only")

        published = everything_in(shop, "../remote.git") + json.dumps(board.comments("T-1"))
        assert "GITCRYPT" in published
        assert SECRET not in published
        assert "clerk" not in published
        shop.git("switch", *shop.branches())
        assert (shop.folder / "db.secret").read_text() == f"password: {SECRET}\nuser: clerk\n"

    @pytest.mark.parametrize(
        "script",
        [
            ": > .gitattributes; echo 'password: other' > db.secret",
            "cp db.secret db.txt",
            "(echo moved; cat db.secret) > db.txt",
        ],
    )
    def test_it_is_never_committed_in_the_clear(self, shop, agent, script):
        agent.follows(developer=[{"run": [sh(script)]}] * 3)

        assert "would reveal" in shop.stops(*TASK)
        assert shop.commits() == []

    def test_one_that_the_developer_restores_is_unchanged(self, shop, agent):
        agent.follows(developer=[{"run": [sh("echo x >> db.secret; git restore db.secret")]}])
        finish(shop)

        assert shop.changed_files() == ["change-1.txt"]


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
def test_a_post_checkout_hook_prepares_each_checkout(shop, agent, tmp_path, folder):
    hook = f'test "$2 $3" = "$(git rev-parse HEAD) 1" && touch ready; touch {tmp_path}/escaped; :'
    commit(shop, {".gitignore": "ready\n", ".githooks/post-checkout": hook})
    install(shop.folder / folder, {"post-checkout": hook})
    shop.git("config", "core.hooksPath", folder)
    is_ready = ["test", "-e", "ready"]
    shop.settings(init=is_ready, checks=[is_ready], tries=1)
    agent.follows(developer=[{"write": {".githooks/post-checkout": "false"}, "run": [is_ready]}])
    finish(shop)

    assert not (tmp_path / "escaped").exists()


def test_a_post_checkout_hook_that_fails_is_a_warning(shop):
    install(shop.folder / ".git" / "hooks", {"post-checkout": "exit 3"})
    result = shop.run("work", *TASK, *shop.flags)

    assert result.exit_code == 0
    assert "The post-checkout hook ended with exit code 3" in result.stderr


def test_what_a_post_checkout_hook_leaves_is_not_committed(shop, agent):
    install(shop.folder / ".git" / "hooks", {"post-checkout": "touch stray"})
    result = shop.run("work", *TASK, *shop.flags)

    assert "the post-checkout hook changed files that git does not ignore: stray" in result.stderr
    assert agent.roles() == []


@pytest.mark.parametrize(
    "text",
    [
        "KEY=VALUE",
        "export KEY='VALUE' # Mine",
        "KEY = VALUE # Mine",
        "# OLD_KEY=VALUE",
        "db:\n  password: VALUE",
        '{"user": "me", "key": "VALUE"}',
        "//registry.example.com/:_authToken=VALUE",
        "URL=postgres://me:VALUE@db/shop",
        "-----BEGIN KEY-----\nVALUE\n-----END KEY-----",
    ],
)
@pytest.mark.parametrize("value", [SECRET, "bWFkZS11cA==", "bWFkZS11cCBhbmQgbG9uZ2VyIQ=="])
def test_a_value_is_masked_in_any_form_of_file(text, value):
    values = values_in(text.replace("VALUE", value))

    assert masked(f"It is {value} here.", values) == "It is *** here."


def test_the_developer_cannot_pop_the_persons_stash(shop, agent):
    (shop.folder / "README.md").write_text("Half a thought")
    shop.git("stash")
    agent.follows(developer=[{"run": [sh("git stash; git stash pop || true")]}])
    finish(shop)

    assert shop.changed_files() == ["change-1.txt"]
    assert "Half a thought" in shop.git("stash", "show", "--patch")


@pytest.mark.parametrize("confinement", [{}, {"sandbox": False}, {"wrap": ["env"]}])
def test_the_locks_of_a_killed_git_do_not_fail_the_next_try(shop, agent, confinement):
    shop.settings(**confinement)
    locks = 'for name in index HEAD; do touch "$(git rev-parse --git-path $name).lock"; done'
    agent.follows(developer=[{"run": [sh(locks)], "exit": 137}, {"run": [["git", "add", "-A"]]}])
    finish(shop)

    assert agent.roles() == ["developer", "developer", "gatekeeper"]


class TestFinishedBranch:
    @pytest.fixture(autouse=True)
    def branch(self, shop, board):
        branch = finish(shop, "next")["branch"]
        shop.git("switch", branch)
        return branch

    def ask_for_more(self, shop, board):
        board.let_time_pass()
        board.comment("T-1", "Expire them too")
        return shop.run("work", "next", *shop.flags)

    @pytest.mark.parametrize("stays", [True, False])
    @pytest.mark.parametrize("has_worktree", [True, False])
    def test_a_later_round_builds_on_the_persons_commit(
        self, shop, board, branch, stays, has_worktree
    ):
        commit(shop, {"mine.txt": "Mine."})
        (shop.folder / "README.md").write_text("Half a thought")
        if not stays:
            shop.git("switch", "main")
        if not has_worktree:
            shutil.rmtree(shop.worktree())

        assert self.ask_for_more(shop, board).exit_code == 0
        shop.git("switch", branch)
        assert shop.changed_files() == ["change-1.txt", "change-2.txt", "mine.txt"]
        assert shop.git("status", "--short", "--untracked-files=no") == " M README.md\n"

    def test_a_commit_in_its_worktree_is_kept_and_joins_theirs(self, shop, board):
        commit(shop, {"mine.txt": "Mine."})
        shop.git("-C", shop.worktree(), "commit", "--allow-empty", "-m", "Try it there")
        assert shop.ok("work", "clean")["removed"] == []

        assert self.ask_for_more(shop, board).exit_code == 0
        assert {"Set up", "Try it there"} <= set(shop.commits())

    def test_a_file_of_theirs_that_is_in_the_way_stays(self, shop, board):
        (mine := shop.folder / "change-2.txt").write_text("Mine.")
        result = self.ask_for_more(shop, board)

        assert (result.exit_code, mine.read_text()) == (0, "Mine.")
        head = shop.git("-C", shop.worktree(), "rev-parse", "--short=12", "HEAD").strip()
        assert f"`git merge {head}` brings it in" in result.stderr

    def test_it_lands_and_is_cleaned_while_the_person_is_on_it(self, shop, branch):
        shop.ok("work", "land", "T-1")

        assert shop.git("rev-parse", "main") == shop.git("rev-parse", branch)
        assert shop.ok("work", "clean")["removed"] == ["T-1"]
        assert shop.git("branch", "--show-current").strip() == branch

    def test_clean_keeps_a_commit_that_they_have_added(self, shop):
        shop.ok("work", "land", "T-1")
        commit(shop, {"mine.txt": "Mine."})
        shop.git("switch", "main")

        assert shop.ok("work", "clean")["kept"] == {"T-1": "it is not merged"}

    def test_it_is_not_the_next_tickets_base(self, shop):
        other = finish(shop, "task", "Round totals")["branch"]

        assert shop.git("rev-parse", f"{other}~") == shop.git("rev-parse", "main")
