"""Runs a role with Claude Code's print mode."""

import json
import sys
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from clawban.app.config.work import Role
from clawban.core.errors import ClawbanError, Code
from clawban.work.agents import replies
from clawban.work.agents.base import Call, Reply
from clawban.work.agents.claude import sandboxing
from clawban.work.agents.claude.setup import set_up
from clawban.work.agents.claude.usage import ClaudeTokens, cost_in, note_paid_before
from clawban.work.agents.config_folder import ConfigFolder
from clawban.work.agents.launcher import Launcher
from clawban.work.agents.sessions import Session, SessionStore, resumed_or_fresh
from clawban.work.processes import Finished
from clawban.work.sandbox import Place

NAME = "Claude Code"
SMALL_JOBS = (Role.PR_CREATOR, Role.COMMENT_HANDLER)
FLAGS = (
    *("--print", "--verbose"),
    # It then reads no settings but ours, and keeps its file tools to the folders that we name.
    *("--restricted", "--strict-mcp-config"),
    # It then prints each piece of a reply as it comes, so silence means that it is stuck.
    *("--output-format", "stream-json", "--include-partial-messages"),
)
_NO_SESSION = "--no-session-persistence"
# With this set, it refuses to start from inside another Claude Code.
ENVIRONMENT = {"CLAUDECODE": ""}
_EMPTY_SANDBOX = ("bwrap", "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "true")


@dataclass(frozen=True)
class Claude:
    launcher: Launcher

    def check(self, folder: Path) -> None:
        self.launcher.check(folder)
        # A conversation that ends before its first message.
        sandbox = {} if self.launcher.sandbox.is_off else sandboxing.REQUIRED
        settings = json.dumps({"sandbox": sandbox, "disableAllHooks": True})
        arguments = [*FLAGS, _NO_SESSION, "--input-format", "stream-json", "--settings", settings]
        started = self.launcher.ask(folder, arguments, ENVIRONMENT)
        self._require_sandbox(started)
        if started.exit_code != 0:
            raise replies.cannot_start(NAME, started)
        if sys.platform == "linux" and self.launcher.sandbox.wrap:
            # Claude Code sees only that bubblewrap is there, and not that the kernel refuses it.
            sandboxed = self.launcher.sandbox.probe(Place.CHECKS, _EMPTY_SANDBOX, folder)
            if sandboxed.exit_code != 0:
                raise self._no_sandbox(replies.exit_report(sandboxed))
        status = self.launcher.ask(folder, ["auth", "status", "--json"], ENVIRONMENT)
        with suppress(json.JSONDecodeError):
            if json.loads(status.stdout).get("loggedIn") is False:
                raise replies.unavailable(Code.NOT_AUTHENTICATED, NAME, "it is not signed in.")

    def run(self, call: Call) -> Reply:
        # It tells its dollars only at its end, and no limit on tokens must stand in until then.
        call.on_cost(0)
        # A wrap has a home of its own, from which no session could be taken.
        if not (call.keeps_session or call.session) or self.launcher.sandbox.wrap:
            return self._ask(call, [_NO_SESSION])
        store = SessionStore(call.folder, "claude")
        self._take_from_history(call, store)  # What a killed run has left.
        return resumed_or_fresh(call, store.resumable(call.session), partial(self._converse, store))

    def _converse(self, store: SessionStore, call: Call, resumed: Session | None) -> Reply:
        session = resumed or Session(id=str(uuid.uuid4()))
        # Given a path, it goes on writing there, and not in the person's history.
        file = store.folder / f"{session.id}.jsonl"
        store.begin(session.id)
        note_paid_before(call.transcript, session.dollars)
        try:
            reply = self._ask(
                call, ["--resume", str(file)] if resumed else ["--session-id", session.id]
            )
        finally:
            self._take_from_history(call, store)
        if reply.dollars is None or not file.exists():
            return reply
        store.keep(Session(id=session.id, dollars=session.dollars + reply.dollars))
        return reply._replace(session=session.id)

    def _take_from_history(self, call: Call, store: SessionStore) -> None:
        if session_id := store.newest_id:
            personal = ConfigFolder.of_claude(call.folder, self.launcher.sandbox).path
            paths = list(personal.glob(f"projects/*/{session_id}*"))
            store.take(paths)
            for folder in (*(path.parent for path in paths), personal / "session-env" / session_id):
                with suppress(OSError):
                    folder.rmdir()

    def _ask(self, call: Call, session_options: Sequence[str]) -> Reply:
        counter = ClaudeTokens(call)
        with (
            self.launcher.prepared(call.folder) as prepared,
            set_up(call, prepared, self.launcher.sandbox) as setup,
        ):
            arguments = [*FLAGS, *session_options, *_options(call), *setup.arguments]
            env = ENVIRONMENT | setup.env
            if setup.image:
                call = call._replace(prompt=f"{call.prompt}\n\nRead the image at {setup.image}\n")
            try:
                finished = self.launcher.run(
                    call, prepared, arguments, env, interrupts=True, attend=counter.attend
                )
            finally:
                counter.catch_up()
                if dollars := cost_in(call.transcript):
                    call.on_cost(dollars)
        self._require_sandbox(finished)
        return _reply(finished, call)._replace(dollars=dollars, tokens=counter.tokens or None)

    def _require_sandbox(self, finished: Finished) -> None:
        for result in replies.events(finished.stdout, "result"):
            if result.get("startup_failure_reason") == "sandbox_required_unavailable":
                # The rest is advice to do without a sandbox, which would not work here.
                raise self._no_sandbox(" ".join(result["errors"]).partition(" · ")[0])

    def _no_sandbox(self, reason: str) -> ClawbanError:
        return replies.no_sandbox(
            NAME,
            reason,
            f"On Linux, install `bubblewrap` and `socat`{self.launcher.sandbox.where}, and let "
            "bubblewrap make user namespaces. See https://code.claude.com/docs/en/sandboxing",
        )


def _options(call: Call) -> list[str]:
    return [
        *("--json-schema", json.dumps(call.schema)),
        *("--model", call.model or ("haiku" if call.role in SMALL_JOBS else "sonnet")),
        *("--max-budget-usd", f"{max(call.dollars_left, 0.01):.2f}"),
    ]


def _last_result(printed: str) -> dict[str, Any]:
    results = list(replies.events(printed, "result"))
    return results[-1] if results else {}


def _reply(finished: Finished, call: Call) -> Reply:
    result = _last_result(finished.stdout)
    if result.get("structured_output") is not None and not result.get("is_error"):
        return Reply(result["structured_output"])
    text, last_words = result.get("result") or "", _last_words(finished.stdout)
    if finished.killed_for:
        return replies.killed(finished, call, last_words)
    if not result:
        return replies.failed(NAME, replies.exit_report(finished), last_words)
    if result.get("subtype") != "success":
        reasons = " ".join([str(result.get("subtype")), *(result.get("errors") or ())])
        return replies.stopped(NAME, reasons, last_words)
    if result.get("is_error"):
        status = result.get("api_error_status")
        error = f"{text} (status {status})" if status else text
        return replies.failed(NAME, error, resets_at=_reset_in(finished.stdout))
    return replies.reply_from_text(text or last_words, call)


def _reset_in(stdout: str) -> float | None:
    """Return when the usage limit ends that refused the call, in epoch seconds."""
    match list(replies.events(stdout, "rate_limit_event")):
        case [*_, {"rate_limit_info": {"status": "rejected", "resetsAt": int(resets_at)}}]:
            return resets_at
    return None


def _last_words(stdout: str) -> str:
    messages = (event["message"] for event in replies.events(stdout, "assistant"))
    texts = [block["text"] for said in messages for block in said["content"] if "text" in block]
    return texts[-1] if texts else ""
