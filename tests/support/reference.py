"""Makes docs/reference.md from the commands' own help: `make docs`."""

import click

from clawban.cli import root

INTRODUCTION = """# Command reference

The help of every command, as `make docs` generates it. [Commands](commands.md) has the rules."""


def commands_of(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from commands_of(command, f"{prefix}{name} ")


def render():
    sections = [INTRODUCTION]
    for name, command in commands_of(root):
        context = click.Context(
            command, info_name=f"clawban {name}", terminal_width=100, **root.context_settings
        )
        sections.append(f"## {name}\n\n```text\n{command.get_help(context)}\n```")
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    print(render(), end="")
