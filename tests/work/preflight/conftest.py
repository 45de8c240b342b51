import os

import pytest


@pytest.fixture(autouse=True)
def _by_default(short_path):
    pass


@pytest.fixture
def stand_in(shop, tmp_path):
    """Put a shell script on the PATH, before any program of that name."""
    (folder := tmp_path / "stand-ins").mkdir()
    shop.env["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return lambda name, text: write_script(folder / name, text)


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def commit(shop, files):
    for name, text in files.items():
        (shop.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (shop.folder / name).write_text(text)
    shop.git("add", *files)
    shop.git("commit", "-m", "Add files")
