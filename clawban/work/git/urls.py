"""The login that an address may have in it, as a remote's or a proxy's often does."""

import re

_LOGIN = re.compile(r"://(?:[^\s/@:]*:)?([^\s/@]+)@")


def without_login(url: str) -> str:
    """Take the login out of an address: `https://me:token@host/a` gives `https://host/a`."""
    return _LOGIN.sub("://", url)


def passwords_in(text: str) -> list[str]:
    """Return the password of each address in the text, or its user if that stands alone."""
    return _LOGIN.findall(text)
