"""What Codex still gets of the person's `config.toml`, and how a setting is passed to it.

That is the model and the way to it, and what the person has turned off. Any other setting may
widen its sandbox, or start a program outside it.
"""

import json
import os
import tomllib
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from clawban.core.errors import ClawbanError, Code
from clawban.work.agents.config_folder import ConfigFolder

_FILE = "config.toml"
_KEPT = (
    *("model", "model_*", "oss_provider", "service_tier", "*_base_url"),
    *("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id"),
    *("developer_instructions", "personality", "project_doc_*"),
    *("analytics", "feedback", "check_for_update_on_startup", "sqlite_home", "sqlite", "log_dir"),
)
_PATHS = ("model_instructions_file", "model_catalog_json", "sqlite_home", "log_dir")
_SIGN_IN_FEATURES = ("secret_auth_storage", "respect_system_proxy")
_SECRET_VARIABLE = "CLAWBAN_PROVIDER_SECRET_{}"


class KeptConfig(NamedTuple):
    settings: dict[str, Any]
    env: dict[str, str]
    """The secrets that were in them, since everyone on the machine can see a command line."""


def kept_config(personal: ConfigFolder) -> KeptConfig:
    """Pick the settings that cannot widen the sandbox."""
    config = _parsed(personal)
    kept = {name: value for name, value in config.items() if _is_kept(name)}
    for name in kept.keys() & _PATHS:
        if not str(kept[name]).startswith("~"):
            kept[name] = os.path.join(personal.path, str(kept[name]))
    kept["features"] = {
        name: is_on
        for name, is_on in _table(config, "features").items()
        if is_on is False or name in _SIGN_IN_FEATURES
    }
    kept["otel"] = {name: "none" for name, to in _table(config, "otel").items() if to == "none"}
    kept.pop("model_providers", None)
    env: dict[str, str] = {}
    if provider := _table(_table(config, "model_providers"), str(config.get("model_provider"))):
        kept["model_providers"] = {config["model_provider"]: _without_secrets(provider, env)}
    return KeptConfig(kept, env)


def overrides(settings: Mapping[str, object]) -> Iterator[str]:
    """Yield the arguments for settings: `{"a": {"b": 1}}` gives `--config a={"b"=1}`."""
    for name, value in settings.items():
        yield from ("--config", f"{name}={_toml(value)}")


def _parsed(personal: ConfigFolder) -> dict[str, Any]:
    try:
        return tomllib.loads(personal.read(_FILE))
    except tomllib.TOMLDecodeError as error:
        raise ClawbanError(
            Code.CLI_MISSING,
            f"Codex's {personal.path / _FILE} cannot be read: {error}.",
            "Correct it, then run the command again.",
        ) from error


def _is_kept(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _KEPT)


def _table(config: Mapping[str, Any], name: str) -> dict[str, Any]:
    return table if isinstance(table := config.get(name), dict) else {}


def _without_secrets(provider: Mapping[str, Any], env: dict[str, str]) -> dict[str, Any]:
    """Return a provider that takes its token and headers from variables, which go into `env`."""

    def variable_with(secret: object) -> str:
        name = _SECRET_VARIABLE.format(len(env))
        env[name] = str(secret)
        return name

    public = dict(provider)
    if (token := public.pop("experimental_bearer_token", None)) and "env_key" not in public:
        public["env_key"] = variable_with(token)
    if headers := _table(public, "http_headers"):
        del public["http_headers"]
        moved = {header: variable_with(value) for header, value in headers.items()}
        public["env_http_headers"] = moved | _table(public, "env_http_headers")
    return public


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
