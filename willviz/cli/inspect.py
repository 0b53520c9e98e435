"""willviz inspect"""

import textwrap
from pathlib import Path
from typing import Any

import click

from willviz.cli import chats, options, records, running, terminal, work
from willviz.cli.records import Row
from willviz.cli.terminal import paint, show
from willviz.core.document import Document
from willviz.core.prompt import OPEN, TEMPLATE, Prompt
from willviz.core.tally import tally
from willviz.core.units import plural
from willviz.storage.exports.branch import labels

_COLOURS = {"system": "magenta", "user": "blue", "assistant": "green", "tool": "yellow"}


@click.command()
@click.argument("file", type=options.PATH)
@options.for_prompt
@options.for_reply
@options.as_json
def inspect(file: Path, as_json: bool, **given: Any) -> None:
    """Show what the model would be given next.

    Lists the blocks of the chat in FILE with their exact counts, and which of them are dropped.
    Only the model's tokenizer is loaded.
    """
    chosen = options.Options(**given)
    opened = chats.for_a_call(file, chosen)
    document, model = opened.document, running.locate(chosen.model)
    order = work.Order.of(document, model, chosen.template_source(), whole=False)
    prompt, ruler = running.run(work.inspect, order)
    if not opened.digest:
        chats.tell_whose_counts(model)
    rows = records.rows(prompt, order.history, ruler)
    if as_json:
        terminal.show_json(records.prompt_record(prompt, document.settings, rows))
    else:
        _show_stack(rows, prompt)
        _show_budget(document, prompt, rows)


def _show_stack(rows: list[Row], prompt: Prompt) -> None:
    last_dropped = next((row for row in reversed(rows) if row.dropped), None)
    for row in rows:
        _show_block(row)
        if row is last_dropped:
            why = "history is off" if prompt.why == "history_off" else "they don't fit"
            line = f"── The model never sees the dropped blocks: {why} "
            show(paint(line.ljust(terminal.width(), "─"), "red"), end="\n\n")


def _show_block(row: Row) -> None:
    source, part, dropped = row
    role, colour = part.block.role, _COLOURS[part.block.role]
    notes = [plural(part.tokens, "token"), *labels(part.block), part.note]
    notes += ["added by the template"] if source == TEMPLATE else []
    notes += ["open: the model writes here"] if source == OPEN else []
    state = paint(" · dropped", "red") if dropped else ""
    show(paint(role, colour, bold=True), " · ", " · ".join(filter(None, notes)), state)
    edge = paint("┊ " if dropped else "│ ", "red" if dropped else colour)
    for line in terminal.harmless(part.text).removesuffix("\n").split("\n"):
        for piece in textwrap.wrap(line, terminal.width() - 2, break_on_hyphens=False) or [""]:
            show(edge, paint(piece, dim=dropped))
    show()


def _show_budget(document: Document, prompt: Prompt, rows: list[Row]) -> None:
    budget, reserve = document.settings.budget, document.settings.reserve
    turns = document.chat.turns
    waiting = turns and not turns[-1].answered
    used = tally(prompt, turns[-1].start if waiting else len(document.chat.history))
    cells = terminal.width()
    sent = max(1, round(cells * prompt.tokens / budget))
    taken = max(sent, round(cells * (prompt.tokens + reserve) / budget))
    show(
        paint("█" * sent, "blue"),
        paint("▒" * (taken - sent), "green"),
        paint("░" * (cells - taken), dim=True),
    )
    show(
        f"{used.system:,} system + {used.history:,} history + {used.message:,} this message"
        f" + {used.markers:,} role markers + {reserve:,} for the reply = ",
        paint(f"{prompt.tokens + reserve:,} of {budget:,}", bold=True),
    )
    if dropped := [row.part.tokens for row in rows if row.dropped]:
        show(f"Dropped: {plural(len(dropped), 'block')}, {plural(sum(dropped), 'token')}.")
