import json

import pytest

from tests.contract.steps import next_id
from tests.fakes.plane.world import GUEST


def config(clawban):
    return json.loads((clawban.folder / "config" / "clawban.json").read_text())


def test_names_and_ids_are_stored_as_ids_and_nothing_is_written(unconfigured, platform, fake):
    platform.add_ticket("Keep carts")
    flags = ("--plane-project-id=shop", f"--map-blocked={platform.states['Blocked']}")

    unconfigured.ok("setup", *platform.setup_args, *flags, "--map-backlog=todo")

    assert config(unconfigured)["board"]["project"] == platform.project
    names = ("Todo", "Blocked", "In Progress", "In Review")
    assert list(config(unconfigured)["stages"].values()) == [platform.states[n] for n in names]
    assert {method for method, _ in fake.calls} == {"GET"}


@pytest.mark.parametrize(
    ("flag", "code", "words"),
    [
        ("--map-blocked=Stuck", "usage", '"In Review"'),
        ("--map-in-review=Done", "usage", "closes"),
        ("--plane-project-id=../x", "usage", '"SHOP"'),
        ("--plane-workspace-slug=https://example.com", "usage", "cannot be"),
        ("--plane-workspace-slug=other", "forbidden", "permission"),
        ("--plane-web-url=plane.example.com", "usage", "cannot be"),
    ],
)
def test_a_wrong_flag_is_refused(unconfigured, platform, flag, code, words):
    reply = unconfigured.run("setup", *platform.setup_args, flag, "--json").json

    assert reply["code"] == code
    assert words in reply["message"]
    assert not (unconfigured.folder / "config").exists()


def test_a_guest_is_refused(unconfigured, platform, fake):
    fake.world.roles[platform.project, platform.users["me"]["id"]] = GUEST

    assert unconfigured.fails("setup", *platform.setup_args) == (6, "forbidden")


@pytest.mark.parametrize(
    ("base_url", "web_url"),
    [
        (None, "https://app.plane.so"),
        ("https://user:secret@plane.example.com/api/v1", "https://plane.example.com"),
    ],
)
def test_the_web_url_follows_the_clis_server(unconfigured, platform, base_url, web_url):
    unconfigured.env |= {"PLANE_BASE_URL": base_url, "PLANE_API_URL": None}

    unconfigured.ok("setup", *(flag for flag in platform.setup_args if "web-url" not in flag))

    assert config(unconfigured)["board"]["web_url"] == web_url


@pytest.mark.parametrize("flags", [["--order=updated"], []], ids=["chosen", "unreadable"])
def test_the_order_can_be_by_update(unconfigured, platform, flags):
    tickets = [platform.add_ticket(title) for title in ("A", "B")]
    if not flags:
        for ticket in tickets:
            del platform.stored(ticket)["sort_order"]

    assert "most recently updated" in unconfigured.run("setup", *platform.setup_args, *flags).stdout
    assert next_id(unconfigured) == tickets[1]


def test_the_cli_is_found_under_its_other_name(unconfigured, platform, fake):
    fake.program.rename(fake.program.with_name("plane-cli"))
    unconfigured.env |= {"CLAWBAN_PLANE": None, "PATH": str(fake.program.parent)}

    assert unconfigured.ok("setup", *platform.setup_args)["status"] == "ok"


@pytest.mark.parametrize("script", ["echo 'No such command' >&2; exit 2", "echo Welcome aboard"])
def test_an_unrelated_program_is_the_wrong_cli(unconfigured, platform, fake, script):
    fake.program.write_text(f"#!/bin/sh\n{script}\n")

    reply = unconfigured.run("setup", *platform.setup_args, "--json").json

    assert reply["code"] == "cli_missing"
    assert "wrong CLI" in reply["message"]
