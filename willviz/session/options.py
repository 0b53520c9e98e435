"""The options that the commands and a Session share. One that wasn't given changes nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, get_args

from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.language import Later
from willviz.core.settings import CacheMode, MemoryMode, Policy, Settings
from willviz.storage import text
from willviz.storage.files import explained
from willviz.storage.preferences import MOST_THREADS, Device

AnyPath = str | os.PathLike[str]

_MOST = 2**31 - 1  # the largest count that llama.cpp and a saved chat can hold
_LARGEST_TEMPLATE = 1_000_000  # bytes


class Range(NamedTuple):
    least: int
    most: int = _MOST
    whole: bool = True

    def holds(self, value: object) -> bool:
        is_number = isinstance(value, Integral if self.whole else Real)
        return is_number and not isinstance(value, bool) and self.least <= value <= self.most  # type: ignore[operator]

    def complaint(self, value: object) -> str:
        kind = "a whole number" if self.whole else "a number"
        return f"{str(value)!r} is not {kind} from {self.least} to {self.most:,}."


RANGES = {
    "chat": Range(1),
    "threads": Range(0, MOST_THREADS),
    "budget": Range(1),
    "reserve": Range(0),
    "max_tokens": Range(1),
    "temperature": Range(0, 100, whole=False),
    "top_p": Range(0, 1, whole=False),
    "top_k": Range(0),
    "seed": Range(0, 2**63 - 1),
    "turns": Range(1, 10_000),
}
CHOICES: dict[str, tuple[str, ...]] = {
    "device": get_args(Device),
    "policy": get_args(Policy),
    "memory": get_args(MemoryMode),
    "cache": get_args(CacheMode),
    "role": ("user", "assistant", "system", "tool"),
}
_PATHS = ("model", "other_model", "template", "file", "out")
_SWITCHES = ("no_history", "tools", "think", "keep_reasoning", "with_notes", "force", "whole")


class Keywords(TypedDict, total=False):
    """What a Session and its methods take. Each is the command line's option of the same name."""

    model: AnyPath | None
    device: Device | None
    threads: int | None
    template: AnyPath | None
    budget: int | None
    reserve: int | None
    system: str | None
    no_history: bool
    policy: Policy | None
    tools: bool
    think: bool
    keep_reasoning: bool
    memory: MemoryMode | None
    max_tokens: int | None
    temperature: float | None
    top_p: float | None
    top_k: int | None
    seed: int | None
    cache: CacheMode | None


def checked(name: str, value: Any) -> Any:
    """The value in its plain type, or a refusal in the words that the command line uses."""
    if name in RANGES:
        if RANGES[name].holds(value):
            return int(value) if RANGES[name].whole else float(value)
        complaint = RANGES[name].complaint(value)
    elif name in CHOICES:
        if isinstance(value, str) and value in CHOICES[name]:
            return value
        complaint = f"{value!r} is not one of {', '.join(map(repr, CHOICES[name]))}."
    elif name in _SWITCHES:
        if isinstance(value, bool):
            return value
        complaint = f"{value!r} is not True or False."
    elif name in _PATHS:
        if isinstance(value, str | os.PathLike) and "\0" not in str(value):
            return os.fspath(value)
        complaint = f"{value!r} is not a name or a path."
    elif isinstance(value, str):
        return value
    else:
        complaint = f"{value!r} is not text."
    raise Refusal(f"Invalid value for '{name}': {complaint}")


@dataclass(frozen=True)
class Options:
    model: str | None = None
    device: Device | None = None
    threads: int | None = None
    template: str | None = None  # the file's path
    budget: int | None = None
    reserve: int | None = None
    system: str | None = None
    no_history: bool | None = None
    policy: Policy | None = None
    tools: bool | None = None
    think: bool | None = None
    keep_reasoning: bool | None = None
    memory: MemoryMode | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    seed: int | None = None
    cache: CacheMode | None = None

    def including(self, keywords: Mapping[str, Any]) -> "Options":
        known = [field.name for field in fields(self)]
        for name in (name for name in keywords if name not in known):
            if guess := get_close_matches(name, known, 1):
                raise Refusal(f"No such option: {name}. Did you mean {guess[0]}?")
            raise Refusal(f"No such option: {name}.")
        given = {name: checked(name, v) for name, v in keywords.items() if v is not None}
        return replace(self, **given)

    def adjust(self, settings: Settings) -> Settings:
        changes = self._given("budget", "reserve", "max_tokens", "cache", "policy", "memory")
        changes |= self._given("tools", "think", "keep_reasoning")
        if self.system is not None:
            changes["system"] = Block("system", self.system) if self.system else None
        if self.no_history is not None:
            changes["history"] = not self.no_history
        sampling = self._given("temperature", "top_p", "top_k", "seed")
        return replace(settings, **changes, sampling=replace(settings.sampling, **sampling))

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def template_source(self) -> str | None:
        if self.template is None:
            return None
        with (
            explained(
                Later("Can't open the template {path}: {reason}."), path := Path(self.template)
            ),
            path.open("rb") as file,
        ):
            data = file.read(_LARGEST_TEMPLATE + 1)
        if len(data) > _LARGEST_TEMPLATE:
            raise Refusal(f"{path.name} is over 1 MB, too large to be a chat template.")
        try:
            return text.decode(data)
        except text.Undecodable as error:
            raise Refusal(f"Can't read the template {path.name}: {error}.") from None
