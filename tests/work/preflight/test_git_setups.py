"""Work is finished, merged with a moved base and landed, however git is set up."""

import shutil

import pytest

from tests.work.preflight.conftest import commit

TASTES = """\
[core]
autocrlf = true
safecrlf = warn
abbrev = 5
pager = false
commentChar = ";"
untrackedCache = true
splitIndex = true
[color]
ui = always
[column]
ui = always
[commit]
template = ~/no-such-template
verbose = true
cleanup = strip
[merge]
ff = only
conflictStyle = zdiff3
autoStash = true
verifySignatures = true
log = true
[pull]
rebase = true
[diff]
noprefix = true
mnemonicPrefix = true
external = false
renames = copies
relative = true
[log]
showSignature = true
decorate = full
follow = true
[format]
pretty = oneline
[status]
showUntrackedFiles = no
short = true
branch = true
[grep]
patternType = fixed
[push]
default = nothing
[fetch]
prune = true
[branch]
autoSetupRebase = always
[apply]
whitespace = error
[safe]
bareRepository = explicit
[user]
useConfigOnly = true
"""


def clone_anew(shop, *options):
    remote = shop.git("remote", "get-url", "origin").strip()
    shop.git("-C", remote, "config", "uploadpack.allowFilter", "true")
    shop.git("clone", *options, f"file://{remote}", "../clone")
    shutil.rmtree(shop.folder)
    shop.folder.with_name("clone").rename(shop.folder)
    shop.git("config", "user.name", "me")
    shop.git("config", "user.email", "me@example.com")


def use_config(shop, text):
    (config := shop.folder.with_name("gitconfig")).write_text(text)
    shop.env["GIT_CONFIG_GLOBAL"] = str(config)


def identity_by_folder(shop):
    shop.git("config", "--remove-section", "user")
    shop.folder.with_name("identity").write_text("[user]\nname = me\nemail = me@example.com\n")
    use_config(shop, f'[includeIf "gitdir:{shop.folder}/"]\npath = identity\n')


SETUPS = {
    "shallow": lambda shop: clone_anew(shop, "--depth=1"),
    "blobless": lambda shop: clone_anew(shop, "--filter=blob:none"),
    "treeless": lambda shop: clone_anew(shop, "--filter=tree:0"),
    "sparse": lambda shop: clone_anew(shop, "--sparse"),
    "sparse and blobless": lambda shop: clone_anew(shop, "--sparse", "--filter=blob:none"),
    "detached": lambda shop: shop.git("switch", "--detach"),
    "unborn": lambda shop: shop.git("switch", "--orphan", "fresh"),
    "includeIf": identity_by_folder,
    "tastes": lambda shop: use_config(shop, TASTES),
}


@pytest.mark.parametrize("set_up", SETUPS.values(), ids=SETUPS)
def test_work_lands(shop, agent, remote, tmp_path, set_up):
    commit(shop, {"src/cart.txt": "empty\n", "src/other.txt": "other\n"})
    shop.git("push", "origin", "main")
    shop.git("clone", tmp_path / "remote.git", other := tmp_path / "other")
    (other / "README.md").write_text("A colleague's shop.\n")
    shop.git("-C", other, "-c", "user.name=c", "-c", "user.email=c@example.com", "commit", "-amNew")
    set_up(shop)
    shop.flags = ("--agent-command", agent.command, "--push-only")
    colleague = ["git", "-C", str(other), "push", "--quiet"]
    edit = ["sh", "-c", "mkdir -p src; echo kept > src/cart.txt; echo new > src/new.txt"]
    agent.follows(developer=[{"write": {}, "run": [edit, colleague]}])

    [work] = shop.work("task", "Keep carts", "--check", "cat README.md")["work"]
    shop.ok("work", "land", work["key"])

    assert agent.roles() == ["developer", "gatekeeper"]
    assert "+kept" in agent.prompts("gatekeeper")[0]
    assert "\x1b" not in agent.prompts("gatekeeper")[0]
    shop.env["GIT_CONFIG_GLOBAL"] = "/dev/null"
    files = ("src/cart.txt", "src/new.txt", "src/other.txt", "README.md")
    landed = remote("show", *(f"main:{name}" for name in files))
    assert landed == ["kept", "new", "other", "A colleague's shop."]


def test_a_repository_with_sha_256(shop):
    shutil.rmtree(shop.folder / ".git")
    shop.git("init", "--initial-branch=main", "--object-format=sha256")
    shop.git("config", "user.name", "me")
    shop.git("config", "user.email", "me@example.com")
    commit(shop, {"README.md": "A shop.\n"})

    [work] = shop.work("task", "Keep carts", "--check", "true")["work"]
    shop.ok("work", "land", work["key"])

    assert (shop.folder / "change-1.txt").exists()


def test_a_repository_of_another_user_gets_gits_remedy(shop):
    shop.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"

    assert "--add safe.directory" in shop.run("work", "task", "Keep carts", *shop.flags).stderr
