"""The list of panes. It imports no Qt, so that a lesson file can be checked without a window.

To add a pane, put a subclass of `Pane` in a new folder under `ui/panes`, and add its line to
`PANES`. The board, the export menu, the stage's number keys and the names that a lesson may use
all follow from that line.
"""

from dataclasses import dataclass
from typing import Literal

Area = Literal["left", "centre", "right", "bottom", "foot"]


@dataclass(frozen=True)
class PaneSpec:
    name: str  # in a lesson's `panes` and `point`
    widget: str  # "module:Class", under willviz.ui.panes
    area: Area
    share: int = 50  # of its area, relative to its neighbours
    targets: tuple[str, ...] = ()  # the keys of its `targets`: controls that a lesson can point at
    alias: str = ""  # a second name, which shows the pane and points at the target of that name
    default: bool = True  # shown when the window opens
    stage_key: bool = True  # a number key enlarges it on the stage, in this list's order
    in_lessons: bool = True  # a lesson may name it
    on_demand: bool = False  # it shows only for a log, a long chat or a search


def _on_demand(name: str, widget: str, area: Area, share: int = 50) -> PaneSpec:
    return PaneSpec(name, widget, area, share, default=False, stage_key=False, on_demand=True)


PANES = [
    PaneSpec("chat", "chat.pane:ChatPane", "left", targets=("message_box",)),
    PaneSpec("stack", "stack.pane:StackPane", "centre", 62),
    PaneSpec("next_token", "next_token.pane:NextTokenPane", "right", 57),
    PaneSpec("cache", "cache.pane:CachePane", "right", 43, targets=("wipe_button",)),
    PaneSpec(
        "requests",
        "requests.pane:RequestsPane",
        "bottom",
        47,
        default=False,
        stage_key=False,
        in_lessons=False,
    ),
    PaneSpec("budget", "budget.pane:BudgetPane", "bottom", 73, ("slider",), alias="recall"),
    PaneSpec("memory", "memory.pane:MemoryPane", "centre", 38, default=False),
    PaneSpec("why", "why.pane:WhyPane", "bottom", 27, stage_key=False),
    _on_demand("recorded_stack", "log.recorded_stack:RecordedStackPane", "centre"),
    _on_demand("compaction", "log.compaction:CompactionPane", "right"),
    _on_demand("calls", "log.calls:CallsPane", "bottom", 73),
    _on_demand("search", "log.search:SearchPane", "bottom", 27),
    _on_demand("chat_map", "log.chat_map:ChatMap", "foot"),
    PaneSpec("turns", "turns.pane:TurnsPane", "foot", targets=("grow_button",), stage_key=False),
]

TOP_BAR_TARGETS = (
    "history_switch",
    "system_button",
    "tools_switch",
    "scratchpad_switch",
    "memory_menu",
    "policy_menu",
    "model_button",
)


def pane_names() -> tuple[str, ...]:
    named = (spec for spec in PANES if spec.in_lessons)
    return tuple(name for spec in named for name in (spec.name, spec.alias) if name)


def ordinary_panes() -> tuple[str, ...]:
    specs = (spec for spec in PANES if spec.in_lessons and not spec.on_demand)
    return tuple(name for spec in specs for name in (spec.name, spec.alias) if name)


def default_panes() -> frozenset[str]:
    return frozenset(spec.name for spec in PANES if spec.default)


def target_panes() -> dict[str, str | None]:
    """Maps everything that a lesson can point at to the pane that must be in view, if any."""
    controls = {target: spec.name for spec in PANES for target in spec.targets}
    return {**{name: name for name in pane_names()}, **controls, **dict.fromkeys(TOP_BAR_TARGETS)}
