from hashlib import sha256
from pathlib import Path

import pytest

SKILL = (Path(__file__).parents[2] / "SKILL.md").read_bytes()


@pytest.fixture(autouse=True)
def copies(fresh, tmp_path):
    """Where the skill goes in an empty home."""
    home = tmp_path / "home"
    home.mkdir()
    fresh.env |= {"HOME": str(home), "CLAUDE_CONFIG_DIR": None}
    return [home / agent / "skills/clawban/SKILL.md" for agent in (".claude", ".agents")]


def test_it_installs_for_each_agent_and_is_safe_to_repeat(fresh, copies):
    first = fresh.ok("skill", "install")

    installed = [path.with_name(name) for path in copies for name in ("SKILL.md", "SKILL-work.md")]
    assert first == {"status": "ok", "changed": True, "files": list(map(str, installed))}
    assert b"clawban work next" in installed[1].read_bytes()
    assert [path.read_bytes() for path in copies] == [SKILL, SKILL]
    assert fresh.ok("skill", "install") == first | {"changed": False}


def test_an_edit_is_kept_until_forced(fresh, copies):
    fresh.ok("skill", "install")
    copies[0].unlink()
    copies[1].write_bytes(SKILL + b"Caf\xe9 rules.\n")

    assert fresh.fails("skill", "install") == (3, "config_exists")
    assert not copies[0].exists()
    assert copies[1].read_bytes().endswith(b"rules.\n")
    fresh.ok("skill", "install", "--force")
    assert [path.read_bytes() for path in copies] == [SKILL, SKILL]


def test_an_older_release_is_upgraded(fresh, copies):
    fresh.ok("skill", "install")
    copies[0].write_bytes(b"Older.")
    copies[0].with_name(".installed-sha256").write_text(sha256(b"Older.").hexdigest())

    assert fresh.ok("skill", "install")["changed"]
    assert copies[0].read_bytes() == SKILL


def test_other_folders(fresh, copies, tmp_path):
    fresh.ok("skill", "install", "--dir", "my skills")
    assert (fresh.folder / "my skills/clawban/SKILL.md").read_bytes() == SKILL
    assert not any(path.exists() for path in copies)
    assert fresh.fails("skill", "install", "--dir", "my skills/clawban/SKILL.md") == (2, "usage")

    fresh.env["CLAUDE_CONFIG_DIR"] = str(tmp_path / "claude")
    fresh.ok("skill", "install")
    assert (tmp_path / "claude/skills/clawban/SKILL.md").read_bytes() == SKILL
