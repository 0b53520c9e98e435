"""willviz calls"""

from pathlib import Path

import click

from willviz.cli import options, terminal
from willviz.cli.terminal import paint, show
from willviz.core.conversation.log import ContextEdit
from willviz.core.units import percent, plural
from willviz.why.losses import CAVEAT, Detail, unreadable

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
    listed = options.session_for(file, chat).calls()
    if as_json:
        terminal.show_json(listed.to_dict())
        return
    log, lost = listed.log, listed.lost
    show(str(listed))
    if log.calls:
        show(paint(f"{'call':>7}{'prompt':>11}{'cached':>11}", bold=True))
    misses = set(log.cache_misses)
    for _, step in log.steps():
        if isinstance(step, ContextEdit):
            _show_edit(step, lost.get(step))
        elif step < len(log.calls):
            _, prompt, cached = log.calls[step][:3]
            share = (
                f"{'-':>11}" if cached is None else f"{cached:>11,}{percent(cached / prompt):>7}"
            )
            show(f"{step + 1:>7,}{prompt:>11,}{share}", "  cache miss" if step in misses else "")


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
