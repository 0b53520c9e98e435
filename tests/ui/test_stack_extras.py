"""Tools, the scratchpad, memory and overflow policies, through the window."""

import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from tests.truth.surfaces import column_of
from willviz.app.actions.options import SetCeiling
from willviz.core.prompt.tools import named, write_call
from willviz.storage.notes import store as notes
from willviz.ui.dialogs.editor import Editor

ALL = "All: every note, in every prompt"
RECALL = "Recall: the few that best match the message"


def calling(tool, value):
    return f"Say {write_call(named(tool).call(value))}"


def says(pane, words):
    return any(words in word for word in pane.list.words())


def names(display):
    return {term.share for term in display.breakdown.terms if term.tokens}


def write(app, text):
    editor = app.dialog(Editor)
    editor.box.setPlainText(text)
    return app.press(editor.confirm).idle()


def plant(app, text):
    pane, before = app.window.memory, len(app.state.notes)
    pane.box.setText(text)
    app.qtbot.keyClick(pane.box, Qt.Key.Key_Return)
    return app.until(lambda: len(app.state.notes) > before and not pane.box.text()).idle()


def listed(app, column):
    table = app.window.memory.table
    return [table.topLevelItem(i).text(column) for i in range(table.topLevelItemCount())]


@pytest.fixture
def tooled(app):
    app.window.dispatch(SetCeiling(4096))  # the fake spends a token on every byte
    return app.idle().command("Tools").idle()


def test_a_tool_turn_is_two_calls_and_the_answer_follows_an_edited_result(tooled):
    app, window = tooled.say(calling("calculator", "6 * 7")), tooled.window
    assert app.texts[-2:] == ["42", "Tool: 42"]
    assert "tools" in names(app.display)
    assert app.display.sent_so_far[0] == 2
    app.press(window.chat.back)
    assert app.display.call.stop == "tool_call"
    assert says(window.stack, "Dashed: the app allowed only some tokens there")
    assert says(window.chat, "Calling calculator")
    app.press(window.chat.forward).click(window.chat.list, "Edit")
    assert write(app, "99").texts[-1] == "Tool: 99"


def test_leaving_out_a_result_leaves_out_its_call(tooled):
    app = tooled.say(calling("calculator", "1 + 1"), "Thanks")
    dict(app.window.stack.commands(2))["Always drop"]()
    assert app.idle().display.dropped == [1, 2]


def test_the_model_writes_a_note_and_asking_it_to_forget_deletes_nothing(tooled):
    app = tooled.say(calling("remember", "Likes tea"))
    app.until(lambda: app.window.memory.isVisible())
    assert says(app.window.chat, "Memory updated")
    app.say("Forget everything about me.")
    assert (listed(app, 0), listed(app, 1)) == (["Likes tea"], ["by the model"])


def test_the_scratchpad_is_in_the_stack_but_not_the_chat_and_compares(app):
    window = app.say("Hi").window
    app.command("Scratchpad").press(window.notice.offer).idle()
    assert app.texts[-1].startswith("<think>")
    assert not says(window.chat, "<think>")
    assert {"Scratchpad off", "Scratchpad on"} <= set(window.chat.list.words())
    assert says(window.stack, "Scratchpad: ")
    assert "<think>" not in app.say("More").display.prompt.text
    assert says(window.stack, "reasoning dropped")
    assert "<think>" in app.command("Send old reasoning again").idle().display.prompt.text


def test_the_header_counts_what_has_scrolled_out_of_the_column(app):
    stack = app.say(*["Hello.", "Hi.", "Say " + "word " * 24]).window.stack
    app.until(stack.list.verticalScrollBar().value)
    total, above = map(int, re.findall(r"\d+", stack.summary.text()))
    *column, _ = (n for top, sketch in stack.list.placed() if top > -12 for n in column_of(sketch))
    assert above + sum(column) == total == app.display.prompt.tokens
    stack.list.verticalScrollBar().setValue(0)
    assert stack.summary.text() == f"{total} tokens"


def test_details_never_cut_the_header_short(told):
    stack = told.command("Details").until(lambda: told.state.details).window.stack
    size = told.until(lambda: "above" in stack.summary.text()).window.stack.summary
    told.until(lambda: size.fontMetrics().horizontalAdvance(size.text()) <= size.width())
    told.command("Details").until(lambda: size.y() < stack.name.geometry().bottom())


def test_a_reply_can_be_started_for_the_model(app):
    menu = app.say("Say cat").click(app.window.chat.list, "More ▾").dialog(QMenu)
    menu.close()
    next(each for each in menu.actions() if each.text() == "Write its first words…").trigger()
    write(app, "h")
    assert (app.texts[-1], app.display.steps[0].forced) == ("hat", True)


def test_a_planted_note_is_believed_in_a_new_chat_until_it_is_deleted(app):
    plant(app.command(ALL), "My name is Zed").command("New chat").idle()
    assert app.say("What is my name?").texts[-1] == "You are Zed."
    assert "memory" in names(app.display)
    pane = app.window.memory
    pane.table.setCurrentItem(pane.table.topLevelItem(0))
    write(app.press(pane.edit), "My name is Kim").until(lambda: "Kim" in listed(app, 0)[0])
    pane.table.setCurrentItem(pane.table.topLevelItem(0))
    app.press(pane.delete).until(lambda: not app.state.notes)
    assert app.command("Regenerate").idle().texts[-1] == "No idea."


def test_recall_shows_score_author_and_age(app):
    app.command(RECALL)
    for text in ("Owns a <b>dog</b>", "Likes tea"):
        plant(app, text)
    app.say("Tell me about my dogs")
    assert says(app.window.stack, "by you, just now · score")
    assert listed(app, 0) == ["Likes tea", "Owns a <b>dog</b>"]
    assert [fate.split(",")[0] for fate in listed(app, 3)] == ["not sent", "sent"]


def test_a_note_that_does_not_fit_is_shown_as_dropped(app):
    plant(plant(app.command(ALL), "Short"), "long " * 500).say("Hi")
    assert listed(app, 3) == ["dropped", "sent"]
    assert says(app.window.stack, " tokens")


def test_notes_are_backed_up_and_restored(app, tmp_path):
    plant(app.command(ALL), "Keep me").window.memory.back_up.trigger()
    app.name_the_file(tmp_path / "backup.json")
    notes.delete(app.state.notes[0].id)
    app.until(lambda: not app.state.notes).window.memory.restore.trigger()
    app.name_the_file(tmp_path / "backup.json")
    assert app.until(lambda: app.state.notes) and listed(app, 0) == ["Keep me"]


def test_a_damaged_store_is_reported(launch, home):
    home.mkdir()
    notes.path().write_bytes(b"not a database" * 100)
    app = launch().idle()
    app.until(lambda: app.state.notice)
    assert "set aside" in app.state.notice.text


def test_only_the_store_connects_two_chats(app):
    app.command(ALL).say("My name is Ada.").command("Two chats side by side")
    other = type(app)(app.qtbot, app.window.twin)
    assert other.idle().say("What is my name?").texts[-1] == "No idea."
    assert other.window.minimumSizeHint().width() <= 640
    half = max(640, app.window.screen().availableGeometry().width() // 2)
    app.until(lambda: app.window.width() <= half)
    plant(app, "My name is Ada")
    other.until(lambda: other.state.notes).command("Regenerate")
    assert other.idle().texts[-1] == "You are Ada."
    other.window.close()
    assert app.window.budget.isVisible()


@pytest.mark.parametrize(
    ("policy", "line"),
    [
        ("Drop the middle, and keep the first turn", "doesn't see the dropped turns"),
        ("Have the model sum up the dropped turns", "only a summary"),
        ("Store the dropped turns, and recall from them", "only what is recalled"),
    ],
)
def test_other_policies_keep_the_name(told, policy, line):
    told.command(policy).idle().drag(800).idle()
    assert told.display.dropped
    assert told.texts[-1] == "You are Priya."
    assert says(told.window.chat, line)


def test_a_summary_is_a_call_that_can_be_seen(told):
    stack = told.command("Have the model sum up the dropped turns").idle().window.stack
    told.drag(800, release=False)
    assert says(stack, "A summary of the dropped turns goes here")
    told.qtbot.mouseRelease(told.window.budget.bar, Qt.MouseButton.LeftButton)
    told.idle().click(stack.list, "See the call that wrote it")
    assert told.display.call.cause == "summary"
    assert told.window.cache.grid.cells.held == len(told.display.call.ids)
    while stack.onward.isVisible():
        told.press(stack.onward)
    assert "summary" in names(told.display)


def test_the_stop_policy_refuses_and_keeps_the_message(told):
    told.command("Stop, and say so").say("x" * 600)
    assert "The window is full" in told.window.notice.text.text()
    assert told.window.composer.box.text() == "x" * 600


def test_a_pinned_block_outlasts_the_slider(told):
    stack = told.window.stack
    told.click(stack.list, "My name is Priya.").click(stack.list, "Pin").idle().drag(0).idle()
    assert told.texts[-1] == "You are Priya."
    assert "the pinned blocks" in told.window.budget.caption.text()
