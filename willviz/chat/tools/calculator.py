"""Arithmetic for the model, without eval, and bounded in size and time."""

import ast
import math
import operator
import re

from simpleeval import InvalidExpression, SimpleEval

from willviz.core.errors import Refusal

_LONGEST = 200
_LARGEST = 1e100


def _power(base: float, exponent: float) -> float:
    math.pow(base, exponent)  # overflows at once, where a power of integers would run for hours
    return base**exponent  # type: ignore[no-any-return]


_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
# Nothing else: an attribute would reach strings, and with them any amount of memory.
_NODES = (ast.Expr, ast.Constant, ast.Name, ast.UnaryOp, ast.BinOp, ast.Call)


def _as_python(expression: str) -> str:
    """Reads 1,000, 007, 2^3, 2 x 3, 15% and 15% of 80 as a person means them."""
    source = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", expression.replace("^", "**"))
    source = re.sub(r"(?<![\d.])0+(?=\d)", "", source)
    source = re.sub(r"(?<=[\d)%]) *(x|of) *(?=[\d(])", "*", source)
    return re.sub(r"([\d.]+)(%(?! *[\d(a-z])| +%(?= *($|[*/)])))", r"(\1/100)", source)


def calculate(expression: str) -> str:
    if len(expression) > _LONGEST or not re.fullmatch(r"[-+*/^%()., 0-9a-z]+", expression):
        raise Refusal("that is not arithmetic")
    evaluator = SimpleEval(_OPERATORS, {"sqrt": math.sqrt, "abs": abs}, {"pi": math.pi})
    evaluator.nodes = {node: evaluator.nodes[node] for node in _NODES}
    try:
        value = evaluator.eval(_as_python(expression))
        if not isinstance(value, int | float):
            raise TypeError
        if not abs(value) <= _LARGEST:
            raise OverflowError
    except ZeroDivisionError:
        raise Refusal("division by zero") from None
    except OverflowError:
        raise Refusal("the number is too large") from None
    except (InvalidExpression, SyntaxError, TypeError, ValueError, MemoryError, RecursionError):
        raise Refusal("that is not arithmetic") from None
    exact = isinstance(value, int) or (value.is_integer() and abs(value) < 2**53)
    return str(int(value)) if exact else f"{value:.12g}"
