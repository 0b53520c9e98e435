"""Numbers as people read them."""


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


def tenths_of_percent(shares: list[float]) -> list[int]:
    """Rounds shares of a whole so that they still add up to 1,000: largest remainders first."""
    total = sum(shares)
    if total <= 0:
        return [0] * len(shares)
    exact = [1000 * share / total for share in shares]
    rounded = [int(value) for value in exact]
    by_remainder = sorted(range(len(exact)), key=lambda i: rounded[i] - exact[i])
    for index in by_remainder[: 1000 - sum(rounded)]:
        rounded[index] += 1
    return rounded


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


def points(difference: float) -> str:
    """A difference between two probabilities, which is never rounded to nothing."""
    return f"{100 * difference:.2g} points" if difference >= 1e-5 else "under 0.001 points"
