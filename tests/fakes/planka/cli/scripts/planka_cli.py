"""Stands in for the one function of planka-cli that the wrapper calls, quirks included."""

import os
import sys
import textwrap

from plankapy.v2 import Planka


def get_planka():
    url, user, password = (os.environ.get(f"PLANKA_{x}") for x in ("URL", "USERNAME", "PASSWORD"))
    if not (url and user and password):
        fail("Error: Missing credentials.")
    try:
        planka = Planka(url)
        planka.login(username=user, password=password)
    except Exception as error:  # noqa: BLE001
        fail(f"Connection Error: {error}")
    return planka


def fail(message):
    print(textwrap.fill(message, 80))
    sys.exit(1)
