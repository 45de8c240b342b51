"""`clawban work` and its subcommands."""

import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from clawban.app import notifications, views
from clawban.app.failures import explained
from clawban.cli import output
from clawban.cli.group import Group
from clawban.cli.output import json_option
from clawban.cli.params import agent_name, markdown, ticket_argument, word
from clawban.cli.work_land import land
from clawban.cli.work_plan import show_plan
from clawban.cli.work_records import logs, report
from clawban.core.errors import ClawbanError, Code, person_only
from clawban.core.selection import NoWork
from clawban.forges.port import Delivery
from clawban.work import preflight, repository_notes, sources
from clawban.work.agents import configured_agent, find_agent
from clawban.work.awake import staying_awake
from clawban.work.commands.clean import clean_worktrees
from clawban.work.commands.loop import Loop
from clawban.work.commands.plan import plan_goal
from clawban.work.commands.report import report_of
from clawban.work.commands.run import work_item, work_next, work_review, work_ticket
from clawban.work.commands.status import status_of
from clawban.work.job import Run
from clawban.work.ledger import Spending
from clawban.work.pipeline.lifecycle import Ending
from clawban.work.workspace import Workspace

Command = Callable[..., None]

_MOST_JOBS = 64
_SHELL_OPERATORS = ("&&", "||", "|", ";", ">", ">>", "<")


def _arguments(value: str) -> list[str]:
    if not (arguments := shlex.split(value)):
        raise click.BadParameter("the command is empty.")
    if operator := next((word for word in arguments if word in _SHELL_OPERATORS), None):
        raise click.BadParameter(
            f"no shell runs the command, so `{operator}` would be a mere argument. "
            "Repeat --check for each command, or write sh -c '…'."
        )
    return arguments


_AGENT_OPTIONS = (
    click.option("--agent", type=click.Choice(["claude", "codex"]), help="The default is claude."),
    click.option("--agent-command", type=_arguments, metavar="CMD", help="Any other agent."),
    click.option(
        "--acp",
        type=_arguments,
        metavar="CMD",
        help="An agent that speaks the Agent Client Protocol.",
    ),
)
_RUN_OPTIONS = (
    *_AGENT_OPTIONS,
    click.option("--pr", is_flag=True, help="Open a pull request, whatever the config says."),
    click.option("--no-pr", is_flag=True, help="Stop at the validated branch."),
    click.option("--push-only", is_flag=True, help="Push the branch, and open no pull request."),
    click.option("--thorough", is_flag=True, help="Plan first, and have each task reviewed."),
    click.option("--base", type=word, metavar="BRANCH", help="The branch to start from."),
    click.option(
        "--check",
        "checks",
        type=_arguments,
        metavar="CMD",
        multiple=True,
        help="A command that must pass, in place of the config's. Repeatable.",
    ),
    json_option,
)
name_option = click.option(
    "--as",
    "name",
    type=agent_name,
    metavar="NAME",
    envvar="CLAWBAN_AGENT",
    help="The name under which it claims tickets. The default is $CLAWBAN_AGENT.",
)
stack_option = click.option(
    "--stack", is_flag=True, help="Start from the branch of a blocker that is in review."
)
answer_option = click.option("--answer", type=markdown, help="The reply to the open question.")


def _with_options(options: Sequence[Callable[[Command], Command]], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


agent_options = partial(_with_options, _AGENT_OPTIONS)
run_options = partial(_with_options, _RUN_OPTIONS)


@click.group(cls=Group)
def work() -> None:
    """Have agents plan, code and review, up to a draft pull request.

    \b
    Example: clawban work next --agent codex
    """
    if sys.platform == "win32":
        raise ClawbanError(
            Code.USAGE,
            "`clawban work` does not run on Windows itself, where it has no sandbox for agents.",
            "Install Clawban in WSL 2 (`wsl --install`), and run it there, in a clone of its own.",
        )


work.add_command(land)
work.add_command(report)
work.add_command(logs)


@work.command()
@click.argument("goal", type=markdown)
@agent_options
@json_option
def plan(goal: str, as_json: bool, **options: Any) -> None:
    """Turn a goal into a plan in the todo file, for you to edit and tag.

    GOAL is your words, which may name documents, or a file's path, or - for stdin.

    \b
    Example: clawban work plan "Add the checkout that docs/checkout.md describes"
    """
    with _running(no_pr=True, only_plans=True, **options) as run:
        show_plan(run, plan_goal(run, goal), as_json=as_json)


@work.command("next")
@click.option("--loop", is_flag=True, help="Keep going, and wait when there is no ticket.")
@click.option("--until-empty", is_flag=True, help="Keep going until nothing is ready or running.")
@click.option(
    "--jobs",
    type=click.IntRange(1, _MOST_JOBS),
    default=1,
    metavar="N",
    help="How many tickets a loop works on at once.",
)
@click.option("--land", "lands", is_flag=True, help="Merge each ticket a minute after its tick.")
@stack_option
@name_option
@run_options
def next_(loop: bool, until_empty: bool, jobs: int, as_json: bool, **options: Any) -> None:
    """Take the next ticket, or resume the one that was cut off.

    \b
    Example: clawban work next --until-empty --jobs 3 --stack
    """
    loops = loop or until_empty
    if jobs > 1 and not loops:
        raise click.UsageError("--jobs needs --until-empty or --loop.")
    if options["lands"] and os.environ.get("CLAWBAN_ROLE"):
        raise person_only("land work", "Leave out --land.")
    with _running(loops=loops, **options) as run:
        if loops:
            _loop(run, jobs, until_empty, as_json)
        elif isinstance(found := work_next(run), NoWork):
            output.no_work(found, as_json=as_json)
        else:
            _finish(run, found, as_json)


@work.command()
@ticket_argument
@stack_option
@name_option
@run_options
def ticket(ticket: str, as_json: bool, **options: Any) -> None:
    """Work on one ticket of the board.

    \b
    Example: clawban work ticket T-1 --check "make test"
    """
    with _running(**options) as run:
        _finish(run, work_ticket(run, ticket), as_json)


@work.command()
@click.argument("text", type=markdown)
@answer_option
@run_options
def task(text: str, answer: str | None, as_json: bool, **options: Any) -> None:
    """Work on a task that is on no board. The same text resumes it.

    \b
    Example: clawban work task "Round the totals once" --no-pr
    """
    with _running(**options) as run:
        item = sources.from_task(text, run.workspace.project_name)
        _finish(run, work_item(run, item, answer=answer), as_json)


@work.command()
@click.argument("issue", metavar="URL_OR_KEY", type=word)
@answer_option
@run_options
def jira(issue: str, answer: str | None, as_json: bool, **options: Any) -> None:
    """Work on a Jira issue, read through the jira CLI.

    \b
    Example: clawban work jira SHOP-12
    """
    with _running(**options) as run:
        _finish(run, work_item(run, sources.from_jira(issue), answer=answer), as_json)


@work.command("jira-fallback")
@click.option("--key", type=word, required=True, help="The issue's key.")
@click.option("--project", type=word, required=True, help="The name of its project.")
@click.option("--summary", type=word, required=True, help="Its title.")
@click.option("--description", type=markdown, required=True, help="Markdown, or - for stdin.")
@answer_option
@run_options
def jira_fallback(
    key: str,
    project: str,
    summary: str,
    description: str,
    answer: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Work on a Jira issue whose fields you give as flags.

    \b
    Example: clawban work jira-fallback --key AB-1 --project Shop --summary Fix --description -
    """
    item = sources.from_jira_fields(key, project, summary, description)
    with _running(**options) as run:
        _finish(run, work_item(run, item, answer=answer), as_json)


@work.command()
@click.argument("image", metavar="FILE.png", type=click.Path(resolve_path=True, path_type=Path))
@answer_option
@run_options
def sketch(image: Path, answer: str | None, as_json: bool, **options: Any) -> None:
    """Build what a picture shows.

    \b
    Example: clawban work sketch checkout.png
    """
    with _running(**options) as run:
        item = sources.from_sketch(image, run.workspace.project_name)
        _finish(run, work_item(run, item, answer=answer, image=image), as_json)


@work.command()
@click.argument("key", type=word)
@answer_option
@name_option
@run_options
def review(key: str, answer: str | None, as_json: bool, **options: Any) -> None:
    """Fetch the pull request's feedback, and go round again.

    \b
    Example: clawban work review T-1
    """
    if options["no_pr"] or options["push_only"]:
        flag = "--no-pr" if options["no_pr"] else "--push-only"
        raise click.UsageError(f"A review round needs the pull request: leave out {flag}.")
    options["pr"] = True
    with _running(**options) as run:
        _finish(run, work_review(run, key, answer), as_json)


@work.command()
@click.argument("key", type=word, required=False)
@json_option
def status(key: str | None, as_json: bool) -> None:
    """Tell where each piece of work stands.

    \b
    Example: clawban work status
    """
    with explained():
        workspace = Workspace(Path.cwd())
        ledgers = [workspace.find(key)] if key else workspace.ledgers()
        found = [status_of(workspace, ledger) for ledger in ledgers]
        if not key:
            _warn_of_damage(workspace)
    text = "\n\n".join(map(_status_text, found)) or "There is no work here yet."
    notes = repository_notes.path_of(workspace)
    if notes.exists():
        text += f"\n\nWhat agents have learned here, which you may edit: {notes}"
    hint = "`clawban work next` takes a ticket; a rerun resumes what was cut off."
    document = views.ok(changed=False, work=found, notes=str(notes))
    output.result(document, text, hint, as_json=as_json)


@work.command()
@json_option
def clean(as_json: bool) -> None:
    """Remove the worktrees that are merged and have no changes.

    \b
    Example: clawban work clean
    """
    with explained():
        removed, kept = clean_worktrees(Workspace(Path.cwd()))
    document = views.ok(changed=bool(removed), removed=removed, kept=kept)
    hint = "`clawban work status` lists the work."
    output.result(document, _clean_text(removed, kept), hint, as_json=as_json)


@contextmanager
def _running(
    *,
    agent_command: list[str] | None,
    acp: list[str] | None,
    pr: bool = False,
    no_pr: bool = False,
    push_only: bool = False,
    stack: bool = False,
    name: str | None = None,
    loops: bool = False,
    lands: bool = False,
    only_plans: bool = False,
    **overrides: object,
) -> Iterator[Run]:
    if sum(map(bool, (overrides["agent"], agent_command, acp))) > 1:
        raise click.UsageError("Give only one of --agent, --agent-command and --acp.")
    flags = {Delivery.PULL_REQUEST: pr, Delivery.NONE: no_pr, Delivery.PUSH: push_only}
    if len(chosen := [way for way, is_given in flags.items() if is_given]) > 1:
        raise click.UsageError("Give only one of --pr, --no-pr and --push-only.")
    # SIGTERM then unwinds as Ctrl-C does, which ends the agent and charges its time.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with explained(), staying_awake():
            workspace = Workspace(Path.cwd(), **overrides)
            _warn_of_damage(workspace)
            settings, sandbox = workspace.settings, workspace.sandbox
            if agent_command or acp:
                agent = find_agent(settings.agent, agent_command, sandbox, acp=acp)
            else:
                agent = configured_agent(settings, workspace.layout.config.parent.parent, sandbox)
            delivery = chosen[0] if chosen else Delivery(settings.delivery)
            say = partial(output.say, err=True)
            run = Run(
                workspace, agent, delivery, say, stacks=stack, name=name, loops=loops, lands=lands
            )
            if not (loops or only_plans):
                preflight.check(run)
            yield run
    finally:
        signal.signal(signal.SIGTERM, previous)


def _warn_of_damage(workspace: Workspace) -> None:
    output.warn(f"{error.message} {error.hint}" for error in workspace.damaged_ledgers().values())


def _finish(run: Run, ending: Ending, as_json: bool) -> None:
    if ending.error:
        raise ending.error
    found = status_of(run.workspace, ending.ledger)
    hint = f"`clawban work review {found['key']}` once it has feedback."
    output.result(
        views.ok(changed=ending.changed, work=[found]),
        "\n\n".join(filter(None, (_status_text(found), found["receipt"]))),
        hint if found["pull_request"] else f"look at the branch {found['branch']}.",
        as_json=as_json,
    )


def _loop(run: Run, jobs: int, until_empty: bool, as_json: bool) -> None:
    taken, stop = [], None

    def tell(ending: Ending) -> None:
        taken.append(status_of(run.workspace, ending.ledger))
        run.say(ending.error.message if ending.error else _status_text(taken[-1]))

    loop = Loop(run, jobs=jobs, until_empty=until_empty, on_ending=tell)
    try:
        loop.run()
    except KeyboardInterrupt:
        pass
    except ClawbanError as error:
        if not run.touched:
            raise
        stop = error
    report = report_of(run.workspace, loop.keys_to_report(), run.spent)
    text = report.as_text()
    if run.touched:
        body = f"{stop.message}\n\n{text}" if stop else text
        notifications.send_message(run.workspace.layout, report.headline(), body, run.warn)
    if stop:
        output.say(text, err=as_json)
        raise stop
    document = views.ok(changed=bool(run.touched), work=taken, report=report.as_json())
    hint = "`clawban work logs KEY` tells more."
    if not (report.entries or report.backlog):
        hint = "add `#agent` to a task or a plan in the todo file, and run this again."
    output.result(document, text, hint, as_json=as_json)


def _status_text(work: views.Json) -> str:
    facts = {
        "Tasks": f"{work['tasks_done']} of {work['tasks']}",
        "Spent": Spending(**work["spent"]).describe(),
        "Question": work["question"],
        "Branch": work["branch"],
        "Worktree": work["worktree"],
        "Pull request": work["pull_request"],
        "Transcripts": work["transcripts"],
    }
    lines = (f"  {name}: {' '.join(fact.split())}" for name, fact in facts.items() if fact)
    return "\n".join([f"{work['key']} [{work['phase']}] {work['summary']}", *lines])


def _clean_text(removed: list[str], kept: dict[str, str]) -> str:
    lines = [
        *(f"Removed the worktree of {key}." for key in removed),
        *(f"Kept the worktree of {key}: {reason}." for key, reason in kept.items()),
    ]
    return "\n".join(lines) or "There are no worktrees."
