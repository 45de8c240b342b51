"""Projects as each release left them, one package for each version."""

from tests.app.released.v0_1_0 import OLD_COPY, unpack

__all__ = ["OLD_COPY", "unpack"]
