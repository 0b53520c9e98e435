"""Which language the window speaks, and what it says about that."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.languages.on_screen import misfits
from tests.ui.conftest import launch  # noqa: F401
from willviz.app.actions.options import UseModel
from willviz.cli.window import open_window
from willviz.core.language import ENGLISH, speak
from willviz.storage import paths, preferences
from willviz.storage.languages import credits
from willviz.storage.models import catalog
from willviz.ui.dialogs.settings import SettingsDialog

# Fonts, Qt's locale and its words belong to a process, so each start has its own.
START = """
import json, sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QDoubleSpinBox
from willviz.cli import main
from willviz.core.language import current, figure
from willviz.ui.shell import application
from willviz.ui.drawing import sketch

def run():
    window = next(w for w in QApplication.topLevelWidgets() if hasattr(w, "menus"))
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    faces = (sketch.BODY, sketch.STRONG, sketch.CODE)
    runs = [run for f in faces for run in sketch.paragraph("直骨门", f, 99).layout.glyphRuns()]
    keys = [a.shortcut().toString() for menu in window.menus._menus for a in menu.actions()]
    print(json.dumps({
        "code": current().code,
        "numbers": [figure(0.5, ".2f"), QDoubleSpinBox(value=0.5).text()],
        "cancel": buttons.buttons()[0].text(),
        "banner": window.language_banner.isVisible() and window.language_banner.text.text(),
        "fonts": [run.rawFont().familyName() for run in runs],
        "keys": keys,
        "babel": "babel" in sys.modules,
    }))
    window.close()
    return 0

application.run = run
main()
"""


def catalog_of(code, entries="", header=""):
    paths.languages().mkdir(parents=True, exist_ok=True)
    text = f'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=utf-8\\n"\n{header}\n{entries}'
    (paths.languages() / f"{code}.po").write_text(text, "utf-8")


def start(system, *arguments, **environment):
    """On Linux, Qt reads the system's language from these."""
    environment |= {"LANGUAGE": system, "LANG": "C.UTF-8", "WILLVIZ_MODELS": str(paths.home())}
    ran = subprocess.run(
        [sys.executable, "-c", START, "open", *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only there can a test set these")


@on_linux
def test_the_window_follows_the_system_with_qts_words_and_numbers():
    catalog_of("es", 'msgid "Exported {name}."\nmsgstr "Exportado."\n')
    seen = start("de_DE:es_ES")
    assert (seen["code"], seen["cancel"]) == ("es", "Cancelar")
    assert seen["numbers"] == ["0,50", "0,50"]
    assert {"Ctrl+Shift+S", "Alt+Left"} <= set(seen["keys"])
    assert "Exported {name}." in seen["banner"]


@on_linux
def test_the_option_overrides_the_setting_and_english_loads_no_babel():
    catalog_of("es")
    preferences.update(lambda choices: setattr(choices, "language", "es"))
    seen = start("es_ES", "--language", "EN")
    assert (seen["code"], seen["banner"], seen["babel"]) == ("en", False, False)
    assert seen["numbers"] == ["0.50", "0.50"]


@on_linux
def test_the_setting_overrides_the_system_and_chinese_gets_a_chinese_font():
    catalog_of("zh")
    preferences.update(lambda choices: setattr(choices, "language", "zh"))
    seen = start("en_US")
    assert (seen["code"], seen["cancel"], seen["banner"]) == ("zh", "取消", False)
    assert len(seen["fonts"]) == 3
    assert all(name.endswith(" SC") or "Hei" in name for name in seen["fonts"])


@on_linux
def test_without_a_chinese_font_the_window_is_english_and_says_what_to_install(tmp_path):
    catalog_of("zh")
    only_latin = f"<dir>/usr/share/fonts/truetype/dejavu</dir><cachedir>{tmp_path}</cachedir>"
    (fonts := tmp_path / "fonts.conf").write_text(f"<fontconfig>{only_latin}</fontconfig>")
    seen = start("zh_CN", FONTCONFIG_FILE=str(fonts))
    assert (seen["code"], seen["cancel"]) == ("en", "Cancel")
    assert "fonts-noto-cjk" in seen["banner"]


def test_an_unknown_language_is_a_usage_error_that_lists_the_known():
    catalog_of("fr")
    result = CliRunner().invoke(open_window, ["--language", "xx"])
    assert result.exit_code == 2 and "no language 'xx'" in result.output and "fr" in result.output


def test_a_catalog_is_named_by_its_header():
    catalog_of("fr", header='"Language-Team: Français <a@example.org>\\n"\n')
    catalog_of("it", 'msgid "a"\nmsgstr "Language-Team: no"\n')
    assert credits.of("fr") == credits.Credit("fr", "Français")
    assert credits.of("it") == credits.Credit("it", "it")


def test_settings_keeps_the_choice_and_says_in_both_languages_when_it_applies(launch):  # noqa: F811
    later = "The language changes when you next start willviz."
    header = '"Language-Team: Français\\n"\n"Last-Translator: A language model\\n"\n'
    catalog_of("fr", f'msgid "{later}"\nmsgstr "Au prochain démarrage."\n', header)
    app = launch().idle()
    choice = app.command("Settings…").dialog(SettingsDialog).language
    assert choice.currentData() == "" and not choice.note.text()
    choice.setCurrentIndex(at := choice.findText("Français (model-translated)"))
    choice.activated.emit(at)
    said = choice.note.text().replace("\u200b", "")
    assert said.startswith(f"Au prochain démarrage. {later}")
    assert said.endswith(str(paths.languages() / "fr.po"))
    assert misfits(choice.window()) == []
    app.until(lambda: preferences.load().language == "fr")


def test_a_model_that_lacks_the_language_is_remarked_on_once(launch, monkeypatch, tmp_path):  # noqa: F811
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path))
    for entry in catalog.entries():
        entry.path.write_bytes(b"GGUF")
    speak(replace(ENGLISH, code="es"))
    app = launch("smollm2-135m").idle()
    banner = app.window.model_language
    assert banner.isVisible() and "SmolLM2 135M isn't made for" in banner.text.text()
    assert catalog.find("granite-4.0-350m").title in banner.text.text()
    app.press(banner.dismiss).say("Hola.")
    assert not banner.isVisible()
    for model in ("granite-4.0-350m", "Unknown", "smollm2-360m"):
        app.window.dispatch(UseModel(model))
        app.until(lambda: app.state.engine.status == "ready").idle()
        assert banner.isVisible() == (model == "smollm2-360m")
    app.until(lambda: len(preferences.load().told_of_language) == 2)
    assert not launch("smollm2-135m").idle().window.model_language.isVisible()
