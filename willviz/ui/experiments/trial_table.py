"""Every trial of a run, with the columns of its CSV file in the window's language."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from willviz.core.language import Later, figure, tr
from willviz.experiments import middle, policies, wipe
from willviz.ui.widgets.controls import tooltip

_WIDEST_COLUMN = 320
_HEADINGS = {
    "policy": Later("policy", "a column of trials"),
    "p": Later("p", "a column of trials"),
    "reply": Later("reply", "a column of trials"),
    "recalled": Later("recalled", "a column of trials"),
    "sent": Later("sent", "a column of trials"),
    "tokens": Later("tokens", "a column of trials"),
    "tokens_read": Later("tokens read", "a column of trials"),
    "calls": Later("calls", "a column of trials"),
    "seconds": Later("seconds", "a column of trials"),
    "dropped": Later("dropped", "a column of trials"),
    "stem": Later("stem", "a column of trials"),
    "refusal": Later("refusal", "a column of trials"),
    "fact": Later("fact", "a column of trials"),
    "depth": Later("depth", "a column of trials"),
    "position": Later("position", "a column of trials"),
    "round": Later("round", "a column of trials"),
    "seconds_cache_off": Later("seconds cache off", "a column of trials"),
    "seconds_cache_on": Later("seconds cache on", "a column of trials"),
    "cache_bytes": Later("cache bytes", "a column of trials"),
    "way": Later("way", "a column of trials"),
    "reused": Later("reused", "a column of trials"),
    "computed": Later("computed", "a column of trials"),
    "shifted": Later("shifted", "a column of trials"),
    "difference": Later("difference", "a column of trials"),
    "skipped": Later("skipped", "a column of trials"),
    "temperature": Later("temperature", "a column of trials"),
    "seed": Later("seed", "a column of trials"),
}


def fill(table: QTreeWidget, results: Sequence[Any]) -> None:
    rows = [asdict(result) | _in_words(result) for result in results]
    fields = list(rows[0]) if rows else []
    names = [_HEADINGS[field]() for field in fields] or [""]
    table.clear()
    table.setColumnCount(len(names))
    table.setHeaderLabels(names)
    for values in rows:
        item = QTreeWidgetItem(table, [_cell(value) for value in values.values()])
        for at, value in enumerate(values.values()):
            item.setToolTip(at, tooltip(value) if isinstance(value, str) else "")
    for at, field in enumerate(fields):
        table.resizeColumnToContents(at)
        if field in ("reply", "stem"):  # a model's text has no end
            table.setColumnWidth(at, min(table.columnWidth(at), _WIDEST_COLUMN))


def _in_words(result: object) -> dict[str, str]:
    """The fields that hold a code, or willviz's own English."""
    match result:
        case policies.PolicyTrial(policy=policy, refusal=refusal):
            return {
                "policy": policies.NAMES[policy](),
                "refusal": refusal and result.refused_because,
            }
        case middle.Placement(fact=fact):
            return {"fact": middle.NAMES[fact]()}
        case wipe.Wait(way=way):
            return {"way": wipe.NAMES[way](), "skipped": result.skipped_because}
    return {}


def _cell(value: object) -> str:
    match value:
        case bool():
            return tr("yes") if value else tr("no")
        case int():
            return figure(value)
        case float():
            return figure(value, ".3g")
    return "" if value is None else " ".join(str(value).split())
