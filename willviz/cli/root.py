"""Chooses the command, and turns every way of ending into a message and an exit code."""

from collections import UserDict
from importlib import import_module
from typing import Any

import click

from willviz import __version__
from willviz.cli import hangup, terminal
from willviz.cli.window import open_window, reject_mistyped, selftest
from willviz.core.errors import Refusal
from willviz.storage import home
from willviz.storage.writing import remove_leftovers

_OWN_OPTIONS = ("-h", "--help", "--version")
# Each is defined in the module of the same name.
_ELSEWHERE = (
    "bench",
    "inspect",
    "ask",
    "explain",
    "calls",
    "trace",
    "compare",
    "export",
    "lessons",
    "memory",
    "models",
    "serve",
)


class _Commands(UserDict[str, Any]):
    """Imports a command when it is looked up, so that the window doesn't wait for the others."""

    def __getitem__(self, name: str) -> Any:
        return self.data[name] or getattr(import_module(f"willviz.cli.{name}"), name)


class _Root(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, *_OWN_OPTIONS):
            if args and not args[0].startswith("-"):
                reject_mistyped(ctx, args[0])
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            home.tighten()
            remove_leftovers(home.contents())
            hangup.treat_as_ctrl_c()
            return super().invoke(ctx)
        except Refusal as refusal:
            terminal.tell(f"Error: {refusal}")
            ctx.exit(1)
        except click.ClickException as error:  # it can quote a file's name, from a wildcard
            error.message = terminal.harmless(error.message)  # type: ignore[misc]
            raise
        except KeyboardInterrupt:
            ctx.exit(terminal.INTERRUPTED)
        except terminal.PipeClosed:
            ctx.exit(terminal.PIPE_CLOSED)


@click.group(
    cls=_Root,
    commands=_Commands(dict.fromkeys(_ELSEWHERE), open=open_window, selftest=selftest),
    subcommand_metavar="[FILE | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="willviz %(version)s")
def willviz() -> None:
    """See why a chatbot forgets, on a real model.

    Without a command, willviz opens its window, with FILE if you give one.
    `willviz open --help` lists the window's options.
    """
