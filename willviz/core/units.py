"""Numbers as people read them."""

import math


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(p: float) -> str:
    """Never rounds a possible token to 0%, or an uncertain one to 100%."""
    if p <= 0 or p >= 1:
        return "0%" if p <= 0 else "100%"
    if p >= 0.995:
        return ">99%"
    if p >= 0.095:
        return f"{p:.0%}"
    if p >= 0.00095:
        return f"{p:.1%}"
    return f"{p:.2%}" if p >= 0.0001 else "<0.01%"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def mebibytes(size: int) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.1f} MiB"


def visible(piece: bytes) -> str:
    """A token's text with its blanks shown, and any bytes that are part of a character in hex."""
    text = piece.decode("utf-8", "backslashreplace").translate(_BLANKS)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


_BLANKS = str.maketrans({" ": "␣", "\n": "↵", "\t": "⇥"})


def duration(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 0.995 else 1 if seconds < 9.95 else 0}f} s"


def time_left(seconds: float) -> str:
    """An estimate, so it is coarse. It is empty for a wait too short to mention."""
    if seconds < 1.5:
        return ""
    if seconds >= 57.5:
        return f"about {seconds / 60:.0f} min left"
    return f"about {round(seconds) if seconds < 20 else 5 * round(seconds / 5)} s left"


def points(difference: float) -> str:
    """A difference between two probabilities, which is never rounded to nothing."""
    return f"{100 * difference:.2g} points" if difference >= 1e-5 else "under 0.001 points"


def odds(p: float) -> str:
    """Long odds are told apart better as "1 in 44,000" than as a row of zeros."""
    if p >= 0.00095 or p <= 0:
        return percent(p)
    return f"1 in {_large(-math.log10(p))}"


def times(nats: float) -> str:
    """A ratio, given as its natural logarithm."""
    return f"{math.exp(nats):.1f}×" if nats < 2.29 else f"{_large(nats / math.log(10))}×"


def _large(power: float) -> str:
    """Ten to this power, to two figures."""
    if power >= 11.99:
        return "10" + str(round(power)).translate(_RAISED)
    number = float(f"{10**power:.2g}")
    for size, name in ((1e9, "billion"), (1e6, "million")):
        if number >= size:
            return f"{number / size:g} {name}"
    return f"{number:,.0f}"


_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
