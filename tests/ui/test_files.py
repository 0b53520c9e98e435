import json
from dataclasses import replace
from threading import Event, Timer

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from willviz.app.actions.conversation import Send, SetSystem, Type
from willviz.app.actions.navigation import GoToTurn
from willviz.formats import autosaves, documents
from willviz.ui.dialogs.picker import Picker
from willviz.ui.dialogs.transcript import TranscriptDialog
from willviz.ui.widgets.banners import JobBanner


def messages(*texts):
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[i % 2], "content": text} for i, text in enumerate(texts)]}


def write(path, *chats):
    path.write_text("\n".join(map(json.dumps, chats)))
    return path


def drop(app, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, *buttons))
    return app


def saved_texts(path):
    return [block.text for block in documents.open_chat(path).document.chat.history]


def test_a_reply_is_on_the_disk_by_the_time_that_it_looks_finished(app):
    for text in ("Say one", "Say two"):
        app.send(text).until(lambda text=text: app.texts[-1:] == [text[4:]])
        assert saved_texts(*autosaves.newest_first()) == app.texts


def test_the_last_chat_comes_back_but_not_in_two_windows(launch):
    first = launch().idle().say("Say one")
    second = launch().idle()
    assert second.texts == []
    second.say("Say two").window.close()
    first.say("Say three")
    assert launch().idle().texts == ["Say two", "two"]
    assert sorted(len(saved_texts(path)) for path in autosaves.newest_first()) == [2, 4]


def test_a_new_chat_leaves_the_old_one_under_recent(app):
    app.say("Say R&D").command("New chat").idle()
    assert app.texts == []
    app.window.menus.recent.aboutToShow.emit()
    app.window.menus.recent.actions()[-1].trigger()
    assert app.idle().texts == ["Say R&D", "R&D"]


def test_a_saved_chat_steps_and_drags_with_no_model(told, launch, tmp_path):
    path = tmp_path / "chat.willviz"
    shown = told.drag(600).idle().window.stack.list.words()
    told.command("Save").name_the_file(path)
    app = launch("refuses", file=path)
    app.until(lambda: app.texts and app.state.engine.status == "failed")
    assert app.window.top_bar.model.text().endswith("recorded")
    assert app.window.stack.list.words() == shown
    assert app.window.cache.grid.cells.held == len(app.display.call.ids)
    assert app.drag(2048).texts[-1] == "You are Priya."
    app.window.dispatch(GoToTurn(0))
    assert app.display.call.reply == "OK."


def test_two_windows_do_not_overwrite_each_others_file(app, launch, tmp_path):
    path = tmp_path / "shared.willviz"
    app.say("Say one").command("Save as…").name_the_file(path)
    other = launch(file=path).idle().say("Say theirs")
    assert "•" in other.window.windowTitle()
    other.command("Save").until(lambda: other.state.notice)
    app.say("Say mine").command("Save").until(lambda: app.state.notice)
    assert "another window" in app.state.notice.text
    assert saved_texts(path)[-1] == "theirs"


def test_a_damaged_file_is_refused_and_the_chat_stays(app, tmp_path):
    path = tmp_path / "bad.willviz"
    path.write_text(damaged := '{"format":"willviz-chat","version":1,"tit')
    drop(app.say("Hi"), path).idle()
    assert "bad.willviz is damaged" in app.window.notice.text.text()
    assert (app.texts, path.read_text()) == (["Hi", "OK."], damaged)


def test_a_failing_autosave_is_reported_and_the_reply_still_shows(launch, home):
    home.mkdir()
    (home / "chats").write_text("in the way")
    app = launch().idle().say("Hi")
    assert app.texts == ["Hi", "OK."]
    assert "Can't autosave" in app.state.notice.text
    assert "Can't autosave" in app.say("Again").state.notice.text
    assert len(app.command("New chat").texts) == 4
    assert "would be lost" in app.state.notice.text
    app.say("More")
    assert (app.window.close(), app.window.close()) == (False, True)


def test_what_was_never_sent_comes_back(launch):
    first = launch().idle()
    first.window.dispatch(SetSystem("Shout."))
    first.window.composer.box.setPlainText("Half a thought")
    first.window.close()
    second = launch().idle()
    assert (second.window.composer.box.text(), second.state.settings.system.text) == (
        "Half a thought",
        "Shout.",
    )
    second.press(second.window.composer.send).idle().window.close()
    assert launch().idle().state.draft == ""


def test_undoing_everything_leaves_the_autosave(app):
    app.say("Say one").command("Undo").window.close()
    assert saved_texts(*autosaves.newest_first()) == ["Say one", "one"]


def test_saving_does_not_stop_the_reply(app, tmp_path):
    app.send("slowly").until(lambda: app.display.steps)
    app.window.saver.save(tmp_path / "now.willviz", overwrite=True)
    assert app.state.pending
    app.until(lambda: app.state.notice)
    assert saved_texts(tmp_path / "now.willviz")[0] == "slowly"


def test_an_import_can_be_dragged_and_continued(app, tmp_path):
    chat = messages("My name is Ada.", "Hi", "What is my name?", "Ada")
    drop(app, write(tmp_path / "chat.json", {**chat, "tools": [{"type": "function"}]})).idle()
    assert "tool definitions (1)" in app.window.notice.text.text()
    assert "tokenizer of Fake" in app.window.stack.caption.text()
    assert app.drag(0).idle().texts[-1] == "No idea."
    assert app.drag(2048).idle().say("So what is my name?").texts[-1] == "You are Ada."


def opened_at_2048(launch, path):
    app = launch(file=path, adjust=lambda settings: replace(settings, budget=2048))
    return app.until(lambda: app.texts)


def test_an_import_whose_last_turn_is_too_long_offers_a_budget(launch, tmp_path):
    app = opened_at_2048(launch, write(tmp_path / "long.json", messages("Hi", "Hello", "z" * 2600)))
    app.idle()
    assert any(word.startswith("zzz") for word in app.window.chat.list.words())
    assert app.window.budget.offer.text() == "Use a budget of 2,816"
    app.press(app.window.budget.offer).idle().click(app.window.chat.list, "Ask now")
    assert app.idle().texts[-1] == "OK."


def test_a_file_of_many_chats_gets_a_searchable_picker(app, tmp_path):
    chats = [messages(f"About {topic}", "Yes") for topic in ("cats", "<b>dogs</b>", "fish")]
    picker = drop(app, write(tmp_path / "many.jsonl", *chats)).dialog(Picker)
    assert picker.table.topLevelItemCount() == 3
    app.qtbot.keyClicks(picker.search, "DOGS")
    assert app.press(picker.confirm).idle().texts == ["About <b>dogs</b>", "Yes"]


def test_the_guess_at_a_transcript_can_be_corrected(app, tmp_path):
    path = tmp_path / "talk.txt"
    path.write_text("Ann: Hello\nBob: Hi\nAnn: Bye\nBob: Bye now\n")
    dialog = drop(app, path).dialog(TranscriptDialog)
    for at, role in enumerate(["assistant", "user"]):
        dialog.speakers.itemWidget(dialog.speakers.topLevelItem(at), 1).setCurrentText(role)
    history = app.press(dialog.confirm).idle().state.chat.history
    assert [block.role for block in history] == ["assistant", "user", "assistant", "user"]


def test_a_file_whose_turns_cant_be_told_is_marked_in_the_window(app, tmp_path):
    path = tmp_path / "talk.txt"
    path.write_text("Plan dinner.\nHere.\nBase: rice\nTop: egg\nAnd lunch?\nBase: bread\nTop: jam")
    dialog = drop(app, path).dialog(TranscriptDialog)
    assert "can't be told" in dialog.question.text()
    assert not dialog.confirm.isEnabled()
    for words, role in [
        ("Plan", "assistant"),
        ("Plan", "user"),
        ("Here", "assistant"),
        ("lunch", "user"),
        ("bread", "assistant"),
    ]:
        dialog.box.setTextCursor(dialog.box.document().find(words))
        app.press(dialog.marks[role])
    assert dialog.question.isHidden()
    history = app.press(dialog.confirm).idle().state.chat.history
    assert [(block.role, block.text) for block in history] == [
        ("user", "Plan dinner."),
        ("assistant", "Here.\nBase: rice\nTop: egg"),
        ("user", "And lunch?"),
        ("assistant", "Base: bread\nTop: jam"),
    ]


def test_a_doubtful_paste_is_asked_about_until_the_user_chooses(app):
    app.window.files.paste("Ann: Hi\nBob: Hey\nCarl: Yo\nAnn: Bye\nBob: Bye\nCarl: Ciao")
    dialog = app.dialog(TranscriptDialog)
    assert '"Carl" on line 3' in dialog.question.text()
    dialog.speakers.itemWidget(dialog.speakers.topLevelItem(2), 1).setCurrentText("user")
    assert dialog.question.isHidden()
    assert app.press(dialog.confirm).idle().texts == ["Hi", "Hey", "Yo", "Bye", "Bye", "Ciao"]


def test_what_an_app_hides_is_labelled(app, tmp_path):
    chat = messages("Sum?", "4", "Thanks")
    chat["messages"][1]["reasoning_content"] = "Two and two."
    drop(app, write(tmp_path / "thinks.json", chat)).idle()
    assert "hidden by the app · reasoning" in app.window.chat.list.words()
    assert "reasoning" in app.window.stack.list.words()


def test_a_long_import_lays_out_only_what_is_in_view(launch, tmp_path):
    path = write(tmp_path / "big.json", messages(*(f"Message {n}" for n in range(5000))))
    app = opened_at_2048(launch, path).idle()
    app.command("Details").press(app.window.chat.unfold)
    assert len(app.window.chat.list.rows) > 5000
    assert len(list(app.window.chat.list.placed())) < 30
    assert app.display.dropped_tokens + app.display.prompt.tokens > 100_000


def test_the_chat_can_be_exported(told, tmp_path):
    told.window.files.export(".json", "OpenAI messages")
    told.name_the_file(tmp_path / "out.json")
    assert (
        json.loads((tmp_path / "out.json").read_text())["messages"][-1]["content"]
        == "You are Priya."
    )


@pytest.mark.parametrize("way_out", ["cancel", "close", "close twice"])
def test_a_slow_export_shows_progress_and_holds_up_no_reply(told, tmp_path, monkeypatch, way_out):
    go_on, path = Event(), tmp_path / "out.html"

    def slowly(document, notes, progress):
        progress(0.25)
        go_on.wait(60)
        return "The handout.", 0

    monkeypatch.setattr("willviz.exports.handout.to_handout", slowly)
    (files := told.window.files).export_to(path)
    told.until(lambda: files.exporting.progress == 0.25)
    thread = files.exporting._worker
    files.export_to(tmp_path / "other.md")
    assert told.state.notice.text.startswith("other.md wasn't exported, because another export")
    told.window.dispatch(Type("Say more"))
    told.window.dispatch(Send())
    told.until(lambda: not (told.state.pending or told.window.saver.holding))
    [banner] = [each for each in told.window.findChildren(JobBanner) if each.isVisible()]
    if way_out == "cancel":
        banner.cancel.click()
        go_on.set()
        thread.join()
    else:
        assert not told.window.close()
        told.until(lambda: banner.text.text().startswith("Closing once the chat is exported."))
        assert banner.cancel.isVisible()
        if way_out == "close":
            go_on.set()
            told.qtbot.waitUntil(told.window.isHidden, timeout=60_000)
        else:
            Timer(0.1, go_on.set).start()
            assert told.window.close()
        thread.join()
    assert path.exists() == (way_out == "close")


def test_all_of_a_long_chat_is_counted_even_if_it_grows_meanwhile(launch, tmp_path):
    texts = [f"Line {number}" for number in range(3000)]
    app = opened_at_2048(launch, write(tmp_path / "long.json", messages(*texts)))
    app.say("Say more")
    assert {block.text for block in app.state.token_counts.parts} >= {*texts, "Say more", "more"}


def test_a_slow_save_says_so_until_it_is_done(app, tmp_path, monkeypatch):
    monkeypatch.setattr("willviz.app.services.autosave._UNNOTICED", 0)
    saver, disk_is_free = app.window.saver, Event()
    saver.run(lambda: disk_is_free.wait(60) and None)
    saver.save(tmp_path / "long.willviz", overwrite=True)
    app.until(lambda: app.state.notice and app.state.notice.text == "Saving long.willviz…")
    disk_is_free.set()
    app.until(lambda: app.state.notice.text == "Saved long.willviz.")
