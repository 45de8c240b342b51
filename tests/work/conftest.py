import tempfile
from pathlib import Path

import pytest

from tests.support.local import LocalPlatform
from tests.work.shop import Shop


@pytest.fixture
def shop(tmp_path):
    """A repository with one commit, no remote and no config."""
    return Shop(tmp_path)


@pytest.fixture
def tmp_path_outside_dev(monkeypatch):
    """Not in /dev/shm, wherever TMPDIR points: the agents' sandboxes have a /dev of their own."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder).resolve()


@pytest.fixture
def short_path(shop):
    """Work as by default: the developer goes first, and one judge follows."""
    shop.thorough = False


@pytest.fixture
def agent(shop):
    return shop.agent


@pytest.fixture
def board(shop):
    """A local board in the repository, which holds T-1."""
    shop.ok("setup", "--adapter", "local")
    shop.configure(settle=0)
    shop.ok("create", "--title", "Keep carts")
    platform = LocalPlatform()
    platform.attach(shop.folder)
    return platform


@pytest.fixture
def remote(shop, tmp_path):
    folder = tmp_path / "remote.git"
    shop.git("clone", "--bare", ".", folder)
    shop.git("remote", "add", "origin", folder)
    return lambda *args: shop.git("-C", folder, *args).splitlines()
