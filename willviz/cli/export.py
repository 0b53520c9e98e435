"""willviz export"""

from pathlib import Path
from typing import Any

import click

from willviz.cli import options, terminal


@click.command()
@click.argument("file", type=options.PATH)
@click.argument("out", type=options.PATH)
@options.for_prompt
@click.option(
    "--with-notes/--hide-notes",
    help="Show the private notes that were sent, and replies that repeat them. Default: hide them.",
)
@options.force
@options.as_json
def export(
    file: Path, out: Path, with_notes: bool, force: bool, as_json: bool, **given: Any
) -> None:
    """Write a chat as .json, .md, .csv or .html.

    The end of OUT's name chooses the form: OpenAI messages, Markdown, a table of tokens and
    probabilities, or a handout for a browser. No model is needed; if there is one, it counts
    the tokens in the handout of an imported chat.
    """
    session = options.session_for(file, **given)
    written = session.export(out, with_notes=with_notes, force=force)
    if written.note:
        terminal.tell(written.note)
        if session.document.chat.notes and not with_notes:
            terminal.tell("To show your notes, give --with-notes.")
    terminal.show_result(as_json, written.to_dict(), f"Wrote {out} ({written.format}).")
