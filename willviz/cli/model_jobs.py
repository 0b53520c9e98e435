"""Finds the model that a command names, and runs a job on it."""

import os.path
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from willviz.cli import terminal
from willviz.cli.engine_work import JobInput, ModelWarnings
from willviz.core.errors import Refusal
from willviz.core.prompt.fitter import TooLong
from willviz.storage.models import catalog
from willviz.storage.models.hub import hub_path
from willviz.worker import jobs

T = TypeVar("T")


def locate(name: str | None) -> Path:
    """Never downloads: a missing model is refused with the command that gets it."""
    name = catalog.default() if name is None else name
    downloaded = hub_path(name)
    if downloaded and not (os.path.lexists(name) or os.path.lexists(downloaded)):
        raise catalog.NotDownloaded(
            f"Can't open the model {name}: no such file. If it is on Hugging Face,"
            f" get it with: willviz models get {name}"
        )
    return catalog.locate(name)


def run(
    job: Callable[..., T],
    inputs: JobInput,
    *args: Any,
    on_news: jobs.Emit = lambda _: None,
    stop: Callable[[], bool] = lambda: False,
) -> T:
    """Prints the model's warnings. Whatever goes wrong with the model, the refusal names it."""

    def hear(news: object) -> None:
        if isinstance(news, ModelWarnings):
            for warning in news.warnings:
                terminal.tell(f"Warning: {warning}")
        else:
            on_news(news)

    try:
        return jobs.run(job, inputs, *args, on_news=hear, stop=stop)
    except Refusal as refusal:
        if isinstance(refusal, TooLong) or inputs.model.name in str(refusal):
            raise
        raise Refusal(f"{inputs.model.name}: {refusal}") from refusal
