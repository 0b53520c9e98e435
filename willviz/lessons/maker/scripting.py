"""The acts that bring a lesson's settings, notes and blocks to where a chat had them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from willviz.core.attachment import Attachment
from willviz.core.blocks import Block, Mark
from willviz.core.settings import Sampling, Settings
from willviz.lessons.format.lesson import Act, map_texts
from willviz.lessons.format.limits import MOST_GROWN

_SWITCHES = {
    "history": "history",
    "tools": "tools",
    "think": "scratchpad",
    "keep_reasoning": "keep_reasoning",
    "memory": "memory",
    "policy": "policy",
    "cache": "cache",
}


def act(verb: str, value: Any = True) -> Act:
    """A chat's braces are its own, so none may be read as a blank."""
    return Act(verb, map_texts(value, lambda text: text.replace("{", "{{").replace("}", "}}")))


def add(blocks: Sequence[Block]) -> Act:
    return act("add", [asdict(block) for block in blocks])


def grow(turns: int) -> list[Act]:
    return [act("grow", min(MOST_GROWN, left)) for left in range(turns, 0, -MOST_GROWN)]


def can_say(blocks: Sequence[Block]) -> bool:
    """`say` trims its text, and a space at either end is a token."""
    text = blocks[0].text.strip() if blocks else ""
    return bool(text) and list(blocks) == [Block("user", text)]


def system_text(settings: Settings) -> str:
    return settings.system.text if settings.system else ""


def settings(now: Settings, wanted: Settings) -> Iterator[Act]:
    if system_text(now) != system_text(wanted):
        yield act("system", system_text(wanted))
    yield from _attachment(now.attachment, wanted.attachment)
    for name, verb in _SWITCHES.items():
        if getattr(now, name) != getattr(wanted, name):
            yield act(verb, getattr(wanted, name))
    if (sampling := _sampling(wanted.sampling)) != _sampling(now.sampling):
        yield act("sampling", sampling)
    sizes = {name: getattr(wanted, name) for name in ("budget", "reserve", "max_tokens")}
    if changed := {name: size for name, size in sizes.items() if size != getattr(now, name)}:
        yield act("tokens", changed)


def _attachment(now: Attachment | None, wanted: Attachment | None) -> Iterator[Act]:
    if wanted is None:
        yield from [act("attach", False)] if now else []
        return
    if now is None or now.block != wanted.block:
        yield act("attach", {"name": wanted.name, "text": wanted.text})
        now = Attachment(wanted.name, wanted.text)
    if now.in_passages != wanted.in_passages:
        yield act("passages", wanted.in_passages)


def _sampling(sampling: Sampling) -> dict[str, Any]:
    usual = asdict(Sampling())
    drawn = {name: value for name, value in asdict(sampling).items() if value != usual[name]}
    return {"temperature": 0.0} if sampling.greedy else drawn


def marks(now: Mapping[int, Mark], wanted: Mapping[int, Mark]) -> Iterator[Act]:
    if now != wanted:
        kinds = sorted(set(wanted.values()))
        yield act("marks", {kind: [s + 1 for s in wanted if wanted[s] == kind] for kind in kinds})


def notes(now: Sequence[str], wanted: Sequence[str]) -> Iterator[Act]:
    """A note's place decides where it stands in the prompt, and a new one can only come last."""
    if list(wanted[: len(now)]) != list(now):
        yield from (act("delete_note", text) for text in now)
        now = ()
    yield from (act("note", text) for text in wanted[len(now) :])
