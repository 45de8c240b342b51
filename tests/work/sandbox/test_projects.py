"""Ordinary projects work in the sandbox with no setting."""

import json
import shutil
import socket
import subprocess
import sys
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.support.serving import serving
from tests.support.tools import GIT_LFS, HUSKY, NPM, PNPM, SSH_KEYGEN, need
from tests.work.git.test_hooks import install
from tests.work.shop import ONE_PASS, python

TASK = ("task", "Keep carts")
SERVES = """\
import socket, urllib.request, threading, http.server
server = http.server.HTTPServer(("127.0.0.1", {port}), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
assert b"shop" in urllib.request.urlopen("http://localhost:{port}/README.md").read()
"""


def commit(shop, files):
    install(shop.folder, files)
    shop.git("add", *files)
    shop.git("commit", "-m", "Set the project up")


def finishes(shop, **settings):
    shop.settings(tries=1, **settings)
    return shop.work(*TASK)["work"][0]["phase"] == "done"


def on_path(shop, folder):
    shop.env["PATH"] = f"{folder}:{shop.environment()['PATH']}"


def test_a_check_has_a_port_that_the_host_uses_to_itself(shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert finishes(shop, checks=[python(SERVES.format(port=taken.getsockname()[1]))])


def test_a_port_that_is_named_carries_a_large_reply(shop, tmp_path):
    (tmp_path / "big").write_bytes(b"x" * 5_000_000)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    url = f"http://localhost:{server.server_port}/big"
    fetch = f"from urllib.request import urlopen; assert len(urlopen({url!r}).read()) == 5_000_000"
    with serving(server):
        sandbox = {"checks": {"ports": [server.server_port]}}
        assert finishes(shop, checks=[python(fetch)], sandbox=sandbox)


@pytest.mark.parametrize(
    ("folder", "data", "credential"),
    [
        (".pyenv/shims", ".pyenv/versions/3/lib/os.py", ".pyenv/versions/3/pip.conf"),
        (".nvm/versions/node/v22/bin", ".nvm/nvm.sh", ".nvm/versions/node/v22/etc/npmrc"),
        (".cargo/bin", ".rustup/settings.toml", ".cargo/credentials.toml"),
        (".local/bin", ".local/share/uv/python/3/bin/python", ".local/share/uv/credentials/all"),
    ],
)
def test_a_toolchain_in_home_is_found_less_its_credentials(
    shop, tmp_path, folder, data, credential
):
    script = f"""#!/bin/sh -e
        grep -q . ~/{data}; if echo >> ~/{data}; then exit 1; fi
        ! grep made-up ~/{credential} {tmp_path / credential}
    """
    install(tmp_path, {f"{folder}/tool": script, data: "1", credential: "made-up"})
    on_path(shop, tmp_path / folder)

    assert finishes(shop, checks=[["tool"]])


def test_the_persons_active_venv_can_be_used(shop):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", shop.folder / ".venv"], check=True
    )
    [packages] = shop.folder.glob(".venv/lib/*/site-packages")
    (packages / "linter.py").touch()
    on_path(shop, shop.folder / ".venv" / "bin")

    assert finishes(shop, checks=[["python", "-m", "linter"]])


def test_what_init_installs_in_its_home_the_checks_find_and_the_person_does_not(shop, tmp_path):
    init = ["sh", "-c", "touch ~/.npm/package ~/.installed"]

    assert finishes(shop, init=init, checks=[["sh", "-c", "ls ~/.npm/package ~/.installed"]])
    assert not {".npm", ".installed"} & {path.name for path in tmp_path.iterdir()}


def test_a_file_that_is_named_is_where_its_program_looks(shop, tmp_path):
    (tmp_path / ".npmrc").write_text("token")
    sees = "grep -q token ~/.npmrc"

    assert finishes(
        shop,
        init=["sh", "-c", sees],
        checks=[["sh", "-c", f"! {sees}"]],
        sandbox={"init": {"paths": ["~/.npmrc", "~/not-there"]}},
    )


def test_toolchain_and_proxy_variables_are_passed_and_a_mirrors_login_is_not(shop):
    passed = {"JAVA_HOME": "/opt/java", "HTTPS_PROXY": "http://localhost:1", "LC_TIME": "C"}
    shop.env |= passed | {"PIP_INDEX_URL": "https://me:made-up@example.com/simple"}
    check = f"from os import environ as e; assert {passed}.items() <= e.items()"

    assert finishes(shop, checks=[python(f"{check}; assert 'PIP_INDEX_URL' not in e")])


def test_a_commit_is_signed_with_a_key_that_no_hook_can_read(shop, tmp_path):
    need(SSH_KEYGEN)
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name, value in {
        "gpg.format": "ssh",
        "user.signingKey": key,
        "commit.gpgSign": "on",
    }.items():
        shop.git("config", name, value)
    install(shop.folder / ".git" / "hooks", {"pre-commit": f"! cat {key}"})

    assert finishes(shop)
    assert "BEGIN SSH SIGNATURE" in shop.git("cat-file", "commit", *shop.branches())


def test_git_lfs_files_are_checked_out_stashed_and_uploaded(shop, agent, tmp_path):
    need(GIT_LFS)
    shop.git("lfs", "install", "--local")
    commit(shop, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "Old."})
    shop.git("init", "--bare", "--initial-branch=main", "../remote.git")
    shop.git("remote", "add", "origin", (tmp_path / "remote.git").as_uri())
    shop.git("push", "origin", "main")
    stashes = [["git", "stash"], ["grep", "Old", "old.bin"], ["git", "stash", "pop"]]
    agent.follows(developer=[{"write": {"old.bin": "Changed.", "new.bin": "New."}, "run": stashes}])
    shop.ok("work", *TASK, "--agent-command", agent.command, "--push-only")

    assert agent.roles() == ONE_PASS
    assert shop.changed_files() == ["new.bin", "old.bin"]
    uploaded = (tmp_path / "remote.git" / "lfs" / "objects").glob("*/*/*")
    assert sorted(path.read_text() for path in uploaded) == ["Changed.", "New.", "Old."]


@pytest.mark.parametrize("person_has_installed", [True, False])
def test_husky_installs_and_its_hooks_judge_and_format(shop, agent, person_has_installed):
    need(NPM, HUSKY)
    shutil.copytree(HUSKY.files, shop.folder / "husky")
    package = {"scripts": {"prepare": "husky"}, "devDependencies": {"husky": "file:husky"}}
    hook = "grep -qv wrong code\necho formatted > code\ngit add code\n"
    shop.git("add", "husky")
    commit(
        shop,
        {
            "package.json": json.dumps(package),
            ".gitignore": "node_modules\n",
            ".husky/pre-commit": hook,
        },
    )
    init = ["npm", "install", "--offline", "--no-package-lock", "--no-audit"]
    if person_has_installed:
        subprocess.run(init, cwd=shop.folder, env=shop.environment(), check=True)
    config = (shop.folder / ".git" / "config").read_text()
    shop.settings(init=init)
    agent.follows(developer=[{"write": {"code": "wrong\n"}}, {"write": {"code": "right\n"}}])
    [work] = shop.work(*TASK)["work"]

    assert "husky - pre-commit script failed" in agent.prompts("developer")[1]
    assert shop.git("show", f"{work['branch']}:code") == "formatted\n"
    assert (shop.folder / ".git" / "config").read_text() == config


def test_a_hook_that_init_writes_into_the_git_folder_runs(shop):
    hook = '"$(git rev-parse --git-path hooks)/commit-msg"'
    init = f"""echo 'echo "Change-Id: 1" >> "$1"' > {hook}; chmod +x {hook}"""

    assert finishes(shop, init=["sh", "-c", init])
    assert "Change-Id: 1" in shop.git("log", "-1", *shop.branches())
    assert not (shop.folder / ".git" / "hooks" / "commit-msg").exists()


def test_pnpm_keeps_its_store_out_of_the_worktree(shop):
    need(PNPM)
    shop.env["PATH"] = f"{PNPM.program.parent}:{shop.environment()['PATH']}"
    is_at_home = ["sh", "-c", 'pnpm store path | grep -F "$HOME/.local/share/pnpm/store"']
    shop.settings(init=is_at_home, checks=[is_at_home], tries=1)

    assert shop.work("task", "Keep carts")["work"][0]["phase"] == "done"
