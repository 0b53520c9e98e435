"""What is wrong with a lesson's file, in words for its author."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidateAs, ValidationError

from willviz.core.errors import Refusal
from willviz.core.language import Later, one_of, sentences, tr, tr_count
from willviz.lessons.format.formulas import suggest
from willviz.lessons.format.toml_lines import KeyPath

_A_TABLE = Later("{key} should be a table.")
# By pydantic's name for the mistake. Its own figures fill the other placeholders.
_RULES = {
    "missing": Later("{key} is missing."),
    "string_type": Later("{key} should be text in quotes."),
    "int_type": Later("{key} should be a whole number."),
    "float_type": Later("{key} should be a number."),
    "finite_number": Later("{key} should be a finite number."),
    "bool_type": Later("{key} should be true or false."),
    "list_type": Later("{key} should be a list in square brackets."),
    "dict_type": _A_TABLE,
    "model_type": _A_TABLE,
    "string_too_short": Later("{key} should be more than an empty text."),
    "string_too_long": Later("{key} should have at most {max_length} characters."),
    "string_pattern_mismatch": Later(
        "{key} should be small letters, digits and _, starting with a letter."
    ),
    "greater_than_equal": Later("{key} should be greater than or equal to {ge}."),
    "less_than_equal": Later("{key} should be less than or equal to {le}."),
}


class Mistakes(Refusal):
    def __init__(self, path: Path, found: Sequence[tuple[int, str]]) -> None:
        super().__init__(path, found)
        self.path, self.found = path, sorted(set(found))

    def __str__(self) -> str:
        return "\n".join(
            tr("{file}, line {line}: {mistake}", file=self.path.name, line=line, mistake=text)
            for line, text in self.found
        )


def _table_in(hint: Any) -> type[BaseModel] | None:
    if isinstance(hint, type) and issubclass(hint, BaseModel):
        return hint
    inner = [hint.from_type] if isinstance(hint, ValidateAs) else get_args(hint)
    return next(filter(None, map(_table_in, inner)), None)


def _keys_at(kind: type[BaseModel], keys: KeyPath) -> list[str]:
    fields = {field.alias or name: field for name, field in kind.model_fields.items()}
    if not keys:
        return list(fields)
    field = fields.get(str(keys[0]))
    return _keys_at((field and _table_in(field.rebuild_annotation())) or kind, keys[1:])


def in_words(error: ValidationError, kind: type[BaseModel]) -> Iterator[tuple[KeyPath, str]]:
    said = set()
    for found in error.errors(include_url=False, include_input=False):
        # pydantic adds a mark of its own for a table's key, and for each kind that a key may take.
        keys = tuple(k for k in found["loc"] if k != "[key]" and "constrained-" not in str(k))
        if keys in said:
            continue
        said.add(keys)
        name = next((key for key in reversed(keys) if isinstance(key, str)), "…")
        given = found.get("ctx", {})
        match found["type"]:
            case "extra_forbidden":
                guess = suggest(name, _keys_at(kind, keys[:-1]))
                text = sentences(tr("There is no key called {key} here.", key=name), guess)
            case "one_key":
                example = '{ say = "Hello." }'
                text = tr("Each act has exactly one key, as in {example}.", example=example)
            case "literal_error":
                listed = given["expected"].replace("True", "true").replace("False", "false")
                choices = one_of(re.split(", | or ", listed))
                text = tr("{key} should be {choices}.", key=name, choices=choices)
            case "too_short":
                text = tr_count(
                    "{key} should have at least {count} item, not {length}.",
                    "{key} should have at least {count} items, not {length}.",
                    given["min_length"],
                    key=name,
                    length=given["actual_length"],
                )
            case "too_long":
                text = tr(
                    "{key} should have at most {most} items, not {length}.",
                    key=name,
                    most=given["max_length"],
                    length=given["actual_length"],
                )
            case known if known in _RULES:
                figures = {key: str(value).removesuffix(".0") for key, value in given.items()}
                text = _RULES[known](key=name, **figures)
            case _:
                text = f"{name} {found['msg'].partition(' ')[2]}."
        yield keys, text
