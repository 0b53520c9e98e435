"""A second model's answer and curve, in the real window."""

from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from tests.fakes import open_fake
from tests.ui.driver import all_words
from willviz.app.actions.conversation import Undo
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import UseModel
from willviz.app.actions.why import Watch
from willviz.app.veiled import veiled
from willviz.app.why import scheduler
from willviz.app.why.curve import curve_at
from willviz.app.why.other_curve import other_curve
from willviz.app.why.report import report_at
from willviz.core.notes import Note
from willviz.core.units import odds
from willviz.engine.template.chat_template import CHATML
from willviz.formats import documents
from willviz.storage.models import catalog
from willviz.ui.dialogs.models import ModelsDialog
from willviz.worker.engine_start import open_llama

PREAMBLE = "{{ '<|im_start|>system\n" + "Be very kind. " * 3 + "<|im_end|>\n' }}"


def open_by_file(setup):
    """A fake model for each file, whose name says how it behaves."""
    name = setup.model.rpartition("/")[2].rpartition("\\")[2].removesuffix(".gguf")
    context = 100 if name == "short" else setup.context
    template = PREAMBLE + CHATML if name == "wordy" else None
    return open_fake(replace(setup, model=name, context=context, template=template))


@pytest.fixture
def asked(launch, tmp_path):
    app = launch("Fake", open_by_file).idle()
    app.say("My name is Priya.", "Hello.", "Good day.", "What is my name?")

    def ask(name):
        (path := tmp_path / f"{name}.gguf").write_bytes(b"GGUF")
        app.second.ask(str(path))
        return app

    app.ask, app.second = ask, app.window.workspace.second_model
    return app


def finished(app):
    return app.until(lambda: not app.second.doing and app.state is app.controller.state).idle()


def test_the_answers_stand_side_by_side_and_the_model_is_released(asked):
    first, history = asked.display.call, asked.texts
    process = psutil.Process(asked.ask("twin").second.pid)
    finished(asked)
    assert not process.is_running() and asked.second.pid is None
    assert asked.display.call is first and asked.texts == history
    assert asked.state.engine.info.name == "Fake" and not asked.state.gives_way
    assert asked.display.beside.call.model.name == "twin"
    assert asked.window.chat.list.words().count(f"{first.prompt.tokens} tokens in, 15 out") == 2
    assert asked.state.notice.text.endswith("between the answers comes from the models.")
    nodes = asked.state.chat.nodes
    assert finished(asked.ask("twin")).state.chat.nodes == nodes
    asked.window.dispatch(Undo())
    assert asked.idle().display.beside is None


def test_a_reopened_chat_has_them_side_by_side_again(asked, tmp_path):
    documents.save(finished(asked.ask("twin")).state.document, path := tmp_path / "two.willviz")
    opened = asked.state.opened
    asked.window.files.open(path)
    display = asked.until(lambda: asked.state.opened > opened).idle().display
    assert (display.call.model.name, display.beside.call.model.name) == ("Fake", "twin")


def test_the_second_answer_is_brought_into_view(asked):
    asked.say(*(f"Message {number}." for number in range(6)))
    bar = asked.window.chat.list.verticalScrollBar()
    bar.setValue(0)
    finished(asked.ask("twin"))
    assert bar.value() == bar.maximum() > 0


def test_another_template_cuts_elsewhere_and_both_curves_share_the_chart(asked):
    budget = asked.display.prompt.tokens + asked.state.settings.reserve + 20
    for action in (Drag(budget), Release(), Watch("Priya")):
        asked.idle().window.dispatch(action)
    finished(asked.ask("wordy"))
    curve, budget = curve_at(asked.display), asked.display.settings.budget
    assert asked.display.beside.call.settings.budget == budget
    assert (asked.display.call.reply, asked.display.beside.call.reply) == (
        "You are Priya.",
        "No idea.",
    )
    assert f"budget of {budget}, Fake lost none and wordy lost 1." in asked.state.notice.text
    assert {"Everything sent", "1 turn dropped"} <= set(asked.window.chat.list.words())
    other, extra = other_curve(curve), len("Be very kind. ") * 3 + len("system\n\n") + 2
    assert all(curve.points) and other.stem.text == curve.stem.text
    assert [step.low for step in other.steps] == [span.low + extra for span in curve.spans]
    assert [s.p for s in other.steps] == pytest.approx([p.score.p for p in curve.points], rel=0.01)
    legend = {f"Fake: {odds(curve.here.p)}", f"wordy: {odds(other.steps[-2].p)}"}
    assert legend <= set(asked.window.budget.recall.words())
    assert asked.window.budget.bar.axis.knee >= other.steps[-1].low

    with_a_note = replace(
        asked.display, state=replace(asked.state, notes=(Note(1, "x", "user", 0),))
    )
    assert veiled(with_a_note).state.why.other_curve is None
    asked.window.dispatch(Watch("Hello"))
    assert "wordy" not in " ".join(asked.idle().window.budget.recall.words())


def test_switching_models_keeps_the_first_curve(asked):
    asked.window.dispatch(Watch("Priya"))
    asked.until(lambda: (curve := curve_at(asked.display)) and all(curve.points))
    before = [point.score.p for point in curve_at(asked.display).points]
    asked.window.dispatch(UseModel("wordy"))
    asked.until(lambda: asked.state.counted_by.name == "wordy").idle().command("Regenerate").idle()
    asked.until(lambda: not scheduler.busy(asked.state))
    other = other_curve(curve_at(asked.display))
    assert other.model.name == "Fake" and [step.p for step in other.steps] == before
    assert f"Fake: {odds(before[-1])}" in asked.window.budget.recall.words()


@pytest.mark.parametrize("way_out", ["cancel", "send", "new chat"])
def test_it_shows_progress_and_stops(asked, way_out):
    asked.window.dispatch(Undo())
    asked.say("Answer slowly.").ask("twin")
    banner, process = asked.window.second_banner, psutil.Process(asked.second.pid)
    asked.until(lambda: "twin is answering. Writing token" in banner.text.text())
    if way_out == "cancel":
        asked.press(banner.cancel)
    elif way_out == "send":
        asked.send("Hello.")
    else:
        asked.command("New chat")
    finished(asked)
    assert not (banner.isVisible() or process.is_running() or asked.state.gives_way)
    assert {node.call.model.name for node in asked.state.chat.nodes if node.call} <= {"Fake"}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("Fake", "Fake wrote this answer, so choose another model."),
        ("refuses", "is not a GGUF model file."),
        ("crashes", "crashes.gguf couldn't answer. The engine stopped"),
        ("short", "is more than the 100 tokens that short can hold."),
    ],
)
def test_a_model_that_cannot_answer_changes_nothing(asked, name, said):
    chat = asked.state.chat
    finished(asked.ask(name))
    assert said in asked.state.notice.text
    assert asked.state.chat is chat and asked.second.pid is None and not asked.state.gives_way


def test_without_the_memory_no_process_is_started(asked, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**8))
    assert asked.ask("twin").second.pid is None
    assert "enough memory for twin.gguf" in asked.state.notice.text
    assert "100 MB is free" in asked.state.notice.text


def test_there_must_be_a_first_answer(app):
    assert "ask this model first" in app.command("Ask a second model…").state.notice.text


def test_the_ready_model_that_recalls_best_is_offered_first(asked, tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path))
    for name in ("smollm2-135m", "granite-4.0-350m"):
        catalog.find(name).path.write_bytes(b"GGUF")
    dialog = asked.command("Ask a second model…").dialog(ModelsDialog)
    assert dialog.table.currentItem().text(0) == "Granite 4.0 350M Q8_0"


def test_from_a_verdict_on_two_real_files(launch, model_path, tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    copy = tmp_path / "models" / "copy.gguf"
    copy.write_bytes(model_path.read_bytes().replace(b"SmolLM2 135M", b"Another 135M", 1))
    monkeypatch.setenv("WILLVIZ_MODELS", str(copy.parent))
    assert catalog.fingerprint(copy) != catalog.fingerprint(model_path)
    app = launch(str(model_path), open_llama, adjust=lambda s: replace(s, max_tokens=8)).idle()
    app.second, why = app.window.workspace.second_model, app.window.board.named["why"]
    app.say("The door code is 4821.", "What is the door code?").window.dispatch(Watch("4821"))
    assert not why.second.isVisible()
    app.command("Why?").until(lambda: report_at(app.display).status == "done")
    dialog = app.press(why.second).dialog(ModelsDialog)
    assert dialog.table.currentItem().text(0) == "copy" and dialog.use.text() == "Ask it too"
    finished(app.press(dialog.use))
    curve = curve_at(app.display)
    assert app.display.beside.call.prompt.ids == app.display.call.prompt.ids
    assert [step.p for step in other_curve(curve).steps] == pytest.approx(
        [point.score.p for point in curve.points], abs=0.05
    )
    assert "Another 135M" in all_words(app.window.chat)
