"""Runs a role with `codex exec`."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from clawban.work.agents import replies
from clawban.work.agents.base import Call, Reply
from clawban.work.agents.claude import package_caches
from clawban.work.agents.launcher import Launcher

NAME = "Codex"
OVERRIDES = (
    # Its commands would otherwise inherit the model's key.
    'shell_environment_policy.inherit="core"',
    # They get a TMPDIR of their own instead.
    "sandbox_workspace_write.exclude_slash_tmp=true",
    # It would otherwise wait for an unreachable model until the ticket's time is spent.
    "features.unbounded_connection_retries=false",
)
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
        with self.launcher.prepared(call.folder) as prepared:
            scratch = prepared.scratch
            env = {"TMPDIR": str(scratch), "RUST_LOG": f"error,{_PULSE}=trace"}
            finished = self.launcher.run(call, prepared, self._arguments(call, scratch), env)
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

    def _arguments(self, call: Call, scratch: Path) -> list[str]:
        schema = scratch / "schema.json"
        schema.write_text(json.dumps(call.schema), encoding="utf-8")
        arguments = ["exec", "--json", "--ephemeral"]
        if call.model:
            arguments += ["--model", call.model]
        if call.image:
            # Under a plain name: Codex splits this value at commas, and ignores a missing file.
            arguments += ["--image", str(shutil.copy(call.image, scratch / "sketch.png"))]
        for override in (*OVERRIDES, *self._network_overrides(scratch)):
            arguments += ["--config", override]
        sandbox = "workspace-write" if call.may_write else "read-only"
        return [*arguments, "--sandbox", sandbox, "--output-schema", str(schema), "-"]

    def _network_overrides(self, scratch: Path) -> list[str]:
        if not self.launcher.sandbox.network:
            return []
        caches = (
            f"shell_environment_policy.set.{name}={json.dumps(folder, ensure_ascii=False)}"
            for name, folder in package_caches(scratch).items()
        )
        return ["sandbox_workspace_write.network_access=true", *caches]
