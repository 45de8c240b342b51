from tests.contract.suite import BoardContract


class TestPlanka(BoardContract):
    """The wrapper against the fake or a real server, whose `platform` comes from conftest.py."""
