"""Tells from its wording that a text is an app's summary of a conversation."""

import re

_SUMMARY = re.compile(
    r"\b(summar(y|i[sz]ed)|recap|so far|résumé|resum(en|o)|zusammenfassung|riassunto)\b"
    r"|摘要|总结|要約",
    re.IGNORECASE,
)
_OPENING = 400  # characters


def is_summary(text: str) -> bool:
    return _SUMMARY.search(text[:_OPENING]) is not None
