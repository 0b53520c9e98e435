"""willviz calls"""

from pathlib import Path

import click

from willviz.cli import chat_input, options, terminal
from willviz.cli.terminal import paint, show
from willviz.core.conversation.log import ContextEdit, Log
from willviz.core.units import percent, plural
from willviz.why.losses import CAVEAT, Detail, losses, unreadable

_MOST_SHOWN = 40  # of one compaction's losses
_EDITS = {"cleared": "Cleared", "dropped": "Dropped", "hidden": "Hidden by the user"}


@click.command()
@click.argument("file", type=options.PATH)
@options.which_chat
@options.as_json
def calls(file: Path, chat: int | None, as_json: bool) -> None:
    """List the calls and compactions that FILE recorded.

    The figures are the file's own. Under each compaction are the user's instructions, names,
    numbers and paths that it lost. No model is needed.
    """
    log = chat_input.open_chat(file, chat).document.call_log
    lost = dict(zip(log.compactions, losses(log), strict=True))
    if as_json:
        terminal.show_json(_record(log, lost))
        return
    if log.calls:
        show(f"{plural(len(log.calls), 'call')}, in tokens as {log.app} recorded them.")
        show(paint(f"{'call':>7}{'prompt':>11}{'cached':>11}", bold=True))
    else:
        show("This file recorded no calls.")
    misses = set(log.cache_misses)
    for _, step in log.steps():
        if isinstance(step, ContextEdit):
            _show_edit(step, lost.get(step))
        elif step < len(log.calls):
            _, prompt, cached = log.calls[step]
            share = (
                f"{'-':>11}" if cached is None else f"{cached:>11,}{percent(cached / prompt):>7}"
            )
            show(f"{step + 1:>7,}{prompt:>11,}{share}", "  cache miss" * (step in misses))


def _record(log: Log, lost: dict[ContextEdit, tuple[Detail, ...] | None]) -> dict[str, object]:
    misses = set(log.cache_misses)
    return {
        "recorded_by": log.app,
        "calls": [
            {"prompt_tokens": prompt, "cached_tokens": cached, "cache_miss": number in misses}
            for number, (_, prompt, cached) in enumerate(log.calls)
        ],
        "compactions": [
            {
                "before_call": edit.before_call,
                "summary": log.summary_text(edit),
                "removed_blocks": len(edit.removed),
                "lost": details and [{"kind": d.kind, "text": d.text} for d in details],
            }
            for edit, details in lost.items()
        ],
        "removals": [
            {"before_call": e.before_call, "kind": e.kind, "removed_blocks": len(e.removed)}
            for e in log.edits
            if e.removed and not e.is_compaction
        ],
    }


def _show_edit(edit: ContextEdit, lost: tuple[Detail, ...] | None) -> None:
    blocks = plural(len(edit.removed), "block")
    if not edit.is_compaction:
        if edit.removed:
            show(paint(f"── {_EDITS[edit.kind]}: {blocks}.", "yellow"))
        return
    show(paint(f"── Compaction: a summary replaced {blocks}.", "red"))
    if lost is None:
        show(f"   {unreadable(edit)}")
        return
    for detail in lost[:_MOST_SHOWN]:
        show(f"   lost {detail.kind}: {detail.text}")
    if len(lost) > _MOST_SHOWN:
        show(f"   … and {len(lost) - _MOST_SHOWN:,} more, which --json lists.")
    show(f"   {CAVEAT if lost else 'No instruction, name, number or path was found missing.'}")
