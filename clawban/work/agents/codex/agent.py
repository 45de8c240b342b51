"""Runs a role with `codex exec`."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from clawban.work.agents import replies
from clawban.work.agents.base import Call, Reply
from clawban.work.agents.codex import sandboxing
from clawban.work.agents.codex.config import kept_config, overrides
from clawban.work.agents.config_folder import ConfigFolder
from clawban.work.agents.launcher import Launcher
from clawban.work.agents.own_sandbox import ignore_placeholders, safe_path

NAME = "Codex"
FLAGS = (
    *("exec", "--json", "--ephemeral"),
    # Without the person's config it trusts no project either, and so reads none of its settings.
    *("--ignore-user-config", "--ignore-rules"),
)
# It would otherwise wait for an unreachable model until the ticket's time is spent.
_GIVES_UP = {"features.unbounded_connection_retries": False}
# Its events tell nothing while a reply streams in, but this logger has a line for each piece.
_PULSE = "codex_app_server::outgoing_message"
_PULSE_LINE = re.compile(rf"^.*{_PULSE}.*$", re.MULTILINE)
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
        kept = kept_config(self._config_folder(call.folder))
        with self.launcher.prepared(call.folder) as prepared:
            env = {**kept.env, "TMPDIR": str(prepared.scratch), "RUST_LOG": f"error,{_PULSE}=trace"}
            if prepared.access:
                ignore_placeholders(prepared.access, sandboxing.PLACEHOLDERS)
                # Its sandbox keeps files in TMPDIR that commands should not be able to change.
                env |= safe_path(os.environ) | {"TMPDIR": str(prepared.out_of_reach)}
            confinement = sandboxing.settings(call, prepared, self.launcher.sandbox)
            settings = overrides(kept.settings | _GIVES_UP | confinement)
            arguments = [*FLAGS, *settings, *_options(call, prepared.scratch), "-"]
            finished = self.launcher.run(call, prepared, arguments, env)
        items = (event["item"] for event in replies.events(finished.stdout, "item.completed"))
        messages = [item["text"] for item in items if item["type"] == "agent_message"]
        last_words = messages[-1] if messages else ""
        if finished.killed_for:
            return replies.killed(finished, call, last_words)
        if failure := next(replies.events(finished.stdout, "turn.failed"), None):
            return replies.failed(NAME, failure["error"]["message"], last_words)
        if finished.exit_code:
            finished = finished._replace(stderr=_PULSE_LINE.sub("", finished.stderr))
            return replies.failed(NAME, replies.exit_report(finished), last_words)
        return replies.reply_from_text(last_words, call)

    def _config_folder(self, folder: Path) -> ConfigFolder:
        return ConfigFolder.find("CODEX_HOME", ".codex", folder, self.launcher.sandbox)


def _options(call: Call, scratch: Path) -> list[str]:
    schema = scratch / "schema.json"
    schema.write_text(json.dumps(call.schema), encoding="utf-8")
    options = ["--model", call.model] if call.model else []
    if call.image:
        # Under a plain name: Codex splits this value at commas, and ignores a missing file.
        options += ["--image", str(shutil.copy(call.image, scratch / "sketch.png"))]
    return [*options, "--output-schema", str(schema)]
