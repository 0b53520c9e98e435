"""Examines a lesson on screen in the pseudo-language, where only the model's text is English."""

import ast
import re

from tests.languages.on_screen import misfits, untranslated
from willviz.app.panes.chat import FILLER, SAID, TRANSLATED
from willviz.app.view.resolve import resolve
from willviz.core.language import current
from willviz.storage.models import catalog


def of_the_model(state, lesson):
    """All that the model read, wrote or might have written, and the names of things."""
    display, chat = resolve(state), state.chat
    calls = [node.call for node in chat.nodes if node.call]
    calls += filter(None, (getattr(found, "call", None) for found in state.why.findings.values()))
    calls += [earlier for call in calls for earlier in call.before]
    parts = [*display.prompt.parts.values(), *(p for c in calls for p in c.prompt.parts.values())]
    pieces = [piece for part in parts for piece in part.pieces]
    pieces += [t.piece for call in calls for s in call.steps for t in (s.chosen, *s.top)]
    blocks = [*(node.block for node in chat.nodes), *state.token_counts.parts]
    return [
        *(f"{block.text} {block.name}" for block in blocks),
        *(piece.decode(errors="replace") for piece in pieces),
        *(f"{note.text} {note.agent}" for note in state.notes),
        *(part.text for part in parts),
        *(call.block.text for call in calls),
        *(f"{m.name} {m.backend}" for m in (state.engine.info, *(c.model for c in calls)) if m),
        *(entry.title for entry in catalog.entries()),
        *re.findall(r"'[^']*'", repr([(step.prepare, step.do) for step in lesson.steps])),
        *(check.that for step in lesson.steps for check in step.checks),  # shown as evidence
        *lesson.defaults.values(),
        repr(state.why.findings.values()),
        state.draft,
        "reply replies Apache",  # two measures, and a licence
        "million billion",  # Babel gives these, and it doesn't know the pseudo-language
    ]


def _is_a_message_cut_short(fault):
    """A long message may be shortened, and so may its translation."""
    if not (elided := fault.partition(": elided: ")[2]):
        return False
    end = ast.literal_eval(elided).rpartition("…")[0].rpartition(f"{TRANSLATED()}: ")[2][-20:]
    entries = current().catalog._catalog.items()
    said = (words for key, words in entries if str(key).startswith((f"{SAID}\4", f"{FILLER}\4")))
    return bool(end) and any(end in " ".join(words.split()) for words in said)


def faults(window, state, lesson, whole):
    """Nothing in the window is English or clipped. In the parts of `whole`, nothing is elided."""
    found = [each for each in misfits(window) if ": elided: " not in each or window in whole]
    found += [each for part in whole if part is not window for each in misfits(part)]
    cut = [each for each in found if not _is_a_message_cut_short(each)]
    return [*untranslated(window, *of_the_model(state, lesson)), *cut]
