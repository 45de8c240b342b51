"""The flags and variables of all adapters together, whichever one a project uses."""

from clawban.adapters import ADAPTERS, spec_of
from clawban.adapters.sessions import Sessions

__all__ = [
    "ADAPTERS",
    "CREDENTIAL_WORDS",
    "FLAGS",
    "SIGN_IN_VARIABLES",
    "VARIABLES",
    "Sessions",
    "spec_of",
]

_SPECS = [spec_of(adapter) for adapter in ADAPTERS]

FLAGS = tuple(flag for spec in _SPECS for flag in spec.flags)
VARIABLES = tuple(name for spec in _SPECS for name in spec.variables)
CREDENTIAL_WORDS = tuple(word for spec in _SPECS for word in spec.credential_words)
SIGN_IN_VARIABLES = tuple(name for spec in _SPECS for name in spec.sign_in_variables)
