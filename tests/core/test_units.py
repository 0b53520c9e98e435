import pytest
from hypothesis import given
from hypothesis import strategies as st

from willviz.core.units import mebibytes, megabytes, percent, plural, visible


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_an_uncertain_token_never_looks_certain(p):
    assert percent(p) not in ("0%", "0.0%", "0.00%", "100%")


@pytest.mark.parametrize(
    ("p", "text"),
    [(0, "0%"), (1, "100%"), (0.433, "43%"), (0.0289, "2.9%"), (5e-4, "0.05%"), (4e-8, "<0.01%")],
)
def test_percent(p, text):
    assert percent(p) == text


def test_words():
    assert (plural(1, "token"), plural(2048, "token")) == ("1 token", "2,048 tokens")
    assert megabytes(1_056_000_000) == "1,056 MB"
    assert (mebibytes(23_040 * 2048), mebibytes(2**31)) == ("45.0 MiB", "2.0 GiB")


def test_a_tokens_blanks_and_stray_bytes_are_shown():
    assert visible(" é\n\t\0".encode() + b"\xf0\x9f") == "␣é↵⇥\\x00\\xf0\\x9f"
