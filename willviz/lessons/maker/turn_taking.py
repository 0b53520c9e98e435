"""The window and the maker have an engine each. They take turns, so neither repeats the other."""

from collections.abc import Mapping
from dataclasses import dataclass

from willviz.app.actions.why import SuspendProbes
from willviz.app.engine_events import ProbeFound
from willviz.app.state import State
from willviz.app.view.resolve import resolve, same_blocks
from willviz.app.why.curve import curve_at
from willviz.why.findings import Kept, Point, Stem, is_whole


@dataclass(frozen=True)
class ResumeWith:
    """Has the window measure again, with what the maker has found for the curve in view."""

    findings: Mapping[str, Kept]

    def apply(self, state: State) -> State:
        for kind in (Stem, Point):  # the keys of the points depend on the stem
            if (curve := curve_at(resolve(state))) is None:
                break
            spans = dict(zip(curve.keys, curve.spans, strict=True)) if curve.stem else {}
            for key, found in self.findings.items():
                is_owed = curve.question in key and not is_whole(state.why.findings.get(key))
                call = found.call if isinstance(found, Point) else None
                # A lesson's system block may have another origin than the chat's.
                fits = not call or (key in spans and same_blocks(call.prompt, spans[key].prompt))
                if isinstance(found, kind) and is_owed and fits:
                    state = ProbeFound(key, found).apply(state)
        return SuspendProbes(False).apply(state)
