"""`clawban setup`."""

from pathlib import Path
from typing import get_args

import click

from clawban.app import platforms, views
from clawban.app.config import Mirror, Share
from clawban.app.setup import DEFAULT_FILE, Choices, set_up
from clawban.cli import output
from clawban.cli.output import json_option
from clawban.cli.params import word
from clawban.core.conversation import ReopenBy
from clawban.core.tickets import Pick, Stage

_STAGE_OPTIONS = {
    stage: click.Option(
        [f"--map-{stage.word}"],
        metavar="NAME",
        type=word,
        help=f"The label, state or list for {stage.word}.",
    )
    for stage in Stage
}
_ADAPTER_OPTIONS = [
    click.Option([flag.name], metavar=flag.metavar, type=word, help=flag.help)
    for flag in platforms.FLAGS
]


def _kinds(_: click.Context, __: click.Parameter, value: str | None) -> tuple[Share, ...] | None:
    if value is None:
        return None
    named = {name.strip().casefold() for name in value.split(",")}
    if named != {"none"} and not named.issubset(get_args(Share)):
        raise click.BadParameter(f"name any of {', '.join(get_args(Share))}, or only none.")
    return tuple(kind for kind in get_args(Share) if kind in named)


@click.command()
@click.option(
    "--adapter", type=click.Choice(platforms.ADAPTERS), required=True, help="Where the board is."
)
@click.option("--force", is_flag=True, help="Replace an existing config.")
@click.option(
    "--file", metavar="PATH", type=word, help=f"The todo file. The default is {DEFAULT_FILE}."
)
@click.option(
    "--pick",
    type=click.Choice([pick.value for pick in Pick]),
    default=Pick.MINE_OR_UNASSIGNED.value,
    show_default=True,
    help="Which tickets count for `next`.",
)
@click.option(
    "--reopen-by",
    type=click.Choice([who.value for who in ReopenBy]),
    default=ReopenBy.MEMBERS.value,
    show_default=True,
    help="Whose comments count as replies.",
)
@click.option(
    "--share",
    metavar="KINDS",
    callback=_kinds,
    help=f"Which edits in the todo file reach the board: any of {','.join(get_args(Share))}, "
    "or none. A new config shares all; --force keeps what the old one shares.",
)
@click.option(
    "--mirror",
    type=click.Choice(get_args(Mirror)),
    help="Which tickets are added to the todo file. A new config has all; --force keeps the "
    "old one's choice.",
)
@click.option(
    "--order",
    type=click.Choice(["updated"]),
    help="Take the most recently updated ticket first, in place of a manual order.",
)
@json_option
def setup(
    adapter: str,
    force: bool,
    file: str | None,
    pick: str,
    reopen_by: str,
    share: tuple[Share, ...] | None,
    mirror: Mirror | None,
    order: str | None,
    as_json: bool,
    **more: str | None,
) -> None:
    """Check a board, and write config/clawban.json in this folder.

    It writes nothing to the platform. On github and local, each --map option defaults to
    stage:backlog, stage:blocked and so on. The other adapters need all four.

    \b
    Example: clawban setup --adapter local
    """
    given = {name: value for name, value in more.items() if value is not None}
    choices = Choices(
        adapter=adapter,
        flags={o.opts[0]: given[o.name] for o in _ADAPTER_OPTIONS if o.name in given},
        stages={stage: given[o.name] for stage, o in _STAGE_OPTIONS.items() if o.name in given},
        order_by_update=order is not None,
        file=file,
        pick=Pick(pick),
        reopen_by=ReopenBy(reopen_by),
        share=share,
        mirror=mirror,
    )
    summary = set_up(Path.cwd(), choices, force=force)
    output.warn(summary.warnings)
    paths = {"config": str(summary.config), "file": str(summary.file)}
    fields = summary._asdict() | paths
    wrote_config = fields.pop("wrote_config")
    lines = [
        f"Wrote {summary.config} for the board {summary.board}."
        if wrote_config
        else f"Made the empty board {summary.board} for {summary.config}.",
        f"The todo file is {summary.file}.",
        f"`next` takes tickets {summary.order}.",
    ]
    if summary.unstaged:
        lines.append(views.unstaged_notice(summary.unstaged, summary.staging_hint))
    # A local board has no permissions that could keep a read from working.
    if summary.unchecked and not platforms.spec_of(adapter).is_embedded:
        lines.append(
            f"Not checked, since the board has no ticket: reading {', '.join(summary.unchecked)}. "
            "Try `clawban show` on the first one."
        )
    output.result(
        views.ok(changed=True, adapter=adapter, **fields),
        "\n".join(lines),
        "`clawban watch` keeps the todo file in step; an agent begins with `clawban next`.",
        as_json=as_json,
    )


setup.params[-1:-1] = [*_STAGE_OPTIONS.values(), *_ADAPTER_OPTIONS]
