import pytest

from tests.support.local import LocalPlatform
from tests.work.shop import Shop


@pytest.fixture
def shop(tmp_path):
    """A repository with one commit, no remote and no config."""
    return Shop(tmp_path)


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
