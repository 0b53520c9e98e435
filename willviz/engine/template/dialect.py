"""Finds, by trying a chat template, which roles it accepts and how it writes blocks and tools."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from willviz.core.blocks import Block, Role, in_one_reply
from willviz.core.language import tr
from willviz.core.prompt import part_notes
from willviz.core.prompt.tools import TOOLS, CallFormat, schemas
from willviz.engine.template.renderer import TemplateFailed, TemplateOverLimit
from willviz.engine.template.tokenizer import TextSpan

TemplateMessage = dict[str, str]
Render = Callable[
    [Sequence[TemplateMessage], bool], str
]  # the flag asks for the open assistant block


@dataclass(frozen=True)
class Group:
    """The blocks that share one of the template's messages, as indexes."""

    role: Role
    members: list[int]


class Dialect:
    def __init__(self, render: Render) -> None:
        self._render = render
        markers = self._markers("user", "assistant", "user")
        if markers is None:
            raise TemplateFailed(tr("it leaves out the messages"))
        closed = self._try("user", opened=False), self._try("user", "assistant", opened=False)
        # A closer is what follows a block both in the middle of a chat and at its end.
        self.user_closer = _shared(markers[1], closed[0][-1] if closed[0] else "")
        self.assistant_closer = _shared(markers[2], closed[1][-1] if closed[1] else "")
        if not self.assistant_closer and markers[2].startswith(self.user_closer):
            self.assistant_closer = self.user_closer
        self.user_opener = markers[2].removeprefix(self.assistant_closer)
        system = self._try("system", "user")
        self.system_opener = system[0] if system else ""
        self.takes_system = system is not None
        self.takes_late_system = self._takes("system", "user", "assistant", "system", "user")
        self.takes_any_order = self._takes(
            "assistant", "user", "user", "assistant", "assistant", "user"
        )
        self.takes_tool = self.takes_any_order and self._takes("user", "assistant", "tool")
        self.takes_nothing = self._takes()
        self.needs_user = not self._takes("system" if self.takes_system else "assistant")

    def _markers(self, *roles: Role, opened: bool = True) -> list[str] | None:
        """The text around each message of a trial chat, or None if a message went missing."""
        words = [f"Trial{index}x" for index in range(len(roles))]
        messages = [{"role": r, "content": w} for r, w in zip(roles, words, strict=True)]
        rest, markers = self._render(messages, opened), []
        for word in words:
            before, found, rest = rest.partition(word)
            if not found:
                return None
            markers.append(before)
        return [*markers, rest]

    def _try(self, *roles: Role, opened: bool = True) -> list[str] | None:
        try:
            return self._markers(*roles, opened=opened)
        except TemplateOverLimit:
            raise
        except TemplateFailed:
            return None

    def _takes(self, *roles: Role) -> bool:
        return self._try(*roles) is not None

    def closer(self, role: Role) -> str:
        return self.assistant_closer if role == "assistant" else self.user_closer

    def arrange(self, blocks: Sequence[Block]) -> list[Group]:
        """Messages that the template takes. A role that it rejects or drops goes in as the user."""
        groups: list[Group] = []
        folded = False
        for index, block in enumerate(blocks):
            role = block.role
            leading = all(group.role == "system" for group in groups[-1:])
            if role == "system" and not (self.takes_system if leading else self.takes_late_system):
                role = "user"
            if role == "tool" and not self.takes_tool:
                role = "user"
            if role in ("assistant", "tool") and leading and not self.takes_any_order:
                groups.append(Group("user", []))
            repeats = self.takes_late_system if role == "system" else self.takes_any_order
            joins = folded or not repeats or (index > 0 and in_one_reply(blocks[index - 1], block))
            if groups and groups[-1].role == role and joins:
                groups[-1].members.append(index)
            else:
                groups.append(Group(role, [index]))
            folded = role != block.role
        needs_user = self.needs_user if groups else not self.takes_nothing
        if needs_user and all(group.role != "user" for group in groups):
            first = next((i for i, g in enumerate(groups) if g.role != "system"), len(groups))
            groups.insert(first, Group("user", []))
        return groups


def adjustments(blocks: Sequence[Block], groups: Sequence[Group]) -> dict[int, str]:
    """What had to be done to a block for the template to take it."""
    said = {}
    for before, group in zip([None, *groups], groups, strict=False):
        for place, index in enumerate(group.members):
            if blocks[index].role != group.role:
                said[index] = part_notes.FOLDED.message
            elif place and in_one_reply(blocks[index - 1], blocks[index]):
                continue
            elif place:
                said[index] = part_notes.JOINED.message
            elif before and not before.members:
                said[index] = part_notes.AFTER_EMPTY.message
    return said


def _shared(a: str, b: str) -> str:
    """The start that two markers share, short of a tag that they only begin alike."""
    whole, end, rest = commonprefix([a, b]).rpartition(">")
    return whole + end + rest.partition("<")[0]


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


def find_descriptions(
    text: str, contents: Iterable[TextSpan], tools: Sequence[Any]
) -> TextSpan | None:
    """The lines that describe the tools, in the template's own text between the contents."""
    ends = (tools[0]["function"], tools[-1]["function"])
    # A description is the surer sign, but a template may escape it, and a tool may have none.
    head, tail = (d if (d := f.get("description")) and d in text else f["name"] for f in ends)
    edges = [0, *(edge for span in sorted(contents) for edge in span), len(text)]
    for low, high in zip(edges[::2], edges[1::2], strict=True):
        first, last = text.find(head, low, high), text.rfind(tail, low, high)
        if 0 <= first <= last:
            end = text.find("\n", last, high)
            return max(low, text.rfind("\n", low, first) + 1), high if end < 0 else end
    return None
