"""The options that commands share."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from willviz.core.settings import (
    DEFAULT_BUDGET,
    DEFAULT_MAX_TOKENS,
    DEFAULT_RESERVE,
    CacheMode,
    MemoryMode,
    Policy,
)
from willviz.server.config import DEFAULT_PORT, Overflow, ServerConfig
from willviz.session.options import RANGES, Range
from willviz.storage import processor
from willviz.storage.preferences import Device

if TYPE_CHECKING:
    from willviz.session.session import Session

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)  # a missing file is a refusal, not a usage error


def typed(argument: str) -> str:
    """An argument's text. Bytes that the locale couldn't read are tried as UTF-8."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        with suppress(UnicodeError):
            return os.fsencode(argument).decode()
    return argument


def _within(limits: Range) -> Callable[[str], float]:
    def convert(word: str) -> float:
        with suppress(ValueError):
            if limits.holds(number := int(word) if limits.whole else float(word)):
                return number
        raise click.BadParameter(limits.complaint(word))

    return convert


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _option(name: str, metavar: str, kind: Any, help: str) -> Callable[[Any], Any]:
    return click.option(name, metavar=metavar, type=kind, help=help)


def _number(name: str, metavar: str, help: str) -> Callable[[Any], Any]:
    return _option(name, metavar, _within(RANGES[name[2:].replace("-", "_")]), help)


def _exported_as(variable: str) -> dict[str, Any]:
    """Makes an option set an environment variable, which reaches every process of the run."""

    def export(_: click.Context, __: click.Parameter, value: object) -> None:
        if value is not None:
            os.environ[variable] = str(value)

    return {"callback": export, "expose_value": False}


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
_MODEL = "A model's name, or a GGUF file. Default: smollm2-360m."
_model = _option("--model", "NAME|PATH", str, _MODEL)
_models = click.option("--model", "models", metavar="NAME|PATH", multiple=True, help=_MODEL)
_processor = together(
    click.option(
        "--device",
        type=click.Choice(get_args(Device), case_sensitive=False),
        help="Where the model runs. Default: Metal on Apple Silicon, and else the CPU.",
        **_exported_as(processor.DEVICE),
    ),
    click.option(
        "--threads",
        metavar="N",
        type=_within(RANGES["threads"]),
        help="The model's threads. Default: 0, which is one for each fast core, up to 8.",
        **_exported_as(processor.THREADS),
    ),
)
for_model = together(_model, _processor)
which_chat = _number("--chat", "N", "Which of the file's chats to read. Default: the first.")
_engine = together(
    _option("--template", "FILE", PATH, "A Jinja chat template, in place of the model's own."),
    _number("--budget", "N", f"Prompt and reply together. Default: {DEFAULT_BUDGET}."),
)
for_engine = together(for_model, _engine)
for_server = together(
    _option(
        "--port",
        "N",
        _within(Range(0, 65535)),
        f"The port to listen on; 0 picks a free one. Default: {DEFAULT_PORT}.",
    ),
    click.option(
        "--overflow",
        type=click.Choice(get_args(Overflow)),
        help="Refuse a request that doesn't fit the budget, or cut its oldest turns."
        " Default: refuse.",
    ),
)
_prompt = together(
    _number("--reserve", "N", f"Kept free for the reply. Default: {DEFAULT_RESERVE}."),
    _option("--system", "TEXT", typed, "The system prompt, in place of the file's own."),
    click.option("--no-history", is_flag=True, help="Send no earlier turns."),
)
for_prompt = together(which_chat, for_engine, _prompt)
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
    _number("--max-tokens", "N", f"The longest reply. Default: {DEFAULT_MAX_TOKENS}."),
    _number("--temperature", "T", "How random picks are. Default: 0, the likeliest token."),
    _number("--top-p", "P", "Pick among the likeliest that add up to P."),
    _number("--top-k", "K", "Pick among the K likeliest tokens; 0 is all."),
    _number("--seed", "N", "Makes sampling repeatable."),
    click.option(
        "--cache",
        type=click.Choice(get_args(CacheMode)),
        help="Keep the KV cache between calls, empty it, or cut dropped cells out of it in place."
        " Default: reuse.",
    ),
)


def _language(word: str) -> str:
    from willviz.storage.languages import shelf

    codes = shelf.codes()
    for code in codes:
        if code.lower() == word.lower().replace("-", "_"):
            return code
    raise click.BadParameter(f"willviz has no language {word!r}. It has: {', '.join(codes)}.")


language = _option(
    "--language",
    "en|es|zh",
    _language,
    "The language of willviz's own words. Default: the one in Settings, or else the system's.",
)
force = click.option(
    "--force", is_flag=True, help="Replace an existing chat, lesson, recording or JSON file."
)


def for_a_fact(required: bool, two_models: bool = False) -> Callable[[Command], Command]:
    return together(
        click.argument("file", type=PATH),
        click.option(
            "--expect",
            metavar="TEXT",
            type=_fact,
            required=required,
            help="The fact that the answer needs.",
        ),
        _option("--stem", "TEXT", typed, "The answer's words before it. Default: found for you."),
        which_chat,
        _models if two_models else _model,
        _processor,
        _engine,
        _prompt,
        for_stack,
        for_reply,
        as_json,
    )


def _fact(word: str) -> str:
    if not word.strip():
        raise click.UsageError("The expected text is empty.")
    return typed(word)


def session_for(file: Path | None, chat: int | None = None, **given: Any) -> "Session":
    """A session with a command's options and the user's own notes. It closes with the command."""
    from willviz.session.session import Session  # the window needn't wait for it here

    session = click.get_current_context().with_resource(Session(notes="store", **keywords(given)))
    if file:
        session.load(file, chat or 1)
    return session


def keywords(given: dict[str, Any]) -> dict[str, Any]:
    """A switch that wasn't given leaves a saved chat's own setting as it is."""
    return {name: value for name, value in given.items() if value is not False}


def server_config(port: int | None, overflow: Overflow | None, budget: int | None) -> ServerConfig:
    port = DEFAULT_PORT if port is None else port
    return ServerConfig(port, overflow or "refuse", budget or DEFAULT_BUDGET)
