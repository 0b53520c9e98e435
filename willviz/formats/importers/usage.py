"""A call's sizes, from its usage in any provider's spelling."""

from willviz.core.conversation.recorded_call import RecordedCall
from willviz.formats.importers.fields import Fields, as_count

_SAMPLED = ("message", "fallback_message")  # the iterations whose prompt is the conversation
_CACHED = ("cached_input_tokens", "cached", "cache_n", "prompt_eval_cached_count")
_WRITTEN = ("completion_tokens", "eval_count", "predicted_n", "output")


def recorded_call(usage: object, asked: int) -> RecordedCall | None:
    """None if the usage gives no prompt's size."""
    if not isinstance(usage, dict):
        return None
    if "iterations" in usage:
        usage = _last_iteration(usage)
    get = usage.get
    cached = as_count(get("cache_read_input_tokens"))
    if spelt := get("prompt_tokens") or get("prompt_eval_count") or get("input"):
        whole = as_count(spelt)
    elif "prompt_n" in usage or "cache_n" in usage:  # llama.cpp counts the two parts apart
        whole = (as_count(get("prompt_n")) or 0) + (as_count(get("cache_n")) or 0)
    else:  # so does Anthropic, where OpenAI's input includes what was cached
        stored = as_count(get("cache_creation_input_tokens")) or 0
        whole = (as_count(get("input_tokens")) or 0) + (cached or 0) + stored
    if not whole:
        return None
    if cached is None:
        details = get("prompt_tokens_details") or get("input_tokens_details")
        nested = details.get("cached_tokens") if isinstance(details, dict) else None
        spellings = *map(get, _CACHED), nested
        cached = next((n for n in map(as_count, spellings) if n is not None), None)
    written = as_count(get("output_tokens") or next(filter(None, map(get, _WRITTEN)), None))
    if written and "thoughts" in usage:  # Gemini counts them apart
        written = as_count(written + (as_count(usage["thoughts"]) or 0))
    return RecordedCall(asked, whole, cached, written)


def _last_iteration(usage: Fields) -> Fields:
    """Anthropic's own figures add up every step of a tool loop on its server."""
    steps = usage["iterations"] if isinstance(usage["iterations"], list) else []
    sampled = [s for s in steps if isinstance(s, dict) and s.get("type", "message") in _SAMPLED]
    return sampled[-1] if sampled else usage
