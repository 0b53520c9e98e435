"""What a client asks for, as blocks and settings, whichever protocol it was asked in."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from willviz.core.blocks import Block, encodable
from willviz.core.conversation.chat import split_system
from willviz.core.settings import DEFAULT_RESERVE, ClientRules, Sampling, Settings
from willviz.server.config import ServerConfig
from willviz.server.errors import invalid

Json = dict[str, Any]

_MOST_IGNORED = 20


@dataclass(frozen=True)
class ClientRequest:
    blocks: tuple[Block, ...]  # its messages, with any system prompt
    settings: Settings
    rules: ClientRules
    start: str = ""  # the reply's first words, which the model is to continue
    ignored: tuple[str, ...] = ()  # what it asked for that willviz doesn't do


class Shape(NamedTuple):
    """The JSON schema that a reply must fit."""

    schema: Json
    strict: bool = False


@dataclass(frozen=True)
class Wishes:
    """The fields that every protocol has, each under a name of its own."""

    blocks: Sequence[Block]
    sampling: Sampling
    max_tokens: int | None = None
    functions: Sequence[Json] = ()  # each with a name, and perhaps a description and parameters
    tool_choice: str = "auto"  # as in ClientRules
    shape: Shape | None = None
    stop: Sequence[str] = ()
    continues: bool = False  # the last message is the start of the reply
    cuts: bool = False  # it would rather lose its oldest turns than be refused
    ignored: Sequence[str] = field(default_factory=tuple)

    def granted(self, config: ServerConfig) -> ClientRequest:
        # Chat templates leave the reasoning of earlier replies out, and none is ever given out.
        blocks = [block for block in self.blocks if block.kind != "reasoning"]
        ignored = [*self.ignored, *(["reasoning"] if len(blocks) < len(self.blocks) else [])]
        start = blocks.pop().text if self.continues else ""
        if not blocks:
            raise invalid("The request has no message to answer.")
        rules, budget = self._rules(), config.budget
        most, cuts = min(self.max_tokens or budget, budget), self.cuts or config.overflow == "cut"
        settings = Settings(
            budget,
            reserve=max(1, min(most, DEFAULT_RESERVE, budget // 4)) if cuts else 1,
            max_tokens=most,
            system=split_system(blocks)[0],
            sampling=self.sampling,
            date=date.today().isoformat(),
            policy="oldest" if cuts else "stop",
            client=rules,
        )
        return ClientRequest(tuple(blocks), settings, rules, start, _listed(ignored))

    def _rules(self) -> ClientRules:
        names, choice = [function["name"] for function in self.functions], self.tool_choice
        if choice.startswith("function:") and (name := choice.partition(":")[2]) not in names:
            raise invalid(f"tool_choice names {name}, not in tools.", "tool_choice")
        if choice == "required" and not names:
            raise invalid("tool_choice requires a call, but there are no tools.", "tool_choice")
        given = ({k: v for k, v in each.items() if v is not None} for each in self.functions)
        return ClientRules(
            tuple(_one_line({"type": "function", "function": function}) for function in given),
            choice,
            _one_line(self.shape.schema) if self.shape else "",
            bool(self.shape and self.shape.strict),
            tuple(map(encodable, filter(None, self.stop))),
        )


def ends_in_words(blocks: Sequence[Block]) -> bool:
    """Whether the last message is one that the model could continue."""
    return bool(blocks) and (blocks[-1].role, blocks[-1].kind) == ("assistant", "message")


def _listed(ignored: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(encodable(name[:60]) for name in ignored))[:_MOST_IGNORED]


def _one_line(value: object) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))
