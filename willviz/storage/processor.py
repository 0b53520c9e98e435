"""Where the user wants the model to run: on the CPU or on Metal, and on how many threads.

The options and the environment come before settings.json. Child processes read the same two places.
"""

import os
from typing import NamedTuple, cast, get_args

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.storage import preferences
from willviz.storage.preferences import MOST_THREADS, Device

DEVICE, THREADS = "WILLVIZ_DEVICE", "WILLVIZ_THREADS"


class Processor(NamedTuple):
    device: Device = "auto"
    threads: int = 0  # 0 leaves the number to willviz


def chosen() -> Processor:
    stored = preferences.load()
    device = os.environ.get(DEVICE, "").strip().lower() or stored.device
    threads = os.environ.get(THREADS, "").strip() or str(stored.threads)
    if device not in get_args(Device):
        raise Refusal(
            tr(
                "{variable} is {value}, which isn't auto, cpu or metal.",
                variable=DEVICE,
                value=repr(device),
            )
        )
    if threads not in map(str, range(MOST_THREADS + 1)):
        raise Refusal(
            tr(
                "{variable} is {value}, which isn't a number from 0 to {most}.",
                variable=THREADS,
                value=repr(threads),
                most=MOST_THREADS,
            )
        )
    return Processor(cast(Device, device), int(threads))


def use(processor: Processor) -> None:
    """For the models that this run loads from now on."""
    os.environ[DEVICE], os.environ[THREADS] = processor.device, str(processor.threads)
