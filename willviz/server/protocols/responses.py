"""POST /v1/responses: OpenAI's Responses API."""

import time
from collections.abc import Iterator
from itertools import count

from willviz.core.calls import Call
from willviz.server.client_request import Json
from willviz.server.config import ServerConfig
from willviz.server.errors import ApiError
from willviz.server.protocols import bodies
from willviz.server.protocols.logprobs import logprobs
from willviz.server.protocols.protocol import Responder, named_frame, openai_error
from willviz.server.protocols.response_store import ResponseStore
from willviz.server.protocols.responses_body import LOGPROBS, ResponsesBody
from willviz.server.reply import ClientReply, usage_of


class ModelResponse(Responder):
    def __init__(
        self, store: ResponseStore, fields: Json, config: ServerConfig, model: str
    ) -> None:
        self._body = body = bodies.validated(ResponsesBody, fields)
        self._store, self._items = store, body.items(store)
        super().__init__(body.wishes(self._items).granted(config), body.stream, model)
        self._id, self._numbers = f"resp_{self.key}", count()
        self._at_text = {"item_id": f"msg_{self.key}", "output_index": 0, "content_index": 0}
        self._scored = 0  # tokens whose probabilities have been sent
        echoed = {"instructions", "previous_response_id", "store", "max_output_tokens", "tools"}
        echoed |= {"tool_choice", "truncation", "temperature", "top_p", "metadata"}
        self._unfinished: Json = {
            "id": self._id,
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "status": "in_progress",
            **dict.fromkeys(("error", "incomplete_details", "usage")),
            "output": [],
            "parallel_tool_calls": False,
            "text": fields.get("text") or {"format": {"type": "text"}},
            **{name: value for name, value in body if name in echoed},
            "tool_choice": fields.get("tool_choice") or "auto",
        }

    @staticmethod
    def error_body(error: ApiError) -> Json:
        param = "input" if error.param == "messages" else error.param
        return {"error": {**openai_error(error), "param": param}}

    def whole(self, call: Call, reply: ClientReply) -> Json:
        """From now on, a request may go on from it."""
        status = "incomplete" if reply.finish == "length" else "completed"
        output = []
        if reply.words or not reply.tool_call:
            output.append(self._message(status, _text(reply.words, self._logprobs(call, reply))))
        if reply.tool_call:
            ids = {"type": "function_call", "id": f"fc_{self.key}", "call_id": f"call_{self.key}"}
            output.append({**ids, **reply.tool_call._asdict(), "status": status})
        if self._body.store:
            self._store.keep(self._id, self._items, output)
        usage = usage_of(call, self.request)
        return self._unfinished | {
            "status": status,
            "incomplete_details": None
            if status == "completed"
            else {"reason": "max_output_tokens"},
            "output": output,
            "usage": {
                "input_tokens": usage.prompt,
                "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": 0},
                "output_tokens": usage.written,
                "output_tokens_details": {"reasoning_tokens": usage.reasoning},
                "total_tokens": usage.prompt + usage.written,
            },
        }

    def opening(self, call: Call) -> Iterator[str]:
        yield self._event("created", response=self._unfinished)
        yield self.sign_of_life()

    def news(self, call: Call, reply: ClientReply) -> Iterator[str]:
        if new := self.new_words(reply):
            if new == reply.words:
                yield from self._open_text()
            scores = self._logprobs(call, reply, self._scored)
            self._scored += len(scores)
            yield self._event("output_text.delta", **self._at_text, delta=new, logprobs=scores)
        if reply.finish:
            response = self.whole(call, reply)
            for index, item in enumerate(response["output"]):
                if item["type"] == "message":
                    yield from self._close_text(item["content"][0])
                else:
                    yield from self._function_call(index, item)
                yield self._event("output_item.done", output_index=index, item=item)
            yield self._event(response["status"], response=response)

    def failure(self, error: ApiError) -> Iterator[str]:
        # The API's reference has the fields at the top, and OpenAI's library looks under "error".
        said = openai_error(error)
        number = next(self._numbers)
        yield named_frame({**said, "type": "error", "error": said, "sequence_number": number})
        cause = {"code": "server_error", "message": str(error)}
        yield self._event(
            "failed", response=self._unfinished | {"status": "failed", "error": cause}
        )

    def sign_of_life(self) -> str:
        return self._event("in_progress", response=self._unfinished)

    def _event(self, kind: str, **fields: object) -> str:
        number = next(self._numbers)
        return named_frame({"type": f"response.{kind}", "sequence_number": number, **fields})

    def _open_text(self) -> Iterator[str]:
        yield self._event("output_item.added", output_index=0, item=self._message("in_progress"))
        yield self._event("content_part.added", **self._at_text, part=_text("", []))

    def _close_text(self, part: Json) -> Iterator[str]:
        if not part["text"]:
            yield from self._open_text()
        said = {"text": part["text"], "logprobs": part["logprobs"]}
        yield self._event("output_text.done", **self._at_text, **said)
        yield self._event("content_part.done", **self._at_text, part=part)

    def _function_call(self, index: int, item: Json) -> Iterator[str]:
        begun = item | {"arguments": "", "status": "in_progress"}
        at, arguments = {"item_id": item["id"], "output_index": index}, item["arguments"]
        yield self._event("output_item.added", output_index=index, item=begun)
        yield self._event("function_call_arguments.delta", **at, delta=arguments)
        yield self._event(
            "function_call_arguments.done", **at, name=item["name"], arguments=arguments
        )

    def _message(self, status: str, *parts: Json) -> Json:
        named = {"type": "message", "id": f"msg_{self.key}", "role": "assistant"}
        return {**named, "status": status, "content": list(parts)}

    def _logprobs(self, call: Call, reply: ClientReply, skipped: int = 0) -> list[Json]:
        is_wanted = LOGPROBS in self._body.include
        return logprobs(call, reply, self._body.top_logprobs, skipped) if is_wanted else []


def _text(words: str, scores: list[Json]) -> Json:
    return {"type": "output_text", "text": words, "annotations": [], "logprobs": scores}
