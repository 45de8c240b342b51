import pytest

from tests.work.sandbox.canaries import planted


@pytest.fixture
def shop(shop):
    """Its scripted agent reaches only its own folder, as an agent's login would be."""
    settings = shop.settings

    def with_agents_folder(sandbox=None, **work):
        if sandbox is not False:
            own = {"paths": [str(shop.agent.folder)]} | (sandbox or {}).get("agent", {})
            sandbox = (sandbox or {}) | {"agent": own}
        settings(sandbox=sandbox, **work)

    shop.settings = with_agents_folder
    shop.ok("setup", "--adapter", "local")
    shop.configure(settle=0)
    shop.settings()
    return shop


@pytest.fixture
def canaries(shop, tmp_path):
    with planted(shop, home=tmp_path) as canaries:
        yield canaries
