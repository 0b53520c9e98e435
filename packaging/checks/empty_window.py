"""The yardstick for starting up: a window that holds one empty plot."""

import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

app = QApplication([])
window = pg.PlotWidget(background="w")
window.resize(1366, 768)
window.show()
app.exec()
