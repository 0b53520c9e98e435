"""willviz models"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from willviz.cli import options, terminal
from willviz.cli.terminal import paint, show, wrapped
from willviz.core.units import megabytes
from willviz.session.engine_wait import wait_for_engine
from willviz.session.files import locate
from willviz.session.status import Status
from willviz.storage import paths
from willviz.storage.models import catalog, discovery, install
from willviz.worker import jobs


@click.group()
def models() -> None:
    """List, get, find and remove models."""


@models.command("list")
@options.as_json
def list_models(as_json: bool) -> None:
    """List the models that willviz can get, and the GGUF files that it finds."""
    entries, others = catalog.entries(), discovery.discover()
    if as_json:
        terminal.show_json([*map(_entry_record, entries), *map(_found_record, others)])
        return
    width = max(len(entry.name) for entry in entries) + 2
    for entry in entries:
        state = (
            paint(f"ready, {megabytes(entry.size)}", "green")
            if entry.installed
            else f"not downloaded ({entry.download_words} to get)"
        )
        default = " · the default" if entry.name == catalog.default() else ""
        show(paint(entry.name.ljust(width), bold=True), state, default)
        facts = f"{entry.quantization} · {entry.licence} · {entry.about}"
        show(" " * width, paint(facts, dim=True))
        recall, speed = (figure or catalog.NOT_MEASURED() for figure in (entry.recall, entry.speed))
        show(" " * width, paint(f"Recall: {recall} · Speed: {speed}", dim=True))
    show("\n", wrapped(catalog.ABOUT_THE_FIGURES()))
    if others:
        show("\nAlso on this machine; give the path to --model:")
    for other in others:
        show(paint(other.title, bold=True), f" · {megabytes(other.size)} · {other.where}")
        show("  ", str(other.path))
        if other.problem:
            show("  ", paint(other.problem, "red"))
    show(f"\nModels are kept in {paths.models()}")


@models.command()
@click.argument("name")
@options.as_json
def get(name: str, as_json: bool) -> None:
    """Download a model, and print its path.

    NAME is one from `willviz models list`, or owner/repo/file.gguf on Hugging Face.
    """
    path = install.path_of(name)
    if path.is_file():
        terminal.tell(f"{name} is already here.")
    else:
        if entry := catalog.find(name):
            terminal.tell(
                f"Getting {entry.title} ({entry.licence}) from {entry.source}."
                f" The download is {entry.download_words}, and {megabytes(entry.size)} is kept."
            )
        try:
            path = _get(name)
        except install.NeedsQuantizer:
            wait_for_engine()
            path = _get(name)
    terminal.show_result(as_json, {"path": str(path)}, str(path))


def _get(name: str) -> Path:
    with Status() as status:
        return jobs.run(jobs.get_model, name, heard=_ProgressLine(status).update)


@models.command("path")
@click.argument("name")
@options.as_json
def path_of(name: str, as_json: bool) -> None:
    """Print the path of a model's file."""
    path = str(locate(name))
    terminal.show_result(as_json, {"path": path}, path)


@models.command()
@click.argument("name")
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Delete a model from willviz's own folder."""
    removed = install.remove(name)
    words = f"Removed {name}." if removed else f"{name} wasn't here, so nothing was removed."
    terminal.show_result(as_json, {"removed": removed}, words)


class _ProgressLine:
    """Shows progress in one line on a terminal. A log gets a line for each quarter of a stage."""

    def __init__(self, status: Status) -> None:
        self._status, self._told = status, ("", 0)

    def update(self, progress: install.InstallProgress) -> None:
        share = progress.share
        text = f"{progress.stage}: {share:.0%} of {megabytes(progress.total)}"
        self._status.set(", ".join(filter(None, [text, progress.left])))
        if not self._status.live and (quarter := (progress.stage, int(share * 4))) != self._told:
            self._told = quarter
            terminal.tell(text)


def _entry_record(entry: catalog.CatalogModel) -> dict[str, Any]:
    return {
        "name": entry.name,
        "title": entry.title,
        "installed": entry.installed,
        "path": str(entry.path),
        "size": entry.path.stat().st_size if entry.installed else entry.size,
        "where": "catalog",
        "default": entry.name == catalog.default(),
        "download_size": entry.download_size,
        "quantization": entry.quantization,
        "licence": entry.licence,
        "source": entry.source,
        "recall": entry.recall and asdict(entry.recall),
        "speed": entry.speed and asdict(entry.speed),
    }


def _found_record(other: discovery.Found) -> dict[str, Any]:
    return {
        "name": str(other.path),
        "title": other.title,
        "installed": True,
        "path": str(other.path),
        "size": other.size,
        "where": other.where,
        "default": False,
        "problem": other.problem or None,
    }
