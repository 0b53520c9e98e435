"""The window, its menus and its own dialogs, in the pseudo-language on a small screen."""

import ast
from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog, QMenu

import willviz.ui
from tests.fakes import SHORT_SYSTEM
from tests.languages.on_screen import misfits, untranslated
from tests.pseudo_language import disguised, plain_words
from tests.ui.conftest import launch  # noqa: F401
from willviz.app.actions.options import ShowDetails
from willviz.formats import autosaves
from willviz.formats.importers import Listing
from willviz.server.client_lines import client_lines
from willviz.storage import error_log, paths
from willviz.storage.models import catalog
from willviz.ui.dialogs.dialog import Dialog
from willviz.ui.dialogs.picker import Picker
from willviz.ui.dialogs.trouble import AboutDialog, TroubleDialog

UI = Path(willviz.ui.__file__).parent
SAID = ("My name is Priya.", "What is my name?")
NAMES = "Fake CPU Metal GGUF KV English en Hugging Face kB Enter Markdown OpenAI"
PASTED = "User: My name is Priya.\nAssistant: What is my name?\nPriya: Priya"


def command(name):
    return lambda app: app.command(disguised(name))


def pick(app):
    listing = Listing(number=1, title=SAID[0], messages=2000, updated=1e9, preview=SAID[1])
    Picker(app.window, "Priya", [listing], print).open()


def fail(app):
    TroubleDialog(app.window, error_log.write(ValueError())).open()


OPENERS = {
    "AboutDialog": command("About willviz"),
    "CourseDialog": command("Course for a class…"),
    "Editor": command("Edit the system prompt…"),
    "FactDialog": command("Name a fact…"),
    "KeptChats": command("Kept chats…"),
    "ManualDialog": command("Manual"),
    "ModelsDialog": command("Models…"),
    "Picker": pick,
    "SettingsDialog": command("Settings…"),
    "TranscriptDialog": lambda app: app.window.files.paste(PASTED),
    "TroubleDialog": fail,
}
# In test_experiments.py, test_maker.py and tests/ui/test_lesson_dialogs_translated.py.
OPENED_ELSEWHERE = (
    *("Experiments", "MakerDialog"),
    *("BlanksDialog", "ClassDialog", "LibraryDialog", "Lobby", "MyAnswers"),
)


@pytest.fixture
def app(pseudo, launch):  # noqa: F811
    return launch().idle().say(*SAID)


def not_ours(app):
    models = (f"{e.title} {e.source} {e.licence} {e.quantization}" for e in catalog.entries())
    call = app.display.call
    return [NAMES, SHORT_SYSTEM, *app.texts, call.prompt.text, *models, paths.home()]


def always_english(dialog):
    """The manual, a trace and the diagnostics."""
    if isinstance(dialog, TroubleDialog):
        return [dialog.trace.text(), error_log.path()]
    if isinstance(dialog, AboutDialog):
        return [dialog.page.text()]
    titles = [item.text(0) for item in getattr(dialog, "_items", {}).values()]
    return [*titles, dialog.text.toPlainText()] if titles else []


def test_every_dialog_is_opened_by_a_test_of_languages():
    bases = {
        node.name: (path, {ast.unparse(base) for base in node.bases})
        for path in UI.rglob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef)
    }

    def is_dialog(name):
        return name == "QDialog" or (name in bases and any(map(is_dialog, bases[name][1])))

    dialogs = set(filter(is_dialog, bases)) - {"Dialog", "ZoomedDialog"}
    assert dialogs == {*OPENERS, *OPENED_ELSEWHERE}


def test_each_dialog_is_translated_and_fits(app):
    found = []
    app.until(autosaves.newest_first)
    ignored = [*not_ours(app), PASTED, *map(autosaves.name_of, autosaves.newest_first())]
    for name, show in OPENERS.items():
        show(app)
        dialog = app.dialog(Dialog)
        assert type(dialog).__name__ == name
        found += untranslated(dialog, *ignored, *always_english(dialog)) + misfits(dialog)
        dialog.close()
    assert not found, "\n".join(found)


def test_the_offer_of_a_model_is_translated_and_fits(pseudo, launch, monkeypatch, tmp_path):  # noqa: F811
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path))
    app, entry = launch(catalog.default()), catalog.find(catalog.default())
    app.until((banner := app.window.model_banner).isVisible)
    assert untranslated(banner, entry.title, entry.licence) + misfits(banner) == []


def test_a_file_is_asked_for_in_the_language(app):
    files = app.window.files
    for ask in (files.choose, files.choose_attachment, files.save_as):
        ask()
        dialog = app.dialog(QFileDialog)
        kinds = [kind.partition("(")[0] for kind in dialog.nameFilters()]
        assert set(plain_words(" ".join([dialog.windowTitle(), *kinds]))) <= {"willviz"}
        dialog.close()


@pytest.mark.parametrize("details", [False, True])
def test_the_window_and_its_menus_are_translated_and_fit(app, details):
    app.window.dispatch(ShowDetails(details))
    app.idle()
    menus = app.window.findChildren(QMenu)
    for menu in menus:
        menu.aboutToShow.emit()  # some are filled only then
    kept = map(autosaves.name_of, autosaves.newest_first())
    code = [*client_lines("").values(), "LangChain llm"]
    found = untranslated(app.window, *not_ours(app), *kept, *code) + misfits(app.window)
    assert not found, "\n".join(found)
    assert max(menu.sizeHint().height() for menu in menus) <= 720
