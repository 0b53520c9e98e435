"""From blocks to token ids: the model's own chat template writes one text, which is tokenized."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from functools import partial
from os.path import commonprefix
from typing import Any

from willviz.core.blocks import Block, encodable, in_one_reply
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt import part_notes
from willviz.core.prompt.client_tools import described_in
from willviz.core.prompt.prompt import Part, Placed, Stack
from willviz.core.prompt.source import OPEN, TEMPLATE, Source
from willviz.core.prompt.tools import DESCRIPTION, PLAIN_CALLS, CallFormat, read_call, write_call
from willviz.core.reasoning import MARKUPS, THINK_TAGS, Markup, answer_in, markup_of
from willviz.engine.template import renderer, sandbox
from willviz.engine.template.call_joins import find_call_joins
from willviz.engine.template.dialect import (
    Dialect,
    Group,
    adjustments,
    find_call_format,
    find_descriptions,
)
from willviz.engine.template.renderer import TemplateFailed, TemplateOverLimit
from willviz.engine.template.tokenizer import Sentinels, TextSpan, TokenizedText, Tokenizer
from willviz.engine.vocabulary import Vocabulary

CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\n' + message.content + '<|im_end|>\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
_LONGEST_SOURCE = 1_000_000  # characters


class Template:
    def __init__(
        self, source: str, vocabulary: Vocabulary, for_tools: "Template | None" = None
    ) -> None:
        """Raises TemplateFailed if the template can't render an ordinary chat.

        Some models have a second template, `for_tools`, which writes the chats that offer tools.
        """
        if len(source) > _LONGEST_SOURCE:
            raise TemplateOverLimit(tr("it is over {most:,} characters long", most=_LONGEST_SOURCE))
        self._source = source
        self._vocabulary = vocabulary
        self._tokenizer = Tokenizer(vocabulary)
        self._dialects: dict[str, Dialect] = {}
        self._for_tools = for_tools if for_tools and for_tools.native_calls else None
        today = date.today().isoformat()
        dialect = self._dialect(today)
        self.native_calls: CallFormat | None = (
            self._for_tools.native_calls
            if self._for_tools
            else find_call_format(partial(self.render, day=today), dialect)
        )
        self.call_format = self.native_calls or PLAIN_CALLS
        # Another app's tools take any arguments, which can be constrained only as JSON.
        self.json_calls = self.call_format if self.call_format.around_json else PLAIN_CALLS
        writes_calls = self.json_calls is self.native_calls
        writer = partial((self._for_tools or self).render, day=today) if writes_calls else None
        self._joins = find_call_joins(self.json_calls, writer)
        self._call_controls = set(self._tokenizer.control.findall("".join(self.call_format)))
        self.markup = next(filter(self._thinks_in, MARKUPS), None)  # None if it wasn't trained to
        closing = [*self.encode(dialect.assistant_closer), *self.encode(vocabulary.eos)]
        self.end_token = next(filter(vocabulary.ends_reply, closing), None)

    def _thinks_in(self, markup: Markup) -> bool:
        """Whether the template mentions a markup, and the vocabulary has its first tag whole."""
        tag = re.split(r"(?<=[>\]])", markup.opening)[0]
        return any(edge.strip() in self._source for edge in markup) and len(self.encode(tag)) == 1

    def encode(self, text: str) -> list[int]:
        """The app's own words, in which a control token is one."""
        return self._tokenizer.tokenize(text).ids

    def render(
        self, messages: Sequence[Mapping[str, Any]], opened: bool, day: str, **more: Any
    ) -> str:
        variables = {
            "enable_thinking": False,
            **more,
            "messages": messages,
            "add_generation_prompt": opened,
            "bos_token": self._vocabulary.bos,
            "eos_token": self._vocabulary.eos,
            "strftime_now": datetime.fromisoformat(day).strftime,
        }
        text = encodable(sandbox.run(renderer.render, self._source, variables))
        if self._vocabulary.wants_bos:  # exactly one, however many the template wrote
            bos = self._vocabulary.bos
            text = bos + re.sub(rf"\A(?:\s*{re.escape(bos)})+", "", text)
        return text

    def _dialect(self, day: str) -> Dialect:
        if day not in self._dialects:
            self._dialects[day] = Dialect(lambda chat, opened: self.render(chat, opened, day))
        return self._dialects[day]

    def tokenize_blocks(
        self, placed: Sequence[tuple[Source, Block]], day: str = "", thinking: bool = False
    ) -> Stack:
        """The tokens of these blocks, ending in the open assistant block."""
        day = _checked(day)
        more: dict[str, Any] = {"enable_thinking": thinking}
        # A template with a tool format of its own describes the tools itself, where it likes.
        described = [p for p in placed if self._describes(p[1])]
        if described and self._for_tools:
            return self._for_tools.tokenize_blocks(placed, day, thinking)
        if described:
            placed = [p for p in placed if p not in described]
            more["tools"] = described_in(described[0][1])
        blocks = [block for _, block in placed]
        try:
            with sandbox.one_allowance(len(blocks)):
                dialect = self._dialect(day)
                groups = dialect.arrange(blocks)
                tokens, contents = self._tokenize(blocks, groups, day, more)
        except TemplateFailed as error:
            problem = tr("The chat template can't render this chat: {reason}.", reason=error)
            raise TemplateFailed(problem) from error

        # Markers lie between one content and the next: the first closes, the rest opens.
        text, stack, adjusted = tokens.text, [], adjustments(blocks, groups)
        roles = {index: group.role for group in groups for index in group.members}
        if described:
            placed, index = [*placed, described[0]], len(placed)
            roles[index], adjusted[index] = "system", part_notes.OWN_FORMAT.message
            if span := find_descriptions(text, contents.values(), more["tools"]):
                contents[index] = span
        found = sorted((span, index) for index, span in contents.items())
        cursor = 0
        if found and roles[found[0][1]] != "system":
            added, cursor = _added_by_template(tokens, found[0][0][0], dialect)
            stack += [Placed(TEMPLATE, added)] if added.ids else []
        limits = [start for (start, _), _ in found[1:]] + [len(text)]
        for ((start, stop), index), limit in zip(found, limits, strict=False):
            closer = dialect.closer(roles[index])
            closer_at = text.find(closer, stop, limit)
            end = stop
            if closer_at >= 0:
                end = max(stop, tokens.boundary_before(closer_at + len(closer)))
            source, block = placed[index]
            part = tokens.part(block, cursor, start, stop, end, adjusted.get(index, ""))
            stack.append(Placed(source, part))
            cursor = end
        for index in sorted(set(range(len(placed))) - set(contents)):
            source, block = placed[index]
            ignored = Part(block, (), (), 0, 0, "", "", "", part_notes.LEFT_OUT.message)
            stack.insert(sum(other < source for other, _ in stack), Placed(source, ignored))
        end = len(text)
        opening = tokens.part(Block("assistant", "", "template"), cursor, end, end, end)
        return (*stack, Placed(OPEN, opening))

    def _describes(self, block: Block) -> bool:
        writable = block == DESCRIPTION or self.json_calls is self.native_calls
        return block.kind == "tools" and self.native_calls is not None and writable

    def _content(self, block: Block) -> str:
        """Another app's tool call is put in the model's own format."""
        imported = (block.kind, block.origin) == ("tool_call", "imported")
        if imported and (call := read_call(block.text)):
            return write_call(call, self.json_calls)
        # A thinking channel lies beside a message's content, and is malformed inside it.
        has_channels = self.markup not in (None, THINK_TAGS)
        if has_channels and block.role == "assistant" and markup_of(block.text) != THINK_TAGS:
            return answer_in(block.text)
        return block.text

    def _contents(self, blocks: Sequence[Block]) -> tuple[list[str], list[str]]:
        """Each block's text, and what goes before it if it shares a message with the one before."""
        texts, gaps = [self._content(block) for block in blocks], ["\n\n"] * len(blocks)
        calls = self.json_calls
        closing = (calls.around_json or ("", ""))[1]
        for index in range(1, len(blocks)):
            before, block = blocks[index - 1], blocks[index]
            if not in_one_reply(before, block):
                continue
            gaps[index] = "\n"
            if block.kind == "tool_call" and texts[index].startswith(calls.before_name):
                join = self._joins.after_words
                if before.kind == "tool_call" and texts[index - 1].endswith(closing):
                    join = self._joins.after_call
                    texts[index - 1] = texts[index - 1].removesuffix(closing) + join.closing
                texts[index] = join.opening + texts[index].removeprefix(calls.before_name)
                gaps[index] = join.gap
        return texts, gaps

    def _tokenize(
        self, blocks: Sequence[Block], groups: Sequence[Group], day: str, more: Mapping[str, Any]
    ) -> tuple[TokenizedText, dict[int, TextSpan]]:
        texts, gaps = self._contents(blocks)
        trusted = {
            index: self._call_controls
            for index, block in enumerate(blocks)
            if block.kind == "tool_call"
            and (block.origin == "generated" or texts[index] != block.text)
        }
        # As one more text, so that a control token in a tool's description stays text.
        texts.append(json.dumps(more.get("tools", []), ensure_ascii=False))
        sentinels = Sentinels(texts, self._tokenizer.control, trusted)
        spare, bos = sentinels.spare, self._vocabulary.bos

        def render(contents: Sequence[str], shield: Callable[[str], str]) -> str:
            if self._vocabulary.wants_bos:  # a typed one mustn't pass for the template's own
                contents = [content.replace(bos, spare + bos) for content in contents]
            messages = [
                {"role": g.role, "content": shield(_joined(contents, gaps, g.members))}
                for g in groups
            ]
            listed = contents[-1][contents[-1].index("[") : contents[-1].rindex("]") + 1]
            given = {**more, "tools": json.loads(listed)} if "tools" in more else more
            return self.render(messages, True, day, **given).replace(spare, "")

        # Some templates refuse a message for being empty, or for a phrase in it. A spare
        # character, which the model never gets, hides that from them.
        shields: list[Callable[[str], str]] = [
            lambda text: text,
            lambda text: text if text.strip() else spare + text,
            lambda text: spare + spare.join(text),
        ]
        while True:
            shield = shields.pop(0)
            try:
                text = render(texts, shield)
                marked = sentinels.rendering(partial(render, shield=shield), text)
            except TemplateFailed as error:
                if isinstance(error, TemplateOverLimit) or not shields:
                    raise
            else:
                spans, typed = sentinels.find(marked, text)
                return self._tokenizer.tokenize(text, typed), spans


def _joined(contents: Sequence[str], gaps: Sequence[str], members: Sequence[int]) -> str:
    return "".join(gaps[i] + contents[i] if i != members[0] else contents[i] for i in members)


def _checked(day: str) -> str:
    try:
        return date.fromisoformat(day or date.today().isoformat()).isoformat()
    except ValueError:
        problem = tr("The chat's date, {date}, isn't a date such as 2025-01-31.", date=day)
        raise Refusal(problem) from None


def _added_by_template(
    tokens: TokenizedText, first_content: int, dialect: Dialect
) -> tuple[Part, int]:
    """What stands before the first message's own marker, and where that marker begins."""
    before = tokens.text[:first_content]
    closer = dialect.user_closer
    if dialect.user_opener and dialect.user_opener in before:
        end = before.rindex(dialect.user_opener)
    else:
        end = before.rindex(closer) + len(closer) if closer and closer in before else 0
    end = tokens.boundary_before(end)
    added = before[:end]
    start = tokens.boundary_before(len(commonprefix([added, dialect.system_opener])))
    stop = max(start, len(added.removesuffix(closer)))
    if bisect_left(tokens.starts, stop) - bisect_left(tokens.starts, start) <= 1:
        start = stop = end  # a lone token such as <bos> is a marker, not a system prompt
    block = Block("system", added[start:stop], "template")
    return tokens.part(block, 0, start, stop, end), end
