from tests.contract.outsiders import Outsiders
from tests.contract.suite import BoardContract


class TestGitHub(BoardContract, Outsiders):
    """The real `gh` against the fake, whose `platform` comes from conftest.py."""
