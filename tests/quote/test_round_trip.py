"""Whatever a ticket says, the quote that shows it holds nothing typed and no edit."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from mdbridge.document import parse
from mdbridge.quote.description import changed_blocks, description_of
from mdbridge.quote.entries import format_entry, key_sentence
from mdbridge.quote.lines import Role
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import QuoteInFile
from mdbridge.sync.conversation.reading import description_digest

BOT = "clawban"
DAY = "2026-12-24"
PIECES = [
    *("\n", "\n", "\n\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "\xa0", "\u2028", "\x0c"),
    *("> ", "- ", "* ", "1. ", "[ ] ", "[x] ", "# ", "---", "===", "|a|b|\n|-|-|", "[a]: b"),
    *("```", "````", "~~~", "`", "``", "\\", "*", "**", "_", "&#65;", "&lt;", "&#10;", "<pre>"),
    *("%%", "%", "<!--", "-->", "<", "--", ">", "<!-- bot: suggested -->", "\u2060"),
    *("<!-- bot: question: Sure? -->", "<!-- bot: clawban v=2 t=x -->", " #agent"),
    *("Answer:", "Answer", ":", "You:", "Suggestion:", "Not sent:", f"**You, {DAY}:**"),
    *("word", "Why?", "?", "🛒", "The description goes on in the ticket."),
]
markdown = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
comments = markdown.filter(str.strip)


def written(body, question, suggestion):
    quote = Quote([], BOT).with_description(description_of(body))
    quote = quote.with_entries([format_entry("Agent asked", DAY, question)], DAY)
    return quote.with_suggestion(suggestion).with_question(key_sentence(question))


def read_back(texts):
    lines = "".join(f"  > {text}\n" for text in texts)
    document = parse(f"- [ ] T-1 One\n{lines}- [ ] T-2 Two\n")
    assert [task.line for task in document.tasks] == [0, len(texts) + 1]
    return QuoteInFile(document, document.tasks[0], BOT, is_asking=True)


@settings(max_examples=300)
@given(markdown, comments, comments)
@example("\u2028Answer:<!-- bot: clawban v=2 t=x -->", "Why?", "Idea.")
@example("\u3000Answer: yes", "Why?", "Idea.")
@example("Body.", "1. ", "Idea.")
@example("Body.", "```\n&#65;", "Idea.")
def test_nothing_is_typed_and_nothing_is_edited(body, question, suggestion):
    place = read_back(written(body, question, suggestion).texts)
    quote = place.quote

    assert (quote.typed, place.why_unclear()) == ("", None)
    assert [own.role for own in quote.bot_texts] == [Role.ENTRY, Role.TYPED, Role.SUGGESTION]
    assert changed_blocks(quote.description, description_of(body)) == []
    assert description_digest(quote.description) == description_digest(description_of(body))


@given(markdown, comments, comments)
def test_an_answer_is_all_that_is_typed(body, question, suggestion):
    quote = written(body, question, suggestion)
    quote.texts[quote.question_line] += " Postgres."
    assert read_back(quote.texts).quote.typed == "Postgres."
