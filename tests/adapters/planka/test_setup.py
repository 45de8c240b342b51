import json
import sys

import pytest

from tests.fakes.planka.install import write_launcher


def refusal(clawban, platform, *flags):
    reply = clawban.run("setup", *platform.setup_args, *flags, "--json").json
    assert not (clawban.folder / "config").exists()
    return reply["code"], f"{reply['message']} {reply['hint']}"


def test_it_takes_names_ids_and_the_boards_url_and_stores_ids(unconfigured, platform):
    url = f"{platform.url}/boards/{platform.board}"
    flags = ("--map-backlog", "BACKLOG", "--map-blocked", platform.lists["blocked"])

    unconfigured.ok("setup", *platform.setup_args, *flags, "--planka-board-id", url)

    config = json.loads((unconfigured.folder / "config" / "clawban.json").read_text())
    assert config["board"] == {"board_id": platform.board}
    assert config["stages"].items() <= platform.lists.items()


def test_a_list_must_be_active_and_have_a_name_of_its_own(unconfigured, platform):
    for name in ("Nowhere", "Done", platform.lists["archive"]):
        code, words = refusal(unconfigured, platform, "--map-backlog", name)
        assert (code, '"Ideas"' in words) == ("usage", True)

    twin = platform.add_list("Backlog")

    code, words = refusal(unconfigured, platform)
    assert (code, "more than one" in words, twin in words) == ("usage", True, True)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (("--planka-board-id", "../users"), "usage"),
        (("--order", "updated"), "usage"),
        (("--planka-board-id", "123"), "forbidden"),
    ],
)
def test_wrong_flags(unconfigured, platform, flags, code):
    assert refusal(unconfigured, platform, *flags)[0] == code


def test_a_viewer_is_refused(unconfigured, platform):
    platform.call("PATCH", f"board-memberships/{platform.me.seat}", role="viewer")

    code, words = refusal(unconfigured, platform)

    assert (code, "editor" in words) == ("forbidden", True)


def test_planka_1_is_refused(unconfigured, platform, fake):
    fake.version = "1.26.2"

    assert "needs Planka 2" in refusal(unconfigured, platform)[1]


@pytest.mark.parametrize(
    "start", ["#!/usr/bin/env node\n", "\x7fELF\0", "#!'\n", f"#!{sys.executable}\n"]
)
def test_another_program_of_the_same_name(unconfigured, platform, tmp_path, start):
    unconfigured.env["CLAWBAN_PLANKA"] = str(write_launcher(tmp_path, start))

    code, words = refusal(unconfigured, platform)

    assert (code, "wrong CLI" in words) == ("cli_missing", True)


def test_a_missing_cli_or_interpreter(unconfigured, platform, tmp_path):
    for cli in (tmp_path / "absent", write_launcher(tmp_path, f"#!{tmp_path}/python\n")):
        unconfigured.env["CLAWBAN_PLANKA"] = str(cli)
        assert refusal(unconfigured, platform)[0] == "cli_missing"


@pytest.mark.parametrize(
    ("start", "named"),
    [
        ("#!{} -E\n", False),
        ("#!/bin/sh\n'''exec' \"{}\" \"$0\" \"$@\"\n' '''\n", False),
        ("#!/bin/sh\n", True),
    ],
)
def test_the_ways_to_find_the_interpreter(unconfigured, platform, fake, tmp_path, start, named):
    python = str(platform.cli.with_name("python"))
    unconfigured.env["CLAWBAN_PLANKA"] = str(write_launcher(tmp_path, start.format(python)))
    unconfigured.env["CLAWBAN_PLANKA_PYTHON"] = python if named else None

    assert unconfigured.ok("setup", *platform.setup_args)["status"] == "ok"
