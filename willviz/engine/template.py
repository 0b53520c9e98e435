"""From blocks to token ids: the model's own chat template writes one text, which is tokenized."""

import os.path
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from difflib import SequenceMatcher
from itertools import accumulate, islice
from threading import Lock

from willviz.core.blocks import Block, encodable
from willviz.core.prompt import OPEN, TEMPLATE, Part, Placed, Stack
from willviz.engine.dialect import Dialect, Group, Message
from willviz.engine.sandbox import Program, TemplateFailed
from willviz.engine.tokenizer import Tokenizer, Tokens
from willviz.engine.vocabulary import Vocabulary

CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\n' + message.content + '<|im_end|>\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)

Span = tuple[int, int]  # characters of the rendered text


class Template:
    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        """Raises TemplateFailed if the template can't render an ordinary chat."""
        self._program = Program(source)
        self._vocabulary = vocabulary
        self._tokenizer = Tokenizer(vocabulary)
        self._lock = Lock()
        self._dialects: dict[str, Dialect] = {}
        self._dialect(date.today().isoformat())

    def render(self, messages: Sequence[Message], opened: bool, day: str) -> str:
        variables = {
            "messages": messages,
            "add_generation_prompt": opened,
            "bos_token": self._vocabulary.bos,
            "eos_token": self._vocabulary.eos,
            "strftime_now": datetime.fromisoformat(day).strftime,
        }
        with self._lock:
            return encodable(self._program.render(variables))

    def _dialect(self, day: str) -> Dialect:
        if day not in self._dialects:
            self._dialects[day] = Dialect(lambda chat, opened: self.render(chat, opened, day))
        return self._dialects[day]

    def lay_out(self, placed: Sequence[tuple[int, Block]], day: str = "") -> Stack:
        """The tokens of these blocks, ending in the open assistant block."""
        day = day or date.today().isoformat()
        blocks = [block for _, block in placed]
        try:
            dialect = self._dialect(day)
            groups = dialect.arrange(blocks)
            tokens, contents = self._tokenize(blocks, groups, day)
        except TemplateFailed as error:
            raise TemplateFailed(f"The chat template can't render this chat: {error}.") from error

        # Markers lie between one content and the next: the first closes, the rest opens.
        text, stack = tokens.text, []
        found = sorted((span, index) for index, span in contents.items())
        roles = {index: group.role for group in groups for index in group.members}
        cursor = 0
        if found and roles[found[0][1]] != "system":
            added, cursor = _added_by_template(tokens, found[0][0][0], dialect)
            stack += [Placed(TEMPLATE, added)] if added.ids else []
        limits = [start for (start, _), _ in found[1:]] + [len(text)]
        for ((start, stop), index), limit in zip(found, limits, strict=False):
            closer = dialect.closer(roles[index])
            closer_at = text.find(closer, stop, limit)
            end = (
                stop
                if closer_at < 0
                else max(stop, tokens.boundary_before(closer_at + len(closer)))
            )
            source, block = placed[index]
            note = "" if roles[index] == block.role else "folded into a user block"
            stack.append(Placed(source, tokens.part(block, cursor, start, stop, end, note)))
            cursor = end
        for index in sorted(set(range(len(blocks))) - set(contents)):
            source, block = placed[index]
            ignored = Part(block, (), (), 0, 0, "", "", "", "the template leaves this out")
            stack.insert(sum(other < source for other, _ in stack), Placed(source, ignored))
        end = len(text)
        opening = tokens.part(Block("assistant", "", "template"), cursor, end, end, end)
        return (*stack, Placed(OPEN, opening))

    def _tokenize(
        self, blocks: Sequence[Block], groups: Sequence[Group], day: str
    ) -> tuple[Tokens, dict[int, Span]]:
        """Renders twice: once for the model, and once with each content tagged, to find it."""
        literal, begin, end = islice(_unused_characters(blocks), 3)
        texts = [self._tokenizer.disarm(block.text, literal) for block in blocks]

        def render(contents: Sequence[str]) -> str:
            messages = [
                {"role": group.role, "content": "\n\n".join(contents[i] for i in group.members)}
                for group in groups
            ]
            return self.render(messages, True, day)

        def tag(index: int, text: str) -> str:
            # Blanks stay outside the tags, where a template that trims can reach them.
            lead = len(text) - len(text.lstrip())
            trail = max(lead, len(text.rstrip()))
            inner = f"{begin}{index}{begin}{text[lead:trail]}{end}{index}{end}"
            return text[:lead] + inner + text[trail:]

        tokens = self._tokenizer.tokenize(render(texts), literal)
        tagged = render([tag(index, text) for index, text in enumerate(texts)])
        spans = _find_contents(tagged.replace(literal, ""), tokens.text, blocks, begin, end)
        return tokens, spans


def _unused_characters(blocks: Sequence[Block]) -> Iterator[str]:
    unusual = [block.text for block in blocks if not block.text.isascii()]
    for code in range(0x10FFFD, 0xF0000, -1):
        if not any(chr(code) in text for text in unusual):
            yield chr(code)


def _find_contents(
    tagged: str, text: str, blocks: Sequence[Block], begin: str, end: str
) -> dict[int, Span]:
    """Where each block's content lies in `text`. The spans never overlap."""
    starts: dict[int, int] = {}
    stops: dict[int, int] = {}
    pieces = re.split(f"([{begin}{end}])([0-9]+)[{begin}{end}]", tagged)
    between = pieces[::3]
    positions = _carry_over(list(accumulate(map(len, between))), "".join(between), text)
    for mark, number, position in zip(pieces[1::3], pieces[2::3], positions, strict=False):
        (starts if mark == begin else stops).setdefault(int(number), position)

    spans: dict[int, Span] = {}
    cursor = 0
    for index in sorted(stops, key=lambda i: (stops[i], i)):
        whole, stop = blocks[index].text, max(cursor, stops[index])
        # A template that strips old reasoning takes the first tag with it.
        kept = os.path.commonprefix([text[cursor:stop][::-1], whole.rstrip()[::-1]])
        kept = re.sub(r"^([^\s>]*>)?\s*", "", kept[::-1])
        start = min(stop, max(cursor, starts.get(index, stop - len(kept))))
        lead = whole[: len(whole) - len(whole.lstrip())]
        trail = whole[max(len(lead), len(whole.rstrip())) :]
        start -= len(lead) if text.endswith(lead, cursor, start) else 0
        stop += len(trail) if text.startswith(trail, stop) else 0
        spans[index] = (start, stop)
        cursor = stop
    return spans


def _carry_over(positions: list[int], old: str, new: str) -> list[int]:
    """Positions in one text, moved to a nearly equal one: a template may react to the tags."""
    if old == new:
        return positions
    before, after = (re.findall(r"[^\n<>]+|.", text, re.DOTALL) for text in (old, new))
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (before, after))
    runs = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    run_starts = [old_at[run[1]] for run in runs]
    moved = []
    for position in positions:
        _, first, _, low, high = runs[bisect_right(run_starts, position) - 1]
        moved.append(min(new_at[low] + position - old_at[first], new_at[high]))
    return moved


def _added_by_template(tokens: Tokens, first_content: int, dialect: Dialect) -> tuple[Part, int]:
    """What stands before the first message's own marker, and where that marker begins."""
    before = tokens.text[:first_content]
    closer = dialect.user_closer
    if dialect.user_opener and dialect.user_opener in before:
        end = before.rindex(dialect.user_opener)
    else:
        end = before.rindex(closer) + len(closer) if closer and closer in before else 0
    end = tokens.boundary_before(end)
    added = before[:end]
    start = tokens.boundary_before(len(os.path.commonprefix([added, dialect.system_opener])))
    stop = max(start, len(added.removesuffix(closer)))
    if bisect_left(tokens.starts, stop) - bisect_left(tokens.starts, start) <= 1:
        start = stop = end  # a lone token such as <bos> is a marker, not a system prompt
    block = Block("system", added[start:stop], "template")
    return tokens.part(block, 0, start, stop, end), end
