"""Saves a figure in the format that its name ends with, or copies it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr
from willviz.storage.writing import write_atomically
from willviz.ui.dialogs.dialog import ask_for_file
from willviz.ui.figures.figure import Figure

Tell = Callable[[str, bool], None]  # takes the news, and whether it is a problem

_HIDES_NOTES = Later(
    "Your private notes are hidden, unless you tick File ▸ Export ▸ Include private notes."
)

_FORMATS = {".png": Figure.png, ".svg": Figure.svg, ".pdf": Figure.pdf}
_KINDS = ";;".join(f"{suffix[1:].upper()} (*{suffix})" for suffix in _FORMATS)


def copy(figure: Figure, tell: Tell) -> None:
    data = QMimeData()
    data.setImageData(figure.image())
    data.setData("image/svg+xml", figure.svg())
    QGuiApplication.clipboard().setMimeData(data)
    tell(
        with_remark(
            tr("Copied “{title}”. Paste it into a slide.", title=figure.title), figure.hides_notes
        ),
        False,
    )


def with_remark(news: str, hides_notes: bool) -> str:
    return sentences(news, _HIDES_NOTES()) if hides_notes else news


def save(parent: QWidget, figure: Figure, suggest: Callable[[str, str], Path], tell: Tell) -> None:
    def write(path: Path) -> None:
        try:
            if (encode := _FORMATS.get(path.suffix.lower())) is None:
                raise Refusal(
                    tr(
                        "A figure's name must end in .png, .svg or .pdf, not {suffix}.",
                        suffix=path.suffix,
                    )
                )
            write_atomically(path, encode(figure))
        except Refusal as refusal:
            tell(str(refusal), True)
        else:
            tell(with_remark(tr("Saved {name}.", name=path.name), figure.hides_notes), False)

    where = suggest(".png", figure.title.replace("'", ""))
    ask_for_file(parent, tr("Save a figure"), _KINDS, write, where)
