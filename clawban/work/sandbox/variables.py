"""Which of the person's environment variables a command gets."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from clawban.app import notifications, platforms
from clawban.work.git.command import LOCATION_VARIABLES
from clawban.work.git.urls import passwords_in

TOOLCHAIN_PATHS = (
    *("JAVA_HOME", "M2_HOME", "MAVEN_HOME", "GRADLE_HOME", "SDKMAN_DIR", "ANDROID_HOME"),
    *("PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PYTHON_INSTALL_DIR"),
    *("NVM_DIR", "VOLTA_HOME", "GOROOT", "RUSTUP_HOME", "RBENV_ROOT", "DOTNET_ROOT"),
    *("ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "DEVELOPER_DIR", "SDKROOT", "LOCALE_ARCHIVE"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
"""Each names a folder or a file, which the command may read."""
_SETTINGS = (
    *("LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "NO_COLOR", "CI", "USER", "LOGNAME", "SHELL"),
    *("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH"),
    *("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS", "GOFLAGS"),
    *("PYENV_VERSION", "RBENV_VERSION", "ASDF_*_VERSION", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN"),
    *("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "UV_NATIVE_TLS", "NO_PROXY", "no_proxy"),
)
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_MIRRORS = (
    *("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "GOPROXY"),
    *("npm_config_registry", "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY"),
)
"""Passed unless the address has a login in it."""

OFFLINE = {"UV_OFFLINE": "1"}
"""For a command with no network. `uv run` rebuilds a project whose files were checked out anew."""

_TRACKERS = {"ATLASSIAN", "JIRA", *platforms.CREDENTIAL_WORDS}
_SECRET_WORDS = {"APIKEY", "AUTH", "KEY", "PASS", "PASSWORD", "PAT", "SECRET", "TOKEN"}


def allowed() -> dict[str, str]:
    """Return the variables that every command gets: locale, paths, toolchains and proxies."""
    mirrors = {name: url for name, url in named(_MIRRORS).items() if not passwords_in(url)}
    return named((*TOOLCHAIN_PATHS, *_SETTINGS, *_PROXIES)) | mirrors


def named(patterns: Iterable[str]) -> dict[str, str]:
    """Return the variables with these names. A `*` stands for anything but a platform's token."""
    found: dict[str, str] = {}
    for pattern in patterns:
        if "*" in pattern:
            names = [n for n in os.environ if fnmatchcase(n, pattern) and not _is_token(n)]
        else:
            names = [pattern] if pattern in os.environ else []
        found |= {name: os.environ[name] for name in names}
    return found


def all_but_tokens(empty_folder: Path) -> dict[str, str]:
    """Return the whole environment, less what signs in to a platform or sends a notification."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (_is_token(name) or name in LOCATION_VARIABLES)
    }
    return kept | dict.fromkeys(platforms.SIGN_IN_VARIABLES, str(empty_folder))


def secrets(passed: Mapping[str, str]) -> frozenset[str]:
    """Return the values to mask: those passed, and each password in an address or a proxy."""
    addresses = " ".join((*passed.values(), *named(_PROXIES).values()))
    return frozenset((*passed.values(), *passwords_in(addresses)))


def is_secret(name: str) -> bool:
    """Tell whether a variable's name says that it holds a key, a token or a password."""
    return bool(_words(name) & _SECRET_WORDS)


def _is_token(name: str) -> bool:
    return name == notifications.VARIABLE or (bool(_words(name) & _TRACKERS) and is_secret(name))


def _words(name: str) -> set[str]:
    return set(name.upper().split("_"))
