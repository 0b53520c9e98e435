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


def calculate(expression: str) -> str:
    if len(expression) > _LONGEST or not re.fullmatch(r"[-+*/^%(). 0-9a-z]+", expression):
        raise Refusal("that is not arithmetic")
    source = re.sub(r"(?<=[\d)]) *x *(?=[\d(])", "*", expression.replace("^", "**"))
    source = re.sub(r"%(?! *[\d(])", "/100", re.sub(r"% *of", "%*", source))
    evaluator = SimpleEval(_OPERATORS, {"sqrt": math.sqrt, "abs": abs}, {"pi": math.pi})
    try:
        value = evaluator.eval(source)
        if not abs(value) <= _LARGEST:
            raise OverflowError
    except ZeroDivisionError:
        raise Refusal("division by zero") from None
    except OverflowError:
        raise Refusal("the number is too large") from None
    except (InvalidExpression, SyntaxError, TypeError, ValueError):
        raise Refusal("that is not arithmetic") from None
    return str(value) if isinstance(value, int) else f"{value:.12g}"
