"""The wording of the heading that says what waits for the person.

    ## Waiting for you: answer T-1 “Carts”, T-4; review T-2 (tick to accept); see the note on T-7

The pattern is strict, so that a heading of the person's own is not taken for it, and words that
they type after it are known to be theirs.
"""

import re

START = "Waiting for you: "
NOTHING = "Nothing waits for you"
ANSWER, REVIEW, DO, SEE_NOTE = "answer", "review", "do", "see the note on"
HOW_TO_REVIEW, HOW_TO_MERGE = " (tick to accept)", " (tick to merge)"
"""The question line says so too, but a preview hides that."""
NOT_SENT = " — not sent, type it under its task:"

_TITLE = "“[^“”]*”"
NAME = rf"(?:[0-9]+ tasks?\b|[^\s,;“]*[0-9]\b(?: {_TITLE})?|{_TITLE})"
_CLAUSE = (
    rf"(?:{ANSWER}|{REVIEW}|{DO}|{SEE_NOTE}) {NAME}(?:, {NAME})*"
    rf"(?: and [0-9]+ more\b)?(?:{re.escape(HOW_TO_REVIEW)}|{re.escape(HOW_TO_MERGE)})?"
)
# Logseq puts a bullet before each block.
LINE = re.compile(rf"(?:- )?#{{1,6}} +(?P<words>{NOTHING}\b|{START}{_CLAUSE}(?:; {_CLAUSE})*)")
