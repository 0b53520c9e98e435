"""ShareGPT's {from, value} turns, as fine-tuning data sets use them."""

import html
import re

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import Fields, as_role, as_text, as_word, lower_keys, parsed
from willviz.formats.importers.parts import add_call, add_content, result_text, skip_tools

_SCRAPED = ('<div class="markdown', "<div><p>", "<p>")
_TAG = re.compile(r"<(/?\w++)[^<>]*+>")
_ENTITY = re.compile(r"&#?\w{1,32};")
_BREAKS = {
    **dict.fromkeys(("/p", "/pre", "/h1", "/h2", "/h3", "/h4"), "\n\n"),
    **dict.fromkeys(("br", "/li", "/ul", "/ol", "/tr"), "\n"),
    **dict.fromkeys(("/td", "/th"), "\t"),
    "li": "- ",
}


def read(chat: Fields) -> Draft:
    draft = Draft("ShareGPT")
    add_content(draft, "system", chat.get("system"))
    draft.read_messages(chat["messages"], _add_turn)
    skip_tools(draft, chat)
    return draft


def _add_turn(draft: Draft, turn: Fields) -> None:
    turn = lower_keys(turn)
    if "value" not in turn:
        raise Refusal(tr('it has no "value"'))
    if as_word(turn.get("from"), "from") == "function_call":
        calls = parsed(turn["value"])
        if isinstance(calls, str):  # not JSON, but still what the model wrote
            draft.add("assistant", calls, "tool_call")
        else:
            for call in calls if isinstance(calls, list) else [calls]:
                add_call(draft, call)
    elif (role := as_role(turn.get("from"))) == "tool":
        draft.result(result_text(turn["value"]))
    else:
        text = as_text(turn["value"], "value")
        draft.add(role, _without_html(draft, text) if role == "assistant" else text)


def _without_html(draft: Draft, text: str) -> str:
    """A scrape holds the page's markup, which the model never wrote."""
    if not (text.startswith(_SCRAPED) and text.rstrip().endswith(">")):
        return text
    text, count = _TAG.subn(lambda tag: _BREAKS.get(tag[1], ""), text)
    draft.skip(tr("HTML tags"), count)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()
