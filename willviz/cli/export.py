"""willviz export"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from willviz import exports
from willviz.cli import chat_input, destination, engine_work, model_jobs, options, terminal
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.storage.models.catalog import NotDownloaded


@click.command()
@click.argument("file", type=options.PATH)
@click.argument("out", type=options.PATH)
@options.for_prompt
@click.option(
    "--with-notes/--hide-notes",
    help="Show the private notes that were sent, and replies that repeat them. Default: hide them.",
)
@destination.force
@options.as_json
def export(
    file: Path, out: Path, with_notes: bool, force: bool, as_json: bool, **given: Any
) -> None:
    """Write a chat as .json, .md, .csv or .html.

    The end of OUT's name chooses the form: OpenAI messages, Markdown, a table of tokens and
    probabilities, or a handout for a browser. No model is needed; if there is one, it counts
    the tokens in the handout of an imported chat.
    """
    chosen, suffix = options.Options(**given), exports.suffix_of(out)
    if destination.same_file(file, out):
        raise Refusal(f"Exporting would overwrite {file.name} itself. Choose another name.")
    destination.check(out, force)
    document = chat_input.open_chat(file, chosen.chat).document
    document = replace(document, settings=chosen.adjust(document.settings))
    recount = chosen.model or chosen.template or chosen.system
    if suffix == ".html" and (document.model is None or recount):
        document = _counted(document, chosen)
    if note := exports.export(document, out, with_notes):
        terminal.tell(note)
        if document.chat.notes and not with_notes:
            terminal.tell("To show your notes, give --with-notes.")
    record = {"path": str(out), "format": exports.FORMATS[suffix], "note": note}
    terminal.show_result(as_json, record, f"Wrote {out} ({record['format']}).")


def _counted(document: Document, chosen: options.Options) -> Document:
    try:
        model = model_jobs.locate(chosen.model)
    except NotDownloaded as missing:
        terminal.tell(str(missing))
        return document
    inputs = engine_work.JobInput.of(document, model, chosen.template_source(), whole=True)
    info, token_counts = model_jobs.run(engine_work.count, inputs)
    chat_input.tell_whose_counts(model)
    return replace(document, model=info, token_counts=token_counts)
