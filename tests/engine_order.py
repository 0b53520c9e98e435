"""An install whose engine is still due, with a stand-in for the set-up that a test can steer."""

import json
import os
import sys

from willviz.worker import engine_build

_SET_UP = """
import json, os, pathlib, sys, threading, time
order, outcome, pid = map(pathlib.Path, sys.argv[1:])
pid.write_text(str(os.getpid()))
threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
print(json.dumps({"stage": "Compiling llama.cpp", "share": 0.4}), flush=True)
while not outcome.exists():
    time.sleep(0.01)
problem = outcome.read_text()
outcome.unlink()
print(json.dumps({"problem": problem}), flush=True) if problem else order.unlink()
os._exit(bool(problem))
"""
_IN_CHILDREN = """
import pathlib
from willviz.worker import engine_build
engine_build.order = lambda: pathlib.Path({order!r})
"""


class EngineOrder:
    def __init__(self, folder, monkeypatch):
        folder.mkdir()
        self.path, self._outcome, self._pid = (folder / name for name in ("order", "end", "pid"))
        command = [sys.executable, "-I", "-c", _SET_UP, self.path, self._outcome, self._pid]
        self.path.write_text(json.dumps({"version": 1, "command": list(map(str, command))}))
        monkeypatch.setattr(engine_build, "order", lambda: self.path)
        (folder / "sitecustomize.py").write_text(_IN_CHILDREN.format(order=str(self.path)), "utf-8")
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))

    @property
    def pid(self):
        """The last set-up's, or None if none was started."""
        return int(self._pid.read_text()) if self._pid.exists() else None

    def end(self, problem=""):
        (draft := self._outcome.with_suffix(".part")).write_text(problem)
        draft.rename(self._outcome)
