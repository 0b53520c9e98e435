"""Each reply token and its alternatives, as CSV for a spreadsheet."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Final

from willviz.core.calls import HIDDEN_TOKEN, Choice
from willviz.core.conversation.document import Document
from willviz.core.units import visible
from willviz.exports.branch import calls_of, printable

_ALTERNATIVES = 10
_HEADER = [
    *("turn", "call", "cause", "position", "model"),
    *("token", "id", "p", "chance", "forced", "constrained"),
    *(f"top{n}_{name}" for n in range(1, _ALTERNATIVES + 1) for name in ("token", "id", "p")),
    "shifted",
]


def to_csv(document: Document) -> str:
    rows: list[Iterable[object]] = [_HEADER]
    made: Counter[int] = Counter()
    for turn, call in calls_of(document):
        made[turn] += 1
        model = as_text(" ".join(f"{call.model.name} {call.model.quantization}".split()))
        for position, step in enumerate(call.steps, 1):
            row: list[object] = [turn, made[turn], call.cause, position, model]
            row += [*_cells(step.chosen), step.chosen.chance]
            row += ["yes" if flag else "no" for flag in (step.forced, step.constrained)]
            row += [cell for choice in step.top[:_ALTERNATIVES] for cell in _cells(choice)]
            row += [""] * (len(_HEADER) - len(row) - 1)
            rows.append([*row, "yes" if call.cache.shifted else "no"])
    return csv_of(rows)


def rows_to_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """Any measurements, under the first row's names. Only numbers are left as numbers."""
    return csv_of([*rows[:1], *(map(_cell, row.values()) for row in rows)])


def csv_of(rows: Iterable[Iterable[object]], quotes_all_text: bool = False) -> str:
    quoting: Final = csv.QUOTE_NONNUMERIC if quotes_all_text else csv.QUOTE_MINIMAL
    csv.writer(out := io.StringIO(), quoting=quoting).writerows(rows)
    # Without a byte order mark, Excel reads UTF-8 as the system's legacy encoding.
    return "\ufeff" + out.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_text(value) if isinstance(value, str) and value else value


def _cells(choice: Choice) -> tuple[str, int | None, float]:
    hidden = choice.piece == HIDDEN_TOKEN
    return as_text(visible(choice.piece)), None if hidden else choice.id, choice.p


def as_text(text: str) -> str:
    """A spreadsheet ignores CSV's own quotes, and would still compute =1+1 or take 007 for 7."""
    return f"“{printable(text)}”"
