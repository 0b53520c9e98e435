"""Constrained decoding for another app's request: a reply or a tool call that fits its JSON schema.

llguidance does the parsing. It is given bytes for tokens, so one parser serves every vocabulary.
"""

import json
from functools import cache
from typing import Any, ClassVar

from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

from willviz.core.errors import Refusal
from willviz.core.prompt.client_tools import around_arguments, read_call
from willviz.core.prompt.tools import CallFormat
from willviz.core.settings import ClientRules
from willviz.engine.sampling import Allowed
from willviz.engine.vocabulary import Vocabulary

# A small model that may write any amount of white space often writes nothing else.
_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_CLOSING_FIRST = bytes(dict.fromkeys(b'"}],10a' + bytes(range(256))))
_LONGEST_ENDING = 400  # bytes
_COMBINERS = {"$ref", "allOf", "anyOf", "oneOf", "patternProperties", "minProperties"}


class _Bytes:
    eos_token_id, bos_token_id = 256, None
    tokens: ClassVar = [*(bytes([byte]) for byte in range(256)), b"\xff<end>"]

    def __call__(self, text: bytes) -> list[int]:
        return list(text)


@cache
def _tokenizer() -> LLTokenizer:
    return LLTokenizer(TokenizerWrapper(_Bytes()), slices=[])


def _json_rule(schema: dict[str, Any], strict: bool) -> str:
    """Unless it is strict, a keyword that no grammar can enforce is passed over."""
    named, required = schema.get("properties"), schema.get("required", [])
    plain = isinstance(named, dict) and isinstance(required, list) and not _COMBINERS & {*schema}
    if plain and all(isinstance(name, str) and name in schema["properties"] for name in required):
        schema = {"additionalProperties": False, **schema}  # or the model invents keys without end
    options = {**_SPACING, "lenient": not strict, "coerce_one_of": not strict}
    return "%json " + json.dumps({**schema, "x-guidance": options})


class SchemaGrammar:
    """It answers the same questions as the grammar of willviz's own tools."""

    def __init__(self, rules: ClientRules, calls: CallFormat) -> None:
        self._calls = calls
        before, after = around_arguments(calls) or ("", "")
        functions = [json.loads(tool)["function"] for tool in rules.tools]
        wanted = rules.tool_choice.removeprefix("function:")
        options = [
            f"{json.dumps(calls.before_name + function['name'] + before, ensure_ascii=False)} "
            + _json_rule(
                {"type": "object", **function.get("parameters", {"properties": {}})},
                bool(function.get("strict")),
            )
            + f" {json.dumps(after, ensure_ascii=False)}" * bool(after)
            for function in functions
            if rules.tool_choice in ("auto", "required")
            or (rules.must_call and function["name"] == wanted)
        ]
        self._may_call, self._forbids = bool(options), bool(functions and not options)
        self._from_start = rules.must_call or bool(rules.schema)
        if rules.schema and not rules.must_call:
            options.append(_json_rule(json.loads(rules.schema), rules.strict))
        lark = "start: " + " | ".join(options or ['""'])
        self._matcher, self._read = LLMatcher(_tokenizer(), lark, log_level=0), b""
        if self._matcher.is_error():
            cause = self._matcher.get_error().split("\n")[0][:300]
            raise Refusal(f"A JSON schema in the request can't be used: {cause}")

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
        if (matcher := self._after(answer)) is None:
            first = self._calls.trigger[:1]
            if self._forbids and not answer:
                return lambda token: not vocabulary.piece(token).lstrip().startswith(first)
            return None
        whole, markup = matcher.is_accepting(), "".join(self._calls)

        def continues(token: int) -> bool:
            if vocabulary.ends_reply(token):
                return whole
            piece = vocabulary.piece(token)
            spelling = piece.decode(errors="replace")
            if spelling in vocabulary.controls and spelling not in markup:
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
        """Only a whole call counts, since there is no one to tell that a call was broken."""
        text = self._governed(answer.encode()) if self._may_call else None
        matcher = self._after(answer.encode())
        return bool(text and matcher and read_call(text.decode(), self._calls))
