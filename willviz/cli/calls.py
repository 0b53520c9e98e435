"""willviz calls"""

from collections.abc import Sequence
from pathlib import Path

import click

from willviz.cli import options, terminal
from willviz.cli.terminal import paint, show
from willviz.core.conversation.costs import read_prices
from willviz.core.conversation.kinds import SHARE_KINDS
from willviz.core.conversation.log import ContextEdit, Log
from willviz.core.conversation.shares import CallShares, shares
from willviz.core.errors import Refusal
from willviz.core.units import percent, plural
from willviz.why import filling
from willviz.why.losses import CAVEAT, Detail, unreadable

_MOST_SHOWN = 40  # of one compaction's losses
_EDITS = {"cleared": "Cleared", "dropped": "Dropped", "hidden": "Hidden by the user"}
_JUMP = 0.1  # of a prompt: a change that gets a line of its own
_HEADINGS = {
    "instructions": "instr.",
    "attachment": "added",
    "reply": "replies",
    "tool_call": "calls",
    "tool_result": "results",
}


def _checked_prices(_: click.Context, __: click.Parameter, given: str | None) -> str | None:
    try:
        if given is not None:
            read_prices(given)
    except Refusal as refusal:
        raise click.BadParameter(str(refusal)) from None
    return given


@click.command()
@click.argument("file", type=options.PATH)
@click.option(
    "--price",
    metavar="IN,CACHED",
    callback=_checked_prices,
    help="Your own prices for a million input tokens, fresh and cached.",
)
@options.which_chat
@options.as_json
def calls(file: Path, price: str | None, chat: int | None, as_json: bool) -> None:
    """List the calls and compactions that FILE recorded.

    The sizes are the file's own, and each is shared among the kinds of text that filled it. Under
    each compaction are the user's instructions, names, numbers and paths that it lost. No model is
    needed.
    """
    listed = options.session_for(file, chat).calls(price)
    if as_json:
        terminal.show_json(listed.to_dict())
        return
    log, lost, filled = listed.log, listed.lost, shares(listed.log)
    show(str(listed))
    # A column for each kind that some call has, as wide as it needs.
    by_kind = listed.by_kind
    most = {kind: max((call[kind] for call in by_kind), default=0) for kind in SHARE_KINDS}
    widths = {k: max(len(_HEADINGS.get(k, k)), len(f"{n:,}")) + 2 for k, n in most.items() if n}
    if log.calls:
        kinds = "".join(f"{_HEADINGS.get(kind, kind):>{width}}" for kind, width in widths.items())
        show(paint(f"{'call':>7}{'prompt':>11}{'cached':>11}{'':>7}{kinds}", bold=True))
    misses = set(log.cache_misses)
    for _, step in log.steps():
        if isinstance(step, ContextEdit):
            _show_edit(log, step, lost.get(step))
        elif step < len(log.calls):
            kinds = "".join(f"{by_kind[step][kind]:>{width},}" for kind, width in widths.items())
            show(
                _sizes(log, step), paint(kinds, dim=True), "  cache miss" if step in misses else ""
            )
            _show_remark(log, filled, step)
    if log.calls:
        _show_last(log, filled)
    if log.calls and listed.cost:
        show(
            "\n", terminal.wrapped(f"{filling.cost_words(log, listed.cost)} {filling.COST_CAVEAT}")
        )


def _sizes(log: Log, number: int) -> str:
    prompt, cached = log.calls[number].prompt_tokens, log.calls[number].own_cached
    share = f"{'-':>11}{'':>7}" if cached is None else f"{cached:>11,}{percent(cached / prompt):>7}"
    return f"{number + 1:>7,}{prompt:>11,}{share}"


def _show_remark(log: Log, filled: Sequence[CallShares], number: int) -> None:
    call = log.calls[number]
    if call.fault:
        show(paint(f"{'':>9}{filling.fault_of(call)}", "yellow"))
    is_jump = abs(filling.growth_at(log, number) or 0) >= _JUMP * call.prompt_tokens
    if is_jump and not any(edit.before_call == number for edit in log.compactions):
        show(f"{'':>9}{filling.jump(log, filled, number)}")


def _show_last(log: Log, filled: Sequence[CallShares]) -> None:
    size = log.calls[-1].prompt_tokens
    show("\n", paint("What filled the last call", bold=True))
    for key, tokens in sorted(filled[-1].tokens.items(), key=lambda share: -share[1]):
        show(f"{tokens:>11,}{percent(tokens / size):>7}  {filling.name_of(key)}")
    show(terminal.wrapped(filling.method(log)))


def _show_edit(log: Log, edit: ContextEdit, lost: tuple[Detail, ...] | None) -> None:
    blocks = plural(len(edit.removed), "block")
    if not edit.is_compaction:
        if edit.removed:
            show(paint(f"── {_EDITS[edit.kind]}: {blocks}.", "yellow"))
        return
    show(paint(f"── Compaction: a summary replaced {blocks}.", "red"))
    if sizes := filling.before_and_after(log, edit):
        show(f"   {sizes}")
    if lost is None:
        show(f"   {unreadable(edit)}")
        return
    for detail in lost[:_MOST_SHOWN]:
        show(f"   lost {detail.kind}: {detail.text}")
    if len(lost) > _MOST_SHOWN:
        show(f"   … and {len(lost) - _MOST_SHOWN:,} more, which --json lists.")
    show(f"   {CAVEAT if lost else 'No instruction, name, number or path was found missing.'}")
