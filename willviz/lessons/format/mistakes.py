"""What is wrong with a lesson's file, in words for its author."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidateAs, ValidationError

from willviz.core.errors import Refusal
from willviz.lessons.format.formulas import suggest
from willviz.lessons.format.toml_lines import KeyPath

_KINDS = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
    "string_too_short": "more than an empty text",
    "string_pattern_mismatch": "small letters, digits and _, starting with a letter",
}


class Mistakes(Refusal):
    def __init__(self, path: Path, found: Sequence[tuple[int, str]]) -> None:
        super().__init__(path, found)
        self.path, self.found = path, sorted(set(found))

    def __str__(self) -> str:
        return "\n".join(f"{self.path.name}, line {line}: {text}" for line, text in self.found)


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
        name = next((key for key in reversed(keys) if isinstance(key, str)), "This")
        match found["type"]:
            case "missing":
                text = f"{name} is missing."
            case "extra_forbidden":
                guess = suggest(name, _keys_at(kind, keys[:-1]))
                text = f"There is no key called {name} here.{guess}"
            case "one_key":
                text = 'Each act has exactly one key, as in { say = "Hello." }.'
            case known if known in _KINDS:
                text = f"{name} should be {_KINDS[known]}."
            case _:
                rule = found["msg"].partition(" ")[2].replace(" after validation", "")
                text = f"{name} {rule.replace('True', 'true')}."
        yield keys, text
