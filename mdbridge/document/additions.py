"""The syntax of what a person's tools add to a title line: fields, anchors and private spans.

todolist-md may put a backslash before "[".
"""

import re
from collections.abc import Iterator

from mdbridge.document.text import CODE_SPAN

DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
DONE = r"(?<!\S)@done\([^()]*\)"
ANCHOR = r"(?<!\S)\\?\^[A-Za-z0-9-]+(?!\S)"  # Obsidian's block id.

# Obsidian Tasks, and the alarm clock of Obsidian Reminder.
_PRIORITY_SIGNS = "🔺⏫🔼🔽⏬"
_DUE_SIGNS = "📅📆🗓"
_DATE_SIGNS = f"{_DUE_SIGNS}⏳⌛🛫✅❌⏰\N{HEAVY PLUS SIGN}"
FIELD_SIGN = rf"[{_PRIORITY_SIGNS}{_DATE_SIGNS}🔁🏁🆔⛔]\ufe0f?"
_GAP = r"\ufe0f?[ \xa0]*+"
_TASK_ID = r"(?:[A-Za-z0-9-]|\\?_)++"
_EMOJI_FIELD = (
    rf"[{_PRIORITY_SIGNS}]\ufe0f?+(?!\u2060)"
    rf"|[{_DATE_SIGNS}]{_GAP}(?:{DATE}|(?:\\?\[){{2}}{DATE}(?:\\?\]){{2}})(?:[ T]\d\d?:\d\d)?"
    rf"|🔁{_GAP}(?i:every|daily|weekly|monthly|yearly)\b(?:[ ,]+[A-Za-z0-9!]++(?![\w:]))*+"
    rf"|🏁{_GAP}(?i:keep|delete)\b"
    rf"|[🆔⛔]{_GAP}{_TASK_ID}(?: *, *{_TASK_ID})*+"
)
_DATAVIEW_FIELD = (
    r"\\?\[[^\[\]:]++::(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*+\])*+\])*+\](?!\()"
    r"|(?<![\w\]])\\?\([^():]++::(?![A-Za-z_])(?:[^()]|\([^()]*+\))*+\)"  # Not "(std::map)".
)
_KANBAN_FIELD = rf"(?<!\w)@@?(?:\\?\{{[^{{}}]*\}}|(?:\\?\[){{2}}{DATE}(?:\\?\]){{2}})"
START = "start:"
FIELD = rf"{_EMOJI_FIELD}|{_DATAVIEW_FIELD}|{_KANBAN_FIELD}|(?<!\S){START}{DATE}(?!\w)"
_START = re.compile(rf"(?:🛫|{START}|\\?[\[(]\s*(?i:start)\s*::)\W*({DATE})")
_DUE = re.compile(rf"(?:[{_DUE_SIGNS}]|\\?[\[(]\s*(?i:due)\s*::|@(?!@))\W*({DATE})")

_EMOJI = (
    r"[\xa9\xae\u200d\u203c\u2049\u2122\u2139\u2190-\u2bff\u3030\u303d\u3297\u3299\ufe0f"
    r"\U0001f000-\U0001faff\U000e0020-\U000e007f]|[0-9#*]\ufe0f?\u20e3|:[a-z0-9_+-]+:"
)
_ID = r"(?:[^\W_]++-[0-9]++|[0-9]{10,}+)"  # Such as GH-12, or a long number.
LABELLED = re.compile(
    rf"(?P<front>(?:\s|{_EMOJI})*+(?P<strike>(?:\\?~){{1,2}})?(?:\s|{_EMOJI})*+)"
    rf"(?P<label>(?P<style>[*_]{{0,3}})"
    rf"(?:\[~*{_ID}~*\]\((?:\\.|[^()\\]|\([^()]*\))*+\)|{_ID}(?![^\W_]|-))(?P=style))"
)

_PRIVATE = re.compile(
    rf"{CODE_SPAN}|\\[\\`]"
    r"|(?P<private>(?s:%%.*?%%|\\?<!--(?:-?>|.*?-->)|(?:%%|\\?<!--)(?P<unclosed>.*)))"
)


def find_private(text: str) -> Iterator[re.Match[str]]:
    """Yield the `%%…%%` and HTML comments outside code spans. An `unclosed` one takes the rest."""
    if "%%" in text or "<!--" in text:
        yield from (found for found in _PRIVATE.finditer(text) if found["private"])


def start_in(field: str) -> str:
    """Return a field's date if it is a start date, or else ""."""
    found = _START.match(field)
    return found[1] if found else ""


def due_in(field: str) -> str:
    """Return a field's date if it is a due date, or else "": "📅 2027-01-15" gives "2027-01-15"."""
    found = _DUE.match(field)
    return found[1] if found else ""
