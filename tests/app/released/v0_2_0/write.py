"""Writes this folder's project. Run it with release 0.2.0 on PYTHONPATH: see README.md."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from clawban.app.project import open_project
from mdbridge.file import Settling
from tests.support.processes import wait_until
from tests.work.shop import Shop, plan

HERE = Path(__file__).absolute().parent
TITLES = [
    "Keep carts",
    "Send receipts",
    "Show prices",
    "Speed up search",
    "Add a logo",
    "Renew the domain",
    "Write the FAQ",
    "Drop the old API",
    "Fix the footer",
    "Add a sitemap",
]


def retype(shop, old, new):
    assert shop.todo.read_text().count(old) == 1
    shop.todo.write_text(shop.todo.read_text().replace(old, new))


def interrupt_work(shop):
    """Kill `clawban work` in the second of its two tasks."""
    shop.agent.follows(
        plan_creator=[plan("Store the cart", "Load the cart")],
        developer=[{}, {"write": {"half.txt": "Half done.\n"}, "hang": True}],
    )
    with shop.spawn("work", "next", "--until-empty", *shop.flags) as run:
        wait_until(shop.agent.is_hanging, run)
        run.kill()


def live(shop):
    shop.ok("setup", "--adapter", "local")
    shop.configure(settle=0, claim_minutes=100 * 365 * 24 * 60)
    shop.todo.write_text("# Shop\n\n- [ ] Call the bank\n  > Ask for Robin.\n")
    for title in TITLES:
        body = "It takes two seconds." if title == "Speed up search" else ""
        shop.ok("create", "--title", title, "--body", body)
    interrupt_work(shop)
    shop.ok("start", "T-9", "--as", "a1")
    shop.ok("ask", "T-2", "--text", "HTML or plain text?")
    shop.ok("ask", "T-3", "--text", "Which currency?")
    shop.ok("ask", "T-4", "--text", "Which index?")
    shop.ok("sync")
    retype(shop, "Which index? --> Answer:", "Which index? --> Answer: On names.")
    retype(shop, "Add a logo", "Add a mascot")
    shop.ok("sync")
    retype(shop, "Add a mascot", "Add a logo")
    shop.ok("sync")

    # What a watcher does with a save while the platform has told it to wait.
    unanswered = shop.todo.read_text()
    retype(shop, "plain text? --> Answer:", "plain text? --> Answer: Plain text")
    with open_project(shop.folder) as project:
        project.sync.keep_answers(Settling(0))
    shop.todo.write_text(unanswered)


def type_without_syncing(shop):
    retype(shop, "currency? --> Answer:", "currency? --> Answer: Euros. %%Ask the bank.%%")
    retype(shop, "It takes two seconds.", "It takes five seconds.")
    retype(shop, "Add a logo", "Add a round logo")
    retype(shop, "Renew the domain", "Renew the domain due:2027-03-01")
    retype(shop, "Write the FAQ", "Write the FAQ after:T-6")
    retype(shop, "- [ ] T-8 ", "- [x] T-8 ")
    retype(shop, "- [ ] Call", "- [ ] Export orders #agent\n  As CSV.\n- [ ] Call")
    lines = shop.todo.read_text().splitlines(keepends=True)
    start = next(number for number, line in enumerate(lines) if "] T-10 " in line)
    dragged = "".join(lines[start : start + 2])
    retype(shop, dragged, "")
    retype(shop, "- [ ] T-5 ", f"{dragged}- [ ] T-5 ")


def store(shop):
    def copy(path, name):
        (HERE / name).parent.mkdir(parents=True, exist_ok=True)
        (HERE / name).write_text(path.read_text().replace(str(shop.folder.parent), "@ROOT@"))

    state, worktree = shop.folder / ".clawban", shop.worktree()
    shutil.copy(shop.todo, HERE)
    shutil.copy(shop.folder / "config" / "clawban.json", HERE)
    for path in state.glob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            lines = [*database.iterdump(), f"PRAGMA user_version = {version};\n"]
        (HERE / f"{path.stem}.sql").write_text("\n".join(lines))
    for path in (state / "worker.json", *state.glob("work/*/*.json*")):
        copy(path, Path("state", path.relative_to(state)))
    for path in worktree.glob(".agent-state/*.json"):
        copy(path, Path("agent-state", path.name))
    copy(worktree.parent / "clawban-worktrees.json", "clawban-worktrees.json")
    (HERE / "commits.txt").write_text(shop.git("fast-export", "--all"))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        shop = Shop(Path(folder).resolve())
        shop.env["CLAWBAN_USER"] = "me"
        live(shop)
        type_without_syncing(shop)
        store(shop)
