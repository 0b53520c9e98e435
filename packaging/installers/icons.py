"""The icon, in each system's format."""

from pathlib import Path

from installers.tools import ROOT

SOURCE = ROOT / "resources" / "icon.svg"
_SIDE = 1024


def draw(folder: Path) -> None:
    from PIL import Image
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(_SIDE, _SIDE, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(SOURCE)).render(painter)
    folder.mkdir()
    image.save(str(folder / "large.png"))
    with Image.open(folder / "large.png") as large:
        large.resize((256, 256)).save(folder / "willviz.png")
        large.save(folder / "willviz.ico")
        large.save(folder / "willviz.icns")
