"""Stands in for `claude`: refuses what it would refuse, records the call, prints a result."""

import argparse
import json
import os
import sys
from pathlib import Path


def parse():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    # The real one has a screen without --print, and refuses stream-json without --verbose.
    for flag in ("--print", "--verbose"):
        parser.add_argument(flag, action="store_true", required=True)
    for flag in ("--restricted", "--strict-mcp-config", "--no-session-persistence"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--tools", type=lambda names: names.split(","))
    parser.add_argument("--disallowedTools", action="append")
    parser.add_argument("--json-schema", type=json.loads)
    parser.add_argument("--settings", type=lambda file: json.loads(Path(file).read_text()))
    parser.add_argument("--include-partial-messages", action="store_true")
    parser.add_argument("--output-format", choices=["stream-json"], required=True)
    parser.add_argument("--permission-mode", choices=["default", "acceptEdits", "plan", "dontAsk"])
    parser.add_argument("--model")
    parser.add_argument("--max-budget-usd", type=float)
    parser.add_argument("--add-dir", type=Path, action="append")
    options = parser.parse_args()
    if options.max_budget_usd <= 0:
        parser.error("--max-budget-usd must be a positive number")
    if os.environ.get("CLAUDECODE") == "1":
        parser.error("cannot be launched inside another Claude Code")
    return options


if __name__ == "__main__":
    options = parse()
    folder = Path(os.environ["STAND_IN_FOLDER"])
    added = [str(path) for added in options.add_dir for path in added.iterdir()]
    seen = vars(options) | {"prompt": sys.stdin.read(), "cwd": os.getcwd(), "added": added}
    (folder / "seen.json").write_text(json.dumps(seen, default=str))
    result = json.loads((folder / "result.json").read_text())
    for event in ({"type": "system", "subtype": "init"}, result):
        print(json.dumps(event, ensure_ascii=False))
    sys.exit(result["is_error"])
