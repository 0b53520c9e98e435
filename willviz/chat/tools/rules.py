"""What a tool call or a reply may be, written in the Lark notation that llguidance reads."""

import json
from typing import Any

from willviz.core.prompt.tools import TOOLS, CallFormat
from willviz.core.settings import ClientRules

# A small model that may write any amount of white space often writes nothing else.
_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_COMBINERS = {"$ref", "allOf", "anyOf", "oneOf", "patternProperties", "minProperties"}


def own_rules(calls: CallFormat) -> str:
    """A call of one of willviz's own tools. The length of its value is counted in bytes."""

    def exactly(text: str) -> str:
        return "".join(f"\\x{byte:02x}" for byte in text.encode())

    patterns = (
        f"{exactly(calls.opening(tool))}({tool.pattern}){exactly(calls.after_value)}"
        for tool in TOOLS
    )
    any_call = "|".join(patterns).replace("/", exactly("/"))
    return f'%llguidance {{"allow_invalid_utf8": true}}\nstart: /{any_call}/'


def callable_functions(client: ClientRules) -> list[dict[str, Any]]:
    """Those of another app's tools that its request lets the model call."""
    functions = [json.loads(tool)["function"] for tool in client.tools]
    if client.tool_choice in ("auto", "required"):
        return functions
    wanted = client.tool_choice.removeprefix("function:")
    return [function for function in functions if client.must_call and function["name"] == wanted]


def client_rules(client: ClientRules, calls: CallFormat) -> str:
    """A call of one of another app's tools, or a reply that fits its JSON schema."""
    options = [_call_rule(function, calls) for function in callable_functions(client)]
    if client.schema and not client.must_call:
        options.append(_json_rule(json.loads(client.schema), client.strict))
    return "start: " + " | ".join(options or ['""'])


def _call_rule(function: dict[str, Any], calls: CallFormat) -> str:
    before, after = calls.around_json or ("", "")
    schema = {"type": "object", **function.get("parameters", {"properties": {}})}
    opening = json.dumps(calls.before_name + function["name"] + before, ensure_ascii=False)
    rule = f"{opening} {_json_rule(schema, bool(function.get('strict')))}"
    return f"{rule} {json.dumps(after, ensure_ascii=False)}" if after else rule


def _json_rule(schema: dict[str, Any], strict: bool) -> str:
    """Unless it is strict, a keyword that no grammar can enforce is passed over."""
    named, required = schema.get("properties"), schema.get("required", [])
    plain = isinstance(named, dict) and isinstance(required, list) and not _COMBINERS & {*schema}
    if plain and all(isinstance(name, str) and name in schema["properties"] for name in required):
        schema = {"additionalProperties": False, **schema}  # or the model invents keys without end
    options = {**_SPACING, "lenient": not strict, "coerce_one_of": not strict}
    return "%json " + json.dumps({**schema, "x-guidance": options})
