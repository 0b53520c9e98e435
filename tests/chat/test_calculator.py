import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from willviz.chat.tools.calculator import calculate
from willviz.core.errors import Refusal


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("2 + 3 * 4", "14"),
        (" (2 + 3) x 4 ", "20"),
        ("2^10", "1024"),
        ("-2**2", "-4"),
        ("7 / 2", "3.5"),
        ("7 // 2", "3"),
        ("1 / 3", "0.333333333333"),
        ("0.1 + 0.2", "0.3"),
        ("10^13 / 2", "5000000000000"),
        ("-0.0", "0"),
        ("123456789 * 987654321", "121932631112635269"),
        ("1,250,000 + 1", "1250001"),
        ("007 + 100.05", "107.05"),
        ("15% of 240", "36"),
        ("15 % of 240", "36"),
        ("200 / 50%", "400"),
        ("50% + 1", "1.5"),
        ("10%3", "1"),
        ("10 % -3", "-2"),
        ("sqrt(529) + abs(-1)", "24"),
        ("2 * pi", "6.28318530718"),
    ],
)
def test_values(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    ("why", "expressions"),
    [
        ("division by zero", ["1/0", "1 % 0"]),
        ("too large", ["9^9^9^9", "10^101", "1e999", "1e999 - 1e999", "10^300 * 10^300"]),
        ("not arithmetic", ["", " ", "1 +", "1,5", "sqrt", "sqrt(-1)", "(-8)^0.5", "2j", "e"]),
        ("not arithmetic", ["pi.real", "pi.hex().zfill(9)", "1 if 2 else 3", "import os"]),
        ("not arithmetic", ["open(0)", "abs(1, 2)", "...", "(" * 200, "1+" * 100 + "1"]),
    ],
)
def test_refusals(why, expressions):
    for expression in expressions:
        with pytest.raises(Refusal, match=why):
            calculate(expression)


@given(st.integers(-(10**20), 10**20), st.integers(1, 10**20), st.integers(-99, 99))
def test_whole_numbers_are_exact(a, b, c):
    assert calculate(f"{a} * {b:,} - ({c})") == str(a * b - c)


PIECES = [*"+-*/^%()., 019xej", "99999", "sqrt", "abs(", "pi", " of ", " not ", ".hex()", " for "]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_gives_a_bounded_number_or_a_refusal(expression):
    try:
        assert abs(float(calculate(expression))) <= 1e100
    except Refusal as refusal:
        assert str(refusal)
