"""The parts of a quote: whose each line is, what the person has typed, and the bot's edits."""

import pytest

from mdbridge.quote.lines import Role
from mdbridge.quote.parts import Quote

BOT = "clawban"
DAY = "2026-12-24"
ENTRY = f"> **Agent asked, {DAY}:** Redis or Postgres?"
QUESTION = "<!-- bot: question: Redis or Postgres? -->"
ASKED = f"{ENTRY}\n\n{QUESTION}"
OTHER_QUESTION = "<!-- bot: question: Lunch today? -->"
FATE = "Archived: moved to Bot Log (answered)"
TOMBSTONE = f"<!-- bot: {FATE} -->"
SUGGESTION = "<!-- bot: suggested --> Suggestion: Cache it."
NOTE_MARKER = "<!-- bot: note: Held. Ref 04ee (via clawban) -->"
RELEASED_MARKER = "<!-- bot: note: Held 04ee (via clawban) -->"  # As 0.2.0 wrote it.
REASON = "this line has several new stage tags. Keep one."
NOTE = f"{NOTE_MARKER} Not sent: {REASON}"


def read(text):
    """The bot is asking wherever its question stands."""
    return Quote(text.split("\n") if text else [], BOT, is_asking=QUESTION in text)


def text_of(quote):
    return "\n".join(quote.texts)


# The role of each line that is not blank.
ROLES = {
    "the description comes first": ("One.\n\n> Two.", "description description"),
    "an entry is a nested quote with a head": (f"A\n{ENTRY}\n> More.", "description entry entry"),
    "other text below an entry is typed": (f"{ENTRY}\n\nYes.", "entry typed"),
    "an entry goes on below a typed line": (
        f"{ENTRY}\nHm.\n> More.\n{QUESTION}",
        "entry typed entry typed",
    ),
    "a quote below the question is typed": (f"{ASKED}\n> Mine.", "entry typed typed"),
    "so is one below a tombstone": (f"{ENTRY}\n{TOMBSTONE}\n> Mine.", "entry typed typed"),
    "a label ends the description": ("A\nAnswer: b\nc", "description typed typed"),
    "but not in a list": ("- Answer: b", "description"),
    "nor in code": (f"```\nAnswer: b\n{ENTRY}\n```", "description " * 4),
    "a suggestion": (f"{SUGGESTION}\nMine.", "suggestion typed"),
    "a formatter may part and wrap it": (
        "<!-- bot: suggested -->\nSuggestion: A\nb",
        "suggestion " * 3,
    ),
    "another bot's suggestion": ("<!-- bot: suggested --> Rest.\nA", "foreign description"),
    "another bot's question and its answer": (f"{OTHER_QUESTION}\nAnswer: no", "foreign foreign"),
    "the bot's question repeats its entry": (
        f"{ENTRY}\n{OTHER_QUESTION}\n{QUESTION}",
        "entry foreign typed",
    ),
    "a note does not end the description": (f"{NOTE}\nA", "note description"),
    "the app may part a note from its marker": (f"Not sent: {REASON}\n{NOTE_MARKER}", "note note"),
    "another bot's note": ("<!-- bot: note: Hi (via other) -->", "foreign"),
}


@pytest.mark.parametrize(("text", "roles"), ROLES.values(), ids=ROLES)
def test_the_role_of_each_line(text, roles):
    lines = read(text).lines
    assert [line.role.name.lower() for line in lines if not line.is_blank] == roles.split()


TYPED = {
    "an empty label is no answer": (f"{ASKED} Answer:", ""),
    "after the label": (f"{ASKED} Answer: Redis.", "Redis."),
    "before the label": (f"{ASKED} Redis. Answer:", "Redis."),
    "below the question, with no label": (f"{ASKED} Answer:\n\nRedis.", "Redis."),
    "a doubled label counts once": (f"{ASKED} Answer: Answer: Redis.", "Redis."),
    "a label may be bold, or in a list": (f"{ASKED}\n- **answer:** Redis.", "Redis."),
    "the whole answer may be bold": (f"{ASKED}\n**Answer: Redis.**", "Redis."),
    "a label in code is text": (f"{ASKED}\n```\nAnswer: a\n```", "```\nAnswer: a\n```"),
    "private spans are left out": (f"{ASKED} Answer: Redis. %%Cheap.%%", "Redis."),
    "on a pasted copy of the question": (f"{ASKED} Answer:\n{QUESTION} Redis.", "Redis."),
    "only the first You: is a label": (f"{TOMBSTONE} You: A\nYou: b", "A\nYou: b"),
    "after a note": (f"{NOTE} Answer: Redis.", "Redis."),
    "the description is not typed": ("One.", ""),
    "nor is an answer to another bot": (f"{OTHER_QUESTION} Answer: No.", ""),
}


@pytest.mark.parametrize(("text", "typed"), TYPED.values(), ids=TYPED)
def test_what_the_person_has_typed(text, typed):
    assert read(text).typed == typed


def test_the_bot_s_texts_come_without_dates_and_markers():
    quote = read(
        f"A\n{ENTRY}\nHm.\n> More.\n{QUESTION} Answer:\n<!-- bot: suggested -->\nSuggestion: B\nc"
    )
    assert quote.bot_texts == [
        (Role.ENTRY, 1, "**Agent asked:** Redis or Postgres?\nMore."),
        (Role.TYPED, 4, "Redis or Postgres?"),
        (Role.SUGGESTION, 5, ""),
        (Role.SUGGESTION, 6, "Suggestion: B\nc"),
    ]


def test_what_only_looks_like_the_bot_s_keeps_its_place_in_the_answer():
    quote = read(f"{ASKED} Answer: Redis.\n\nSuggestion: Be quick.\n\nThanks.")
    assert quote.typed == "Redis.\n\nThanks."
    assert quote.typed_with(quote.bot_texts[-1:]) == "Redis.\n\nSuggestion: Be quick.\n\nThanks."


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        (f"One. %%Hm.%%\n\n\nTwo.\n\n{ENTRY}", "description", "One.\n\nTwo."),
        (f"A\nAnswer: b\n{NOTE}\nc\n{ENTRY}\nd", "below_description", "Answer: b\nc"),
        (ASKED, "question", "Redis or Postgres?"),
        (f"{ENTRY}\n{OTHER_QUESTION}", "question", None),
        (ENTRY, "has_entries", True),
        ("> A plain quote.", "has_entries", False),
        (f"{NOTE} %%Hm.%%", "note", f"Not sent: {REASON}"),
        ("<!-- bot: note: Hi (via other) -->", "note", ""),
        (f"{ASKED} Answer:", "has_answer_label", True),
        (f"{OTHER_QUESTION} Answer:", "has_answer_label", False),
        ("%%a", "has_unclosed_comment", True),
        ("```", "has_unclosed_comment", False),
        (f"{OTHER_QUESTION}\n{NOTE}", "ends_in_foreign_answer", True),
        (f"{OTHER_QUESTION}\n{SUGGESTION}", "ends_in_foreign_answer", False),
    ],
)
def test_what_a_quote_tells(text, name, value):
    assert getattr(read(text), name) == value


TWO_BOTS = "two bots have asked here. Put each answer right after its question."
UNCLEAR = {
    "an answer is clear": (f"{ASKED} Answer: Redis.", None),
    "so is one for each bot": (f"{ASKED} Answer: Redis.\n{OTHER_QUESTION} Answer: No.", None),
    "an answer above two questions is not": (
        f"{ENTRY}\nAnswer: No.\n{QUESTION}\n{OTHER_QUESTION}",
        TWO_BOTS,
    ),
    "nor one where only the other question is left": (
        f"{ENTRY}\n{OTHER_QUESTION} Answer: No.",
        TWO_BOTS,
    ),
    "unless it is empty": (f"{ENTRY}\n{OTHER_QUESTION} Answer:", None),
    "a note was typed over": (
        f"{NOTE_MARKER} Not sent: this line has Redis",
        'a "Not sent" note was typed over. Put your words below it, and delete it.',
    ),
}


@pytest.mark.parametrize(("text", "reason"), UNCLEAR.values(), ids=UNCLEAR)
def test_why_an_answer_is_held(text, reason):
    assert Quote(text.split("\n"), BOT, is_asking=True).why_unclear() == reason


NEW_DESCRIPTIONS = {
    "it goes above the conversation": (ENTRY, f"New.\n\n{ENTRY}"),
    "it replaces the old one": ("Old.", "New."),
    "private spans are kept below it": ("Old. %%Hm.%%", "New.\n\n%%Hm.%%"),
    "no line is removed above the rest": (f"A\nB\n\n{ENTRY}", f"New.\n\n\n{ENTRY}"),
}


@pytest.mark.parametrize(("before", "after"), NEW_DESCRIPTIONS.values(), ids=NEW_DESCRIPTIONS)
def test_writing_a_description(before, after):
    assert text_of(read(before).with_description("New.")) == after


ARCHIVED = {
    "the question line is rewritten in place": (f"{QUESTION} Answer: A", f"{TOMBSTONE} You: A"),
    "an answer below it stays there": (f"{QUESTION}\nAnswer: A\nb", f"{TOMBSTONE}\nYou: A\nb"),
    "no answer gets no You:": (f"{QUESTION} Answer:", TOMBSTONE),
    "private spans stay": (f"{QUESTION} Answer: A %%b%%", f"{TOMBSTONE} You: A %%b%%"),
    "a copy of the question goes": (f"{QUESTION}\n{QUESTION} A", f"{TOMBSTONE}\nYou: A"),
    "an answer to no question gets a tombstone": ("Answer: A", f"{TOMBSTONE} You: A"),
    "but no second one": (f"{TOMBSTONE} You: A\nAnswer: b", f"{TOMBSTONE} You: A\nb"),
}


@pytest.mark.parametrize(("before", "after"), ARCHIVED.values(), ids=ARCHIVED)
def test_archiving_a_question(before, after):
    quote = read(f"{ENTRY}\n\n{before}").with_question_archived(FATE)
    assert (text_of(quote), quote.is_asking) == (f"{ENTRY}\n\n{after}", False)


def test_clearing_an_answer_keeps_its_lines_and_private_spans():
    quote = read(f"One.\n{TOMBSTONE} You: A\nb %%c%%\nd")
    assert text_of(quote.without_answer()) == f"One.\n{TOMBSTONE}\n%%c%%\n"


NEW = f"> **Ann, {DAY}:** New."
NEW_ENTRIES = {
    "below the description": ("One.", f"One.\n\n{NEW}"),
    "above an open question": (f"{ASKED} Answer: A", f"{ENTRY}\n\n{NEW}\n\n{QUESTION} Answer: A"),
    "above a suggestion": (SUGGESTION, f"{NEW}\n\n{SUGGESTION}"),
    "a sent answer joins the conversation": (
        f"{ENTRY}\n\n{TOMBSTONE} You: A %%b%%",
        f"{ENTRY}\n\n> **You, {DAY}:** A %%b%%\n\n{NEW}",
    ),
    "a private span alone is no entry": (f"{TOMBSTONE} %%b%%", f"%%b%%\n\n{NEW}"),
}


@pytest.mark.parametrize(("before", "after"), NEW_ENTRIES.values(), ids=NEW_ENTRIES)
def test_adding_an_entry(before, after):
    assert text_of(read(before).with_entries([NEW], DAY)) == after


@pytest.mark.parametrize("rest", ["", f"\n{SUGGESTION}"])
def test_removing_the_last_entry(rest):
    assert text_of(read(f"{ENTRY}\n{NEW}\n> More.{rest}").without_last_entry()) == ENTRY + rest


@pytest.mark.parametrize("rest", ["", f"\n\n{SUGGESTION}"])
def test_a_question_is_the_first_marker(rest):
    quote = read(ENTRY + rest).with_question("Redis or Postgres?")
    assert (text_of(quote), quote.question_line) == (f"{ASKED} Answer:{rest}", 2)


def test_a_suggestion_goes_last():
    assert text_of(read(ASKED).with_suggestion("Cache it.")) == f"{ASKED}\n\n{SUGGESTION}"


@pytest.mark.parametrize(("before", "after"), [(ENTRY, f"{ENTRY}\n\n{TOMBSTONE}"), (ASKED, ASKED)])
def test_a_tombstone_is_added_unless_a_question_is_open(before, after):
    assert text_of(read(before).with_tombstone(FATE)) == after


HELD, NO_NOTE = ("Held.", REASON), (None,)
PARTED_NOTE = f"Not sent: {REASON}\n{NOTE_MARKER}"
NOTES = {
    "it goes last": ("One.", HELD, f"One.\n\n{NOTE}"),
    "but above what would hide it": ("```\na", HELD, f"{NOTE}\n\n```\na"),
    "the same note is left as it stands": (PARTED_NOTE, HELD, PARTED_NOTE),
    "another replaces it": (NOTE, ("Gone.",), "<!-- bot: note: Gone. (via clawban) -->"),
    "a released note is reworded": (f"{RELEASED_MARKER} Not sent: {REASON}", HELD, NOTE),
    "or cleared, also if parted": (f"Not sent: {REASON} A\n{RELEASED_MARKER}", NO_NOTE, "A\n"),
    "clearing it leaves its line": (f"One.\n{NOTE}", NO_NOTE, "One.\n"),
    "and what was typed after it": (f"{NOTE} Redis. %%Hm.%%", NO_NOTE, "Redis. %%Hm.%%"),
}


@pytest.mark.parametrize(("before", "note", "after"), NOTES.values(), ids=NOTES)
def test_writing_a_note(before, note, after):
    assert text_of(read(before).with_note(*note)) == after
