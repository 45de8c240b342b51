"""What the tickets say, on Clawban's boards and on Backlog.md's."""

QUESTION_EVERY = 20
RARE_WORD = "Kerberos"
RARE_WORD_EVERY = 100
RULES = "- Never print a key.\n- Run the tests before you finish.\n- Keep each commit small.\n"

_BODY = """\
The key for service {number} expires soon, and **every deploy** fails once it has.
It is read from `secrets/service-{number}.env` by the {reader} gateway.

Steps:

1. Make a new key, and store it beside the old one.
2. Restart the workers, one zone at a time.
3. Revoke the old key after a quiet hour.

The [runbook](https://example.com/runbooks/{number}) says how to roll back."""


def title(number: int) -> str:
    return f"Rotate key {number}"


def body(number: int) -> str:
    reader = RARE_WORD if number % RARE_WORD_EVERY == 1 else "public"
    return _BODY.format(number=number, reader=reader)
