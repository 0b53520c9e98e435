"""A cache that belongs to a value, so that it goes with it and no two chats compete for it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_MOST = 2  # results for one value and function


class _Results(dict[object, object]):
    def __reduce__(self) -> tuple[object, ...]:
        return _Results, ()  # another process works them out for itself


def cached_on_first(function: F) -> F:
    """Keeps a pure function's newest results on its first argument, by the other arguments."""
    name = f"{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def cached(owner: object, *others: object) -> object:
        results = vars(owner).get(name, {})
        if others not in results:
            # It is replaced and never changed, because another thread may be reading it.
            newest = [*results.items(), (others, function(owner, *others))][-_MOST:]
            results = vars(owner)[name] = _Results(newest)
        return results[others]

    return cast(F, cached)
