import pytest


@pytest.fixture(autouse=True)
def _on_the_short_path(shop):
    shop.thorough = False
