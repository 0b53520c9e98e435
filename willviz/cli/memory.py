"""willviz memory"""

import textwrap
from pathlib import Path

import click

from willviz.cli import options, terminal
from willviz.cli.terminal import paint, show
from willviz.core.units import plural
from willviz.exports.branch import byline
from willviz.storage import originals
from willviz.storage.notes import backup
from willviz.storage.notes import store as notes
from willviz.storage.notes.database import SetAside


@click.group()
def memory() -> None:
    """List, add, delete, back up and restore notes.

    Notes are kept outside the model, and reach it only as text in a prompt: see --memory.
    """


@memory.command("list")
@options.as_json
def list_notes(as_json: bool) -> None:
    """List the notes, oldest first."""
    kept = notes.load()
    if as_json:
        terminal.show_json([backup.record(note) for note in kept])
        return
    for note in kept:
        about = paint(f" · {byline(note.author, note.created)}", dim=True)
        show(paint(str(note.id), bold=True), about)
        show(textwrap.indent(terminal.harmless(note.text), "  "))
    if not kept:
        show("There are no notes. Add one with: willviz memory add TEXT")


@memory.command()
@click.argument("text")
@options.as_json
def add(text: str, as_json: bool) -> None:
    """Add a note."""
    try:
        note = notes.add(options.typed(text), "user")
    except SetAside as damage:
        terminal.tell(f"Warning: {damage}")
        [note] = damage.added
    terminal.show_result(as_json, backup.record(note), f"Saved note {note.id}.")


@memory.command()
@click.argument("id", type=int)
@options.as_json
def delete(id: int, as_json: bool) -> None:
    """Delete a note, by the ID that `list` shows."""
    notes.delete(id)
    terminal.show_result(as_json, {"deleted": id}, f"Deleted note {id}.")


@memory.command()
@click.argument("out", type=options.PATH)
@options.force
@options.as_json
def export(out: Path, force: bool, as_json: bool) -> None:
    """Back the notes up as JSON."""
    # The store itself is refused below, whatever the options.
    originals.check(out, force or originals.same_file(out, notes.path()))
    count = notes.export(out)
    terminal.show_result(
        as_json, {"path": str(out), "notes": count}, f"Wrote {plural(count, 'note')} to {out}."
    )


@memory.command("import")
@click.argument("file", type=options.PATH)
@options.as_json
def restore(file: Path, as_json: bool) -> None:
    """Add the notes of a backup that aren't here already."""
    try:
        count = notes.restore(file)
    except SetAside as damage:
        terminal.tell(f"Warning: {damage}")
        count = len(damage.added)
    terminal.show_result(as_json, {"added": count}, f"Added {plural(count, 'note')}.")
