"""Types unique words anywhere under a ticket, and rewrites a file as apps and formatters do.

A word is `said7x` if it is for the agent, `mine7x` if it is private, and `maybe7x` where the
rules leave it open. None of Clawban's parsing is used.
"""

import re

from tests.proof import page

INLINE = [" {}", " and *{}*!", " `{}`", " a_b {} [x]", " Answer: {}", " [{}](https://x.io/a_b)"]
BLOCKS = [
    "{}",
    "\n{}\n",
    "Answer: {}",
    "\n**Answer:** {}\n",
    "- {}",
    "\n1. {}\n   - more\n",
    "\n- [ ] {}\n",
    "\n```js\nlet a = '{}'\n```\n",
    "\n| {} | b |\n|---|---|\n| c | d |\n",
    "\n## {}\n",
    "\n> {}\n",
    "Suggestion: {}",
    "\n<div>{}</div>\n",
]
UNCLOSED = ["\n```\n{}", "<!-- {}", "%% {}", "%%time {} %%capture", "Put <!-- {} --> above"]
PRIVATE = [" %%{}%%", " <!-- {} -->", " %% {} %%"]
OUTSIDE = ["{}", "\n{}", "- {}", "\n```\n{}\n```"]

_ITEM = re.compile(r"^- \[.\] T-\d+ .*\n(?:\n*  .*\n)*", re.MULTILINE)
_MARKER = r"<!-- bot: .*?-->"
_DIVIDER = "end of answer"


def words(text, kind="said|maybe"):
    return re.findall(rf"(?:{kind})\d+x", text)


def items(text):
    return _ITEM.findall(text)


def _in_item(change):
    def edit(text, where, serial, line=0, shape=0):
        if not (found := items(text)):
            return text
        item = found[where % len(found)]
        return text.replace(
            item, "\n".join(change(item[:-1].split("\n"), serial, line, shape)) + "\n"
        )

    edit.__name__ = edit.__qualname__ = change.__name__
    return edit


def _quote(lines):
    """The numbers of the lines of the ticket's quote."""
    found = []
    for number, line in enumerate(lines):
        if line.startswith("  >"):
            found.append(number)
        elif found and line.strip():
            break
    return found


def _is_in_code(lines, number):
    return sum("```" in line for line in lines[: number + 1]) % 2 or "```" in lines[number]


def _is_broken(lines):
    text = re.sub(r"<!--(?:(?!<!--).)*?-->", "", "\n".join(lines))
    return text.count("```") % 2 or text.count("%%") % 2 or "<!--" in text


def _pick(choices, number):
    return choices[number % len(choices)]


def _insert(lines, line, block):
    quote = _quote(lines)
    after = (
        _pick(quote, line) if quote else next(n for n, e in enumerate(lines) if "clawban v" in e)
    )
    if _is_broken(lines) or _is_in_code(lines, after):
        return lines
    new = [f"  > {each}".rstrip() for each in block.split("\n")]
    return [*lines[: after + 1], *new, *lines[after + 1 :]]


@_in_item
def type_on_a_line(lines, serial, line, shape):
    if (quote := _quote(lines)) and not _is_broken(lines):
        number = _pick(quote, line)
        text = lines[number]
        # Words on the rule of a table make it text, and past its last cell they are not displayed.
        if "|" not in text:
            lines[number] = text + _pick(INLINE, shape).format(f"said{serial}x")
    return lines


@_in_item
def type_a_block(lines, serial, line, shape):
    return _insert(lines, line, _pick(BLOCKS, shape).format(f"said{serial}x"))


@_in_item
def answer(lines, serial, _line, shape):
    if _is_broken(lines):
        return lines
    typed = _pick(INLINE[:4], shape).format(f"said{serial}x")
    return [line + typed if line.endswith("Answer:") else line for line in lines]


@_in_item
def leave_open(lines, serial, line, shape):
    return _insert(lines, line, _pick(UNCLOSED, shape).format(f"maybe{serial}x"))


@_in_item
def type_in_a_marker(lines, serial, line, _shape):
    marked = [n for n, text in enumerate(lines) if re.search("bot: (?:clawban v|question)", text)]
    number = _pick(marked, line)
    lines[number] = lines[number].replace(" -->", f" said{serial}x -->", 1)
    return lines


@_in_item
def autocorrect(lines, _serial, _line, _shape):
    return [re.sub(r"(question: [^>]*?) -->", "\\1 \N{EM DASH}>", line) for line in lines]


@_in_item
def think_aloud(lines, serial, line, shape):
    number = _pick([0, *_quote(lines)], line)
    if not (_is_broken(lines) or _is_in_code(lines, number)):
        lines[number] += _pick(PRIVATE, shape).format(f"mine{serial}x")
    return lines


@_in_item
def type_below(lines, serial, _line, shape):
    text = "\n".join(lines)
    markers = re.findall(r"bot: (question|suggested|Archived|end of answer)", text)
    if _is_broken(lines):
        return lines
    if _DIVIDER in markers or ("question" not in markers and "Answer:" not in text):
        kind = "mine" if "Answer:" not in text.rpartition(_DIVIDER)[2] else "maybe"
    else:
        kind = "said" if markers[-1:] == ["question"] else "maybe"
    # Without the blank line, Markdown would take a note for more of the quote.
    block = "\n" * (kind == "mine") + _pick(OUTSIDE, shape).format(f"{kind}{serial}x")
    return [*lines, *(f"  {each}".rstrip() for each in block.split("\n"))]


@_in_item
def answer_below(lines, serial, _line, _shape):
    return lines if _is_broken(lines) else [*lines, "", f"  Answer: said{serial}x"]


@_in_item
def edit_in_the_app(lines, serial, _line, _shape):
    """The app's description box: it puts all markers back at the end."""
    quote = _quote(lines)
    if not quote or _is_broken(lines) or "\N{EM DASH}>" in "".join(lines):
        return lines
    inside = "\n".join(lines[quote[0] : quote[-1] + 1])
    markers = re.findall(_MARKER, inside)
    text = re.sub(rf"{_MARKER} ?", "", inside).split("\n")
    new = [
        f"  > said{serial}x",
        "  >",
        *text,
        *(e for each in markers for e in ("  >", f"  > {each}")),
    ]
    return [*lines[: quote[0]], *new, *lines[quote[-1] + 1 :]]


def reformat(text, _where, _serial, _line=0, _shape=0):
    """What todolist-md and Prettier do between them."""
    lines, is_code = [], False
    for line in text.split("\n"):
        is_code ^= "```" in line
        if is_code:
            line = re.sub(r"let a = '(\w+)'$", r'let a = "\1";', line)
        elif line.startswith("  >") and "<" not in line and "`" not in line:
            line = re.sub(r"(?<=[ \u2060])\[(?=[ x]\])(?<!- \[)|(?<= a)_", r"\\\g<0>", line)
            line = re.sub(r"(?<=> )\* ", "- ", line).replace("|---|---|", "| --- | --- |")
        lines.append(line)
    if any(_is_broken(item.split("\n")) for item in items(text)):
        return text
    text = re.sub(r"(?m)^(  > <!-- bot:.*\n)(?=  > )", r"\1  >\n", "\n".join(lines))
    return re.sub(r"(?<!\n)\n(?=- \[)", "\n\n", text)


def change_nothing(text, where, serial, _line=0, _shape=0):
    return page.change_nothing(text, where, serial)
