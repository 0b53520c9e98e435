"""A lesson made from a chat plays back what the teacher saw."""

import lzma
import tomllib
from dataclasses import replace

import pytest

from tests.fakes import open_fake
from willviz.app.actions import conversation as c
from willviz.app.actions import navigation, options, why
from willviz.app.actions.note_edits import AddNotes
from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.core.settings import Sampling, Settings
from willviz.formats import chatfile
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Prediction
from willviz.lessons.maker.make import Maker
from willviz.lessons.maker.material import Material
from willviz.lessons.rehearsal.check import Run
from willviz.storage import filler
from willviz.worker.protocol import Setup

LIVE = Setup("Fake")


def saved(rig):
    return chatfile.decode(chatfile.encode(rig.state.document), "chat")


def make(rig, tmp_path, live=None, edits=None, **choices):
    document = rig if isinstance(rig, Document) else saved(rig)
    maker = Maker(Material(document, live, **choices), open_fake)
    draft, report = maker.save(tmp_path / "made.toml", edits or {})
    assert report.held and all(step.recorded for step in report.steps)
    return draft


def played(tmp_path, mode="recorded"):
    """The app at the end of the lesson."""
    run = Run(LIVE, open_fake)
    assert run.lesson(library.find(tmp_path / "made.toml"), mode).held
    return run._controller.state


def calls(chat):
    return [(node.call.ids, node.call.steps) for node in chat.nodes if node.call]


def kinds(draft):
    return [step.moment.kind for step in draft.kept]


def handed_out(tmp_path):
    recording = lzma.decompress((tmp_path / "made.recording").read_bytes()).decode()
    return (tmp_path / "made.toml").read_text("utf-8") + recording


def cut(rig, budget):
    return rig.do(navigation.Drag(budget), navigation.Release()).run()


@pytest.fixture
def forgot(rig):
    rig.say("My name is Priya.").do(c.Grow(2, filler.exchanges())).say("What is my name?")
    cut(rig, 500).do(why.Explain()).measure()
    return rig


@pytest.mark.parametrize("live", [None, LIVE])
def test_each_turn_cut_and_why_is_a_step_whose_claims_hold(forgot, tmp_path, live):
    draft = make(forgot if live else forgot.state.document, tmp_path, live)
    assert kinds(draft) == ["turn", "filler", "turn", "cut", "why"] and not draft.remarks
    steps = tomllib.loads((tmp_path / "made.toml").read_text("utf-8"))["step"]
    assert [[check["that"] for check in step["check"]] for step in steps[2:]] == [
        ["dropped_turns == 0", "sent('Priya')", "says('Priya')"],
        ["dropped_turns > 0", "not sent('Priya')", "not says('Priya')"],
        ["reply_verdict == 'cut' and cause_turn == 1"],
    ]
    assert draft.steps[1].filled("{prompt_tokens}", True) == "518"  # with or without a model
    assert steps[1]["do"] == [{"grow": 2}] and steps[3]["record_cuts"]
    for mode in ("recorded", "live"):
        assert calls(played(tmp_path, mode).chat) == calls(forgot.state.chat)


def test_the_recording_holds_the_teachers_reply_even_if_the_model_would_give_another(rig, tmp_path):
    other = rig.say("Say what it never says").state.chat.nodes[-1].call
    rig.do(c.Undo()).say("Hello")
    *rest, last = rig.state.chat.nodes
    cache = replace(last.call.cache, generated=len(other.steps))
    call = replace(last.call, steps=other.steps, cache=cache)
    rig.state = replace(rig.state, chat=Chat(tuple(rest), 0).answered(call))
    make(rig, tmp_path, LIVE)
    assert played(tmp_path).chat.history[-1].text == "what it never says"


def odd_text(rig):
    rig.do(c.SetSystem('Be {brief} \\ "always"\r\n'))
    rig.say(
        "{name} }} {reply} {{budget}} ''' \"\"\" <b>é 漢\x1b\x00 \\n", " Say  spaces \n", "Say }{x}"
    )


def settings(rig):
    rig.do(options.SetReplyRoom(0, 7), options.SetSampling(Sampling(1.5, 3, 0.9))).say("One")
    rig.do(c.Regenerate()).run().do(options.SetSampling(Sampling()), options.SendHistory(False))
    rig.say("Two").do(options.SetCeiling(3000), options.Switch("think", True))
    rig.do(options.SetReplyRoom(64, 90), options.Switch("keep_reasoning", True)).say("Three")


def branches(rig):
    rig.say("My name is Ann.", "What is my name?")
    kept = rig.state.chat.head
    rig.do(c.StartReply("Well")).run().do(c.Force(5, rig.display.steps[5].top[1].id)).run()
    rig.do(c.Choose(kept)).say("Thanks")


def marks(rig):
    rig.say("My name is Ann.", "Hello", "What is my name?").do(options.SetMark(0, "left_out"))
    rig.do(c.Regenerate()).run().do(options.SetMark(0, ""), options.SetMark(2, "pinned"))
    cut(rig.say("What is my name?"), 280).say("Bye")


def tools(rig):
    rig.do(options.SetCeiling(6000), options.Switch("tools", True)).say("Hello")
    rig.do(
        c.StartReply(
            '<tool_call>{"name": "calculator", "arguments": {"expression": "6*7"}}</tool_call>'
        )
    )
    assert "42" in rig.run().state.chat.history[-2].text
    rig.do(c.Regenerate()).run().say("Thanks")


def summary(rig):
    rig.do(options.Switch("policy", "summary")).say("My name is Ann.")
    rig.do(c.Grow(3, filler.exchanges())).say("What is my name?")
    assert cut(rig, 700).display.call.before
    rig.say("And my name?")


@pytest.mark.parametrize("have", [odd_text, settings, branches, marks, tools, summary])
def test_every_call_plays_back_token_for_token_with_no_model(rig, tmp_path, have):
    have(rig)
    draft = make(rig, tmp_path)
    assert not [remark for remark in draft.remarks if "only at your budgets" not in remark]
    for mode in ("recorded", "live"):
        chat = played(tmp_path, mode).chat
        assert chat.history == rig.state.chat.history and calls(chat) == calls(rig.state.chat)


def test_a_caption_shows_braces_as_typed_and_fills_in_only_measures(rig, tmp_path):
    rig.say("{reply} {{budget}} {x")
    caption = '{"a": {"b": 1}} of {budget}'
    [step] = make(rig, tmp_path, edits={(1, ""): {"see": caption}}).steps
    assert step.filled(step.title, False) == "“{reply} {{budget}} {x”"
    assert step.filled(step.see, True) == '{"a": {"b": 1}} of 2,048'


def test_saving_again_asks_the_model_for_nothing_that_it_has_answered(forgot, tmp_path):
    model = tmp_path / "fake.gguf"
    model.write_bytes(b"GGUF")
    maker = Maker(Material(saved(forgot), Setup(str(model))), open_fake)
    maker.save(tmp_path / "made.toml", {})
    first = handed_out(tmp_path)
    model.unlink()
    maker.save(tmp_path / "made.toml", {})
    assert handed_out(tmp_path) == first


def test_a_claim_can_quote_a_reply_with_braces(rig, tmp_path):
    draft = make(rig.say("Say {x} }").do(c.Regenerate()).run(), tmp_path)
    assert draft.steps[1].claims[-1].that == "says('{x} }')"


def test_edited_imported_and_stopped_replies_are_kept_as_text(rig, tmp_path):
    blocks = [Block("user", "My name is Bo.", "imported"), Block("assistant", "Hi", "imported")]
    system = Settings(system=Block("system", "Be kind", "imported"))
    rig.do(options.OpenDocument(Document(Chat().extend(blocks), system))).say("Say secret")
    rig.do(c.Edit(rig.state.chat.head, "I said this."), c.Type("Count slowly"), c.Send()).run(9)
    rig.do(c.Stop()).run().say("What is my name?")
    draft = make(rig, tmp_path)
    assert kinds(draft) == ["written", "written", "written", "turn"]
    assert "only the text of 1 call" in draft.remarks[0]
    chat = played(tmp_path).chat
    assert chat.history == rig.state.chat.history and calls(chat) == calls(rig.state.chat)[-1:]


def test_a_chat_that_was_only_imported_is_counted_by_the_model(tmp_path):
    blocks = [Block(role, "Hello", "imported") for role in ("user", "assistant") * 2]
    draft = make(Document(Chat().extend(blocks)), tmp_path, LIVE)
    assert kinds(draft) == ["written", "written"]
    assert draft.steps[1].filled("{prompt_tokens}", True) == "73"


def test_a_removed_step_leaves_the_lesson_unless_later_replies_read_it(rig, tmp_path):
    rig.say("My name is Ann.", "What is my name?").do(c.StartReply("Blunder")).run()
    rig.do(c.Choose(3)).say("Thanks", "My PIN is 9912")
    question = Prediction("Well?", ("", "No", "Yes", ""), 2)
    edits = {(node, ""): {"removed": True} for node in (1, 4, 8)}
    edits[3, ""] = {"asks": True, "question": question, "pane": "cache", "notes": "Pause"}
    make(rig, tmp_path, LIVE, edits | {None: {"title": "Mine"}})
    assert "Blunder" not in handed_out(tmp_path) and "9912" not in handed_out(tmp_path)
    lesson = library.find(tmp_path / "made.toml")
    first = lesson.steps[0]
    assert (lesson.title, len(lesson.steps), first.then_point) == ("Mine", 2, "cache")
    assert first.predict == Prediction("Well?", ("No", "Yes"), 1) and first.notes == "Pause"
    assert played(tmp_path).chat.history == rig.state.chat.history[:6]


@pytest.mark.parametrize("mode", ["all", "recall"])
def test_private_notes_stay_out_unless_they_are_chosen(rig, tmp_path, mode):
    rig.do(AddNotes(("Likes tea", "My name is Zelda", "Has a cat")), options.Switch("memory", mode))
    rig.say("What is my name?").do(why.Explain()).measure()
    assert rig.display.call.reply == "You are Zelda."
    with pytest.raises(Refusal, match="private notes"):
        make(rig, tmp_path)
    draft = make(rig, tmp_path, LIVE)
    assert "without your private notes" in draft.remarks[0]
    assert "Zelda" not in handed_out(tmp_path) and "Likes tea" not in handed_out(tmp_path)
    make(rig, tmp_path, LIVE, with_notes=True)
    assert calls(played(tmp_path).chat) == calls(rig.state.chat)


def test_a_verdict_on_included_notes_needs_no_model(rig, tmp_path):
    rig.do(AddNotes(("Likes tea", "My name is Zelda")), options.Switch("memory", "all"))
    rig.say("What is my name?").do(why.Explain()).measure()
    assert kinds(make(rig.state.document, tmp_path, with_notes=True)) == ["turn", "why"]


def test_a_verdict_never_quotes_a_note_that_was_not_sent(rig, tmp_path):
    rig.do(options.NotesAre((Note(1, "My name is Zelda", "user", 0),)))
    rig.say("What is my name?").do(why.Explain()).measure()
    assert rig.state.why.fact == "Zelda"
    assert kinds(make(rig.state.document, tmp_path, LIVE, watched=("Zelda", ""))) == ["turn"]
    assert "Zelda" not in handed_out(tmp_path) and '"key":"point' not in handed_out(tmp_path)


def test_a_watched_fact_brings_its_curve_and_its_verdict(rig, tmp_path):
    rig.say("My name is Ann.", "What is my name?").do(why.Watch("Ann")).measure()
    assert kinds(make(rig, tmp_path, watched=("Ann", ""))) == ["turn", "turn", "curve"]
    rig.do(why.ExplainFact()).measure()
    draft = make(rig, tmp_path)
    assert draft.steps[-2].claims[0].that == "verdict == 'recalled'"
    assert kinds(draft)[-1] == "curve"


def test_a_verdict_that_saw_another_form_of_the_fact_is_measured_for_the_lesson(rig, tmp_path):
    rig.say("My name is Ann and I am 40.", "I am forty.", "What is my name?")
    rig.do(why.Watch("40"), why.ExplainFact()).measure()
    assert "takes the model" in make(rig, tmp_path).remarks[0]


@pytest.mark.parametrize(
    ("texts", "message"),
    [([], "no turns"), (["Hi"] * 101, "101 turns.* at most 100"), (["é" * 101_000], "202 kB")],
)
def test_a_chat_past_a_limit_is_refused_at_once(texts, message):
    with pytest.raises(Refusal, match=message):
        Maker(Material(Document(Chat().extend(Block("user", text) for text in texts))))
