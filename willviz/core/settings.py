"""The choices that an app makes for each call."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from willviz.core.attachment import Attachment
from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.language import clauses, tr, tr_as

DEFAULT_BUDGET = 2048
LARGEST_WINDOW_BUDGET = 2**20
BUDGET_PRESETS = (DEFAULT_BUDGET, 8192, 32_768, 131_072, 1_000_000)
DEFAULT_RESERVE = 128
DEFAULT_MAX_TOKENS = 256
# Of a new chat in the window. docs/reference/measurements.md says how it was chosen.
SYSTEM_PROMPT = Block(
    "system",
    "You are a friendly assistant, making small talk with a user. Keep your replies short."
    " When they ask what they said, tell them.",
)

CacheMode = Literal["reuse", "discard", "shift"]
Policy = Literal["oldest", "middle", "summary", "notes", "stop"]  # when the window is full
MemoryMode = Literal["off", "all", "recall"]


@dataclass(frozen=True, slots=True)
class Sampling:
    """How a token is picked from the model's probabilities. Temperature 0 takes the likeliest."""

    temperature: float = 0.0
    top_k: int = 0  # 0 keeps every token
    top_p: float = 1.0
    seed: int | None = None  # None draws a new one for each call

    @property
    def greedy(self) -> bool:
        return self.temperature == 0

    def check(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise Refusal(
                tr("The temperature must be 0 or more, not {given:g}.", given=self.temperature)
            )
        if self.top_k < 0:
            raise Refusal(tr("Top-k must be 0 or more, not {given}.", given=self.top_k))
        if not 0 <= self.top_p <= 1:
            raise Refusal(tr("Top-p must be from 0 to 1, not {given:g}.", given=self.top_p))

    def describe(self) -> str:
        if self.greedy:
            return tr_as("sampling that always takes the likeliest token", "greedy")
        words = [tr("temperature {temperature:g}", temperature=self.temperature)]
        if self.top_k:
            words.append(tr("top-k {k}", k=self.top_k))
        if self.top_p < 1:
            words.append(tr("top-p {p:g}", p=self.top_p))
        return clauses(words)


@dataclass(frozen=True, slots=True)
class ClientRules:
    """What another app asked of the reply, in a request to willviz's server."""

    tools: tuple[str, ...] = ()  # each is one line of JSON; the app runs them itself
    tool_choice: str = "auto"  # or "none", "required", or "function:" and a tool's name
    schema: str = ""  # the JSON schema that the reply must fit
    strict: bool = False  # refuse that schema if any of it can't be enforced
    stop: tuple[str, ...] = ()  # the reply ends at the first of these
    # The server had received requests that it couldn't place in this conversation. An app that
    # sends none of its earlier messages looks just like that, so they may belong to it.
    after_others: bool = field(default=False, compare=False)

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in ("auto", "none")


@dataclass(frozen=True, slots=True)
class Settings:
    budget: int = DEFAULT_BUDGET  # prompt and reply together
    reserve: int = DEFAULT_RESERVE  # kept free for the reply
    max_tokens: int = DEFAULT_MAX_TOKENS
    system: Block | None = None
    history: bool = True
    sampling: Sampling = field(default_factory=Sampling)
    cache: CacheMode = "reuse"
    date: str = ""  # ISO; what a template that prints the date is told. Empty means today.
    policy: Policy = "oldest"
    tools: bool = False
    think: bool = False  # start each reply with <think>
    keep_reasoning: bool = False  # send the reasoning of earlier replies again
    memory: MemoryMode = "off"
    client: ClientRules | None = None  # set when the chat came from another app, by the server
    attachment: Attachment | None = None


Adjust = Callable[[Settings], Settings]  # applies the command line's options
