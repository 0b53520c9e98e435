"""A wait beside its floor, which is the work that no program could avoid."""

from collections.abc import Callable, Iterable
from time import perf_counter
from typing import NamedTuple, TypedDict


class Floor(NamedTuple):
    work: str
    seconds: float


class Timing(TypedDict):
    interface: str
    feature: str
    input: str
    seconds: float
    floor: str
    floor_seconds: float


def timing(interface: str, feature: str, input: str, seconds: float, floor: Floor) -> Timing:
    return Timing(
        interface=interface,
        feature=feature,
        input=input,
        seconds=seconds,
        floor=floor.work,
        floor_seconds=floor.seconds,
    )


def timed(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def ranked(timings: Iterable[Timing]) -> list[Timing]:
    """The longest wait beyond its floor comes first."""
    return sorted(timings, key=lambda row: row["floor_seconds"] - row["seconds"])
