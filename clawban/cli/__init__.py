"""The `clawban` command: parse, call the app, print."""

from clawban.cli.group import Root

root = Root(
    "clawban",
    help="A ticket board for coding agents, answered from a Markdown todo file.\n\n"
    "To see it work, run `clawban demo`. To use it in a project, start with `clawban setup`.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
