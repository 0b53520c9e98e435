"""The words of the pane of recorded calls."""

from willviz.core.conversation.log import Log
from willviz.core.units import percent, plural
from willviz.why.filling import fault_of


def counts(log: Log) -> str:
    missed = len(log.cache_misses)
    misses = "1 cache miss" if missed == 1 else f"{missed:,} cache misses"
    calls, compactions = plural(len(log.calls), "call"), plural(len(log.compactions), "compaction")
    return f"{calls} · {compactions} · {misses}"


def described(log: Log, number: int) -> str:
    if not log.calls:
        return f"{log.app} recorded no calls in this file."
    call = log.calls[number]
    size = f"{call.prompt_tokens:,} tokens"
    if log.context_window:
        size = f"{call.prompt_tokens:,} tokens of {log.context_window:,}"
    name = f"Call {number + 1:,}"
    if call.fault:
        return f"{name}: {log.app} recorded {size}. {fault_of(call)}"
    if call.cached_tokens is None:
        return f"{name}: {log.app} recorded {size}, and not how many came from the cache."
    cached = percent(call.cached_tokens / call.prompt_tokens)
    said = f"{name}: {log.app} recorded {size}, {cached} of them from the cache."
    return f"{said} That is a cache miss." if number in log.cache_misses else said
