"""willviz trace"""

from pathlib import Path

import click

from willviz.cli import options, terminal


@click.command()
@click.argument("file", type=options.PATH)
@click.option("--expect", metavar="TEXT", required=True, help="The words to follow.")
@options.which_chat
@options.as_json
def trace(file: Path, expect: str, chat: int | None, as_json: bool) -> None:
    """Follow a phrase through the calls that FILE recorded.

    Says where it was said, when it was last sent, and whether the last call had it in its
    context, only in a summary, or not at all. The whole file is searched before anything is
    called never said. No model is needed.
    """
    found = options.session_for(file, chat).trace(options.typed(expect))
    terminal.show_result(as_json, found.to_dict(), terminal.wrapped(str(found)))
