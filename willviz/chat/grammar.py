"""The model decides whether to call a tool. Once it has begun, only a valid call can follow."""

import regex

from willviz.core.tools import TOOLS, CallFormat, Tool
from willviz.engine.sampling import Allowed
from willviz.engine.vocabulary import Vocabulary


class Grammar:
    def __init__(self, calls: CallFormat, may_call: bool = True) -> None:
        self._may_call = may_call
        # The first word of a call, such as "<tool_call": a token can reach past its closing ">".
        begun = regex.match(r"\W*[\w▁]*", calls.before_name)
        self._trigger = begun[0] if begun else calls.before_name
        self._patterns = {
            tool: f"({tool.pattern})".join(map(regex.escape, calls.write(tool, "\0").split("\0")))
            for tool in TOOLS
        }
        self._any_call = regex.compile("|".join(self._patterns.values()).encode())

    def begun(self, answer: str) -> bool:
        return self._may_call and self._trigger in answer

    def allowed(self, answer: bytes, vocabulary: Vocabulary) -> Allowed | None:
        """A test of the next token, or None while the model is free."""
        trigger = self._trigger.encode()
        if not self._may_call:
            if answer.strip():
                return None
            return lambda token: not vocabulary.piece(token).lstrip().startswith(trigger[:1])
        call = answer[answer.find(trigger) :]
        # A token forced by hand can break a call beyond repair.
        if trigger not in answer or not (match := self._any_call.fullmatch(call, partial=True)):
            return None
        if not match.partial:
            return None

        def continues(token: int) -> bool:
            piece = vocabulary.piece(token)
            return bool(piece and self._any_call.fullmatch(call + piece, partial=True))

        return continues

    def parse(self, answer: str) -> tuple[Tool, str] | None:
        """The tool and its argument, if the answer holds a whole, valid call."""
        if self.begun(answer):
            for tool, pattern in self._patterns.items():
                if match := regex.match(pattern, answer[answer.index(self._trigger) :]):
                    return tool, match[1]
        return None
