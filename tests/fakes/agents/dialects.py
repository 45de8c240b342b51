"""For each real agent: how it is pointed at the scripted model, and the API that it expects."""

import json
import re
from typing import NamedTuple

from tests.support.tools import BUBBLEWRAP, CLAUDE, CODEX, CURL, GEMINI, IS_LINUX, SOCAT

CODEX_CONFIG = """\
model = "scripted"
model_provider = "fake"
check_for_update_on_startup = false
chatgpt_base_url = "{url}/backend/"
cli_auth_credentials_store = "file"
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false

[model_providers.fake]
name = "fake"
base_url = "{url}/v1"
env_key = "FAKE_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "model": {"name": "scripted"},
    "tools": {"useRipgrep": False},
}


class Use(NamedTuple):
    """One call of one of the agent's tools."""

    tool: str
    arguments: dict
    namespace: str | None = None
    """Codex has one for each MCP server."""


def _write(path, text):
    path.parent.mkdir()
    path.write_text(text)


def _from_role_on(texts):
    """The newest prompt. Agents put context of their own around it."""
    return next((text for text in reversed(list(texts)) if re.match(r"Role: \w+\n", text)), "")


class Codex:
    program = CODEX.program
    needs = (CODEX, CURL, *([BUBBLEWRAP] if IS_LINUX else []))

    @classmethod
    def set_up(cls, home, url):
        _write(home / ".codex" / "config.toml", CODEX_CONFIG.format(url=url))
        return {"CLAWBAN_CODEX": str(cls.program), "FAKE_MODEL_KEY": "dummy"}

    @staticmethod
    def serves(path):
        return path == "/v1/responses"

    @staticmethod
    def prompt(request):
        parts = (part for item in request["input"] for part in item.get("content", ()))
        return _from_role_on(part.get("text", "") for part in parts)

    @staticmethod
    def outputs(request):
        return [item["output"] for item in request["input"] if "output" in item]

    @staticmethod
    def shell(command):
        return Use("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    @classmethod
    def write(cls, path, text="New."):
        """Codex takes this out of the shell's hands, and applies the patch itself."""
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
        return cls.shell(f"apply_patch <<'EOF'\n{patch}\nEOF")

    @classmethod
    def use_tool(cls, use, request):
        call = {"name": use.tool, "arguments": json.dumps(use.arguments)}
        call |= {"namespace": use.namespace} if use.namespace else {}
        return cls._events(
            {"type": "function_call", "call_id": f"c{len(request['input'])}", **call}
        )

    @classmethod
    def answer(cls, turn, request):
        content = [{"type": "output_text", "text": turn.text}]
        message = {"type": "message", "role": "assistant", "content": content}
        yield {"type": "response.output_item.added", "item": message | {"content": []}}
        yield {"type": "response.output_text.delta", "delta": turn.text}
        yield from cls._events(message)

    @staticmethod
    def _events(item):
        usage = {"input_tokens": 110, "output_tokens": 5, "total_tokens": 115}
        usage["input_tokens_details"] = {"cached_tokens": 100}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": "r1", "usage": usage}}


class Claude:
    program = CLAUDE.program
    needs = (CLAUDE, CURL, *([BUBBLEWRAP, SOCAT] if IS_LINUX else []))

    @classmethod
    def set_up(cls, home, url):
        return {
            "CLAWBAN_CLAUDE": str(cls.program),
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    @staticmethod
    def serves(path):
        return path.partition("?")[0] == "/v1/messages"

    @classmethod
    def prompt(cls, request):
        return _from_role_on(block.get("text", "") for block in cls._blocks(request))

    @classmethod
    def outputs(cls, request):
        return [str(block["content"]) for block in cls._blocks(request) if "tool_use_id" in block]

    @staticmethod
    def shell(command):
        return Use("Bash", {"command": command})

    @staticmethod
    def write(path, text="New."):
        return Use("Write", {"file_path": str(path), "content": f"{text}\n"})

    @classmethod
    def use_tool(cls, use, request):
        return cls._tool(request, use.tool, use.arguments)

    @classmethod
    def answer(cls, turn, request):
        if not isinstance(turn.result, str):
            [tool] = (tool for tool in request["tools"] if tool["name"] == "StructuredOutput")
            fields = tool["input_schema"]["properties"].items()
            empty = {"array": [], "string": "", "boolean": False}
            unsaid = {name: empty.get(field.get("type")) for name, field in fields}
            return cls._tool(request, tool["name"], unsaid | turn.result)
        delta = {"type": "text_delta", "text": turn.text}
        return cls._events(request, {"type": "text", "text": ""}, delta, "end_turn")

    @staticmethod
    def _blocks(request):
        for message in request["messages"]:
            content = message["content"]
            yield from [{"text": content}] if isinstance(content, str) else content

    @classmethod
    def _tool(cls, request, name, arguments):
        use_id = f"toolu_{len(request['messages'])}"
        block = {"type": "tool_use", "id": use_id, "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        return cls._events(request, block, delta, "tool_use")

    @staticmethod
    def _events(request, block, delta, stop_reason):
        message = {
            "id": f"msg_{len(request['messages'])}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            "usage": {"input_tokens": 10_000, "cache_read_input_tokens": 7, "output_tokens": 1},
        }
        yield {"type": "message_start", "message": message}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        ending = {"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1_000}}
        yield {"type": "message_delta", **ending}
        yield {"type": "message_stop"}


class Gemini:
    """Gemini CLI, which speaks the Agent Client Protocol."""

    program = GEMINI.program
    needs = (GEMINI,)
    command = (str(program), "--acp")

    @staticmethod
    def set_up(home, url):
        _write(home / ".gemini" / "settings.json", json.dumps(GEMINI_SETTINGS))
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    @staticmethod
    def serves(path):
        return ":streamGenerateContent" in path

    @classmethod
    def prompt(cls, request):
        return _from_role_on(part.get("text", "") for part in cls._parts(request))

    @classmethod
    def outputs(cls, request):
        return [str(part) for part in cls._parts(request) if "functionResponse" in part]

    @staticmethod
    def shell(command):
        return Use("run_shell_command", {"command": command})

    @staticmethod
    def write(path):
        return Use("write_file", {"file_path": str(path), "content": "New.\n"})

    @classmethod
    def use_tool(cls, use, request):
        return cls._events({"functionCall": {"name": use.tool, "args": use.arguments}})

    @classmethod
    def answer(cls, turn, request):
        return cls._events({"text": turn.text})

    @staticmethod
    def _parts(request):
        return (part for content in request["contents"] for part in content["parts"])

    @staticmethod
    def _events(part):
        content = {"role": "model", "parts": [part]}
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
