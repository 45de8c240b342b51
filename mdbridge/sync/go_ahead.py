"""The word that the person types in the file to let something that is held go ahead. No I/O.

A word such as `confirm-7f3a` is made from what it confirms, so one that lingers in an open view
confirms nothing else. It counts wherever it is typed, and is taken out before the file is parsed.
"""

import hashlib
import re

_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_DIGITS = "23456789"
_CODE = r"confirm-(?:[2-9][a-z]){2}"
# It may have been copied with its quotation marks. In the note itself, "at the end" follows.
_WORD = re.compile(rf'(?im)(?:^|[ \t])(?:({_CODE})(?![\w"”-])|["“]({_CODE})["”](?![\s>]+at\s))')


def word_for(*what: str) -> str:
    """Return the word that confirms exactly this."""
    digest = hashlib.sha256("\0".join(what).encode()).digest()
    alphabets = (_DIGITS, _LETTERS) * 2
    code = (each[byte % len(each)] for each, byte in zip(alphabets, digest, strict=False))
    return f"confirm-{''.join(code)}"


def ask(word: str) -> str:
    """Return the sentence of a note that says what to type."""
    return f'To go ahead, type "{word}" at the end of this task\'s title.'


def words_in(text: str) -> set[str]:
    """Return the go-aheads that a text gives."""
    found = _WORD.findall(text) if _may_have_words(text) else []
    return {(bare or quoted).lower() for bare, quoted in found}


def without_words(text: str) -> str:
    """Return the text as it was before any go-ahead was typed in it."""
    return _WORD.sub("", text) if _may_have_words(text) else text


def _may_have_words(text: str) -> bool:
    return "onfirm-" in text or "ONFIRM-" in text  # Far faster than the pattern.
