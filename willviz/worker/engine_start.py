"""Starts the engine in its process. The window imports this too, so slow imports are put off."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, cast

from willviz.storage import processor
from willviz.storage.models import catalog
from willviz.worker import engine_build
from willviz.worker import protocol as m
from willviz.worker.process import ParentLine, as_refusal

if TYPE_CHECKING:
    from willviz.engine.interface import Engine

Opener = Callable[[m.Setup], AbstractContextManager["Engine"]]


def open_llama(setup: m.Setup) -> AbstractContextManager["Engine"]:
    path = catalog.locate(setup.model)
    engine_build.require()
    from willviz.engine.llama import model as llama  # loads llama.cpp, so only in the child
    from willviz.engine.template import sandbox

    sandbox.start()
    if not setup.context:  # a session gives such an engine only `Count` and `Fit`
        return cast(AbstractContextManager["Engine"], llama.load_tokenizer(path, setup.template))
    return llama.load(path, setup.context, setup.template, crashed=not setup.gpu)


def serve(line: ParentLine, opener: Opener, setup: m.Setup) -> None:
    chosen = {processor.DEVICE: setup.device, processor.THREADS: setup.threads}
    os.environ.update({name: str(value) for name, value in chosen.items() if value is not None})
    with ExitStack() as opened:
        try:
            engine = opened.enter_context(opener(setup))
        except Exception as error:
            line.send(m.Done(m.LOADING, as_refusal(error)))
            return
        loaded = m.Loaded(engine.info, engine.context, engine.template.json_calls)
        line.send(m.News(m.LOADING, loaded))
        line.send(m.Done(m.LOADING))
        from willviz.worker.engine_loop import EngineLoop

        EngineLoop(line, engine).run()
