"""Each reply token and its alternatives, as CSV for a spreadsheet."""

import csv
import io
from collections import Counter

from willviz.core.calls import Choice
from willviz.core.document import Document
from willviz.core.units import visible
from willviz.storage.exports.branch import calls_of

_ALTERNATIVES = 10
_HEADER = [
    *("turn", "call", "cause", "position", "model"),
    *("token", "id", "p", "chance", "forced", "constrained"),
    *(f"top{n}_{name}" for n in range(1, _ALTERNATIVES + 1) for name in ("token", "id", "p")),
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
            writer.writerow(row + [""] * (len(_HEADER) - len(row)))
    return out.getvalue()


def _cells(choice: Choice) -> tuple[str, int, float]:
    return _text(visible(choice.piece)), choice.id, choice.p


def _text(text: str) -> str:
    """A spreadsheet ignores CSV's own quotes, and would still compute =1+1 or take 007 for 7."""
    return f"“{text}”"
