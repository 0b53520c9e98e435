"""Runs a tool. The model only writes a call; this code does the work."""

import tomllib
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime

from willviz.chat.calculator import calculate
from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.tools import Tool
from willviz.storage import notes, places


def _clock(zone: str) -> str:
    now = datetime.now(UTC) if zone == "UTC" else datetime.now()
    return f"{now:%A} {now.day} {now:%B %Y, %H:%M}{' UTC' * (zone == 'UTC')}"


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.partition(",")[0].casefold())
    return "".join(filter(str.isalpha, letters)).removesuffix("city")


def _weather(city: str) -> str:
    table = tomllib.loads(places.bundled("resources/weather.toml").read_text("utf-8"))
    for name, weather in table.items():
        if _plain(name) == _plain(city):
            return f"{name}: {weather} (sample data)"
    raise Refusal(f"the sample data has no city called {city}")


def _remember(note: str) -> str:
    # Asking a question again runs its tools again.
    notes.add(note, "model", once=True)
    return "Saved."


_RUN: dict[str, Callable[[str], str]] = {
    "calculator": calculate,
    "clock": _clock,
    "weather": _weather,
    "remember": _remember,
}


def run(call: tuple[Tool, str] | None) -> Block:
    """The result, or an error for the model to read. None is a call that couldn't be understood."""
    if call is None:
        return Block("tool", "Error: that was not a valid tool call.", "tool")
    tool, value = call
    try:
        result = _RUN[tool.name](value)
    except Refusal as refusal:
        result = f"Error: {str(refusal).removesuffix('.')}."
    return Block("tool", result, "tool", name=tool.name)
