"""Why? on a reply to a chat with a document."""

import pytest

from tests.app.documents import GUIDE, PARAGRAPHS
from tests.app.rig import Rig
from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.why import Explain, ExplainFact, Watch
from willviz.app.why.report import report_at
from willviz.core.attachment import Attachment
from willviz.formats import chatfile
from willviz.why.elsewhere import look_elsewhere
from willviz.why.record import record

UNMATCHED = Attachment("cv.txt", f"{PARAGRAPHS[0]}\n\nI am Ada.", in_passages=True)


@pytest.mark.parametrize(("in_passages", "place"), [(True, "passage 2"), (False, "the document")])
def test_why_names_the_place_and_quotes_its_sentence(in_passages, place):
    rig = Rig().do(Attach(GUIDE), SendInPassages(in_passages)).say("What is my name?")
    rig.do(Explain()).measure()
    report = report_at(rig.display)
    assert report.title == f"It rests on {place}."
    assert report.sentence == f"The reply rests on “My name is Ada” in {place}."


def test_a_fact_in_a_passage_that_was_not_retrieved_is_not_called_never_said():
    rig = Rig().say("What is my name?")
    rig.do(Watch("Ada", "It is"), ExplainFact()).measure()
    assert rig.display.verdict.outcome == "never_said"
    rig.do(Attach(UNMATCHED), Regenerate()).run().do(ExplainFact()).measure()
    report = report_at(rig.display)
    assert report.title == "Passage 2 wasn't sent." and "wasn't retrieved" in report.sentence
    listed = record(rig.display.verdict, rig.display.call, [], None, rig.display.history)
    assert listed["other_copies"] == ["passage"]
    reopened = chatfile.decode(chatfile.encode(rig.state.document), "chat")
    assert reopened.findings[rig.display.verdict_request.key].copies[0].fate == "not_retrieved"


def test_a_trace_finds_text_that_is_only_in_a_passage_that_was_never_sent():
    rig = Rig().do(Attach(UNMATCHED)).say("Hello.").do(Attach(None))
    assert look_elsewhere(rig.state.document, "Ada").sentence == "“Ada” is in an attached document."
