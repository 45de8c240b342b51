"""Runs a role with `codex exec`."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from clawban.work.agents import replies
from clawban.work.agents.base import Call, Reply
from clawban.work.agents.codex import limits, rollouts, sandboxing, usage
from clawban.work.agents.codex.config import kept_config, overrides
from clawban.work.agents.config_folder import ConfigFolder
from clawban.work.agents.launcher import Launcher
from clawban.work.agents.own_sandbox import ignore_placeholders, safe_path
from clawban.work.agents.sessions import Session, SessionStore, resumed_or_fresh
from clawban.work.processes import Finished

NAME = "Codex"
FLAGS = (
    *("exec", "--json"),
    # Without the person's config it trusts no project either, and so reads none of its settings.
    *("--ignore-user-config", "--ignore-rules"),
)
# It would otherwise wait for an unreachable model until the ticket's time is spent.
_GIVES_UP = {"features.unbounded_connection_retries": False}
# Its events tell nothing while a reply streams in, but this logger has a line for each piece.
_PULSE = "codex_app_server::outgoing_message"
_LOGGERS = f"error,{_PULSE}=trace,{usage.LOGGER}=info"
_LOG_LINE = re.compile(rf"^.*(?:{_PULSE}|{usage.LOGGER}).*$", re.MULTILINE)
_BAD_USAGE = 2


@dataclass(frozen=True)
class Codex:
    launcher: Launcher

    def check(self, folder: Path) -> None:
        """Not its sign-in: `codex login status` knows nothing of a key for another provider."""
        self.launcher.check(folder)
        if (started := self.launcher.ask(folder, ["--version"])).exit_code != 0:
            raise replies.cannot_start(NAME, started)
        kept_config(self._config_folder(folder))
        if self.launcher.sandbox.is_off:
            return
        sandboxed = self.launcher.ask(folder, ["sandbox", "--", "true"])
        # A version that spells this command otherwise may still have a sandbox.
        if sandboxed.exit_code not in (0, _BAD_USAGE):
            raise replies.no_sandbox(
                NAME,
                replies.exit_report(sandboxed),
                f"Make `codex sandbox -- true` pass{self.launcher.sandbox.where}. "
                "On Linux, it needs to make user namespaces.",
            )

    def run(self, call: Call) -> Reply:
        # A wrap has a home of its own, from which no session could be taken.
        if not (call.keeps_session or call.session) or self.launcher.sandbox.wrap:
            counter = usage.CodexTokens(call)
            finished = self._execute(call, counter, ["--ephemeral"], {})
            return _reply(finished, call, counter.tokens, tokens_before=0)
        store = SessionStore(call.folder, "codex")
        rollouts.take(store, self._config_folder(call.folder))  # What a killed run has left.
        return resumed_or_fresh(call, store.resumable(call.session), partial(self._converse, store))

    def _converse(self, store: SessionStore, call: Call, resumed: Session | None) -> Reply:
        counter = usage.CodexTokens(call, on_session=store.begin)
        # Its index of sessions would otherwise list this one among the person's.
        index = {"sqlite_home": str(store.folder / "index")}
        personal = self._config_folder(call.folder)
        try:
            if resumed:
                rollouts.lend(store, resumed.id, personal)
            finished = self._execute(
                call, counter, ["resume", resumed.id] if resumed else [], index
            )
        finally:
            rollouts.take(store, personal)
        reply = _reply(finished, call, counter.tokens, resumed.tokens if resumed else 0)
        total, session_id = usage.tokens_of_session(finished.stdout), store.newest_id
        if total is None or session_id is None:
            return reply
        store.keep(Session(id=session_id, tokens=total))
        return reply._replace(session=session_id)

    def _execute(
        self,
        call: Call,
        counter: usage.CodexTokens,
        session_arguments: Sequence[str],
        session_settings: Mapping[str, str],
    ) -> Finished:
        kept = kept_config(self._config_folder(call.folder))
        with self.launcher.prepared(call.folder) as prepared:
            env = {**kept.env, "TMPDIR": str(prepared.scratch), "RUST_LOG": _LOGGERS}
            if prepared.access:
                ignore_placeholders(prepared.access, sandboxing.PLACEHOLDERS)
                # Its sandbox keeps files in TMPDIR that commands should not be able to change.
                env |= safe_path(os.environ) | {"TMPDIR": str(prepared.out_of_reach)}
            confinement = sandboxing.settings(call, prepared, self.launcher.sandbox)
            settings = overrides({**kept.settings, **session_settings, **_GIVES_UP, **confinement})
            options = _options(call, prepared.scratch)
            arguments = [*FLAGS, *settings, *options, *session_arguments, "-"]
            try:
                return self.launcher.run(call, prepared, arguments, env, attend=counter.attend)
            finally:
                counter.catch_up()

    def _config_folder(self, folder: Path) -> ConfigFolder:
        return ConfigFolder.of_codex(folder, self.launcher.sandbox)


def _reply(finished: Finished, call: Call, tokens_heard: int, tokens_before: int) -> Reply:
    total = usage.tokens_of_session(finished.stdout)
    tokens = tokens_heard if total is None else total - tokens_before
    return _outcome(finished, call)._replace(tokens=tokens or None)


def _outcome(finished: Finished, call: Call) -> Reply:
    items = (event["item"] for event in replies.events(finished.stdout, "item.completed"))
    messages = [item["text"] for item in items if item["type"] == "agent_message"]
    last_words = messages[-1] if messages else ""
    if finished.killed_for:
        return replies.killed(finished, call, last_words)
    if failure := next(replies.events(finished.stdout, "turn.failed"), None):
        error = failure["error"]["message"]
        return replies.failed(NAME, error, last_words, limits.reset_in(error))
    if finished.exit_code:
        finished = finished._replace(stderr=_LOG_LINE.sub("", finished.stderr))
        return replies.failed(NAME, replies.exit_report(finished), last_words)
    return replies.reply_from_text(last_words, call)


def _options(call: Call, scratch: Path) -> list[str]:
    schema = scratch / "schema.json"
    schema.write_text(json.dumps(call.schema), encoding="utf-8")
    options = ["--model", call.model] if call.model else []
    if call.image:
        # Under a plain name: Codex splits this value at commas, and ignores a missing file.
        options += ["--image", str(shutil.copy(call.image, scratch / "sketch.png"))]
    return [*options, "--output-schema", str(schema)]
