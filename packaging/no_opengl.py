"""Stands in the bundle for Qt's OpenGL modules, which take 10 MB.

pyqtgraph imports them and derives a class from this one, but uses them only when asked to.
"""


class QOpenGLWidget:
    def __init__(self, *_: object) -> None:
        raise RuntimeError("The installers leave OpenGL out: see packaging/installers/trimming.py")
