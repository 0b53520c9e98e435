"""Counts of the things that every pane names, with their nouns."""

from willviz.core.language import tr_count


def tokens(count: int) -> str:
    return tr_count("{count:,} token", "{count:,} tokens", count)


def turns(count: int) -> str:
    return tr_count("{count:,} turn", "{count:,} turns", count)


def blocks(count: int) -> str:
    return tr_count("{count:,} block", "{count:,} blocks", count)


def calls(count: int) -> str:
    return tr_count("{count:,} call", "{count:,} calls", count)
