from tests.contract.outsiders import Outsiders
from tests.contract.suite import BoardContract


class TestPlanka(BoardContract, Outsiders):
    """The wrapper against the fake or a real server, whose `platform` comes from conftest.py."""
