"""The two routes, and the checks that come before them."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from willviz.server.completion import Completion, Json
from willviz.server.config import LARGEST_BODY, ServerConfig
from willviz.server.errors import ApiError, invalid
from willviz.server.request_body import read_request
from willviz.server.request_log import Entry
from willviz.server.request_queue import RequestQueue
from willviz.worker.process import as_refusal

_LOCAL = r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"
_EVENTS = "text/event-stream"
_QUIETEST = 5  # seconds; clients give up on a stream that stays silent while a long prompt is read


class Routes:
    def __init__(self, queue: RequestQueue, config: Callable[[], ServerConfig]) -> None:
        self._queue, self._config = queue, config
        self._created = int(time.time())
        self._tasks: set[asyncio.Task[None]] = set()
        local_pages = Middleware(
            CORSMiddleware,
            allow_origin_regex=f"https?://{_LOCAL}",
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )
        failures = (ApiError, HTTPException, ClientDisconnect, Exception)
        self.app = Starlette(
            routes=[
                Route("/v1/models", self._models),
                Route("/v1/chat/completions", self._complete, methods=["POST"]),
            ],
            middleware=[Middleware(_local_only), local_pages],
            exception_handlers=dict.fromkeys(failures, _failed),
        )

    @property
    def model(self) -> str:
        return model_id(self._queue.setup.model)

    def cancel_all(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _models(self, _: Request) -> Response:
        budget = self._config().budget  # under the names that clients look for
        model = {"id": self.model, "object": "model", "created": self._created}
        more = {"owned_by": "willviz", "context_length": budget, "max_model_len": budget}
        return _json({"object": "list", "data": [model | more]})

    async def _complete(self, http: Request) -> Response:
        request = read_request(await _body(http), self._config())
        news: asyncio.Queue[Entry | ApiError] = asyncio.Queue()
        work = asyncio.create_task(self._queue.answer(request, news.put_nowait))
        # All that can come after the body is the news that the client has gone.
        hang_up = asyncio.ensure_future(http.receive())
        hang_up.add_done_callback(lambda _: work.cancel())
        self._tasks.add(work)

        def ended(_: object) -> None:
            self._tasks.discard(work)
            hang_up.cancel()
            if work.cancelled():
                news.put_nowait(ApiError(503, "server_stopped", "The server has been stopped."))
            elif error := work.exception():
                news.put_nowait(_as_api_error(error))

        work.add_done_callback(ended)
        # No header is sent until the prompt is known to fit, so that overflow can be an HTTP 400.
        while isinstance(entry := await news.get(), Entry):
            completion = Completion(request, self.model)
            if request.stream:
                frames = _frames(completion, news)
                return StreamingResponse(frames, 200, {"cache-control": "no-cache"}, _EVENTS)
            if entry.call and not entry.running:
                return _json(completion.whole(entry.call, entry.reply))
        raise entry


def model_id(model: str) -> str:
    """A file is named without its folder, which is none of a client's business."""
    return Path(model).name.removesuffix(".gguf")


async def _body(http: Request) -> bytes:
    # A web page may send a form or plain text to any address without asking, but not JSON.
    if http.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise ApiError(415, "not_json", "The request's Content-Type must be application/json.")
    too_large = ApiError(413, "body_too_large", f"The request is over {LARGEST_BODY:,} bytes.")
    if int(http.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    body = bytearray()
    async for piece in http.stream():
        body += piece
        if len(body) > LARGEST_BODY:
            raise too_large
    return bytes(body)


async def _frames(
    completion: Completion, news: asyncio.Queue[Entry | ApiError]
) -> AsyncIterator[str]:
    def frame(chunk: Json) -> str:
        return f"data: {json.dumps(chunk)}\n\n"

    yield frame(completion.chunk({"role": "assistant", "content": ""}))
    spoke = time.monotonic()
    while isinstance(entry := await news.get(), Entry) and entry.call:
        chunks = list(completion.chunks(entry.call, entry.reply))
        if chunks or time.monotonic() - spoke > _QUIETEST:
            spoke = time.monotonic()
            yield "".join(map(frame, chunks or [completion.chunk({})]))
        if not entry.running:
            break
    if isinstance(entry, ApiError):
        yield frame(entry.body)
    yield "data: [DONE]\n\n"


def _json(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, "application/json")


def _as_api_error(error: BaseException) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, HTTPException):
        routes = "willviz answers POST /v1/chat/completions and GET /v1/models."
        return ApiError(error.status_code, "unknown_route", f"{error.detail}: {routes}")
    if isinstance(error, ClientDisconnect) or not isinstance(error, Exception):
        return invalid("The request was cut short.")
    return ApiError(500, "internal_error", str(as_refusal(error)))


def _refusal(error: ApiError) -> Response:
    # Left to itself, OpenAI's library would send a failed request twice more.
    retry = {"retry-after": "1"} if error.status == 429 else {"x-should-retry": "false"}
    return _json(error.body, error.status, retry)


async def _failed(_: Request, error: Exception) -> Response:
    return _refusal(_as_api_error(error))


def _local_only(app: ASGIApp) -> ASGIApp:
    """Binding to loopback doesn't keep web pages out: a site's name can be pointed at it."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        origins = (re.fullmatch(f"https?://{_LOCAL}", o) for o in headers.getlist("origin"))
        if not re.fullmatch(_LOCAL, headers.get("host", "").lower()):
            problem = "The Host must be localhost, 127.0.0.1 or [::1]."
        elif not all(origins):
            problem = "The Origin must be a page on localhost, 127.0.0.1 or [::1]."
        else:
            return await app(scope, receive, send)
        return await _refusal(ApiError(403, "not_local", problem))(scope, receive, send)

    return guarded
