"""Readers refuse with a cause alone. This makes it a sentence that names the source."""

from collections.abc import Iterator
from contextlib import contextmanager

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.formats.importers.results import Unclear

PASTED = "the pasted text"


def sentence(source: str, cause: object) -> str:
    return encodable(f"Can't import {source}: {cause}.")


@contextmanager
def named(source: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        kind = Unclear if isinstance(refusal, Unclear) else Refusal
        raise kind(sentence(source, refusal)) from None
