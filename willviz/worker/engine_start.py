"""Starts the engine in its process. The window imports this too, so slow imports are put off."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING

from willviz.storage.models import catalog
from willviz.worker import protocol as m
from willviz.worker.process import Line, as_refusal

if TYPE_CHECKING:
    from willviz.engine.interface import Engine

Opener = Callable[[m.Setup], AbstractContextManager["Engine"]]


def open_llama(setup: m.Setup) -> AbstractContextManager["Engine"]:
    path = catalog.locate(setup.model)
    from willviz.engine.llama import model as llama  # loads llama.cpp, so only in the child

    return llama.load(path, setup.context, setup.template, crashed=not setup.gpu)


def serve(line: Line, opener: Opener, setup: m.Setup) -> None:
    with ExitStack() as opened:
        try:
            engine = opened.enter_context(opener(setup))
        except Exception as error:
            line.send(m.LoadFailed(as_refusal(error)))
            return
        line.send(m.Loaded(engine.info, engine.context, engine.template.json_calls))
        from willviz.worker.engine_loop import EngineLoop

        EngineLoop(line, engine).run()
