"""willviz inspect"""

from itertools import groupby
from pathlib import Path
from typing import Any

import click

from willviz.cli import options, terminal
from willviz.cli.terminal import paint, show
from willviz.core.conversation.document import Document
from willviz.core.prompt.breakdown import breakdown
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import OPEN, TEMPLATE
from willviz.core.units import plural
from willviz.exports.branch import UNSENT, labels, remarks
from willviz.session.records import ListedBlock

_COLOURS = {"system": "magenta", "user": "blue", "assistant": "green", "tool": "yellow"}


@click.command()
@click.argument("file", type=options.PATH)
@options.for_prompt
@options.for_stack
@options.for_reply
@options.as_json
def inspect(file: Path, as_json: bool, **given: Any) -> None:
    """Show what the model would be given next.

    Lists the blocks of the chat in FILE with their exact counts, and which of them are dropped.
    Only the model's tokenizer is loaded.
    """
    inspected = options.session_for(file, **given).inspect()
    if as_json:
        terminal.show_json(inspected.to_dict())
    else:
        _show_stack(inspected.blocks, inspected.prompt)
        _show_budget(inspected.document, inspected.prompt, inspected.blocks)


def _show_stack(rows: list[ListedBlock], prompt: Prompt) -> None:
    def why(row: ListedBlock) -> str:
        return UNSENT[prompt.why_unsent(row.source)] if row.dropped else ""

    width = terminal.width()
    for reason, run in groupby(rows, why):
        for row in run:
            _show_block(row, prompt, width)
        if reason:
            line = f"── The model never sees the dropped blocks: {reason} "
            show(paint(line.ljust(width, "─"), "red"), end="\n\n")


def _show_block(row: ListedBlock, prompt: Prompt, width: int) -> None:
    source, part, dropped = row
    role, colour = part.block.role, _COLOURS[part.block.role]
    notes = [plural(part.tokens, "token"), *labels(part.block), *remarks(prompt, source), part.note]
    notes += ["added by the template"] if source == TEMPLATE else []
    notes += ["open: the model writes here"] if source == OPEN else []
    state = paint(" · dropped", "red") if dropped else ""
    heading = paint(role, colour, bold=True), " · ", " · ".join(filter(None, notes)), state
    edge = paint("┊ " if dropped else "│ ", "red" if dropped else colour)
    lines = terminal.lines_of(part.text.removesuffix("\n"), width - 2)
    show(*heading, "\n", terminal.with_edge(edge, lines, dim=dropped))


def _show_budget(document: Document, prompt: Prompt, rows: list[ListedBlock]) -> None:
    budget, reserve = document.settings.budget, document.settings.reserve
    turns = document.chat.turns
    waiting = turns and not turns[-1].answered
    newest = turns[-1].start if waiting else len(document.chat.history)
    used = breakdown(prompt, newest, reserve, budget)
    cells = terminal.width()
    sent = max(1, round(cells * prompt.tokens / budget))
    taken = max(sent, round(cells * used.total / budget))
    show(
        paint("█" * sent, "blue"),
        paint("▒" * (taken - sent), "green"),
        paint("░" * (cells - taken), dim=True),
    )
    show(" + ".join(map(str, used.terms)), " = ", paint(used.result, bold=True))
    if dropped := [row.part.tokens for row in rows if row.dropped]:
        show(f"Dropped: {plural(len(dropped), 'block')}, {plural(sum(dropped), 'token')}.")
