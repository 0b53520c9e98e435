"""Delivers the engine's events to the controller on the UI thread, once a frame."""

import os
import time

from PySide6.QtCore import QElapsedTimer, QObject, Qt, Signal

from willviz.app.controller import Controller
from willviz.app.workspace import Workspace
from willviz.ui.widgets.controls import timer

# Painting takes a core from the model, so events are batched between frames.
_FRAME_MS = 66
# With no core to spare, all of the model's threads wait for a frame, so frames are spaced out
# until they take this share of the time.
_SHARE, _LONGEST_FRAME_MS = 0.03, 250
_SPARE_CORES_FROM = 5
_ALL_CORES_TAKEN_UP_TO = 2


def beside_the_model(frame_ms: int) -> int:
    """The pace of an animation that plays during a call, whose frames the model may wait for."""
    return _FRAME_MS if (os.cpu_count() or 1) <= _ALL_CORES_TAKEN_UP_TO else frame_ms


class FrameTimer(QObject):
    _woken = Signal()

    def __init__(self, parent: QObject, controller: Controller | Workspace) -> None:
        super().__init__(parent)
        self._controller = controller
        self._crowded = (os.cpu_count() or 1) < _SPARE_CORES_FROM
        self._pause, self._cpu = _FRAME_MS, time.thread_time()
        self._frame = timer(self, 0, self._pump)
        self._since_frame = QElapsedTimer()
        self._since_frame.start()
        self._woken.connect(self._schedule, Qt.ConnectionType.QueuedConnection)
        self._due = False  # a frame has been asked for, so more events needn't wake this thread
        controller.wake = self._wake

    def _wake(self) -> None:
        if not self._due:
            self._due = True
            self._woken.emit()

    def stop(self) -> None:
        self._frame.stop()
        self._controller.wake = lambda: None

    def _schedule(self) -> None:
        if not self._frame.isActive():
            pause = self._pause if self._controller.state.pending else 0
            self._frame.start(max(0, pause - self._since_frame.elapsed()))

    def _pump(self) -> None:
        self._due = False
        self._since_frame.restart()
        spent, self._cpu = time.thread_time() - self._cpu, time.thread_time()
        if self._crowded and self._controller.state.pending:
            wanted = min(_LONGEST_FRAME_MS, max(_FRAME_MS, 1000 * spent / _SHARE))
            self._pause = round((self._pause + wanted) / 2)
        self._controller.pump()
