"""Each reply token and its alternatives, as CSV for a spreadsheet."""

import csv
import io
from collections import Counter
from collections.abc import Mapping, Sequence

from willviz.core.calls import Choice
from willviz.core.conversation.document import Document
from willviz.core.units import visible
from willviz.formats.exports.branch import calls_of, printable

_ALTERNATIVES = 10
_HEADER = [
    *("turn", "call", "cause", "position", "model"),
    *("token", "id", "p", "chance", "forced", "constrained"),
    *(f"top{n}_{name}" for n in range(1, _ALTERNATIVES + 1) for name in ("token", "id", "p")),
    "shifted",
]


def to_csv(document: Document) -> str:
    out = io.StringIO()
    out.write("\ufeff")  # without it, Excel reads UTF-8 as the system's legacy encoding
    writer = csv.writer(out)
    writer.writerow(_HEADER)
    made: Counter[int] = Counter()
    for turn, call in calls_of(document):
        made[turn] += 1
        model = _text(" ".join(f"{call.model.name} {call.model.quantization}".split()))
        for position, step in enumerate(call.steps, 1):
            row = [
                turn,
                made[turn],
                call.cause,
                position,
                model,
                *_cells(step.chosen),
                step.chosen.chance,
            ]
            row += ["yes" if flag else "no" for flag in (step.forced, step.constrained)]
            row += [cell for choice in step.top[:_ALTERNATIVES] for cell in _cells(choice)]
            row += [""] * (len(_HEADER) - len(row) - 1)
            writer.writerow([*row, "yes" if call.cache.shifted else "no"])
    return out.getvalue()


def rows_to_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """Any measurements, under the first row's names. Only numbers are left as numbers."""
    out = io.StringIO()
    out.write("\ufeff")
    writer = csv.writer(out)
    writer.writerows(rows[:1])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return out.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return _text(value) if isinstance(value, str) and value else value


def _cells(choice: Choice) -> tuple[str, int, float]:
    return _text(visible(choice.piece)), choice.id, choice.p


def _text(text: str) -> str:
    """A spreadsheet ignores CSV's own quotes, and would still compute =1+1 or take 007 for 7."""
    return f"“{printable(text)}”"
