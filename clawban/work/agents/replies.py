"""Reads what any agent printed: finds its result, and names its failures."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from clawban.core.errors import ClawbanError, Code
from clawban.work.agents.base import AgentUnavailableError, Call, Reply
from clawban.work.processes import Finished

QUOTED_CHARACTERS = 800
_OBJECT_START = re.compile(r'\{\s*"')
_STATUS = r"\b(?:status|error|http):? "
_SIGNS = {
    Code.FORBIDDEN: (
        rf"{_STATUS}402\b|credit balance|out of credits|insufficient.quota"
        # Gemini's limit per minute has all these words too, but not in this order.
        r"|quota exceeded\. check your plan"
    ),
    Code.RATE_LIMITED: rf"{_STATUS}429\b|rate.limit|usage.limit|hit your .*limit|quota",
    Code.NOT_AUTHENTICATED: (
        rf"{_STATUS}40[13]\b|unauthorized|authentication|api.key|/login|not logged in"
        "|(?:sign|log) ?in again|missing environment variable"
    ),
    Code.UNREACHABLE: (
        rf"{_STATUS}5\d\d\b|overloaded|high demand|at capacity|connection (?:error|failed|refused)"
        "|unable to connect|error sending request|stream disconnected|request timed out"
    ),
}
_HINTS = {
    Code.FORBIDDEN: "Add credit to its account, then run the command again.",
    Code.RATE_LIMITED: "Wait until its quota is back, then run the command again.",
    Code.NOT_AUTHENTICATED: "Sign in to it or correct its key, then run the command again.",
    Code.UNREACHABLE: "Check the network and the model's service, then run the command again.",
}


def events(stdout: str, *kinds: str) -> Iterator[dict[str, Any]]:
    """The JSON lines whose `type` is one of `kinds`."""
    # Not splitlines(), which also splits at separators that JSON allows inside a string.
    for line in stdout.split("\n"):
        with suppress(json.JSONDecodeError):
            event = json.loads(line)
            if isinstance(event, dict) and event.get("type") in kinds:
                yield event


def reply_from_text(text: str, call: Call) -> Reply:
    """The result in a model's answer, which may wrap it in prose or a fence."""
    with suppress(json.JSONDecodeError, RecursionError):
        return Reply(json.loads(text))
    fields = call.schema["properties"].keys()
    # The last one, since a model thinks aloud first. Others may be code that it quotes.
    if results := [found for found in _objects(text) if found and found.keys() <= fields]:
        return Reply(results[-1])
    if results := [found for found in _objects(text) if found.keys() & fields]:
        return Reply(results[-1])
    return Reply(problem=f"The agent's answer is not JSON: {excerpt(text)}")


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects in `text`."""
    decoder = json.JSONDecoder(strict=False)  # Models leave line ends in strings.
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # Not from the next brace on: a piece of a broken result is no result.
            position = max(error.pos, start.start() + 1)
        except RecursionError:
            return
        else:
            yield found


def killed(finished: Finished, call: Call, last_words: str) -> Reply:
    if finished.killed_for == "silence":
        reason = f"printed nothing for {call.silence_seconds:g} seconds"
    else:
        reason = f"ran out of time after {call.timeout_seconds:.0f} seconds"
    return Reply(problem=f"The agent {reason}, and was killed.{_quoted(last_words)}")


def failed(name: str, error: str, last_words: str = "", resets_at: float | None = None) -> Reply:
    """Raises if the CLI's own `error` (never a model's words) tells of an outage.

    `resets_at` is when a usage limit ends, if the CLI has said so.
    """
    if resets_at and re.search(_SIGNS[Code.RATE_LIMITED], error, re.IGNORECASE):
        raise unavailable(Code.RATE_LIMITED, name, error, resets_at)
    for code, signs in _SIGNS.items():
        if re.search(signs, error, re.IGNORECASE):
            raise unavailable(code, name, error)
    return Reply(problem=f"{name} failed: {excerpt(error)}{_quoted(last_words)}")


def stopped(name: str, reason: str, last_words: str) -> Reply:
    return Reply(problem=f"{name} stopped early: {excerpt(reason)}{_quoted(last_words)}")


def unavailable(
    code: Code, name: str, error: str, resets_at: float | None = None
) -> AgentUnavailableError:
    message = f"{name} cannot work now: {excerpt(error)}"
    return AgentUnavailableError(code, message, _HINTS[code], resets_at)


def cannot_start(name: str, finished: Finished) -> ClawbanError:
    return ClawbanError(
        Code.CLI_MISSING,
        f"{name} does not start: {excerpt(exit_report(finished))}",
        "Update it, and see that it starts in this folder.",
    )


def no_sandbox(name: str, reason: str, hint: str) -> ClawbanError:
    return ClawbanError(Code.CLI_MISSING, f"{name} has no sandbox here: {excerpt(reason)}", hint)


def exit_report(finished: Finished) -> str:
    return f"{finished.stderr.strip()} (exit code {finished.exit_code})"


def excerpt(text: str) -> str:
    """Both ends, on one line: a model explains itself first, and a program last."""
    line, half = " ".join(text.split()), QUOTED_CHARACTERS // 2
    if len(line) > QUOTED_CHARACTERS:
        return f"{line[:half]} … {line[-half:]}"
    return line or "(nothing)"


def _quoted(last_words: str) -> str:
    return f" Its last words: {excerpt(last_words)}" if last_words.strip() else ""
