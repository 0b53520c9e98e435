"""Drives an ordinary Firefox through WebDriver BiDi. Playwright needs a build of its own.

A `Tab` has the few methods of Playwright's page that the tests use in both browsers.
"""

import json
import re
import subprocess
from base64 import b64decode
from contextlib import closing, contextmanager
from itertools import count
from threading import Thread
from types import SimpleNamespace

import websocket

_PREFERENCES = {"ui.prefersReducedMotion": 1, "network.dns.disabled": True, "network.proxy.type": 0}
_KEYS = {
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Escape": "\ue00c",
    "Space": " ",
    "PageUp": "\ue00e",
    "PageDown": "\ue00f",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}
_MIDDLE = """selector => {
    const found = [...document.querySelectorAll(selector)].find(each => each.checkVisibility());
    found.scrollIntoView({block: "nearest"});
    const box = found.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2] }"""


@contextmanager
def running(program, profile):
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--remote-debugging-port=0", "--profile"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "errors": "replace"}
    with subprocess.Popen([*command, profile], **pipes) as process:
        try:
            said = (re.search(r"BiDi listening on (ws://\S+)", line) for line in process.stderr)
            found = next(filter(None, said), None)
            assert found, f"{program} didn't start."
            Thread(target=process.stderr.read, daemon=True).start()  # or a full pipe would stop it
            options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1", "localhost"]}
            with closing(websocket.create_connection(f"{found[1]}/session", **options)) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.events = socket, count(), []
        self.ask("session.new", capabilities={})
        heard = ["log.entryAdded", "network.beforeRequestSent", "browsingContext.userPromptOpened"]
        self.ask("session.subscribe", events=heard)

    def ask(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv()))["type"] == "event":
            self.events.append(message["params"])
        assert message["type"] == "success", message
        return message["result"]

    @contextmanager
    def tab(self):
        """It shares no storage with another. It fails on any console message, dialog or request."""
        user = self.ask("browser.createUserContext")["userContext"]
        tab = Tab(self, self.ask("browsingContext.create", type="tab", userContext=user)["context"])
        self.events.clear()
        yield tab
        self.ask("browser.removeUserContext", userContext=user)
        trouble = (each.get("request", {}).get("url") or str(each) for each in self.events)
        assert [each for each in trouble if not each.startswith(("file:", "data:"))] == []


class Tab:
    def __init__(self, firefox, context):
        self._firefox, self._context = firefox, context
        self.keyboard = SimpleNamespace(press=self._press, type=lambda text: self._keys(*text))
        self.mouse = SimpleNamespace(
            move=lambda x, y: self._point(_move(x, y)),
            down=lambda: self._point(_DOWN),
            up=lambda: self._point(_UP),
        )

    def _ask(self, method, **params):
        return self._firefox.ask(method, context=self._context, **params)

    def goto(self, url):
        self._ask("browsingContext.navigate", url=url, wait="complete")

    def reload(self):
        self._ask("browsingContext.reload", wait="complete")

    def set_viewport_size(self, viewport):
        self._ask("browsingContext.setViewport", viewport=viewport)

    def screenshot(self, path):
        path.write_bytes(b64decode(self._ask("browsingContext.captureScreenshot")["data"]))

    def evaluate(self, code, argument=None):
        """`code` is an expression, or a function of the argument."""
        value = f"typeof it == 'function' ? it({json.dumps(argument)}) : it"
        expression = f"(async it => JSON.stringify(await ({value}) ?? null))({code})"
        target = {"context": self._context}
        done = self._firefox.ask(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return json.loads(done["result"]["value"])

    def click(self, selector):
        """Releasing first keeps two clicks in one place from making a double click."""
        self._ask("input.releaseActions")
        self._point(_move(*self.evaluate(_MIDDLE, selector)), _DOWN, _UP)

    def dblclick(self, selector):
        self._ask("input.releaseActions")
        self._point(_move(*self.evaluate(_MIDDLE, selector)), _DOWN, _UP, _DOWN, _UP)

    def _point(self, *actions):
        self._ask("input.performActions", actions=[_device("pointer", actions)])

    def _press(self, chord):
        keys = [_KEYS.get(name, name) for name in chord.split("+")]
        self._strike([*(("keyDown", key) for key in keys), *(("keyUp", key) for key in keys)])

    def _keys(self, *keys):
        self._strike([(way, key) for key in keys for way in ("keyDown", "keyUp")])

    def _strike(self, strokes):
        actions = [{"type": way, "value": key} for way, key in strokes]
        self._ask("input.performActions", actions=[_device("key", actions)])


_DOWN, _UP = ({"type": way, "button": 0} for way in ("pointerDown", "pointerUp"))


def _move(x, y):
    return {"type": "pointerMove", "x": round(x), "y": round(y)}


def _device(kind, actions):
    return {"type": kind, "id": kind, "actions": actions}
