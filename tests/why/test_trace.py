"""A phrase's life, and a compaction's losses, over more than one compaction."""

import pytest

from willviz.formats.importers.log_draft import LogDraft
from willviz.why.losses import losses
from willviz.why.trace import trace


def log_of(said, *summaries, call_at_end=True):
    """A call after the message and after each summary. None is an encrypted one."""
    draft = LogDraft("Test")
    draft.add("user", said)
    for summary in summaries:
        draft.record_call({"prompt_tokens": 10}, len(draft.blocks))
        draft.edit("summary" if summary else "encrypted", set(draft.context), summary or "")
    if call_at_end:
        draft.record_call({"prompt_tokens": 10}, len(draft.blocks))
    return draft.finish().log


@pytest.mark.parametrize(
    ("summaries", "fate"),
    [
        (["Heron", "Heron"], "in_summary"),
        (["Heron", "a bird"], "lost_in_compaction"),
        (["Heron", None], "unknown"),
        ([None, None], "unknown"),
        (["a bird", None], "lost_in_compaction"),
        ([None, "a bird"], "lost_in_compaction"),
        ([None, "Heron"], "in_summary"),
    ],
)
def test_each_summary_replaces_the_one_before(summaries, fate):
    found = trace(log_of("It is Heron.", *summaries), "heron")
    assert (found.fate, found.last_sent) == (fate, 0)


def test_a_compaction_after_the_last_call_is_told_apart():
    found = trace(log_of("It is Heron.", "a bird", call_at_end=False), "Heron")
    assert found.fates == ("in_context", "lost_in_compaction")
    assert (found.fate, "Since then: A compaction" in found.sentence) == ("in_context", True)


def test_an_accent_matches_however_it_is_stored():
    log = log_of("Ask Zoe\u0308.", "Zoë is to be asked.")
    assert (trace(log, "Zoë").blocks, list(losses(log))) == ((0, 1), [()])


def test_a_path_is_found_in_a_tool_calls_json():
    draft = LogDraft("Test")
    draft.call("write", {"path": "C:\\new\\a.txt", "text": 'one\nsay "hi"'})
    draft.record_call({"prompt_tokens": 10}, 1)
    for phrase in ("C:\\new\\a.txt", 'say "hi"'):
        assert trace(draft.finish().log, phrase).fate == "in_context"


def test_a_detail_is_lost_at_the_compaction_that_drops_it():
    said = (
        "Use tabs. I don't know why Ines set MAX_ROWS to 1,500 and/or 20 in ~/app/.env, e.g. now."
    )
    log = log_of(said + "\n```\nnever = Code(7)\n```", "use  TABS; Ines; 120", "Ines")
    first, second = ([detail[:2] for detail in lost] for lost in losses(log))
    assert first == [
        ("name", "MAX_ROWS"),
        ("number", "1,500"),
        ("number", "20"),
        ("path", "~/app/.env"),
    ]
    assert second == [("instruction", "Use tabs")]
