"""A phrase's life, and a compaction's losses, over more than one compaction."""

import pytest

from willviz.core.conversation.document import Document
from willviz.formats.importers.log_draft import LogDraft
from willviz.why.losses import losses
from willviz.why.trace import trace as trace_in


def trace(log, phrase):
    return trace_in(Document(log=log), phrase)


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


def log_with(sizes, said="Go on.", reasoning="", written=None):
    """The user says something before each call, and first of all the code."""
    draft = LogDraft("Test")
    for number, size in enumerate(sizes):
        draft.add("user", said if number else "The code is 4471.")
        draft.record_call({"prompt_tokens": size, "completion_tokens": written}, len(draft.blocks))
        draft.reasoning("" if number else reasoning)
        draft.add("assistant", "Done.")
    return draft.finish().log


@pytest.mark.parametrize(
    ("sizes", "said", "fate", "words"),
    [
        ([9000, 9100, 8800], "Go on.", "in_context", "number 3"),
        (
            [9000, 9100, 4000, 9500],
            "Go on.",
            "unknown",
            "fell from 9,100 to 4,000 tokens at call 3",
        ),
        ([100, 600, 1100, 1600], "more words " * 200, "in_context", "number 4"),
        ([100, 700, 1300, 1250], "more words " * 200, "unknown", "fell from 1,300"),
        ([40_000, 40_600, 38_000], "more words " * 200, "in_context", "number 3"),
        ([4000, *[4096] * 6], "more words " * 60, "unknown", "too little room"),
    ],
)
def test_being_in_the_context_is_checked_against_the_sizes(sizes, said, fate, words):
    log = log_with(sizes, said)
    found = trace(log, "4471")
    assert (found.fate, words in found.sentence) == (fate, True), found.sentence
    assert trace(log, said.split()[0]).fate == "in_context"


@pytest.mark.parametrize(("after", "fate"), [(9020, "unknown"), (10_000, "in_context")])
def test_reasoning_is_in_the_context_only_if_there_is_room_for_it(after, fate):
    log = log_with([9000, after], reasoning="Perhaps figs. " * 250)
    assert (trace(log, "figs").fate, trace(log, "4471").fate) == (fate, "in_context")


def test_a_new_turn_may_drop_the_reasoning_of_a_tool_loop():
    draft = LogDraft("Test")
    draft.add("user", "The code is 4471.")
    for size in (9000, 14_050):
        draft.record_call({"input_tokens": size, "output_tokens": 5000}, len(draft.blocks))
        draft.call("ls", {})
        draft.result("a.txt")
    draft.add("user", "Go on.")
    draft.record_call({"input_tokens": 9100}, len(draft.blocks))
    assert trace(draft.finish().log, "4471").fate == "in_context"


def test_a_gap_with_no_sizes_leaves_what_came_before_unknown():
    draft = LogDraft("Test")
    draft.add("user", "The code is 4471.")
    draft.doubt("The app cut the history here.")
    draft.add("user", "Go on.")
    log = draft.finish().log
    assert (trace(log, "4471").fate, trace(log, "Go").fate) == ("unknown", "in_context")
    assert "The app cut the history here." in trace(log, "4471").sentence
