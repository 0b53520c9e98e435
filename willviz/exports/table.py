"""Each reply token and its alternatives, as CSV for a spreadsheet."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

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
        model = _text(" ".join(f"{call.model.name} {call.model.quantization}".split()))
        for position, step in enumerate(call.steps, 1):
            row: list[object] = [turn, made[turn], call.cause, position, model]
            row += [*_cells(step.chosen), step.chosen.chance]
            row += ["yes" if flag else "no" for flag in (step.forced, step.constrained)]
            row += [cell for choice in step.top[:_ALTERNATIVES] for cell in _cells(choice)]
            row += [""] * (len(_HEADER) - len(row) - 1)
            rows.append([*row, "yes" if call.cache.shifted else "no"])
    return _csv(rows)


def rows_to_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """Any measurements, under the first row's names. Only numbers are left as numbers."""
    return _csv([*rows[:1], *(map(_cell, row.values()) for row in rows)])


def _csv(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(out := io.StringIO()).writerows(rows)
    # Without a byte order mark, Excel reads UTF-8 as the system's legacy encoding.
    return "\ufeff" + out.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return _text(value) if isinstance(value, str) and value else value


def _cells(choice: Choice) -> tuple[str, int | None, float]:
    hidden = choice.piece == HIDDEN_TOKEN
    return _text(visible(choice.piece)), None if hidden else choice.id, choice.p


def _text(text: str) -> str:
    """A spreadsheet ignores CSV's own quotes, and would still compute =1+1 or take 007 for 7."""
    return f"“{printable(text)}”"
