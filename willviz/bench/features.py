"""What runs the model, through Python, the server and the window, on a short and a full chat.

Each begins with the model loaded and its cache empty. The floor is one reading of the prompt.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.options import WipeCache, WorkAhead
from willviz.app.actions.why import Explain
from willviz.bench import rig
from willviz.bench.timings import Floor, Timing, timed, timing
from willviz.core.blocks import Block
from willviz.core.settings import Settings
from willviz.exports.openai import to_openai
from willviz.server.config import ServerConfig
from willviz.server.listener import Listener
from willviz.server.plain_client import stream
from willviz.session.session import Session
from willviz.storage import filler
from willviz.worker.protocol import Setup

TURNS = (3, 30)
_FACT, _REPLY_TOKENS = "Marisol", 16


def measure(model: Path, folder: Path, say: Callable[[str], None]) -> Iterator[Timing]:
    for turns in TURNS:
        told = Block("user", f"My sister is called {_FACT}."), Block("assistant", "Noted.")
        chat = [*told, *filler.following((), turns), Block("user", "What is my sister called?")]
        (path := folder / "sister.json").write_text(json.dumps(to_openai(chat)), "utf-8")
        say(f"Timing Python on {turns} turns…")
        floor, times = _in_python(model, path)
        say(f"Timing the server and the window on {turns} turns…")
        interfaces = {
            "Python": times,
            "server": _at_the_server(model, chat),
            "window": _in_the_window(model, chat),
        }
        for interface, features in interfaces.items():
            for feature, seconds in features.items():
                yield timing(interface, feature, f"{turns} turns", seconds, floor)


def _in_python(model: Path, path: Path) -> tuple[Floor, dict[str, float]]:
    with Session(model=model, max_tokens=_REPLY_TOKENS) as session:
        session.load(path)
        session.ask()
        features: dict[str, Callable[[], object]] = {
            "ask": session.ask,
            "explain": session.explain,
            "explain a fact": lambda: session.explain(_FACT),
            "compare": lambda: session.compare(_FACT),
            "curve": lambda: session.curve(_FACT),
        }
        times = {}
        for feature, work in features.items():
            session.wipe()
            times[feature] = timed(work)
        assert session.last_reply
        return Floor("reading once", session.last_reply.calls[-1].call.read_seconds), times


def _at_the_server(model: Path, chat: list[Block]) -> dict[str, float]:
    body = {"messages": to_openai(chat), "max_tokens": _REPLY_TOKENS}
    with closing(Listener(ServerConfig(port=0, overflow="cut"), Setup(str(model)))) as listener:
        listener.wait_until_loaded()
        return {"a request": timed(lambda: list(stream(listener.url, body)))}


def _in_the_window(model: Path, chat: list[Block]) -> dict[str, float]:
    def ask() -> None:
        window.dispatch(Regenerate())
        rig.answer(window, 10)

    def explain() -> None:
        window.dispatch(Explain())
        rig.wait(window, lambda _: (verdict := window.display.verdict) and verdict.complete)

    with rig.opened(model) as window:
        window.dispatch(WorkAhead(False))
        rig.show(window, chat, Settings(max_tokens=_REPLY_TOKENS))
        window.dispatch(WipeCache())
        return {"ask": timed(ask), "Why?": timed(explain)}
