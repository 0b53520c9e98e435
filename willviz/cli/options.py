"""The options that commands share. One that wasn't given is None, and changes nothing."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.settings import (
    DEFAULT_BUDGET,
    DEFAULT_MAX_TOKENS,
    DEFAULT_RESERVE,
    CacheMode,
    MemoryMode,
    Policy,
    Settings,
)
from willviz.server.config import DEFAULT_PORT, Overflow, ServerConfig
from willviz.storage import processor, text
from willviz.storage.files import explained
from willviz.storage.preferences import MOST_THREADS, Device

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)  # a missing file is a refusal, not a usage error
_MOST = 2**31 - 1  # the largest count that llama.cpp and a saved chat can hold
_LARGEST_TEMPLATE = 1_000_000  # bytes


def _in_range(kind: type[float], noun: str, least: int, most: int) -> Callable[[str], float]:
    def convert(word: str) -> float:
        with suppress(ValueError):
            if least <= kind(word) <= most:  # false for nan, which click's FloatRange lets through
                return kind(word)
        raise click.BadParameter(f"{word!r} is not {noun} from {least} to {most:,}.")

    return convert


_count = partial(_in_range, int, "a whole number", most=_MOST)
_number = partial(_in_range, float, "a number")


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _option(name: str, metavar: str, kind: Any, help: str) -> Callable[[Any], Any]:
    return click.option(name, metavar=metavar, type=kind, help=help)


def _exported_as(variable: str) -> dict[str, Any]:
    """Makes an option set an environment variable, which reaches every process of the run."""

    def export(_: click.Context, __: click.Parameter, value: object) -> None:
        if value is not None:
            os.environ[variable] = str(value)

    return {"callback": export, "expose_value": False}


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
for_model = together(
    _option("--model", "NAME|PATH", str, "A model's name, or a GGUF file. Default: smollm2-360m."),
    click.option(
        "--device",
        type=click.Choice(get_args(Device), case_sensitive=False),
        help="Where the model runs. Default: Metal on Apple Silicon, and else the CPU.",
        **_exported_as(processor.DEVICE),
    ),
    click.option(
        "--threads",
        metavar="N",
        type=_count(0, most=MOST_THREADS),
        help="The model's threads. Default: 0, which is one for each fast core, up to 8.",
        **_exported_as(processor.THREADS),
    ),
)
which_chat = _option(
    "--chat", "N", _count(1), "Which of the file's chats to read. Default: the first."
)
for_engine = together(
    for_model,
    _option("--template", "FILE", PATH, "A Jinja chat template, in place of the model's own."),
    _option("--budget", "N", _count(1), f"Prompt and reply together. Default: {DEFAULT_BUDGET}."),
)
for_server = together(
    _option("--port", "N", _count(0, most=65535), f"0 picks a free one. Default: {DEFAULT_PORT}."),
    click.option(
        "--overflow",
        type=click.Choice(get_args(Overflow)),
        help="Refuse a request that doesn't fit the budget, or cut its oldest turns."
        " Default: refuse.",
    ),
)
for_prompt = together(
    which_chat,
    for_engine,
    _option("--reserve", "N", _count(0), f"Kept free for the reply. Default: {DEFAULT_RESERVE}."),
    _option("--system", "TEXT", str, "The system prompt, in place of the file's own."),
    click.option("--no-history", is_flag=True, help="Send only the newest message."),
)
for_stack = together(
    click.option(
        "--policy",
        type=click.Choice(get_args(Policy)),
        help="What to do when the window is full. Default: drop the oldest.",
    ),
    click.option("--tools", is_flag=True, help="Offer a calculator, clock, weather and remember."),
    click.option("--think", is_flag=True, help="Start the reply with a scratchpad."),
    click.option("--keep-reasoning", is_flag=True, help="Send earlier scratchpads again."),
    click.option(
        "--memory",
        type=click.Choice(get_args(MemoryMode)),
        help="Send no notes, all of them, or the best matches. Default: off.",
    ),
)
for_reply = together(
    _option("--max-tokens", "N", _count(1), f"The longest reply. Default: {DEFAULT_MAX_TOKENS}."),
    _option("--temperature", "T", _number(0, 100), "Default: 0, which takes the likeliest token."),
    _option("--top-p", "P", _number(0, 1), "Pick among the likeliest that add up to P."),
    _option("--top-k", "K", _count(0), "Pick among the K likeliest tokens; 0 is all."),
    _option("--seed", "N", _count(0, most=2**63 - 1), "Makes sampling repeatable."),
    click.option(
        "--cache",
        type=click.Choice(get_args(CacheMode)),
        help="Keep the KV cache between calls, empty it, or cut dropped cells out of it in place."
        " Default: reuse.",
    ),
)


@dataclass(frozen=True)
class Options:
    chat: int | None = None
    model: str | None = None
    template: Path | None = None
    budget: int | None = None
    reserve: int | None = None
    system: str | None = None
    no_history: bool = False
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    seed: int | None = None
    cache: CacheMode | None = None
    policy: Policy | None = None
    tools: bool = False
    think: bool = False
    keep_reasoning: bool = False
    memory: MemoryMode | None = None

    def adjust(self, settings: Settings) -> Settings:
        changes = self._given("budget", "reserve", "max_tokens", "cache", "policy", "memory")
        changes |= {
            name: True for name in ("tools", "think", "keep_reasoning") if getattr(self, name)
        }
        if self.system is not None:
            changes["system"] = Block("system", typed(self.system)) if self.system else None
        if self.no_history:
            changes["history"] = False
        sampling = self._given("temperature", "top_p", "top_k", "seed")
        return replace(settings, **changes, sampling=replace(settings.sampling, **sampling))

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def template_source(self) -> str | None:
        if (path := self.template) is None:
            return None
        with explained("open the template", path), path.open("rb") as file:
            data = file.read(_LARGEST_TEMPLATE + 1)
        if len(data) > _LARGEST_TEMPLATE:
            raise Refusal(f"{path.name} is over 1 MB, too large to be a chat template.")
        try:
            return text.decode(data)
        except text.Undecodable as error:
            raise Refusal(f"Can't read the template {path.name}: {error}.") from None


def server_config(port: int | None, overflow: Overflow | None, budget: int | None) -> ServerConfig:
    port = DEFAULT_PORT if port is None else port
    return ServerConfig(port, overflow or "refuse", budget or DEFAULT_BUDGET)


def typed(argument: str) -> str:
    """An argument's text. Bytes that the locale couldn't read are tried as UTF-8."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        with suppress(UnicodeError):
            return os.fsencode(argument).decode()
    return argument
