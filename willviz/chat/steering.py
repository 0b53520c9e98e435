"""Where the app holds the model's pen: a reply's first words, its scratchpad, and a tool call."""

from collections import deque

from willviz.chat.grammar import Grammar
from willviz.core.calls import Call
from willviz.core.prompt import OPEN
from willviz.core.reasoning import THINK, UNTHINK, answer_in, has_reasoning, opens_scratchpad
from willviz.engine.interface import Engine
from willviz.engine.sampling import Allowed

# A model that wasn't trained to think needs a push into the scratchpad, and another out of it.
_WAY_IN, _WAY_OUT = "Let me work step by step.", "Answer:"
_MOST_ANSWER_ROOM = 64


class Steering:
    def __init__(
        self,
        engine: Engine,
        call: Call,
        start: str = "",
        forced: int | None = None,
        grammar: Grammar | None = None,
    ) -> None:
        self._engine, self._grammar = engine, grammar
        template, settings = engine.template, call.settings
        way_out = "\n" if template.thinks else _WAY_OUT
        self._closing = template.encode(f"\n{UNTHINK}\n{way_out}")
        room = min(settings.max_tokens, settings.budget - call.prompt.tokens)
        self._cap = room - len(self._closing) - min(_MOST_ANSWER_ROOM, max(1, room // 4))
        self._closed_at: int | None = None
        self._script = deque(self._opening(call, start) if forced is None else [forced])

    def _opening(self, call: Call, start: str) -> list[int]:
        template, marker = self._engine.template, call.prompt.parts[OPEN].text
        tag = "" if opens_scratchpad(marker) else f"{THINK}\n"
        if call.settings.think and self._cap > len(template.encode(tag)):
            opening, start = tag, start or ("" if template.thinks else _WAY_IN)
        elif template.thinks and UNTHINK not in marker and not has_reasoning(start):
            opening = f"{tag}\n{UNTHINK}\n\n"  # an empty scratchpad turns a thinking model off
        else:
            opening = ""
        # The user's words are plain text, whatever they spell.
        return template.encode(opening) + (self._engine.vocabulary.encode(start) if start else [])

    def grammar(self, call: Call) -> Allowed | None:
        """Which tokens may come next, or None for all."""
        vocabulary = self._engine.vocabulary
        if self._script:
            return None
        if len(call.steps) == self._closed_at:
            return lambda token: not vocabulary.ends_reply(token)  # an answer is owed
        if self._grammar and not _thinking(call):
            return self._grammar.allowed(_answer_bytes(call), vocabulary)
        return None

    def instead(self, call: Call, picked: int) -> int | None:
        """The token to write in place of the one that was picked, if any."""
        ends = self._engine.vocabulary.ends_reply(picked)
        at_cap = len(call.steps) >= self._cap
        if _thinking(call) and self._closed_at is None and (at_cap or (ends and not self._script)):
            self._script = deque(self._closing)
            self._closed_at = len(call.steps) + len(self._closing)
        if self._script:
            return self._script.popleft()
        if self._grammar and not ends and self._grammar.parse(answer_in(call.block.text)):
            return self._engine.template.end_token  # the call is whole: now it is the tool's turn
        return None


def _thinking(call: Call) -> bool:
    text = call.block.text
    return has_reasoning(text) and UNTHINK not in text


def _answer_bytes(call: Call) -> bytes:
    written = b"".join(step.chosen.piece for step in call.steps)
    return written.partition(UNTHINK.encode())[2] if has_reasoning(call.block.text) else written
