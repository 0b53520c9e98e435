"""Runs a tool. The model only writes a call; this code does the work."""

import tomllib
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime

from willviz.chat.tools.calculator import calculate
from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, speaking
from willviz.core.prompt.tools import Tool
from willviz.storage import paths
from willviz.storage.notes import store as notes


def _clock(zone: str) -> str:
    now = datetime.now(UTC) if zone == "UTC" else datetime.now()
    time = f"{now:%A} {now.day} {now:%B %Y, %H:%M}"
    return f"{time} UTC" if zone == "UTC" else time


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.partition(",")[0].casefold())
    return "".join(filter(str.isalpha, letters)).removesuffix("city")


def _weather(city: str) -> str:
    table = tomllib.loads(paths.bundled("resources/weather.toml").read_text("utf-8"))
    for name, weather in table.items():
        if _plain(name) == _plain(city):
            return f"{name}: {weather} (sample data)"
    raise Refusal(f"the sample data has no city called {city}")


def save_note(note: str) -> None:
    # Asking a question again runs its tools again.
    notes.add(note, "model", once=True)


def run(call: tuple[Tool, str] | None, remember: Callable[[str], None] = save_note) -> Block:
    """The result, or an error for the model to read. None is a call that couldn't be understood."""
    if call is None:
        return Block("tool", "Error: that was not a valid tool call.", "tool")

    def save(note: str) -> str:
        remember(note)
        return "Saved."

    tools: dict[str, Callable[[str], str]] = {
        "calculator": calculate,
        "clock": _clock,
        "weather": _weather,
        "remember": save,
    }
    tool, value = call
    try:
        with speaking(ENGLISH):  # the model reads even why a note couldn't be saved
            result = tools[tool.name](value)
    except Refusal as refusal:
        result = f"Error: {str(refusal).removesuffix('.')}."
    return Block("tool", result, "tool", name=tool.name)
