"""The inside of the sandbox: the process that runs chat templates, and the jobs that it does."""

import faulthandler
import json
import os
import pickle
import re
import sys
import time
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import Any

from jinja2 import Template, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from willviz.core.errors import Refusal

MOST_BYTES = 500_000_000
_OWN_CHARACTERS, _TIMES_THE_CHAT = 50_000, 5
_LONGEST_CAUSE = 300


class TemplateFailed(Refusal):
    """A template can't be compiled, or won't render a chat."""


class TemplateOverLimit(TemplateFailed):
    """A template was stopped for the time, the memory or the amount of text that it took."""


def out_of_memory(limit: int) -> TemplateOverLimit:
    return TemplateOverLimit(f"it needs more than {limit // 10**6} MB of memory")


class _Generation(Extension):
    """Some templates mark the assistant's text for training with {% generation %}."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


class _Environment(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Jinja's own check is slow for a namespace, which some templates read in nested loops.
        if type(obj) is Namespace:
            return not attr.startswith("_")
        return super().is_safe_attribute(obj, attr, value)


def _raise_exception(message: str) -> None:
    raise TemplateFailed(str(message))


def _tojson(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    # Jinja's own filter sorts keys and escapes HTML; the models were trained with neither.
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


@lru_cache(maxsize=32)
def _compiled(source: str) -> Template:
    environment = _Environment(
        trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _Generation]
    )
    environment.filters["tojson"] = _tojson
    environment.globals["raise_exception"] = _raise_exception
    return environment.from_string(source)


def render(source: str, variables: Mapping[str, Any]) -> str:
    """The template's text. Its length is limited, because it is tokenized outside the sandbox."""
    text = _compiled(source).render(variables)
    if len(text) > _OWN_CHARACTERS:
        most = _OWN_CHARACTERS + _TIMES_THE_CHAT * len(json.dumps(variables, default=str))
        if len(text) > most:
            raise TemplateOverLimit(f"it writes more than {most:,} characters for this chat")
    return text


def align(positions: list[int], old: str, new: str) -> list[int]:
    """Positions in one rendering, moved to a nearly equal one. A template can make this slow."""
    before, after = (re.findall(r"[^\n<>\[\]]+|.", text, re.DOTALL) for text in (old, new))
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (before, after))
    runs = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    run_starts = [old_at[run[1]] for run in runs]
    moved = []
    for position in positions:
        _, first, _, low, high = runs[bisect_right(run_starts, position) - 1]
        moved.append(min(new_at[low] + position - old_at[first], new_at[high]))
    return moved


def _failure(error: Exception) -> TemplateFailed:
    if isinstance(error, MemoryError):
        return out_of_memory(MOST_BYTES)
    kind = TemplateOverLimit if isinstance(error, TemplateOverLimit) else TemplateFailed
    line = getattr(error, "lineno", None)
    cause = str(error)[:_LONGEST_CAUSE] or "it gives no reason"
    return kind(f"{cause} (line {line})" if line else cause)


def serve() -> None:
    """Does jobs until standard input closes. Each answer carries the processor time so far."""
    if sys.platform == "linux":
        import resource

        # The parent watches the memory everywhere, but here the system can refuse it outright.
        with suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    with os.fdopen(0, "rb") as jobs, os.fdopen(1, "wb") as answers, suppress(EOFError):
        answer: object = os.getpid()
        while True:
            pickle.dump((answer, time.process_time()), answers)
            answers.flush()
            try:
                job, args, seconds = pickle.load(jobs)
            except MemoryError:
                pickle.dump((out_of_memory(MOST_BYTES), time.process_time()), answers)
                return
            # If the parent is killed, this ends a runaway job, even one deep inside C code.
            faulthandler.dump_traceback_later(seconds, file=2, exit=True)
            try:
                answer = job(*args)
            except Exception as error:
                answer = _failure(error)
            faulthandler.cancel_dump_traceback_later()
