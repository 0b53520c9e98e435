"""Runs the server on a thread of its own.

A request passes through routes, its protocol, request_queue and a Session to chat/turn.py, and
its call comes back through reply and the protocol.
"""

import asyncio
import errno
import socket
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Thread

import uvicorn

from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, speaking, tr
from willviz.server.config import ServerConfig
from willviz.server.request_log import RequestLog
from willviz.server.request_queue import RequestQueue
from willviz.server.routes import Routes
from willviz.session.engine_state import EngineState
from willviz.session.session import Session
from willviz.worker.engine_start import Opener, open_llama
from willviz.worker.protocol import Setup

_LOOPBACK = "127.0.0.1"


class Listener:
    """It listens from the moment that it is made. `observe` is called on the server's thread.

    That thread and its engine speak English, since clients search their errors for known words.
    """

    def __init__(
        self,
        config: ServerConfig,
        setup: Setup,
        opener: Opener = open_llama,
        observe: Callable[[RequestLog], None] = lambda _: None,
    ) -> None:
        self.config = config  # a new one holds from the next request
        self._socket = _bind(config.port)
        self.url = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/v1"
        self.loaded: Future[EngineState] = Future()  # how the model's first loading went
        self._loop = asyncio.new_event_loop()
        self.session = Session(post=self._post, opener=opener)
        self.queue = RequestQueue(self.session, setup, observe)
        self._routes = Routes(self.queue, lambda: self.config)
        options = uvicorn.Config(
            self._routes.app,
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="critical",  # errors go to the client and to willviz's own log
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(options)
        self._thread = Thread(target=self._run, name="server", daemon=True)
        self._thread.start()

    def wait_until_loaded(self) -> EngineState:
        while not self.loaded.done():
            wait([self.loaded], 0.1)  # on Windows an endless wait is deaf to Ctrl+C
        return self.loaded.result()

    def unload(self) -> None:
        """Ends the engine between two requests. The next one starts it again."""
        with speaking(ENGLISH):
            asyncio.run_coroutine_threadsafe(self._unload(), self._loop)

    def close(self) -> None:
        """Requests that are under way get an error."""
        self._server.should_exit = True
        self._post(self._routes.cancel_all)
        self._thread.join()

    def _post(self, task: Callable[[], object]) -> None:
        # A task keeps the language in which it was posted. The loop may have closed already.
        with speaking(ENGLISH), suppress(RuntimeError):
            self._loop.call_soon_threadsafe(task)

    def _run(self) -> None:
        with (
            speaking(ENGLISH),
            self._socket,
            asyncio.Runner(loop_factory=lambda: self._loop) as runner,
        ):
            runner.run(self._serve())

    async def _serve(self) -> None:
        loading = asyncio.create_task(self._load())
        try:
            await self._server.serve([self._socket])
        finally:
            loading.cancel()
            self.session.close()

    async def _unload(self) -> None:
        async with self.queue.turn:
            self.session.close()

    async def _load(self) -> None:
        async with self.queue.turn:
            try:
                self.loaded.set_result(await self.queue.load())
            except Exception as error:
                self.loaded.set_exception(error)


def _bind(port: int) -> socket.socket:
    try:
        listening = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        is_taken = error.errno == errno.EADDRINUSE
        reason = tr("another program is using it") if is_taken else error.strerror
        raise Refusal(
            tr(
                "Can't listen on port {port}: {reason}. Choose another with --port.",
                port=port,
                reason=reason,
            )
        ) from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # each token goes at once
    return listening
