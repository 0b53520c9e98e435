"""Finds each block in a rendered prompt, whatever the template did to it.

The chat is rendered a second time with sentinels in it: characters that no block uses. Where they
come out shows where each content lies, and which control tokens a person only typed.
"""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import accumulate, islice
from os.path import commonprefix

from willviz.engine.template import renderer, sandbox

Span = tuple[int, int]  # characters of the rendered text


class Sentinels:
    def __init__(
        self, texts: Sequence[str], control: re.Pattern[str], trusted: Mapping[int, Container[str]]
    ) -> None:
        """`trusted` names, by index, the control tokens that a text may really hold."""
        self._texts, self._control, self._trusted = texts, control, trusted
        used = set("".join(text for text in texts if not text.isascii()))
        unused = (chr(code) for code in range(0x10FFFD, 0x80, -1) if chr(code) not in used)
        self.spare, self._begin, self._end, self._quote, self._unquote = islice(unused, 5)
        ends = self._begin + self._end
        self._any = re.compile(f"([{ends}][0-9]{{1,9}}[{ends}]|[{self._quote}{self._unquote}])")

    def rendering(self, render: Callable[[Sequence[str]], str], text: str) -> str:
        """The chat with sentinels: if it can be had, one that is exactly `text` without them."""
        contents = [self._enclose(index, plain) for index, plain in enumerate(self._texts)]
        marked = render(contents)
        if self._any.sub("", marked) == text:
            return marked
        # A template that skips empty messages doesn't skip marked ones.
        for is_kept in (str, str.strip):
            pairs = zip(contents, self._texts, strict=True)
            fewer = render([content if is_kept(plain) else plain for content, plain in pairs])
            if self._any.sub("", fewer) == text:
                return fewer
        return marked

    def _enclose(self, index: int, text: str) -> str:
        trusted = self._trusted.get(index, ())
        # Blanks stay outside the sentinels, where a template that trims can reach them.
        lead, inner, trail = _blanks_apart(text)
        inner = self._control.sub(
            lambda m: m[0] if m[0] in trusted else self._quote + m[0] + self._unquote, inner
        )
        return f"{lead}{self._begin}{index}{self._begin}{inner}{self._end}{index}{self._end}{trail}"

    def find(self, marked: str, text: str) -> tuple[dict[int, Span], set[int]]:
        """In `text`: each content's span, none overlapping, and where typed controls begin."""
        ends = self._begin + self._end
        pieces = self._any.split(marked)
        between, found = pieces[::2], pieces[1::2]
        positions, unmarked = list(accumulate(map(len, between))), "".join(between)
        if unmarked != text:  # a template may react to the sentinels
            positions = sandbox.run(renderer.align, positions, unmarked, text)
        starts: dict[int, int] = {}
        stops: dict[int, int] = {}
        typed, quotes = set(), [self._quote, self._unquote]
        for index, sentinel in enumerate(found):
            if sentinel[0] in ends:
                edges = starts if sentinel[0] == self._begin else stops
                edges.setdefault(int(sentinel[1:-1]), positions[index])
            # A template that cuts at a typed token leaves one quote beside a marker of its own.
            elif found[index : index + 2] == quotes and self._control.fullmatch(between[index + 1]):
                typed.add(positions[index])
        return self._spans(starts, stops, text), typed

    def _spans(self, starts: dict[int, int], stops: dict[int, int], text: str) -> dict[int, Span]:
        spans: dict[int, Span] = {}
        cursor = 0
        for index in sorted(stops.keys() & range(len(self._texts)), key=lambda i: (stops[i], i)):
            lead, inner, trail = _blanks_apart(self._texts[index])
            stop = max(cursor, stops[index])
            start = starts.get(index)
            if start is None:  # a template that strips old reasoning strips the first one too
                kept = commonprefix([text[cursor:stop][::-1], inner[::-1]])[::-1]
                start = stop - len(re.sub(r"^([^\s>]*>)?\s*", "", kept))
            start = min(stop, max(cursor, start))
            start -= len(lead) if text.endswith(lead, cursor, start) else 0
            stop += len(trail) if text.startswith(trail, stop) else 0
            spans[index] = (start, stop)
            cursor = stop
        return spans


def _blanks_apart(text: str) -> tuple[str, str, str]:
    lead, inner = len(text) - len(text.lstrip()), text.strip()
    return text[:lead], inner, text[lead + len(inner) :]
