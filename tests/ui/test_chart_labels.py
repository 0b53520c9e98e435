"""pyqtgraph leaves out a label that doesn't fit, and some systems' fonts are wide."""

import pytest
from PySide6.QtGui import QFont, QImage, QPainter
from PySide6.QtWidgets import QWidget

from willviz.ui.drawing import theme
from willviz.ui.experiments import plots
from willviz.ui.experiments.chart import Chart


@pytest.mark.parametrize("spacing", [100, 130])
@pytest.mark.parametrize(("draw", "rows"), [(plots.draw_policies, 5), (plots.draw_wiping, 4)])
def test_every_row_has_its_name_in_any_font(qtbot, monkeypatch, draw, rows, spacing):
    def wide(*args, usual=theme.font, **options):
        font = QFont(usual(*args, **options))
        font.setLetterSpacing(QFont.SpacingType.PercentageSpacing, spacing)
        return font

    monkeypatch.setattr(theme, "font", wide)
    qtbot.addWidget(parent := QWidget())  # as in the window, the chart itself is never closed
    (chart := Chart()).setParent(parent)
    chart.resize(900, 380)
    parent.show()
    chart.show_plot(lambda chart: draw(chart, None, []))
    image = QImage(9, 9, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.setFont(theme.font(13, bold=True))
        *_, labels = chart.getItem(0, 0).getAxis("left").generateDrawSpecs(painter)
    assert len(labels) == rows
