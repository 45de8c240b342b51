"""What Claude Code still gets of the person's and the repository's settings.

That is the way to the model, and the rules that deny. Any other setting may widen its sandbox.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from clawban.work.agents.config_folder import ConfigFolder, text_of

_SIGN_IN_COMMANDS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("proxyAuthHelper", "otelHeadersHelper"),
)
_RULE_FROM_OWN_FOLDER = re.compile(r"^(Read|Edit)\(/(?!/)")
_RULE_FROM_START = re.compile(r"^(Read|Edit)\((?:\./|(?![/~]))")
_PATTERN_CHARACTER = re.compile(r"[\\*?\[\]]")


class KeptSettings(NamedTuple):
    gateway: dict[str, object]
    """The commands that sign in, and the provider's names for the models."""
    env: dict[str, str]
    denials: list[str]
    """Permission rules, such as `Read(./.env)`."""


def kept_settings(personal: ConfigFolder, worktree: Path, package: Path) -> KeptSettings:
    """Pick them from the person's `settings.json`. A repository's can only add denials."""
    own = _parsed(personal.read("settings.json"))
    gateway = {name: own[name] for name in _SIGN_IN_COMMANDS if isinstance(own.get(name), str)}
    if models := _strings(own.get("modelOverrides")):
        gateway["modelOverrides"] = models
    denials = _denials(own, personal.path)
    for folder in dict.fromkeys((worktree, package)):
        project = _parsed(text_of(folder / ".claude" / "settings.json"))
        denials += _denials(project, folder)
        if folder != package:  # `./` would start at the package.
            denials += _denials(project, folder, _RULE_FROM_START)
    return KeptSettings(gateway, _strings(own.get("env")), denials)


def rule_path(path: Path) -> str:
    r"""Spell an absolute path for a permission rule: `/a/[b]` gives `//a/\[b\]`."""
    return "/" + _PATTERN_CHARACTER.sub(r"\\\g<0>", str(path))


def _parsed(text: str) -> dict[str, Any]:
    """Return the settings. Claude Code too goes on without a file that is broken."""
    with suppress(json.JSONDecodeError, RecursionError):
        if isinstance(settings := json.loads(text), dict):
            return settings
    return {}


def _strings(table: object) -> dict[str, str]:
    entries = table.items() if isinstance(table, dict) else ()
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in entries}


def _denials(
    settings: dict[str, Any], folder: Path, relative: re.Pattern[str] = _RULE_FROM_OWN_FOLDER
) -> list[str]:
    """Return the rules that deny, with each path that starts at `folder` spelled in full."""
    match settings:
        case {"permissions": {"deny": [*rules]}}:
            return [
                relative.sub(lambda start: f"{start[1]}({rule_path(folder)}/", rule)
                for rule in rules
                if isinstance(rule, str) and rule.isprintable()
            ]
    return []
