"""The routes, and the checks that come before them."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from functools import partial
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

from willviz.core.blocks import encodable
from willviz.core.calls import Call
from willviz.server.client_request import Json
from willviz.server.config import LARGEST_BODY, ServerConfig
from willviz.server.entry import Entry
from willviz.server.errors import ApiError, invalid
from willviz.server.protocols.bodies import parsed_body
from willviz.server.protocols.chat import Completion
from willviz.server.protocols.messages import Message
from willviz.server.protocols.protocol import Responder
from willviz.server.protocols.response_store import ResponseStore
from willviz.server.protocols.responses import ModelResponse
from willviz.server.request_log import TurnedAway
from willviz.server.request_queue import QueueFull, RequestQueue
from willviz.worker.process import as_refusal

_Reader = Callable[[Json, ServerConfig, str], Responder]  # given a body, and the model's name

_LOCAL = r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"
_EVENTS = "text/event-stream"
_QUIETEST = 5  # seconds; clients give up on a stream that stays silent while a long prompt is read


class Routes:
    def __init__(self, queue: RequestQueue, config: Callable[[], ServerConfig]) -> None:
        self._queue, self._config = queue, config
        self._created = datetime.now(UTC).replace(microsecond=0)
        self._tasks: set[asyncio.Task[None]] = set()
        local_pages = Middleware(
            CORSMiddleware,
            allow_origin_regex=f"https?://{_LOCAL}",
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )
        protocols: dict[str, _Reader] = {
            "/v1/chat/completions": Completion,
            "/v1/responses": partial(ModelResponse, ResponseStore()),
            "/v1/messages": Message,
            "/v1/v1/messages": Message,  # Anthropic's clients add /v1 to the base URL themselves
        }
        posts = [
            Route(path, partial(self._answer, read), methods=["POST"])
            for path, read in protocols.items()
        ]
        failures = (ApiError, HTTPException, ClientDisconnect, Exception)
        self.app = Starlette(
            routes=[
                Route("/v1/models", self._models),
                Route("/v1/v1/models", self._models),
                *posts,
            ],
            middleware=[Middleware(self._local_only), local_pages],
            exception_handlers=dict.fromkeys(failures, self._turn_away),
        )

    @property
    def model(self) -> str:
        return model_id(self._queue.setup.model)

    def cancel_all(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _models(self, _: Request) -> Response:
        """One list has the fields of OpenAI's and of Anthropic's."""
        budget, name, created = self._config().budget, self.model, self._created
        model = {
            "id": name,
            "object": "model",
            "owned_by": "willviz",
            "type": "model",
            "display_name": name,
            "lifecycle": "active",
            "created": int(created.timestamp()),
            "created_at": created.isoformat(),
            **dict.fromkeys(("context_length", "max_model_len", "max_input_tokens"), budget),
        }
        page = {"has_more": False, "first_id": name, "last_id": name}
        return _json({"object": "list", "data": [model], **page})

    async def _answer(self, read: _Reader, http: Request) -> Response:
        responder = read(parsed_body(await _body(http)), self._config(), self.model)
        news: asyncio.Queue[Entry | ApiError] = asyncio.Queue()
        work = asyncio.create_task(self._queue.answer(responder.request, news.put_nowait))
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
            if entry.call and responder.streams:
                frames = _frames(responder, entry.call, news)
                return StreamingResponse(frames, 200, {"cache-control": "no-cache"}, _EVENTS)
            if entry.call and not entry.running:
                return _json(responder.whole(entry.call, entry.reply))
        if isinstance(entry, QueueFull):
            raise entry
        return _refusal(http, entry)

    async def _turn_away(self, http: Request, error: Exception) -> Response:
        failure = _as_api_error(error)
        route = encodable(f"{http.method} {http.scope['path']}"[:100])
        self._queue.record(TurnedAway(route, failure.status, encodable(str(failure))))
        return _refusal(http, failure)

    def _local_only(self, app: ASGIApp) -> ASGIApp:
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
            refusal = await self._turn_away(Request(scope), ApiError(403, "not_local", problem))
            return await refusal(scope, receive, send)

        return guarded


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
    responder: Responder, begun: Call, news: asyncio.Queue[Entry | ApiError]
) -> AsyncIterator[str]:
    yield "".join(responder.opening(begun))
    spoke = time.monotonic()
    while isinstance(entry := await news.get(), Entry) and entry.call:
        frames = "".join(responder.news(entry.call, entry.reply))
        if frames or time.monotonic() - spoke > _QUIETEST:
            spoke = time.monotonic()
            yield frames or responder.sign_of_life()
        if not entry.running:
            break
    if isinstance(entry, ApiError):
        yield "".join(responder.failure(entry))


def _json(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, "application/json")


def _as_api_error(error: BaseException) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, HTTPException):
        routes = (
            "willviz answers POST /v1/chat/completions, /v1/responses and /v1/messages,"
            " and GET /v1/models."
        )
        return ApiError(error.status_code, "unknown_route", f"{error.detail}: {routes}")
    if isinstance(error, ClientDisconnect) or not isinstance(error, Exception):
        return invalid("The request was cut short.")
    return ApiError(500, "internal_error", str(as_refusal(error)))


def _refusal(http: Request, error: ApiError) -> Response:
    """In the form of the protocol that the client speaks, even on a route that isn't answered."""
    path = http.scope["path"]
    protocol: type[Responder] = Completion
    if path.startswith("/v1/responses"):
        protocol = ModelResponse
    elif "/v1/messages" in path or "anthropic-version" in http.headers:
        protocol = Message
    # Left to themselves, both libraries would send a failed request twice more.
    retry = {"retry-after": "1"} if error.status == 429 else {"x-should-retry": "false"}
    return _json(protocol.error_body(error), error.status, retry)
