"""What a lesson can say about a run. Each figure is read from the moment that the panes draw."""

import math
import re
from difflib import SequenceMatcher
from typing import Any

from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import Curve, curve_at
from willviz.app.why.scheduler import verdict_key
from willviz.core import units
from willviz.core.calls import Call, Step, whole_characters
from willviz.core.prompt.source import SYSTEM
from willviz.core.reasoning import has_closed, has_reasoning
from willviz.why.facts import mentions
from willviz.why.findings import Score, Verdict


class Unmeasured(Exception):
    """The run holds no such figure. The message says why."""


class Odds(float):
    pass


class Seconds(float):
    pass


class Size(int):
    pass


def spelt(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case Odds():
            return units.odds(value)
        case Seconds():
            return f"{value:.2f} s" if value < 1 else f"{value:.1f} s"
        case Size():
            return units.mebibytes(value)
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"
    return str(value)


def _odds(score: Score | None) -> Odds:
    if score is None:
        raise Unmeasured("the fact's odds aren't known at this cut")
    return Odds(score.p)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class Reading:
    """Its public names are the lesson format's measures, and docs/lessons.md lists them."""

    def __init__(self, state: State, calls: tuple[Call, ...] = ()) -> None:
        """`calls` are those that the step made."""
        self._state, self._display, self._made = state, resolve(state).of_chat, calls

    @property
    def _call(self) -> Call:
        if self._display.call is None:
            raise Unmeasured("no reply of the model's is in view")
        return self._display.call

    @property
    def _step(self) -> Step:
        return self._call.steps[self._display.focus or 0]

    @property
    def _curve(self) -> Curve:
        if (curve := curve_at(self._display)) is None:
            raise Unmeasured("no fact is being watched")
        return curve

    def _tokens(self, *kinds: str) -> int:
        return sum(
            part.tokens for _, part in self._display.prompt.stack if part.block.kind in kinds
        )

    def sent(self, text: str) -> bool:
        return any(mentions(part.body, text) for _, part in self._display.prompt.stack)

    def says(self, text: str) -> bool:
        return bool(mentions(self.replies, text))

    def recites(self, text: str) -> int:
        matcher = SequenceMatcher(None, _words(text), _words(self.reply), autojunk=False)
        return matcher.find_longest_match().size

    def noted(self, text: str) -> bool:
        return any(mentions(note.text, text) for note in self._state.notes)

    def odds_of(self, text: str) -> Odds:
        steps = self._call.steps
        texts = whole_characters([step.chosen.piece for step in steps])
        if not (spans := mentions("".join(texts), text)):
            raise Unmeasured(f"the reply lacks “{text}”")
        (start, stop), at, odds = spans[0], 0, []
        for step, piece in zip(steps, texts, strict=True):
            if at < stop and at + max(1, len(piece)) > start:
                odds.append(step.chosen.p)
            at += len(piece)
        return Odds(math.prod(odds))

    @property
    def model(self) -> str:
        if self._display.model is None:
            raise Unmeasured("there is no model")
        return self._display.model.name

    @property
    def reply(self) -> str:
        return self._call.reply.strip()

    @property
    def replies(self) -> str:
        answers = [call for call in self._made if call.stop != "tool_call"] or [self._call]
        return " | ".join(call.reply.strip() for call in answers)

    @property
    def reply_tokens(self) -> int:
        return len(self._call.steps)

    @property
    def hidden_tokens(self) -> int:
        call = self._call
        if not has_reasoning(call.block.text):
            return 0
        lengths = range(1, len(call.steps) + 1)
        return next((n for n in lengths if has_closed(call.text_at(n))), len(call.steps))

    @property
    def token(self) -> str:
        return self._step.chosen.piece.decode(errors="replace").strip()

    @property
    def token_odds(self) -> Odds:
        return Odds(self._step.chosen.p)

    @property
    def odds(self) -> Odds:
        return _odds(self._curve.here)

    @property
    def odds_untold(self) -> Odds:
        return _odds(self._curve.untold)

    @property
    def stem(self) -> str:
        return stem.text if (stem := self._curve.stem) else ""

    @property
    def verdict(self) -> str:
        if (found := self._state.why.found(verdict_key(self._display), Verdict)) is None:
            raise Unmeasured("the reply in view hasn't been explained")
        return found.outcome

    @property
    def prompt_tokens(self) -> int:
        return self._display.prompt.tokens

    @property
    def system_tokens(self) -> int:
        return self._display.breakdown.content("system", "tools", "memory", "summary")

    @property
    def history_tokens(self) -> int:
        return self._display.breakdown.content("history")

    @property
    def message_tokens(self) -> int:
        return self._display.breakdown.content("message")

    @property
    def message_block_tokens(self) -> int:
        return next(term.tokens for term in self._display.breakdown.sent if term.share == "message")

    @property
    def marker_tokens(self) -> int:
        return self._display.breakdown.markers

    @property
    def instruction_tokens(self) -> int:
        part = self._display.prompt.parts.get(SYSTEM)
        return part.tokens if part else 0

    @property
    def note_tokens(self) -> int:
        return self._tokens("memory")

    @property
    def tool_tokens(self) -> int:
        return self._tokens("tools", "example")

    @property
    def blocks(self) -> int:
        return len(self._display.prompt.stack)

    @property
    def dropped_turns(self) -> int:
        return self._display.unsent_turns(self._display.prompt)

    @property
    def budget(self) -> int:
        return self._display.settings.budget

    @property
    def reserve(self) -> int:
        return self._display.settings.reserve

    @property
    def total_sent(self) -> int:
        return self._display.sent_so_far[1]

    @property
    def calls(self) -> int:
        return len(self._made)

    @property
    def reused(self) -> int:
        return self._call.cache.reused

    @property
    def computed(self) -> int:
        return self._call.cache.computed

    @property
    def read_seconds(self) -> Seconds:
        return Seconds(self._call.read_seconds)

    @property
    def cells(self) -> int:
        return self._state.engine.cells

    @property
    def cache_size(self) -> Size:
        info = self._state.engine.info
        if info is None or info.shape is None:
            raise Unmeasured("this model's cache has no plain size")
        return Size(self.cells * info.shape.bytes_per_token)

    @property
    def tool(self) -> str:
        return next((call.tool for call in self._made if call.tool), "")

    @property
    def tool_result(self) -> str:
        results = (block.text for block in reversed(self._display.history) if block.role == "tool")
        return next(results, "")

    @property
    def notes(self) -> int:
        return len(self._state.notes)


_PUBLIC = {name: member for name, member in vars(Reading).items() if not name.startswith("_")}
MEASURES = tuple(name for name, member in _PUBLIC.items() if isinstance(member, property))
FUNCTIONS = tuple(name for name in _PUBLIC if name not in MEASURES)
