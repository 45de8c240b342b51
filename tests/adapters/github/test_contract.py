from tests.contract.suite import BoardContract


class TestGitHub(BoardContract):
    """The real `gh` against the fake, whose `platform` comes from conftest.py."""
