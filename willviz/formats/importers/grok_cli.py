"""The chat_history.jsonl of Grok's CLI: OpenAI's messages, with a type in place of the role."""

from collections.abc import Iterable

from willviz.core.language import tr
from willviz.formats.importers import openai, responses
from willviz.formats.importers.fields import Fields, as_object
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import result_text
from willviz.formats.importers.results import LOG

_ROLES = {"system": "system", "user": "user", "assistant": "assistant", "tool_result": "tool"}
_OF_OTHERS = {"role", "id", "uuid", "sessionId", "message", "subtype"}
_OWN_KEYS = {"model_id", "prompt_index", "synthetic_reason"}


def matches(record: Fields) -> bool:
    is_opening = record.get("type") in ("system", "user") and "content" in record
    return is_opening and _OF_OTHERS.isdisjoint(record)


def read(records: Iterable[object]) -> LogDraft:
    # Any program could write such lines, so the app is named only on a sign of its own.
    draft = LogDraft("the app", tr("Messages with a type for a role"))

    def add(record: Fields) -> None:
        kind, reason = str(record.get("type")), record.get("synthetic_reason")
        if not _OWN_KEYS.isdisjoint(record):
            draft.app, draft.format = "Grok CLI", LOG(app="Grok CLI")
        if kind == "user" and reason and reason != "interjection":
            draft.starts_late |= reason == "compaction_meta"  # the file is then written anew
            draft.attach(result_text(record.get("content")), reason)
        elif kind in _ROLES:
            openai.add_message(draft, record | {"role": _ROLES[kind]})
        elif kind == "backend_tool_call":
            call = as_object(record.get("kind"), "kind")
            draft.call(
                call.get("tool_type"), call.get("action") or call.get("input"), call.get("id")
            )
        else:
            responses.add_item(draft, record)

    draft.read_each(records, add)
    return draft
