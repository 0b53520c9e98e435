"""An experiment's job. It loads a model of its own, so the chat's cache is never touched."""

from dataclasses import dataclass, replace
from typing import Any

from willviz.experiments.experiment import Experiment
from willviz.worker.engine_start import Opener
from willviz.worker.jobs import Emit, sparingly
from willviz.worker.protocol import Loaded, Setup

_LEAST_CONTEXT = 256  # llama.cpp makes no smaller cache


@dataclass(frozen=True)
class Trial:
    result: Any


def conduct(emit: Emit, opener: Opener, setup: Setup, experiment: Experiment[Any]) -> None:
    """Emits Loaded and then each Trial, with words on what the model is doing in between."""
    with opener(replace(setup, context=max(experiment.context, _LEAST_CONTEXT))) as engine:
        emit(Loaded(engine.info, engine.context))
        for result in experiment.run(engine, sparingly(emit, 0.25)):
            emit(Trial(result))
