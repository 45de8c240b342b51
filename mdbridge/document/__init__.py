"""Read a todo file, and edit it without touching any other byte. Text in, text out."""

from mdbridge.document.blocks import MAX_CHARACTERS, MAX_LINES, MAX_NESTING
from mdbridge.document.editor import Editor
from mdbridge.document.head import Head, Link
from mdbridge.document.items import cut_items, parse_items
from mdbridge.document.model import Answer, Document, Marker, Task
from mdbridge.document.reader import orphaned_lines, parse
from mdbridge.document.rows import has_answer_label
from mdbridge.document.spelling import is_log_entry_for, log_entry, tombstone
from mdbridge.document.text import flatten, plain, summarise

__all__ = [
    "MAX_CHARACTERS",
    "MAX_LINES",
    "MAX_NESTING",
    "Answer",
    "Document",
    "Editor",
    "Head",
    "Link",
    "Marker",
    "Task",
    "cut_items",
    "flatten",
    "has_answer_label",
    "is_log_entry_for",
    "log_entry",
    "orphaned_lines",
    "parse",
    "parse_items",
    "plain",
    "summarise",
    "tombstone",
]
