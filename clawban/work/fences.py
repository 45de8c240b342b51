"""Markdown code delimiters that the text between them cannot close."""

import re


def backticks(code: str, least: int = 3) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])
