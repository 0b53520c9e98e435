"""Translates a sentence that was written down in English, as it must be in a file."""

import re
from collections.abc import Iterable
from string import Formatter

from willviz.core.language import ENGLISH, Later, current


def restated(english: str, messages: Iterable[Later]) -> str:
    """The message that was filled in to give this text, in the current language.

    Any other text comes back as it is. A placeholder with a format stands for a whole number.
    """
    if current() is ENGLISH:
        return english
    for message in messages:
        pattern, numbers = "", set()
        for words, name, spec, _ in Formatter().parse(message.message):
            pattern += re.escape(words)
            if name and spec:
                pattern += f"(?P<{name}>[0-9][0-9,]{{0,20}})"
                numbers.add(name)
            elif name:
                pattern += f"(?P<{name}>.{{1,2000}}?)"
        if found := re.fullmatch(pattern, english, re.DOTALL):
            values = found.groupdict()
            return message(**values | {n: int(values[n].replace(",", "")) for n in numbers})
    return english
