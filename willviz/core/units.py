"""Numbers as people read them."""

import math

from willviz.core.language import current, figure, tr


def plural(count: int, noun: str) -> str:
    """For text that is always English, such as a command's."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(p: float) -> str:
    """Never rounds a possible token to 0%, or an uncertain one to 100%."""
    if p <= 0 or p >= 1:
        return figure(0 if p <= 0 else 1, ".0%")
    if p >= 0.995:
        return f">{figure(0.99, '.0%')}"
    if p >= 0.095:
        return figure(p, ".0%")
    if p >= 0.00095:
        return figure(p, ".1%")
    return figure(p, ".2%") if p >= 0.0001 else f"<{figure(0.0001, '.2%')}"


def megabytes(size: int) -> str:
    return f"{figure(size / 1e6, ',.0f')} MB"


def mebibytes(size: int) -> str:
    amount, unit = (size / 2**30, "GiB") if size >= 2**30 else (size / 2**20, "MiB")
    return f"{figure(amount, ',.1f')} {unit}"


def visible(piece: bytes) -> str:
    """A token's text with its blanks shown, and any bytes that are part of a character in hex."""
    text = piece.decode("utf-8", "backslashreplace").translate(_BLANKS)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


_BLANKS = str.maketrans({" ": "␣", "\n": "↵", "\t": "⇥"})


def duration(seconds: float) -> str:
    decimals = 2 if seconds < 0.995 else 1 if seconds < 9.95 else 0
    return tr("{seconds} s", seconds=figure(seconds, f".{decimals}f"))


def time_left(seconds: float) -> str:
    """An estimate, so it is coarse. It is empty for a wait too short to mention."""
    if seconds < 1.5:
        return ""
    if seconds >= 57.5:
        return tr("about {minutes:.0f} min left", minutes=seconds / 60)
    rounded = round(seconds) if seconds < 20 else 5 * round(seconds / 5)
    return tr("about {seconds} s left", seconds=rounded)


def points(difference: float) -> str:
    """A difference between two probabilities, which is never rounded to nothing."""
    if difference < 1e-5:
        return tr("under {points} points", points=0.001)
    # Translators: these are percentage points.
    return tr("{points:.2g} points", points=100 * difference)


def odds(p: float) -> str:
    """Long odds are told apart better as "1 in 44,000" than as a row of zeros."""
    if p >= 0.00095 or p <= 0:
        return percent(p)
    return tr("1 in {number}", number=_large(-math.log10(p)))


def times(nats: float) -> str:
    """A ratio, given as its natural logarithm."""
    return f"{figure(math.exp(nats), '.1f') if nats < 2.29 else _large(nats / math.log(10))}×"


def _large(power: float) -> str:
    """Ten to this power, to two figures."""
    if power >= 11.99:
        return "10" + str(round(power)).translate(_RAISED)
    number = float(f"{10**power:.2g}")
    # Languages count in other steps, such as ten thousands, and some have no word for a billion.
    if number >= 1e6 and (numerals := current().numerals):
        return numerals.in_words(number)
    for size, name in ((1e9, "billion"), (1e6, "million")):
        if number >= size:
            return f"{number / size:g} {name}"
    return figure(number, ",.0f")


_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
