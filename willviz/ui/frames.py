"""Runs a controller's mail on the window's thread."""

from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from willviz.app.controller import Controller

# Painting takes a core from the model, so the engine's news is gathered up between frames.
_FRAME_MS = 66


class Frames(QObject):
    _woken = Signal()

    def __init__(self, parent: QObject, controller: Controller) -> None:
        super().__init__(parent)
        self._controller = controller
        self._frame = QTimer(self, singleShot=True)
        self._frame.timeout.connect(self._pump)
        self._since_frame = QElapsedTimer()
        self._since_frame.start()
        self._woken.connect(self._schedule, Qt.ConnectionType.QueuedConnection)
        controller.wake = self._woken.emit

    def stop(self) -> None:
        self._frame.stop()
        self._controller.wake = lambda: None

    def _schedule(self) -> None:
        if not self._frame.isActive():
            pause = _FRAME_MS if self._controller.state.live else 0
            self._frame.start(max(0, pause - self._since_frame.elapsed()))

    def _pump(self) -> None:
        self._since_frame.restart()
        self._controller.pump()
