"""Constrained decoding: only a valid tool call, or a reply that fits its schema, can be written.

llguidance does the parsing. It is given bytes for tokens, so one parser serves every vocabulary.
"""

from functools import cache
from typing import ClassVar

from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

from willviz.chat.tools.rules import callable_functions, client_rules, own_rules
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt.tools import CallFormat, Tool, find_use, read_call
from willviz.core.settings import ClientRules
from willviz.engine.sampling import Allowed
from willviz.engine.vocabulary import Vocabulary

_CLOSING_FIRST = bytes(dict.fromkeys(b'"}],10a' + bytes(range(256))))
_LONGEST_ENDING = 400  # bytes


class _Bytes:
    eos_token_id, bos_token_id = 256, None
    tokens: ClassVar = [*(bytes([byte]) for byte in range(256)), b"\xff<end>"]

    def __call__(self, text: bytes) -> list[int]:
        return list(text)


@cache
def _tokenizer() -> LLTokenizer:
    return LLTokenizer(TokenizerWrapper(_Bytes()), slices=[])


class Grammar:
    """It governs the calls of willviz's own tools or, with `client`, what another app asks for."""

    def __init__(
        self, calls: CallFormat, may_call: bool = True, client: ClientRules | None = None
    ) -> None:
        self._calls, self.client = calls, client
        self._may_call = may_call and (client is None or bool(callable_functions(client)))
        self._forbids = not self._may_call and (client is None or bool(client.tools))
        self._from_start = client is not None and (client.must_call or bool(client.schema))
        rules = client_rules(client, calls) if client else own_rules(calls)
        self._matcher, self._read = LLMatcher(_tokenizer(), rules, log_level=0), b""
        if self._matcher.is_error():
            cause = self._matcher.get_error().split("\n")[0][:300]
            raise Refusal(tr("A JSON schema in the request can't be used: {reason}", reason=cause))

    def _governed(self, answer: bytes) -> bytes | None:
        """The part of an answer that the grammar governs, or None while the model is free."""
        if self._from_start:
            return answer
        start = self._calls.start_in(answer) if self._may_call else None
        return None if start is None else answer[start:]

    def _after(self, answer: bytes) -> LLMatcher | None:
        """The parser once it has read an answer. A token forced by hand can leave it lost."""
        if (text := self._governed(answer)) is None:
            return None
        if not text.startswith(self._read):
            self._matcher.reset()
            self._read = b""
        new = text[len(self._read) :]
        self._read += new[: self._matcher.try_consume_tokens(list(new))]
        return self._matcher if self._read == text else None

    def allowed(self, answer: bytes, vocabulary: Vocabulary) -> Allowed | None:
        """A test of the next token, or None while the model is free."""
        if (matcher := self._after(answer)) is None:
            first = self._calls.trigger[:1]
            if self._forbids and not answer.strip():
                return lambda token: not vocabulary.piece(token).lstrip().startswith(first)
            return None
        whole, markup = matcher.is_accepting(), "".join(self._calls)
        if whole and not self.client:  # the reply is ended for the model, so that the tool can run
            return None

        def continues(token: int) -> bool:
            if vocabulary.ends_reply(token):
                return whole
            piece = vocabulary.piece(token)
            # A control token such as [INST] is spelt like any text that an argument may hold.
            spelling = piece.decode(errors="replace")
            control = vocabulary.controls.get(spelling)
            if control and control.id == token and spelling not in markup:
                return False
            return bool(piece) and matcher.validate_tokens(list(piece)) == len(piece)

        return continues

    def ending(self, answer: bytes) -> bytes:
        """A short way to make an answer whole: close each string, list and object that is open."""
        if (matcher := self._after(answer)) is None:
            return b""
        matcher, ending = matcher.deep_copy(), bytearray()
        while not matcher.is_accepting():
            may_follow = matcher.compute_logit_bias()
            byte = next((byte for byte in _CLOSING_FIRST if may_follow[byte]), None)
            if byte is None or len(ending) > _LONGEST_ENDING:
                return b""
            matcher.consume_token(byte)
            ending.append(byte)
        return bytes(ending)

    def begun(self, answer: str) -> bool:
        """Whether it holds a call. Another app is never given a broken one, so that is none."""
        text = self._governed(answer.encode()) if self._may_call else None
        if not (text and self.client):
            return bool(text)
        return bool(self._after(answer.encode()) and read_call(text.decode(), self._calls))

    def parse(self, answer: str) -> tuple[Tool, str] | None:
        """The tool for willviz to run and its value, if the answer holds a whole, valid call."""
        return find_use(answer, self._calls) if self._may_call and not self.client else None
