"""willviz trace"""

from pathlib import Path

import click

from willviz.cli import chat_input, options, terminal
from willviz.why import facts
from willviz.why.trace import trace as follow


@click.command()
@click.argument("file", type=options.PATH)
@click.option("--expect", metavar="TEXT", required=True, help="The words to follow.")
@options.which_chat
@options.as_json
def trace(file: Path, expect: str, chat: int | None, as_json: bool) -> None:
    """Follow a phrase through the calls that FILE recorded.

    Says where it was said, when it was last sent, and whether the last call had it in its
    context, only in a summary, or not at all. No model is needed.
    """
    phrase = facts.checked(options.typed(expect))
    found = follow(chat_input.open_chat(file, chat).document.call_log, phrase)
    record = {"fate": found.fate, "sentence": found.sentence, "last_sent": found.last_sent}
    record["fate_at_end"] = found.fates[-1]
    terminal.show_result(as_json, record, terminal.wrapped(found.sentence))
