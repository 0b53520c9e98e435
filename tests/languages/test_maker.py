"""The lesson maker in another language."""

import tomllib
import unicodedata

import pytest

from tests.languages.on_screen import misfits, untranslated
from tests.lessons.test_maker import make, played
from tests.pseudo_language import plain_words
from tests.ui.conftest import app, launch, told  # noqa: F401
from tests.ui.test_maker import choose, opened, saved
from tests.ui.test_why import measured
from willviz.app.actions import conversation, navigation, why
from willviz.core.language import ENGLISH, speaking
from willviz.lessons.format import formulas, library
from willviz.lessons.maker.shelf import Shelf
from willviz.storage import filler, paths
from willviz.storage.languages import shelf
from willviz.ui.maker.dialog import MakerDialog, open_maker
from willviz.worker.protocol import Setup

WORDS = ("title", "text", "button", "see")


def test_only_the_words_of_a_drafted_lesson_depend_on_the_language(pseudo, rig, tmp_path):
    rig.say("My name is Priya.").do(conversation.Grow(2, filler.exchanges()))
    rig.say("What is my name?").do(navigation.Drag(500), navigation.Release()).run()
    rig.do(why.Explain()).measure()
    rig.do(conversation.Regenerate()).run()

    def lesson():
        draft = make(rig, tmp_path, Setup("Fake"))
        ids = [step.id for step in library.find(tmp_path / "made.toml").steps]
        return draft, ids, tomllib.loads((tmp_path / "made.toml").read_text("utf-8"))

    with speaking(ENGLISH):
        _, english_ids, english = lesson()
    draft, ids, translated = lesson()
    assert ids == english_ids and played(tmp_path).chat.history == rig.state.chat.history
    assert (translated["language"], "language" in english) == (pseudo.tag, False)
    said = set(plain_words("My name is Priya. What is my name? You are. No idea."))
    for ours, theirs, step in zip(translated["step"], english["step"], draft.steps, strict=True):
        for key in WORDS:
            text = ours.pop(key)
            assert [*formulas.holes(text)] == [*formulas.holes(theirs.pop(key))]
            assert set(plain_words(step.filled(text, True))) <= said
        for check in (*ours["check"], *theirs["check"]):
            del check["claim"]
        assert ours == theirs
    assert "518" in draft.steps[1].filled(draft.steps[1].see, True)


def test_a_caption_that_a_translator_has_broken_stays_english(rig, tmp_path):
    paths.languages().mkdir(parents=True)
    (paths.languages() / "fr.po").write_text(
        'msgid "The model was sent {prompt_tokens} tokens."\nmsgstr "Il a reçu {jetons}."\n\n'
        'msgid "No turn is dropped."\nmsgstr "Rien ne manque."\n',
        "utf-8",
    )
    with speaking(shelf.load("fr")):
        [step] = make(rig.say("Hello"), tmp_path).steps
    assert step.see == "The model was sent {prompt_tokens} tokens. Rien ne manque."


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("¿Por qué olvidó mi contraseña?", "por-qué-olvidó-mi-contraseña"),
        (unicodedata.normalize("NFD", "Lección 1: El año"), "lección-1-el-año"),
        ("我叫小明。我叫什么名字？", "我叫小明-我叫什么名字"),
        ("3个问题", "3个问题"),
        ("01 - मेरा नाम", "मेरा-नाम"),
        ("长" * 200, "长" * 40),
        ("¿?", "lesson"),
    ],
)
def test_a_title_in_any_language_names_the_file(title, name):
    assert Shelf().path_for(title).name == f"{name}.toml"


def test_a_chinese_chat_makes_a_lesson_that_is_found_by_its_name(app):  # noqa: F811
    dialog = opened(app.say("我叫小明。", "我叫什么名字").command("Regenerate").idle())
    lesson = saved(app, dialog)
    assert (lesson.title, lesson.path.name) == ("我叫小明。", "我叫小明.toml")
    assert library.find("我叫小明").steps == lesson.steps


def test_every_step_of_the_dialog_is_translated_and_fits(pseudo, told, home):  # noqa: F811
    told.drag(480).idle().window.dispatch(why.Explain())
    window = measured(told).window
    open_maker(window, window.workspace, None, window.files.suggest)
    dialog = told.dialog(MakerDialog)
    told.until(lambda: not dialog.work.running)
    dialog.resize(1240, 660)  # as on a screen of 1280 by 720
    nodes, steps = told.state.chat.nodes, dialog.draft.steps
    theirs = [*(node.block.text for node in nodes), told.state.settings.system.text, home]
    theirs += [claim.that for step in steps for claim in step.claims]
    theirs += ["Fake Q8_0 {prompt_tokens} {dropped_turns} lessons/my-name-is-priya.toml"]
    dialog.form.preview.hide()  # the stage has its own test
    for row in range(len(steps) + 1):
        choose(dialog, row)
        if row == len(steps) - 1:
            dialog.form.asks.click()
            dialog.form.notes.setPlainText("1")
            assert saved(told, dialog)
        assert untranslated(dialog, *theirs) == []
        assert misfits(dialog) == []
