"""Forces or constrains the reply's tokens (prefill, grammar), and closes its reasoning."""

from collections import deque
from typing import TYPE_CHECKING

from willviz.core.blocks import encodable
from willviz.core.calls import Call, end_of_start
from willviz.core.prompt.source import OPEN
from willviz.core.reasoning import (
    THINK_TAGS,
    UNTHINK,
    Markup,
    is_thinking,
    markup_of,
    opening_in,
    reasoning_in,
)
from willviz.core.settings import Settings
from willviz.engine.interface import Engine
from willviz.engine.sampling import Allowed

if TYPE_CHECKING:
    from willviz.chat.tools.grammar import Grammar

# A model that wasn't trained to think needs a push into the scratchpad, and another out of it.
_WAY_IN, _WAY_OUT = "Let me work step by step.", "Answer:"
_MOST_ANSWER_ROOM = 64


def grammar_for(engine: Engine, settings: Settings, may_call: bool) -> "Grammar | None":
    """What constrains a reply: another app's schemas, willviz's own tools, or nothing."""
    client = settings.client
    constrains = client is not None and bool(client.tools or client.schema)
    if not (constrains or settings.tools):
        return None
    from willviz.chat.tools.grammar import Grammar  # llguidance would slow every start

    if constrains:
        return Grammar(engine.template.json_calls, client=client)
    return Grammar(engine.template.call_format, may_call)


class Steering:
    """Asked before each token of a call: which tokens are allowed, and whether one is forced."""

    def __init__(
        self,
        engine: Engine,
        call: Call,
        start: str = "",
        forced: int | None = None,
        grammar: "Grammar | None" = None,
        continues: bool = False,
    ) -> None:
        self._engine, self._grammar = engine, grammar
        self._given = start if continues else ""  # no stop sequence counts in it
        template, settings = engine.template, call.settings
        self._markup = template.markup or THINK_TAGS
        self._way_out = "" if template.markup else _WAY_OUT
        self._room = room = min(settings.max_tokens, settings.budget - call.prompt.tokens)
        share = room // 2 if grammar else room // 4  # a tool call is longer than a short answer
        self._cap = room - len(self._closing(self._markup)) - min(_MOST_ANSWER_ROOM, max(1, share))
        self._closed = False
        self._forced = forced
        opens = forced is None and not call.steps
        self._script = deque(self._opening(call, encodable(start)) if opens else ())

    @property
    def script(self) -> list[int]:
        """The tokens that it has yet to write for the model."""
        return list(self._script)

    def _closing(self, markup: Markup) -> list[int]:
        pushed = self._way_out and markup == THINK_TAGS
        return self._engine.template.encode(
            f"\n{UNTHINK}\n{self._way_out}" if pushed else markup.closing
        )

    def _opening(self, call: Call, start: str) -> list[int]:
        template, marker = self._engine.template, call.prompt.parts[OPEN].text
        opened, closing = opening_in(marker), self._markup.closing
        tag = "" if opened else self._markup.opening
        if typed := markup_of(start):  # the user opens the scratchpad, and once is enough
            opening = "" if self._markup == THINK_TAGS else tag
            if opened or opening:
                start = start.lstrip().removeprefix(typed.opening.strip())
        elif call.settings.think and self._cap > len(template.encode(tag)):
            opening, start = tag, start or ("" if template.markup else _WAY_IN)
        elif opened or (template.markup and not marker.rstrip().endswith(closing.strip())):
            opening = tag + closing  # an empty scratchpad turns a thinking model off
            self._closed = True
        else:
            opening = ""
        # The user's words are plain text, whatever they spell.
        return template.encode(opening) + (self._engine.vocabulary.encode(start) if start else [])

    def grammar(self, call: Call) -> Allowed | None:
        """Which tokens may come next, or None for all."""
        if self._script or self._forced is not None or is_thinking(call.block.text):
            return None
        vocabulary, answer = self._engine.vocabulary, self._answer(call)
        allowed = self._grammar.allowed(answer, vocabulary) if self._grammar else None
        if answer or not (call.settings.think or reasoning_in(call.block.text)):
            return allowed
        # After a scratchpad, an answer is owed.
        return lambda token: not vocabulary.ends_reply(token) and (not allowed or allowed(token))

    def instead(self, call: Call, picked: int) -> int | None:
        """The token to write in place of the one that was picked, if any."""
        if self._forced is not None:
            forced, self._forced = self._forced, None
            return forced
        ends = self._engine.vocabulary.ends_reply(picked)
        at_cap = len(call.steps) >= self._cap
        must_close = at_cap or (ends and not self._script)
        if must_close and not self._closed and is_thinking(call.block.text):
            self._script, self._closed = deque(self._rest_of_closing(call)), True
        if not (self._script or ends):
            self._script = deque(self._ending(call, picked))
        if self._script:
            return self._script.popleft()
        return self._engine.template.end_token if not ends and self._is_over(call) else None

    def _is_over(self, call: Call) -> bool:
        """Whether the reply holds a whole call, for a tool to answer, or a stop sequence."""
        if self._grammar and self._grammar.parse(call.reply):
            return True
        rules = call.settings.client
        if not (rules and any(stop in call.reply for stop in rules.stop)):
            return False
        start = self._engine.template.json_calls.start_in(call.reply.encode())
        words = call.reply.encode()[: start if rules.tools else None].decode()
        words = words[end_of_start(words, self._given) :]
        return any(stop in words for stop in rules.stop)  # one inside a tool call doesn't count

    def _ending(self, call: Call, picked: int) -> list[int]:
        """The tokens that close a reply's JSON, if after one more they would no longer fit."""
        grammar, vocabulary = self._grammar, self._engine.vocabulary
        if not (grammar and grammar.client) or is_thinking(call.block.text):
            return []
        answer, left = self._answer(call), self._room - len(call.steps)
        later = grammar.ending(answer + vocabulary.piece(picked))
        if len(later) < left or len(vocabulary.encode(later.decode(errors="replace"))) < left:
            return []
        ending = grammar.ending(answer)
        ids = vocabulary.encode(ending.decode(errors="replace"))
        spelt = b"".join(map(vocabulary.piece, ids)) == ending  # not so in the middle of a letter
        return ids if spelt and len(ids) <= left else []

    def _rest_of_closing(self, call: Call) -> list[int]:
        """A model that knows the closing may be part of the way through it."""
        closing = self._closing(markup_of(call.block.text) or self._markup)
        last = [step.chosen.id for step in call.steps[-len(closing) :]]
        begun = (n for n in range(len(closing)) if last[-n:] == closing[:n] and not self._way_out)
        return closing[max(begun, default=0) :]

    def _answer(self, call: Call) -> bytes:
        """The bytes after any scratchpad and the way out of it. The last may be half a letter."""
        written = b"".join(step.chosen.piece for step in call.steps)
        if markup := markup_of(call.block.text):
            written = written.partition(markup.closing.strip().encode())[2].lstrip()
            written = written.removeprefix(self._way_out.encode())
        return written.lstrip()
