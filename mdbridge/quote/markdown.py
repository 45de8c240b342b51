"""The functions on Markdown that other packages use, gathered from the modules that define them."""

from mdbridge.quote.compare import Word, meaning, wording, words
from mdbridge.quote.entries import gist
from mdbridge.quote.guards import guard, guard_lightly, guard_line, unguard
from mdbridge.quote.spans import find_spans as spans

__all__ = [
    "Word",
    "gist",
    "guard",
    "guard_lightly",
    "guard_line",
    "meaning",
    "spans",
    "unguard",
    "wording",
    "words",
]
