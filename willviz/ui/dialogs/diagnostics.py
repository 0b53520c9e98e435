"""What a bug report needs to know. It holds no chat, note or path, so it is safe to post.

It is for whoever reads the report, and so is always in English.
"""

import os
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from PySide6.QtCore import QSysInfo, qVersion
from PySide6.QtGui import QGuiApplication

from willviz import __version__
from willviz.app.state import State
from willviz.core.language import current
from willviz.storage import error_log
from willviz.storage.models import catalog

_ERRORS = 3


def describe(state: State | None) -> str:
    screen = QGuiApplication.primaryScreen()
    size = screen.size()
    facts = {
        "willviz": f"{__version__}, {'installer' if hasattr(sys, 'frozen') else 'from source'}",
        "System": " ".join([QSysInfo.prettyProductName(), *platform.libc_ver()]).strip(),
        "Processor": f"{_processor()}, {platform.machine()}, {os.cpu_count()} threads",
        "Memory": f"{psutil.virtual_memory().total / 2**30:.1f} GiB",
        "Python": platform.python_version(),
        "Qt": f"{qVersion()} on {QGuiApplication.platformName()}",
        "Screen": f"{size.width()}×{size.height()} at {screen.devicePixelRatio():.0%}",
        "Language": current().tag,
        **(_engine(state) if state else {}),
    }
    lines = [f"{name}: {value}" for name, value in facts.items()]
    errors = error_log.latest(_ERRORS)
    return "\n\n".join(["\n".join(lines), "Last errors:" if errors else "No errors.", *errors])


def copy(state: State | None) -> None:
    QGuiApplication.clipboard().setText(describe(state))


def _processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return platform.processor() or "unknown"


def _engine(state: State) -> dict[str, str]:
    info, settings = state.engine.info, state.settings
    facts = {"Engine": str(state.engine.status)}
    if info:
        facts["Model"] = f"{info.name} {info.quantization}, {info.fingerprint}"
        facts["Runs on"] = info.backend
        entry = catalog.find(state.engine.setup.model)
        if entry and entry.installed and not info.recorded and catalog.published_as(entry.path):
            facts["Model's file"] = "the publisher's GGUF"  # which the fingerprint doesn't tell
    facts["Settings"] = (
        f"budget {settings.budget}, reserve {settings.reserve}, policy {settings.policy},"
        f" cache {settings.cache}, memory {settings.memory}, history {settings.history},"
        f" tools {settings.tools}, scratchpad {settings.think}"
    )
    return facts
