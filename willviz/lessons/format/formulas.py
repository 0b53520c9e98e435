"""The expressions in a lesson's checks, and between braces in its texts.

They can name a measure, a blank, or an earlier step's measure, and compare and add. Nothing else.
"""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from willviz.lessons.format.limits import TEXT_CHARACTERS
from willviz.lessons.format.measures import FUNCTIONS, MEASURES, Reading, Unmeasured, spelt

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
NOT_MEASURED = "(not measured)"
_LONGEST = 300
_ALLOWED = (
    *(ast.Expression, ast.Constant, ast.Load, ast.BoolOp, ast.And, ast.Or),
    *(ast.UnaryOp, ast.Not, ast.USub, ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)


def suggest(word: str, known: Collection[str]) -> str:
    # Comparing is slow, and a file can hold names of any length and number.
    close = get_close_matches(word[:40], list(islice(known, 200)), 1)
    return "".join(f" Did you mean {name}?" for name in close)


def holes(text: str) -> Iterator[str]:
    for match in _BRACES.finditer(text):
        if match[0] in "{}":
            raise ValueError(f"A {match[0]} has no partner. Write it twice to show one.")
        if match[1] is not None:
            yield match[1].strip()


def fill(text: str, words: Mapping[str, str]) -> str:
    """Fills in a text whose braces hold only blanks, and no measures."""
    return _BRACES.sub(lambda m: m[0][0] if m[1] is None else words[m[1].strip()], text)


def examine(formula: str, words: Collection[str], steps: Collection[str]) -> None:
    """Validates a formula. A mistake raises ValueError with a message for the author."""
    try:
        if len(formula) > _LONGEST:
            raise SyntaxError(f"it is over {_LONGEST} characters long")
        tree = ast.parse(formula.strip(), mode="eval")
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"Can't read “{formula[:60]}”: {error.args[0]}.") from None

    def measure(node: ast.expr, called: bool) -> None:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            if (step := node.value.id) not in steps:
                raise ValueError(
                    f"No earlier step of this chat has the id {step}.{suggest(step, steps)}"
                )
            name = node.attr
        elif isinstance(node, ast.Name):
            if (name := node.id) in words and not called:
                return
        else:
            raise ValueError(f"“{ast.unparse(node)}” isn't something that a lesson can measure.")
        if name not in (*MEASURES, *FUNCTIONS):
            known = (*MEASURES, *FUNCTIONS, *words)
            raise ValueError(f"There is no measure or blank called {name}.{suggest(name, known)}")
        if called != (name in FUNCTIONS):
            form = f"{name}('some text')" if name in FUNCTIONS else f"{name}, without brackets"
            raise ValueError(f"Write {form}.")

    def visit(node: ast.AST) -> None:
        if isinstance(node, ast.Call):
            measure(node.func, called=True)
            match node.args, node.keywords:
                case [ast.Constant(str())], []:
                    pass
                case [ast.Name() | ast.Attribute() as argument], []:
                    visit(argument)
                case _:
                    raise ValueError(f"{ast.unparse(node.func)} takes one text, or one blank.")
        elif isinstance(node, ast.Name | ast.Attribute):
            measure(node, called=False)
        elif isinstance(node, _ALLOWED):
            for child in ast.iter_child_nodes(node):
                visit(child)
        else:
            raise ValueError(
                f"“{formula}” may only compare, and use + - * / and, or, not and brackets."
            )

    visit(tree)


class Scope:
    """Evaluates validated formulas against the measures and blanks at one step of a lesson."""

    def __init__(
        self, now: Reading, words: Mapping[str, str], earlier: Mapping[str, Reading]
    ) -> None:
        self._now, self._words, self._earlier = now, words, earlier

    def _named(self, node: Any) -> Any:
        if isinstance(node, ast.Attribute):
            assert isinstance(node.value, ast.Name)
            if node.value.id not in self._earlier:
                raise Unmeasured(f"the step {node.value.id} wasn't run")
            return getattr(self._earlier[node.value.id], node.attr)
        return self._words[node.id] if node.id in self._words else getattr(self._now, node.id)

    def value(self, formula: str) -> Any:
        evaluator = SimpleEval()
        evaluator.nodes[ast.Name] = evaluator.nodes[ast.Attribute] = self._named
        evaluator.nodes[ast.Call] = lambda call: self._named(call.func)(
            str(self.value(ast.unparse(call.args[0])))
        )
        try:
            return evaluator.eval(formula.strip())
        except (InvalidExpression, ArithmeticError, TypeError) as error:
            raise Unmeasured(f"“{formula}” can't be worked out: {error}") from error

    def fill(self, text: str) -> str:
        room = TEXT_CHARACTERS  # how long a reply or a product is can't be known beforehand

        def replacement(match: re.Match[str]) -> str:
            nonlocal room
            with suppress(Unmeasured):
                value = match[0][0] if match[1] is None else spelt(self.value(match[1]))
                room -= len(value)
                return value if room >= 0 else "(too long to show)"
            return NOT_MEASURED

        return _BRACES.sub(replacement, text)

    def evidence(self, formula: str) -> str:
        """Lists each measure that a formula uses, with its value."""
        found: dict[str, str] = {}

        def visit(node: ast.AST) -> None:
            if not isinstance(node, ast.Name | ast.Attribute | ast.Call):
                for child in ast.iter_child_nodes(node):
                    visit(child)
                return
            name = ast.unparse(node)
            if isinstance(node, ast.Call) and name.startswith(("says(", "recites(")):
                several = self.fill("{replies}") != self.fill("{reply}")
                visit(ast.Name("replies" if several else "reply"))
            if name not in self._words:
                found[name] = NOT_MEASURED
                with suppress(Unmeasured):  # not through `fill`: a quoted text may hold braces
                    found[name] = " ".join(spelt(self.value(name)).split())

        visit(ast.parse(formula.strip(), mode="eval"))
        return "; ".join(
            f"{name} = {value if len(value) <= 120 else value[:119] + '…'}"
            for name, value in found.items()
        )
