"""willviz [FILE] and willviz selftest: the only commands that import Qt."""

import os.path
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from willviz.cli import options, terminal
from willviz.server.config import Overflow
from willviz.session.options import Options
from willviz.storage.files import CANT_OPEN, explained


def reject_mistyped(ctx: click.Context, word: str) -> None:
    """A bare word that names no file was meant as a command."""
    if os.path.lexists(word) or Path(word).suffix or Path(word).name != word:
        return
    root = ctx.find_root()
    commands = root.command.commands if isinstance(root.command, click.Group) else {}
    if word in commands:
        raise click.UsageError(f"Options go after the command: willviz {word} [OPTIONS]", root)
    guess = "".join(f" Did you mean {name}?" for name in get_close_matches(word, commands, 1))
    raise click.UsageError(f"No such command or file: {terminal.harmless(word)}.{guess}", root)


@click.command("open", context_settings={"allow_extra_args": True})
@click.argument("file", type=options.PATH, required=False)
@click.option("--lesson", metavar="NAME", help="Open a lesson: its name, number or file.")
@click.option("--present", is_flag=True, help="Present FILE, the lesson, or else the talk.")
@click.option("--listen", is_flag=True, help="Answer other apps, and show their requests.")
@options.language
@options.for_server
@options.for_prompt
@options.for_stack
@options.for_reply
@click.pass_context
def open_window(
    ctx: click.Context,
    /,
    file: Path | None,
    lesson: str | None,
    present: bool,
    listen: bool,
    language: str | None,
    port: int | None,
    overflow: Overflow | None,
    **given: Any,
) -> None:
    """Open the window. The word `open` can be left out.

    FILE is a saved chat or one to import. The options that you give replace its own settings.
    """
    chat = given.pop("chat")
    chosen = Options().including(options.keywords(given))
    if file and lesson is not None:
        raise click.UsageError("Give either FILE or --lesson, not both.")
    if not listen and (port is not None or overflow):
        raise click.UsageError("--port and --overflow are for the server, so they need --listen.")
    if listen and present:
        raise click.UsageError("Give either --listen or --present, not both.")
    if file:
        reject_mistyped(ctx, str(file))
        if ctx.args:
            raise click.UsageError("The window opens one file at a time.")
        with explained(CANT_OPEN, file):
            file.stat()
    elif chat:
        raise click.UsageError("--chat picks a chat from a file, so it needs FILE.")
    template = chosen.template_source()
    adjusts = chosen != Options(model=chosen.model, template=chosen.template)
    if (adjusts or template) and (lesson is not None or (present and not file)):
        raise click.UsageError("A lesson makes its own settings. It takes only --model.")
    found = None
    if lesson is not None:
        from willviz.lessons.format import library

        found = library.find(lesson)

    from willviz.ui.shell.launch import Launch
    from willviz.ui.shell.start import run_window

    adjust = chosen.adjust if adjusts else None
    server = options.server_config(port, overflow, chosen.budget) if listen else None
    launch = Launch(file, chat, chosen.model, template, adjust, found, present, server, language)
    ctx.exit(run_window(launch))


@click.command()
@options.for_model
@click.option(
    "--screenshot", metavar="PNG", type=options.PATH, help="Save the window as a picture."
)
@click.pass_context
def selftest(ctx: click.Context, /, model: str | None, screenshot: Path | None) -> None:
    """Check the real window with a real turn."""
    from willviz.session.engine_wait import wait_for_engine
    from willviz.ui.shell.start import run_selftest

    wait_for_engine()
    ctx.exit(run_selftest(model, screenshot))
