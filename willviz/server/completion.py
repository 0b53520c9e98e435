"""Writes a reply as a chat completion, whole or in chunks."""

import math
import secrets
import time
from collections.abc import Iterator
from typing import Any

from willviz.core.calls import Call, Choice, whole_characters
from willviz.server.reply import ClientReply
from willviz.server.request_body import ClientRequest

Json = dict[str, Any]
_NEVER = -9999.0  # the log probability that OpenAI gives for a probability of 0


class Completion:
    def __init__(self, request: ClientRequest, model: str) -> None:
        self._request, self._key = request, secrets.token_hex(12)
        self._head = {"id": f"chatcmpl-{self._key}", "created": int(time.time()), "model": model}
        self._characters = self._scored = 0  # of the words and their tokens, sent so far

    def whole(self, call: Call, reply: ClientReply) -> Json:
        content = (reply.words or None) if reply.tool_call else reply.words
        message = {"role": "assistant", "content": content, **self._tool_calls(reply)}
        choice = self._choice("message", message, self._logprobs(call, reply), reply.finish)
        kind = "chat.completion"
        return {**self._head, "object": kind, "choices": [choice], "usage": _usage(call)}

    def chunk(self, delta: Json, logprobs: Json | None = None, finish: str | None = None) -> Json:
        choice = self._choice("delta", delta, logprobs, finish)
        return {**self._head, "object": "chat.completion.chunk", "choices": [choice]}

    def chunks(self, call: Call, reply: ClientReply) -> Iterator[Json]:
        """What is new since the last time."""
        if new := reply.words[self._characters :]:
            self._characters = len(reply.words)
            yield self.chunk({"content": new}, self._logprobs(call, reply))
        if reply.tool_call:
            yield self.chunk(self._tool_calls(reply, index=0))
        if reply.finish:
            yield self.chunk({}, finish=reply.finish)
            if self._request.streams_usage:  # a chunk with no choices breaks some other clients
                yield {**self.chunk({}), "choices": [], "usage": _usage(call)}

    @staticmethod
    def _choice(key: str, value: Json, logprobs: Json | None, finish: str | None) -> Json:
        return {"index": 0, key: value, "logprobs": logprobs, "finish_reason": finish}

    def _tool_calls(self, reply: ClientReply, **more: int) -> Json:
        if not reply.tool_call:
            return {}
        function = reply.tool_call._asdict()
        call = {**more, "id": f"call_{self._key}", "type": "function", "function": function}
        return {"tool_calls": [call]}

    def _logprobs(self, call: Call, reply: ClientReply) -> Json | None:
        """The model's own probabilities for the tokens that begin within the words."""
        if (most := self._request.top_logprobs) is None:
            return None
        steps = [step for step in call.steps if not step.ends]
        texts = whole_characters([step.chosen.piece for step in steps])
        position = len(call.reply) - sum(map(len, texts))  # below 0 in any reasoning
        within = []
        for step, text in zip(steps, texts, strict=True):
            within += [step] if 0 <= position < len(reply.words) else []
            position += len(text)
        new, self._scored = within[self._scored :], len(within)
        scores = [
            {**_score(step.chosen), "top_logprobs": list(map(_score, step.top[:most]))}
            for step in new
        ]
        return {"content": scores, "refusal": None}


def _score(choice: Choice) -> Json:
    return {
        "token": choice.piece.decode(errors="replace"),
        "logprob": math.log(choice.p) if choice.p else _NEVER,
        "bytes": list(choice.piece),
    }


def _usage(call: Call) -> Json:
    return {
        "prompt_tokens": call.prompt.tokens,
        "completion_tokens": len(call.steps),
        "total_tokens": call.prompt.tokens + len(call.steps),
        "prompt_tokens_details": {"cached_tokens": call.cache.reused},
    }
