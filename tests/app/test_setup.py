"""What `setup` writes, and what it keeps of an old config."""

import json

import pytest

from tests.support.cli import Clawban

LOCAL = ("setup", "--adapter", "local")


def config(clawban):
    return clawban.folder / "config" / "clawban.json"


@pytest.mark.parametrize(
    "flags",
    [
        ("--file", "notes.txt"),
        ("--pick", "all"),
        ("--share", "titles"),
        ("--share", "none,due"),
        ("--share", ""),
        ("--mirror", "some"),
        ("--github-repo", "acme/shop"),
        ("--map-backlog", "Same", "--map-blocked", "same"),
        ("--adapter", "github", "--order", "updated"),
        ("--adapter", "planka", "--planka-board-id", "1"),
    ],
)
def test_a_refused_setup_leaves_the_config(clawban, flags):
    before = config(clawban).read_bytes()

    assert clawban.fails(*LOCAL, "--force", *flags) == (2, "usage")
    assert config(clawban).read_bytes() == before


def test_setup_inside_another_project_warns_that_it_hides_that_one(clawban):
    inner = Clawban(clawban.folder / "src")
    inner.folder.mkdir()

    (warning,) = inner.ok(*LOCAL)["warnings"]

    assert str(clawban.folder / "config" / "clawban.json") in warning
    assert inner.ok(*LOCAL, "--force")["warnings"] == []
    (inner.folder / "config" / "clawban.json").unlink()
    assert inner.ok("next")["ticket"]["id"] == "T-1"


def test_setup_again_keeps_the_board(clawban):
    assert "from the top of the backlog" in clawban.run(*LOCAL, "--force").stdout
    assert clawban.ok("show", "T-1")["ticket"]["title"] == "Keep carts"


def backups(clawban):
    return sorted(config(clawban).parent.glob("*.bak"))


def test_setup_again_keeps_each_setting_that_has_no_flag(clawban):
    typed = {"answered": "clear", "settle": 2, "poll": 7.5, "work": {"tries": 9}, "$schema": "s"}
    clawban.configure(**typed, pick="any")

    assert clawban.ok(*LOCAL, "--force", "--pick", "mine")["warnings"] == []
    assert json.loads(config(clawban).read_text()).items() >= (typed | {"pick": "mine"}).items()
    assert backups(clawban) == []


def test_each_unparsable_config_gets_a_backup_of_its_own(clawban):
    contents = [b'{"work": {"tries": 9},}', b"\xff\xfe\xff", b'["settle"]']

    for content in contents:
        config(clawban).write_bytes(content)
        warning = clawban.run(*LOCAL, "--force").stderr
        assert f"kept as {backups(clawban)[-1]}. None of its settings" in warning

    assert [backup.read_bytes() for backup in backups(clawban)] == contents
    assert clawban.ok("next")["ticket"]["id"] == "T-1"


@pytest.mark.parametrize(
    ("fault", "is_named"),
    [
        ({"settle": -1}, True),
        ({"setle": 1}, True),
        ({"work": {"tries": "many"}}, True),
        ({"board": {"note": "Ask Ann"}}, False),
        ({"version": 3}, False),
    ],
)
def test_a_config_with_a_fault_is_backed_up_and_the_rest_carried_over(clawban, fault, is_named):
    clawban.configure(poll=7, **fault)
    before = config(clawban).read_bytes()

    [warning] = clawban.ok(*LOCAL, "--force")["warnings"]

    [backup], [key] = backups(clawban), fault
    assert (backup.read_bytes(), str(backup) in warning) == (before, True)
    assert (f"Not carried over: {key}." in warning) is is_named
    assert json.loads(config(clawban).read_text())["poll"] == 7
    assert clawban.ok("next")["ticket"]["id"] == "T-1"


def test_a_file_outside_the_project_stays_out_of_the_config(clawban, tmp_path):
    clawban.ok(*LOCAL, "--force", "--file", tmp_path / "synced.md")
    clawban.ok("sync")

    assert "Keep carts" in (tmp_path / "synced.md").read_text()
    assert "synced" not in config(clawban).read_text()


def privacy(clawban):
    values = json.loads(config(clawban).read_text())
    return {key: values[key] for key in ("share", "mirror") if key in values}


@pytest.mark.parametrize(
    ("flags", "share", "mirror"),
    [
        ((), ["description", "order", "plan", "due"], "all"),
        (("--share", "due, Description,due"), ["description", "due"], "all"),
        (("--share", "none", "--mirror", "waiting"), [], "waiting"),
    ],
)
def test_what_is_shared_and_mirrored_outlasts_a_second_setup(fresh, flags, share, mirror):
    fresh.ok(*LOCAL, *flags)
    first = privacy(fresh)
    fresh.ok(*LOCAL, "--force")

    assert first == privacy(fresh) == {"share": share, "mirror": mirror}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda values: json.dumps({key: values[key] for key in values if key != "share"}),
        lambda values: json.dumps(values | {"share": "none"}),
        lambda values: json.dumps(values | {"share": []}) + ",",
        lambda _: "",
    ],
)
def test_setup_again_starts_to_share_only_when_told_to(clawban, spoil):
    config(clawban).write_text(spoil(json.loads(config(clawban).read_text())))

    clawban.ok(*LOCAL, "--force")
    assert privacy(clawban) == {"mirror": "all"}
    [check] = (check for check in clawban.ok("doctor")["checks"] if check["name"] == "share")
    assert (check["status"], '"share": ["description"' in check["hint"]) == ("notice", True)

    clawban.ok(*LOCAL, "--force", "--share", "description")
    assert privacy(clawban)["share"] == ["description"]
