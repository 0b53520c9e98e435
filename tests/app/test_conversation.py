from willviz.app.actions.conversation import (
    Choose,
    Edit,
    Force,
    Grow,
    Redo,
    Regenerate,
    Send,
    SetSystem,
    Stop,
    Type,
    Undo,
)
from willviz.app.actions.navigation import GoToStep, GoToTurn
from willviz.app.actions.options import SendHistory, SetCacheMode, SetCeiling, UseModel, WipeCache
from willviz.app.engine_events import EngineCrashed
from willviz.app.panes.plot import growth_caption
from willviz.app.view import hints
from willviz.app.view.cache_cells import cells_at
from willviz.chat.call import CHUNK
from willviz.core.calls import CacheUse
from willviz.core.prompt.source import TEMPLATE
from willviz.session.engine_state import EngineState
from willviz.session.operation import Crashed
from willviz.storage import filler


def texts(rig):
    return [block.text for block in rig.state.chat.history]


def test_the_draft_is_counted_exactly_as_it_will_be_sent(told):
    preview = told.do(Type("And now? 🦙")).display
    assert preview.breakdown.content("message") == len("And now? 🦙".encode())
    assert told.do(Send()).run().display.prompt.ids == preview.prompt.ids


def test_a_message_that_cannot_fit_stays_in_the_box_with_the_numbers(rig):
    rig.say("x" * 3000)
    assert rig.state.draft == "x" * 3000
    assert texts(rig) == []
    assert "3,008 this message" in rig.state.notice.text
    assert "2,048" in rig.state.notice.text


def test_an_edit_that_cannot_fit_goes_to_the_box(rig):
    rig.say("Hello").do(Edit(0, "y" * 3000)).run()
    assert (rig.state.draft, texts(rig)) == ("y" * 3000, ["Hello", "OK."])


def test_what_is_typed_after_pressing_send_stays_in_the_box(rig):
    rig.do(Type("One"), Send(), Type("One two")).run()
    assert (rig.state.draft, texts(rig)) == (" two", ["One", "OK."])


def test_without_history_each_call_starts_from_nothing(told):
    display = told.do(SendHistory(False)).say("What is my name?").display
    assert display.answer.block.text == "No idea."
    assert display.dropped == list(range(12))


def test_stop_keeps_what_was_written(rig):
    rig.do(Type("Say abcdefghij"), Send())
    while len(rig.run(1).display.steps) < 3:
        pass
    rig.do(Stop()).run()
    assert texts(rig) == ["Say abcdefghij", "abc"]
    assert rig.display.call.stop == "stopped"


def test_stop_while_reading_keeps_the_question_to_ask_again(rig):
    question = "Hello" + "!" * CHUNK
    rig.do(Type(question), Send()).run(2).do(Stop()).run()
    assert texts(rig) == [question]
    assert 0 < rig.state.engine.cells == len(rig.engine.cached_ids) < rig.display.prompt.tokens
    assert texts(rig.do(Regenerate()).run()) == [question, "OK."]


def test_editing_a_question_branches_and_the_old_branch_is_whole(told):
    before = texts(told)
    assert texts(told.do(Edit(0, "Say hi")).run()) == ["Say hi", "hi"]
    assert texts(told.do(Choose(0))) == before


def test_an_edited_reply_is_sent_as_history(rig):
    rig.say("Hello").do(Edit(1, "My name is Zed")).say("What is my name?")
    assert texts(rig)[-1] == "You are Zed."


def test_with_no_system_prompt_the_template_adds_its_own(rig):
    source, part = rig.do(SetSystem(" ")).display.prompt.stack[0]
    assert (source, part.block.text) == (TEMPLATE, "Be kind.")


def test_undo_and_redo_walk_through_every_change(rig):
    rig.say("One").do(Grow(2, filler.exchanges()), SetSystem("Shout."))
    assert rig.do(Undo()).state.settings.system.text.startswith("You are")
    assert texts(rig.do(Undo())) == ["One", "OK."]
    assert texts(rig.do(Undo())) == []
    rig.do(Redo(), Redo(), Redo())
    assert (len(texts(rig)), rig.state.settings.system.text) == (6, "Shout.")


def test_undo_of_a_message_that_has_not_begun_takes_back_only_that(rig):
    rig.say("One").do(Type("Two"), Send(), Undo()).run()
    assert (texts(rig), rig.state.draft) == (["One", "OK."], "Two")


def test_sliding_the_growth_is_one_step_of_undo_and_leaves_no_stray_blocks(rig):
    rig.say("One")
    rig.do(*(Grow(turns, filler.exchanges(), True) for turns in (3, 50, 5)))
    rig.do(Grow(5, filler.exchanges()))
    assert len(rig.state.chat.nodes) == len(texts(rig)) == 12
    assert texts(rig.do(Undo())) == ["One", "OK."]


def test_forcing_a_token_branches_beside_the_first_reply(rig):
    display = rig.say("Say cat").do(Force(1, ord("u"))).run().display
    assert (display.beside.block.text, display.answer.block.text) == ("cat", "cut")
    assert [step.forced for step in display.steps] == [False, True, False, False]
    assert display.steps[1].chosen.p < 0.01
    assert display.focus == 1


def test_a_past_token_shows_the_cache_as_it_was(told):
    display = told.do(GoToTurn(0), GoToStep(1)).display
    cells = cells_at(display)
    assert cells.past
    assert cells.use == CacheUse(0, display.prompt.tokens, 2)
    assert display.sent_so_far == (1, display.prompt.tokens)


def test_wiping_or_discarding_the_cache_changes_no_answer(told):
    assert told.display.call.cache.reused > 0
    assert cells_at(told.do(WipeCache()).display).held == 0
    call = told.do(SetCacheMode("discard"), Regenerate()).run().display.call
    assert (call.reply, call.cache.reused) == ("You are Priya.", 0)
    assert cells_at(told.display).held == len(told.engine.cached_ids) == 0


def test_another_models_answer_stands_beside_the_first(told):
    told.do(UseModel("Other"))
    assert "Other" in told.state.notice.text
    display = told.do(told.state.notice.offer[1]).run().display
    assert (display.beside.call.model.name, display.call.model.name) == ("Fake", "Other")


def test_the_ceiling_rises_no_further_than_the_model_was_trained(rig):
    assert rig.do(SetCeiling(4096)).say("x" * 3000).display.prompt.tokens > 3000
    state = rig.do(SetCeiling(100_000)).state
    assert state.ceiling == state.settings.budget == 8192


def test_an_engine_that_keeps_dying_is_given_up_on(rig):
    state = rig.state
    for crashes in (1, 2, 3):
        failed = EngineState(state.engine.setup, started=True, status="failed", crashes=crashes)
        state = EngineCrashed(failed, Crashed("Aborted")).apply(state)
    assert state.engine.status == "failed"
    assert "keeps crashing" in state.engine.problem


def test_the_hints_lead_to_the_slider(rig):
    def hint():
        return hints.next_hint(rig.display)

    assert hint().words == hints.INTRODUCTION
    assert rig.say(hint().words) and hint().does == "grow"
    assert rig.do(Grow(8, filler.exchanges())) and hint().words == hints.QUESTION
    assert rig.say("What is my name?") and "drag" in hint().text


def test_the_plot_claims_that_everything_is_sent_only_while_it_is(told):
    assert "all that came before" in growth_caption(told.display)
    told.do(SendHistory(False))
    assert growth_caption(told.display) == "Only these turns go to the model"
