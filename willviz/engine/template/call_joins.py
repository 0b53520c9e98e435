"""Finds how a template writes a reply with words and several tool calls, which is one message."""

from collections.abc import Callable
from os.path import commonprefix
from typing import Any, NamedTuple

from willviz.core.prompt.tools import CallFormat, schemas
from willviz.engine.template.renderer import TemplateFailed, TemplateOverLimit


class Join(NamedTuple):
    """What stands between the words or a call's arguments, and the next call's name."""

    closing: str  # it ends the earlier call, in place of what ends a last one
    gap: str
    opening: str  # it begins the later call, in place of what begins a lone one


class CallJoins(NamedTuple):
    after_words: Join
    after_call: Join


def find_call_joins(calls: CallFormat, render: Callable[..., str] | None = None) -> CallJoins:
    """Where the template can't be asked, or doesn't write both, each call has a line of its own."""
    closing = (calls.around_json or ("", ""))[1]

    def join(content: str, names: list[str], after: str, closes: str) -> Join:
        head, found, _ = _trial(render, content, names).rpartition(names[-1])
        if not (found and after in head):
            return Join(closes, "\n", calls.before_name)
        between = head.rpartition(after)[2]
        closes = commonprefix([between, closes])
        rest = between.removeprefix(closes)
        return Join(closes, rest.removesuffix(rest.lstrip()), rest.lstrip())

    return CallJoins(
        join("Trialtext", ["Trialname"], "Trialtext", ""),
        join("", ["Trialfirst", "Trialname"], 'Trialfirstvalue"}', closing),
    )


def _trial(render: Callable[..., str] | None, content: str, names: list[str]) -> str:
    def call(name: str) -> dict[str, Any]:
        function = {"name": name, "arguments": {"Trialkey": f"{name}value"}}
        return {"id": "trial0001", "type": "function", "function": function}

    question = {"role": "user", "content": "?"}
    reply = {"role": "assistant", "content": content, "tool_calls": list(map(call, names))}
    try:
        text = render([question, reply, question], True, tools=schemas()) if render else ""
    except TemplateOverLimit:
        raise
    except TemplateFailed:
        return ""
    return text.partition(f"{names[-1]}value")[0]
