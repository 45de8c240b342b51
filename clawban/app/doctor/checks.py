"""The checks of `clawban doctor`, each of which yields its findings."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from clawban import adapters
from clawban.app.config import Config, Share
from clawban.app.layout import Layout
from clawban.app.project import Project
from clawban.core.errors import ClawbanError, Code
from clawban.lock import Lock
from mdbridge import file
from mdbridge.document import parse, summarise


class Finding(NamedTuple):
    """One line of the doctor's report."""

    status: Literal["ok", "notice", "problem", "skipped"]
    message: str
    hint: str | None = None
    code: Code | None = None


def ok(message: str) -> Finding:
    return Finding("ok", message)


def notice(message: str, hint: str) -> Finding:
    return Finding("notice", message, hint)


def problem(code: Code, message: str, hint: str) -> Finding:
    return Finding("problem", message, hint, code)


def check_board_file(config: Config, layout: Layout) -> Iterator[Finding]:
    """Check that a local board's database exists."""
    if name := config.spec.database:
        config.spec.require_database(layout.locate(name).parent)
    yield ok("No local database is damaged.")


def check_spares(layout: Layout) -> Iterator[Finding]:
    """Check that the project's state would outlive `git clean` and `git stash --all`."""
    spares, state_dir = layout.spares, layout.state_dir
    if spares is None or state_dir.is_symlink():
        return
    databases = (path for name in ("board.db", "state.db") if (path := state_dir / name).exists())
    if spares.of_lost_files():
        yield notice(
            f"Files were deleted from {state_dir}, but their spares are in {spares.folder}.",
            "Any other command puts them back, such as `clawban board`.",
        )
    elif exposed := [str(path) for path in databases if not spares.has_spare(path.name)]:
        yield notice(
            f"`git clean -ffdx` would delete {' and '.join(exposed)}.",
            "Run `clawban board`. If this notice stays, keep a backup: no hard link can be made "
            f"in {spares.git_dir}.",
        )
    if not spares.is_ignored_by_git():
        yield notice(
            f"A rule in a .gitignore lets `git stash --all` take {state_dir}.",
            f"End that .gitignore with the line `.clawban/`, then delete {state_dir / '.git'}.",
        )


def check_sharing(config: Config) -> Iterator[Finding]:
    """Check that the config says which kinds of edit reach the board."""
    if config.share is None:
        yield notice(
            "The config has no `share`, so edits to a ticket's description stay in the file.",
            f'To send later edits, add "share": {json.dumps(get_args(Share))} to the config. '
            'To keep them private, add "share": [].',
        )
    else:
        yield ok(f"The config shares {', '.join(config.share) or 'nothing'}.")


def check_platform(config: Config, layout: Layout) -> Iterator[Finding]:
    """Check the platform's CLI, the sign-in, the permissions and the stages, as `setup` does."""
    adapter = config.adapter
    if config.spec.is_embedded:
        yield ok(f"The {adapter} board needs no CLI and no sign-in.")
        return
    site = adapters.Site(config.board, config.stages, layout.state_dir)
    try:
        result = adapters.load(adapter, "setup").recheck(site)
    except ClawbanError as error:
        if error.code is not Code.USAGE:
            raise
        # What was a wrong flag in `setup` is now a config that the platform has outgrown.
        hint = f"{error.hint} Then run `clawban setup --force` again."
        raise ClawbanError(Code.INVALID_CONFIG, error.message, hint) from error
    yield ok(f"The {adapter} CLI works and is signed in. Permissions and mappings are right.")
    yield from (notice(*caveat) for caveat in (result.caveats if result else ()))


def check_file(path: Path) -> Iterator[Finding]:
    """Check that the todo file can be read, parsed and written."""
    parse(file.read(path).text)
    if not path.exists():
        yield notice(f"{path} does not exist yet.", "`clawban sync` writes it.")
    elif file.is_read_only(path):
        yield problem(Code.UNREADABLE_FILE, f"{path} is read-only.", "Make it writable.")
    else:
        yield ok(f"{path} can be read and written.")


def check_copies(copies: list[Path]) -> Iterator[Finding]:
    """Check that no conflict copy lies beside the todo file."""
    for copy in copies:
        yield problem(
            Code.FILE_CONFLICT,
            f"{copy} is a conflict copy.",
            "Run `clawban sync` to send its answers. Take what else you need, then delete it.",
        )
    if not copies:
        yield ok("The file has no conflict copy.")


def check_tickets(project: Project) -> Iterator[Finding]:
    """Check that each ticket in the file is this board's, is there once, and has no refusal."""
    index = project.sync.index()
    findings = [
        problem(
            Code.FILE_CONFLICT,
            warning,
            "Move what does not belong to another file, or delete its id and hidden line.",
        )
        for warning in index.warnings()
    ]
    findings += (
        problem(
            Code.FORBIDDEN,
            f"Line {line.task.line + 1}: {line.place.quote_alone.note or marker.text}",
            "Put that right or undo the edit, then run `clawban sync`.",
        )
        for line in index.lines.values()
        for marker in line.task.markers
        if marker.bot == index.profile.bot and marker.text.startswith("Refused")
    )
    yield from findings or [ok("Each ticket in the file is this board's, and is there once.")]


def check_watcher(layout: Layout) -> Iterator[Finding]:
    """Check that a watcher is running."""
    if Lock(layout.watch_lock).is_held:
        yield ok("A watcher is running.")
    else:
        yield notice("No watcher is running.", "`clawban watch` keeps the file up to date.")


def check_answers(project: Project) -> Iterator[Finding]:
    """Check that no answer is stored but undelivered.

    This needs no platform, whose absence is the usual reason for an answer to be left.
    """
    profile = project.sync.tracker().profile
    findings = [
        problem(
            Code.PLATFORM_ERROR,
            f"An answer to {answer.ref} is kept, but not delivered: {summarise(answer.text)}",
            "Run `clawban sync`, which sends it or says why it cannot.",
        )
        for answer in project.state.unsent()
        if profile.owns(answer.ref)
    ]
    yield from findings or [ok("No answer has failed to go out.")]


def check_steps(project: Project) -> Iterator[Finding]:
    """Check with a dry run that no edit is held, and that nothing waits for a sync."""
    report = project.sync.run(dry_run=True)
    if too_large := project.sync.too_large_error(report):
        yield problem(too_large.code, too_large.message, too_large.hint)
    for reason in dict.fromkeys(held.reason for held in report.held):
        steps = (f"{h.ticket or ''} {h.step}".strip() for h in report.held if h.reason == reason)
        yield problem(Code.FILE_CONFLICT, f"Not sent: {', '.join(steps)}.", reason)
    if report.events:
        yield notice(
            f"Steps that wait for the next sync: {len(report.events)}.",
            "`clawban sync --dry-run` lists them, and `clawban sync` takes them.",
        )
    elif not (report.held or too_large):
        yield ok("The file and the board agree.")
