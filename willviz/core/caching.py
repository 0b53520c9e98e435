"""A cache that belongs to a value, so that it goes with it and no two chats compete for it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from willviz.core import language

F = TypeVar("F", bound=Callable[..., Any])

_MOST = 2  # results for one value and function


class _Results(dict[object, object]):
    def __reduce__(self) -> tuple[object, ...]:
        return _Results, ()  # another process works them out for itself


def cached_on_first(function: F) -> F:
    """Keeps a pure function's newest results on its first argument, by the other arguments.

    A result may hold words, so the language counts as an argument.
    """
    name = f"{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def cached(owner: object, *others: object, **named: object) -> object:
        results, key = vars(owner).get(name, {}), (language.current(), *others, *named.items())
        if key not in results:
            # It is replaced and never changed, because another thread may be reading it.
            newest = [*results.items(), (key, function(owner, *others, **named))][-_MOST:]
            results = vars(owner)[name] = _Results(newest)
        return results[key]

    return cast(F, cached)
