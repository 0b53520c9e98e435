"""Chooses the accelerator and the number of threads, where the user leaves them to willviz."""

import os
import platform
import subprocess

import psutil

from willviz.engine.llama import native
from willviz.storage.preferences import Device

_MOST_USEFUL = 8  # threads; small models gain nothing from more


def accelerator(device: Device) -> str | None:
    """On an Intel Mac, Metal loads and then often writes nonsense, so it must be asked for."""
    intel_mac = (platform.system(), platform.machine()) == ("Darwin", "x86_64")
    return None if device == "cpu" or (device == "auto" and intel_mac) else native.gpu_backend()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_threads() -> int:
    physical = _performance_cores() or psutil.cpu_count(logical=False) or 1
    return min(max(physical, 2), usable_cores(), _MOST_USEFUL)


def _performance_cores() -> int:
    """On Apple Silicon, where every thread would wait for one on an efficiency core. Else 0."""
    if platform.system() != "Darwin":
        return 0
    command = ["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"]
    return int(subprocess.run(command, capture_output=True, text=True).stdout or 0)
