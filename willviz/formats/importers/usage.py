"""A prompt's size, from a call's usage in any provider's spelling."""

from willviz.formats.importers.fields import as_count


def prompt_size(usage: object) -> tuple[int, int | None] | None:
    """The whole prompt's tokens and those read from the cache, or None if there was no prompt."""
    if not isinstance(usage, dict):
        return None
    get = usage.get
    cached = as_count(get("cache_read_input_tokens"))
    if whole := as_count(get("prompt_tokens") or get("prompt_eval_count") or get("input")):
        pass
    elif "prompt_n" in usage or "cache_n" in usage:  # llama.cpp counts the two parts apart
        whole = (as_count(get("prompt_n")) or 0) + (as_count(get("cache_n")) or 0)
    else:  # so does Anthropic, where OpenAI's input includes what was cached
        written = as_count(get("cache_creation_input_tokens")) or 0
        whole = (as_count(get("input_tokens")) or 0) + (cached or 0) + written
    if not whole:
        return None
    if cached is None:
        details = get("prompt_tokens_details") or get("input_tokens_details")
        nested = details.get("cached_tokens") if isinstance(details, dict) else None
        spellings = get("cached_input_tokens"), get("cached"), get("cache_n"), nested
        cached = next((n for n in map(as_count, spellings) if n is not None), None)
    return whole, cached
