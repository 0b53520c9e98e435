"""Runs a model's chat template, which is a stranger's program, in a sandbox and on a clock."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from willviz.core.errors import Refusal

SECONDS_ALLOWED = 3.0
_LONGEST_PRODUCT = 10**7


class TemplateFailed(Refusal):
    pass


class TemplateTimedOut(TemplateFailed):
    pass


class _Generation(Extension):
    """Some templates mark the assistant's text for training with {% generation %}."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})
    deadline = 0.0

    def check_clock(self) -> None:
        if time.thread_time() > self.deadline:
            raise TemplateTimedOut(f"it timed out after {SECONDS_ALLOWED:g} seconds")

    def clocked(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.check_clock()
            yield item

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.check_clock()
        return super().call(context, obj, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        # One such operation can outlast any clock, or fill the memory.
        a, b = (abs(v) if isinstance(v, int | float) else len(v) for v in (left, right))
        if (a > 1 and b > 64) if operator == "**" else (a * b > _LONGEST_PRODUCT):
            raise TemplateFailed("it asks for an enormous value")
        return super().call_binop(context, operator, left, right)


def _raise_exception(message: str) -> None:
    raise TemplateFailed(str(message))


def _tojson(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    # Jinja's own filter sorts keys and escapes HTML; the models were trained with neither.
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


class Program:
    """A compiled template. One thread at a time may render it."""

    def __init__(self, source: str) -> None:
        self._environment = environment = _Environment(
            trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _Generation]
        )
        environment.filters.update(tojson=_tojson, clocked=environment.clocked)
        environment.globals["raise_exception"] = _raise_exception
        # Constants are folded while compiling, outside the clock.
        environment.optimized = False
        try:
            tree = environment.parse(source)
            for loop in list(tree.find_all(nodes.For)):
                loop.iter = nodes.Filter(loop.iter, "clocked", [], [], None, None)
            tree.set_environment(environment)
            self._template = environment.from_string(tree)
        except Exception as error:
            line = getattr(error, "lineno", None)
            raise TemplateFailed(f"{error}{f' (line {line})' if line else ''}") from error

    def render(self, variables: Mapping[str, Any]) -> str:
        self._environment.deadline = time.thread_time() + SECONDS_ALLOWED
        try:
            return self._template.render(variables)
        except TemplateFailed:
            raise
        except Exception as error:
            raise TemplateFailed(str(error) or type(error).__name__) from error
