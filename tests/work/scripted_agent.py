"""An `--agent-command` that follows `script.json` in the given folder, and logs each call there.

A step may `write` files, `run` commands, `hang`, print to `stderr`, and `exit` with a code. Its
`result` is laid over the role's usual one. A role whose steps have run out does its job well.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

RESULTS = {
    "ticket_creator": {"summary": "Build the cart page", "description": "A list and a total."},
    "plan_creator": {"tasks": [{"title": "Store the cart", "description": "In a file."}]},
    "developer": {"done": True, "summary": "Stored it."},
    "reviewer": {"approved": True},
    "gatekeeper": {"approved": True},
    "pr_creator": {"title": "Keep carts", "body": "Carts now last."},
    "comment_handler": {"threads": []},
}


def main(folder):
    role = os.environ["CLAWBAN_ROLE"]
    with (folder / "calls.jsonl").open("a+") as log:
        log.seek(0)
        turn = [json.loads(line)["role"] for line in log].count(role)
        print(json.dumps({"role": role, "prompt": sys.stdin.read()}), file=log)
    steps = json.loads((folder / "script.json").read_text()).get(role, [])
    step = steps[turn] if turn < len(steps) else {}
    usual_files = {f"change-{turn + 1}.txt": "done\n"} if role == "developer" else {}
    for name, text in step.get("write", usual_files).items():
        Path(name).write_text(text)
    for command in step.get("run", []):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    if step.get("hang"):
        (folder / "hanging").touch()
        time.sleep(120)
    sys.stderr.write(step.get("stderr", ""))
    print(step.get("stdout", json.dumps(RESULTS[role] | step.get("result", {}))))
    return step.get("exit", 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
