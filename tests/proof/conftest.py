import pytest

from tests.proof.world import prepare

pytest.register_assert_rewrite(
    "tests.proof.ledger", "tests.proof.life", "tests.proof.views", "tests.proof.wording"
)


@pytest.fixture(scope="package")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    prepare(folder)
    return folder
