from willviz.app.actions.conversation import Choose, Redo, Send, Stop, Type, Undo
from willviz.app.actions.navigation import Drag, DragByCut, GoToTurn, Release
from willviz.app.actions.options import SetSampling, Switch
from willviz.core.settings import Sampling


def answers(display):
    return tuple(answer and answer.block.text for answer in (display.beside, display.answer))


def test_dragging_drops_blocks_without_the_engine(told):
    asked = told.asked
    display = told.do(Drag(700)).run().display
    assert display.dropped[:2] == [0, 1]
    assert answers(display) == ("You are Priya.", None)
    assert told.do(Drag(2048)).run().display.dropped == []
    assert told.asked == asked


def test_the_slider_stops_at_the_system_block_the_message_and_the_reply(told):
    display = told.do(Drag(0)).display
    assert [part.block.role for _, part in display.prompt.stack] == ["system", "user", "assistant"]
    assert display.settings.budget == display.prompt.tokens + 128
    assert told.do(Drag(10**6)).state.settings.budget == 2048


def test_release_asks_again_with_exactly_the_cut_that_was_shown(told):
    shown = told.do(Drag(700)).display.prompt.ids
    display = told.do(Release()).run().display
    assert display.call.prompt.ids == shown
    assert answers(display) == ("You are Priya.", "No idea.")


def test_a_cut_already_answered_shows_at_once(told):
    asked = told.do(Drag(700), Release()).run().asked
    assert told.do(Drag(2000)).display.answer.block.text == "You are Priya."
    assert answers(told.do(Release()).run().display) == ("No idea.", "You are Priya.")
    assert answers(told.do(Drag(701), Release()).run().display) == ("You are Priya.", "No idea.")
    assert told.asked == asked


def test_every_cut_is_compared_with_the_answer_from_before_the_dragging(told):
    display = told.do(Drag(700), Release()).run().do(Drag(0), Release()).run().display
    assert display.beside.call.settings.budget == 2048


def test_a_new_drag_cancels_the_question_in_flight(told):
    nodes = len(told.state.chat.nodes)
    told.do(Drag(0), Release())
    while not told.run(1).display.steps:
        pass
    told.do(Drag(2048)).run()
    assert len(told.state.chat.nodes) == nodes
    assert told.state.engine.cells == len(told.engine.cached_ids)


def test_dragging_while_the_model_writes_shows_at_once_and_asks_afterwards(told):
    told.do(Type("Again, what is my name?"), Send())
    while not told.run(1).display.steps:
        pass
    assert told.do(Drag(0)).display.dropped == list(range(12))
    assert answers(told.do(Release()).run().display) == ("You are Priya.", "No idea.")


def test_other_sampling_is_another_question(told):
    asked = told.asked
    told.do(SetSampling(Sampling(0.1)), Drag(2047), Release()).run()
    assert told.asked == asked + 1
    assert told.display.call.settings.sampling.seed is not None


def test_a_key_moves_one_cut(told):
    dropped = [len(told.do(DragByCut(by)).display.dropped) for by in (-1, -1, 1, 1, 1)]
    assert dropped == [2, 4, 2, 0, 0]
    assert told.state.settings.budget == 2048


def test_a_past_turn_keeps_the_budget_that_it_had(told):
    told.do(Drag(700), Release()).run().say("Thanks")
    assert told.do(GoToTurn(0)).display.settings.budget == 2048
    assert told.do(GoToTurn(5)).display.settings.budget == 700


def test_dragging_twice_at_a_past_turn_stays_on_that_turn(told):
    told.say("Thanks").do(GoToTurn(5), Drag(700), Release()).run(2)
    display = told.do(Drag(0), Release()).run().display
    assert (display.turn, answers(display)) == (5, ("You are Priya.", "No idea."))
    assert told.do(Choose(display.beside.node)).state.chat.history[-2].text == "Thanks"


def test_a_stopped_what_if_leaves_the_handle_in_place_and_still_counts_as_sent(told):
    calls, _ = told.display.sent_so_far
    display = told.do(Drag(700), Release()).run(2).do(Stop()).run().display
    assert display.settings.budget == told.state.settings.budget == 700
    assert display.sent_so_far[0] == calls + 1


def test_touching_the_slider_costs_no_redo(told):
    before = told.state.chat
    assert told.do(Undo(), Drag(2048), Release(), Stop(), Redo()).state.chat is before


def test_every_call_of_a_summary_counts_as_sent(told):
    told.do(Switch("policy", "summary"), Drag(450), Release())
    sent = told.display.sent_so_far
    while told.state.pending:
        before, sent = sent, told.run(1).display.sent_so_far
        assert sent >= before
    assert len(told.display.call.before) > 1


def test_undo_takes_back_a_whole_drag(told):
    before = told.state.chat
    told.do(Drag(1500), Drag(700), Release()).run().do(Undo())
    assert (told.state.chat, told.state.settings.budget) == (before, 2048)
