"""The words of the pane of recorded calls."""

from willviz.core import amounts
from willviz.core.conversation.log import Log
from willviz.core.language import sentences, tr, tr_count
from willviz.core.units import percent
from willviz.why.filling import fault_of


def counts(log: Log) -> str:
    calls = amounts.calls(len(log.calls))
    compactions = tr_count("{count:,} compaction", "{count:,} compactions", len(log.compactions))
    misses = tr_count("{count:,} cache miss", "{count:,} cache misses", len(log.cache_misses))
    return f"{calls} · {compactions} · {misses}"


def described(log: Log, number: int) -> str:
    if not log.calls:
        return tr("{app} recorded no calls in this file.", app=log.app)
    call = log.calls[number]
    size = amounts.tokens(call.prompt_tokens)
    if log.context_window:
        size = tr("{tokens} of {window:,}", tokens=size, window=log.context_window)
    named = {"number": number + 1, "app": log.app, "tokens": size}
    if call.fault:
        return sentences(tr("Call {number:,}: {app} recorded {tokens}.", **named), fault_of(call))
    if call.cached_tokens is None:
        return tr(
            "Call {number:,}: {app} recorded {tokens}, and not how many came from the cache.",
            **named,
        )
    said = tr(
        "Call {number:,}: {app} recorded {tokens}, {percent} of them from the cache.",
        percent=percent(call.cached_tokens / call.prompt_tokens),
        **named,
    )
    return sentences(said, tr("That is a cache miss.") if number in log.cache_misses else "")
