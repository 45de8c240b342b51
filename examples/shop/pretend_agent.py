#!/usr/bin/env python3
"""Stands in for a model in the tutorial. It knows one goal, and gets its numbers from your answers.

Like any `--agent-command`, it reads a prompt on stdin, edits files, and prints its result as JSON.
"""

import json
import os
import re
import sys
from pathlib import Path

PLAN = {
    "title": "Coupons and shipping",
    "tasks": [
        {"title": "Add coupons", "description": "A coupon lowers the total."},
        {"title": "Add shipping", "description": "Charge it after the coupon."},
    ],
    "questions": ["How many percent does a coupon take off?"],
}
SHIPPING_QUESTION = "How many cents does shipping cost?"
TEST = """\
import unittest

import shop


class Test(unittest.TestCase):
    def test_{name}(self):
        assert shop.{name}(1000) == {expected}
"""


def develop(prompt):
    ticket = prompt.partition("\n## Ticket\n")[2]
    replies = re.findall(r"### A person wrote\n+`+\n\D*?(\d+)", ticket)
    title = re.search(r"T-\d+: (.*)", ticket)[1]
    if title == "Add coupons":
        if not (answers := re.findall(r"Answer:[^\d\n]*(\d+)", prompt) + replies):
            return {"question": PLAN["questions"][0]}
        percent = int(answers[-1])
        add("with_coupon", f"cents * {100 - percent} // 100", expected=1000 - 10 * percent)
        return done(f"A coupon takes {percent}% off.", "I did not ask how odd cents are rounded.")
    if title == "Add shipping":
        if not replies:
            return {"question": SHIPPING_QUESTION}
        add("with_shipping", f"cents + {int(replies[-1])}", expected=1000 + int(replies[-1]))
        return done(f"Shipping costs {int(replies[-1])} cents.")
    return {"done": True, "summary": "No change.", "explanation": "I know no more to do for this."}


def add(name, formula, expected):
    """Write a function into the shop, in the place of any earlier try, and its test."""
    code = re.sub(rf"\n\ndef {name}\(.*\n.*\n", "", Path("shop.py").read_text())
    Path("shop.py").write_text(f"{code}\n\ndef {name}(cents):\n    return {formula}\n")
    Path(f"test_{name}.py").write_text(TEST.format(name=name, expected=expected))


def done(summary, *caveats):
    return {"done": True, "summary": summary, "caveats": caveats}


if __name__ == "__main__":
    prompt = sys.stdin.read()
    roles = {"plan_creator": lambda: PLAN, "developer": lambda: develop(prompt)}
    print(json.dumps(roles.get(os.environ["CLAWBAN_ROLE"], lambda: {"approved": True})()))
