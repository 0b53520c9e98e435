"""Constrained decoding: once the model has begun a tool call, only a valid call can follow."""

import regex

from willviz.core.prompt.tools import TOOLS, CallFormat, Tool
from willviz.engine.sampling import Allowed
from willviz.engine.vocabulary import Vocabulary


class Grammar:
    def __init__(self, calls: CallFormat, may_call: bool = True) -> None:
        self._calls, self._may_call = calls, may_call
        self._first, self._markup = calls.trigger[:1], "".join(calls)
        self._patterns = {
            tool: f"({tool.pattern})".join(map(regex.escape, calls.write(tool, "\0").split("\0")))
            for tool in TOOLS
        }
        self._any_call = regex.compile("|".join(self._patterns.values()).encode())

    def _call_in(self, answer: bytes) -> bytes:
        """From where a call begins; empty if none has."""
        start = self._calls.start_in(answer) if self._may_call else None
        return b"" if start is None else answer[start:]

    def begun(self, answer: str) -> bool:
        return bool(self._call_in(answer.encode()))

    def allowed(self, answer: bytes, vocabulary: Vocabulary) -> Allowed | None:
        """A test of the next token, or None while the model is free."""
        if not self._may_call and not answer.strip():
            return lambda token: not vocabulary.piece(token).lstrip().startswith(self._first)
        call = self._call_in(answer)
        # A token forced by hand can break a call beyond repair.
        match = self._any_call.fullmatch(call, partial=True) if call else None
        if not (match and match.partial):
            return None

        def continues(token: int) -> bool:
            piece = vocabulary.piece(token)
            if not piece or not self._any_call.fullmatch(call + piece, partial=True):
                return False
            # A control token such as [INST] is spelt like any text that an argument may hold.
            spelling = piece.decode(errors="replace")
            control = vocabulary.controls.get(spelling)
            if control and control.id == token and spelling not in self._markup:
                return False
            return not vocabulary.ends_reply(token)

        return continues

    def parse(self, answer: str) -> tuple[Tool, str] | None:
        """The tool and its argument, if the answer holds a whole, valid call."""
        call = self._call_in(answer.encode()).decode()
        for tool, pattern in self._patterns.items():
            if match := regex.match(pattern, call):
                return tool, match[1]
        return None
