"""The speed of a reply that is streamed through the server, as its client sees it."""

from pathlib import Path
from time import perf_counter

from willviz.core.request import TurnRequest
from willviz.exports.openai import to_openai
from willviz.server.config import ServerConfig
from willviz.server.listener import Listener
from willviz.server.plain_client import stream
from willviz.worker.engine_start import Opener
from willviz.worker.protocol import Setup


class ServedRunner:
    def __init__(self, model: Path, opener: Opener) -> None:
        self._listener = Listener(ServerConfig(port=0), Setup(str(model)), opener)
        self.close = self._listener.close

    def wait_until_loaded(self) -> None:
        self._listener.wait_until_loaded()

    def write(self, request: TurnRequest) -> float:
        """Tokens a second, from the arrival of the first to the end of the stream."""
        self._listener.queue.start, settings = request.start, request.settings
        messages = to_openai([*filter(None, [settings.system]), *request.history])
        body = {"messages": messages, "max_tokens": settings.max_tokens}
        timed = [(perf_counter(), chunk) for chunk in stream(self._listener.url, body)]
        first = next(at for at, chunk in timed if chunk["choices"][0]["delta"].get("content"))
        ended, last = timed[-1]
        return float(last["usage"]["completion_tokens"] - 1) / (ended - first)
