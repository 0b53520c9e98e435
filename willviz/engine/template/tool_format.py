"""How a template writes tools, if it does, found by trying it."""

from collections.abc import Callable, Iterable
from typing import Any

from willviz.core.prompt.tools import TOOLS, CallFormat, schemas
from willviz.engine.template.block_spans import Span
from willviz.engine.template.dialect import Dialect
from willviz.engine.template.renderer import TemplateFailed, TemplateOverLimit


def find_call_format(render: Callable[..., str], dialect: Dialect) -> CallFormat | None:
    """The text of a call, if the template describes tools and writes calls inside a reply."""
    function = {"name": "Trialname", "arguments": {"Trialkey": "Trialvalue"}}
    call = {"id": "trial0001", "type": "function", "function": function}

    def chat(reply: dict[str, Any]) -> str:
        question = {"role": "user", "content": "?"}
        return render([question, {"role": "assistant", **reply}, question], True, tools=schemas())

    try:
        plain, calling = chat({"content": "Trialtext"}), chat({"content": "", "tool_calls": [call]})
    except TemplateOverLimit:
        raise
    except TemplateFailed:
        return None
    before = plain.partition("Trialtext")[0]
    if not dialect.takes_tool or TOOLS[0].about not in plain or not calling.startswith(before):
        return None
    body, closed, _ = calling[len(before) :].partition(dialect.assistant_closer.strip() or "\0")
    rest, pieces = body.strip(), []
    for word in ("Trialname", "Trialkey", "Trialvalue"):
        piece, _, rest = rest.partition(word)
        pieces.append(piece)
    pieces.append(rest)
    return CallFormat(*pieces) if closed and all(pieces) else None


def find_descriptions(text: str, contents: Iterable[Span]) -> Span | None:
    """The lines that describe the tools, in the template's own text between the contents."""
    edges = [0, *(edge for span in sorted(contents) for edge in span), len(text)]
    for low, high in zip(edges[::2], edges[1::2], strict=True):
        first, last = text.find(TOOLS[0].about, low, high), text.rfind(TOOLS[-1].about, low, high)
        if 0 <= first <= last:
            end = text.find("\n", last, high)
            return max(low, text.rfind("\n", low, first) + 1), high if end < 0 else end
    return None
