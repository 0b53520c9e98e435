"""The expressions in a lesson's checks, and between braces in its texts.

They can name a measure, a blank, or an earlier step's measure, and compare and add. Nothing else.
"""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from willviz.core.language import ENGLISH, Language, Later, sentences, speaking, tr
from willviz.lessons.format.limits import TEXT_CHARACTERS
from willviz.lessons.format.measures import FUNCTIONS, MEASURES, Reading, Unmeasured, spelt

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
NOT_MEASURED = Later("(not measured)")
_LONGEST = 300
_ALLOWED = (
    *(ast.Expression, ast.Constant, ast.Load, ast.BoolOp, ast.And, ast.Or),
    *(ast.UnaryOp, ast.Not, ast.USub, ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)


def suggest(word: str, known: Collection[str]) -> str:
    # Comparing is slow, and a file can hold names of any length and number.
    close = get_close_matches(word[:40], list(islice(known, 200)), 1)
    return tr("Did you mean {name}?", name=close[0]) if close else ""


def holes(text: str) -> Iterator[str]:
    for match in _BRACES.finditer(text):
        if match[0] in "{}":
            raise ValueError(
                tr("A {brace} has no partner. Write it twice to show one.", brace=match[0])
            )
        if match[1] is not None:
            yield match[1].strip()


def fill(text: str, words: Mapping[str, str]) -> str:
    """Fills in a text whose braces hold only blanks, and no measures."""
    return _BRACES.sub(lambda m: m[0][0] if m[1] is None else words[m[1].strip()], text)


def examine(formula: str, words: Collection[str], steps: Collection[str]) -> None:
    """Validates a formula. A mistake raises ValueError with a message for the author."""
    try:
        if len(formula) > _LONGEST:
            raise SyntaxError(tr("it is over {most} characters long", most=_LONGEST))
        tree = ast.parse(formula.strip(), mode="eval")
    except (SyntaxError, ValueError) as error:
        raise ValueError(
            tr("Can't read “{formula}”: {reason}.", formula=formula[:60], reason=error.args[0])
        ) from None

    def measure(node: ast.expr, called: bool) -> None:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            if (step := node.value.id) not in steps:
                text = tr("No earlier step of this chat has the id {id}.", id=step)
                raise ValueError(sentences(text, suggest(step, steps)))
            name = node.attr
        elif isinstance(node, ast.Name):
            if (name := node.id) in words and not called:
                return
        else:
            raise ValueError(
                tr(
                    "“{formula}” isn't something that a lesson can measure.",
                    formula=ast.unparse(node),
                )
            )
        if name not in (*MEASURES, *FUNCTIONS):
            known = (*MEASURES, *FUNCTIONS, *words)
            text = tr("There is no measure or blank called {name}.", name=name)
            raise ValueError(sentences(text, suggest(name, known)))
        if name in FUNCTIONS and not called:
            raise ValueError(tr("Write {measure}('some text').", measure=name))
        if called and name not in FUNCTIONS:
            raise ValueError(tr("Write {measure}, without brackets.", measure=name))

    def visit(node: ast.AST) -> None:
        if isinstance(node, ast.Call):
            measure(node.func, called=True)
            match node.args, node.keywords:
                case [ast.Constant(str())], []:
                    pass
                case [ast.Name() | ast.Attribute() as argument], []:
                    visit(argument)
                case _:
                    raise ValueError(
                        tr(
                            "{measure} takes one text, or one blank.",
                            measure=ast.unparse(node.func),
                        )
                    )
        elif isinstance(node, ast.Name | ast.Attribute):
            measure(node, called=False)
        elif isinstance(node, _ALLOWED):
            for child in ast.iter_child_nodes(node):
                visit(child)
        else:
            raise ValueError(
                # Translators: and, or, not are written in English in a formula.
                tr(
                    "“{formula}” may only compare, and use + - * / and, or, not and brackets.",
                    formula=formula,
                )
            )

    visit(tree)


class Scope:
    """Evaluates validated formulas against the measures and blanks at one step of a lesson."""

    def __init__(
        self,
        now: Reading,
        words: Mapping[str, str],
        earlier: Mapping[str, Reading],
        language_of: Callable[[str], Language] = lambda _: ENGLISH,
    ) -> None:
        """`language_of` tells the language of a text, in which its measures are then written."""
        self._language_of = language_of
        self._now, self._words, self._earlier = now, words, earlier

    def _named(self, node: Any) -> Any:
        if isinstance(node, ast.Attribute):
            assert isinstance(node.value, ast.Name)
            if node.value.id not in self._earlier:
                raise Unmeasured(tr("the step {id} wasn't run", id=node.value.id))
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
            raise Unmeasured(
                tr("“{formula}” can't be worked out: {reason}", formula=formula, reason=error)
            ) from error

    def fill(self, text: str) -> str:
        room = TEXT_CHARACTERS  # how long a reply or a product is can't be known beforehand

        def replacement(match: re.Match[str]) -> str:
            nonlocal room
            with suppress(Unmeasured):
                value = match[0][0] if match[1] is None else spelt(self.value(match[1]))
                room -= len(value)
                return value if room >= 0 else tr("(too long to show)")
            return NOT_MEASURED()

        with speaking(self._language_of(text)):
            return _BRACES.sub(replacement, text)

    def can_fill(self, text: str) -> bool:
        try:
            for formula in holes(text):
                self.value(formula)
        except Unmeasured:
            return False
        return True

    def holds(self, formula: str) -> bool:
        """A measure can be a name that is translated, and no claim may turn on that."""
        with suppress(Unmeasured), speaking(ENGLISH):
            return bool(self.value(formula))
        return bool(self.value(formula))  # it says why not, in the user's language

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
                found[name] = NOT_MEASURED()
                with suppress(Unmeasured):  # not through `fill`: a quoted text may hold braces
                    found[name] = " ".join(spelt(self.value(name)).split())

        visit(ast.parse(formula.strip(), mode="eval"))
        return "; ".join(
            f"{name} = {value if len(value) <= 120 else value[:119] + '…'}"
            for name, value in found.items()
        )
