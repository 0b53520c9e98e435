"""Web pages in another language, and the files that stay the same in every one."""

# ruff: noqa: F811 (the browser's fixtures are imported)

import json
import re
from pathlib import Path

import pytest

from tests import pseudo_language
from tests.cli.shell import as_json, refusal
from tests.exports.conftest import browser, visit  # noqa: F401
from tests.exports.pages import FORWARD, ODD_LESSON, forgetful, saved
from tests.exports.test_both_browsers import (
    CATCH_THE_FILE,
    GO_TO,
    LESSONS,
    OUT_OF_VIEW,
    PHONE,
    texts,
)
from tests.lessons.handed_in import hand_in, without_its_stamp
from tests.pseudo_language import CODE, disguised, plain_words
from willviz.core.language import ENGLISH, speaking
from willviz.exports import export
from willviz.exports.class_table import write_table
from willviz.exports.course.export import export_course
from willviz.lessons.answers.gather import gather
from willviz.lessons.answers.sheet import in_words
from willviz.lessons.format import library
from willviz.storage import paths, preferences

OWN_WORDS = Path(__file__).with_name("own_words.js").read_text("utf-8")
_IN_THE_CHAT = """() => [document, ...[...document.querySelectorAll("template")].map(t =>
    t.content)].flatMap(root => [...root.querySelectorAll("[lang]")])
    .filter(each => each.lang != document.documentElement.lang).map(each => each.textContent)"""
# The made-up language has no words of its own for large numbers.
_NAMES = {"willviz", "KiB", "MiB", "GiB", "million", "billion"}
_SPANISH = """msgid ""
msgstr ""
"Content-Type: text/plain; charset=utf-8\\n"
"Last-Translator: A language model\\n"

msgid "Why a chatbot forgets"
msgstr "Por qué olvida un chatbot"
"""


def english_in(page, *allowed):
    """willviz's own texts that have an English word, unless they quote it from the chat."""
    said = {
        word.lower()
        for text in (*page.evaluate(_IN_THE_CHAT), *allowed, *_NAMES)
        for word in plain_words(text)
    }
    found = []
    for text in page.evaluate(OWN_WORDS):
        unquoted = re.sub("“[^”]*”|^[^“]*”|“[^”]*$|SmolLM2\\S*( Instruct)?", "", text)
        words = {word.lower() for word in plain_words(unquoted)}
        if words - said or (words and text.isascii() and text.strip() not in {*allowed, *_NAMES}):
            found.append(text)
    return found


def test_a_course_has_no_english_of_its_own_and_fits_a_phone(pseudo, visit, tmp_path):
    export_course(lambda _: None, LESSONS, path := tmp_path / "course.html")
    page, faults = visit(path.as_uri(), viewport=PHONE), []
    names = ["guide.txt", "recall", "London"]  # of a file, a tool and a city in the chats
    names += [word for lesson in library.lessons() for word in lesson.defaults.values()]
    assert page.get_attribute("html", "lang") == CODE
    for name in LESSONS:
        page.evaluate(GO_TO, f"#{name}/step-1")
        faults += [f"{name} {each}" for each in page.evaluate(OUT_OF_VIEW)]
        faults += [f"{name}: {each}" for each in english_in(page, *names)]
        assert set(page.eval_on_selector_all(".said > p", "all => all.map(p => p.lang)")) <= {"en"}
    page.evaluate(GO_TO, "#forgetting/step-5")
    page.keyboard.press("PageDown")
    question, label = "What did I say my name was?", disguised("app's translation")
    assert texts(page, ".current .said.user > p")[-1] == question
    assert texts(page, ".current .meaning.user")[-1] == f"{label} {disguised(question)}"
    assert len(texts(page, ".current .pair .meaning")) == 2
    for address in ("#lessons", "#answers"):
        page.evaluate(GO_TO, address)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.evaluate(CATCH_THE_FILE)
    page.click("[data-course=save]")
    faults += english_in(page, *names)
    assert not faults, "\n".join(faults)


def test_a_handout_has_no_english_of_its_own_and_other_exports_have_only_that(
    pseudo, visit, tmp_path
):
    document = saved(forgetful())
    export(document, path := tmp_path / "chat.html")
    page = visit(path.as_uri(), viewport=PHONE)
    assert english_in(page, document.name, document.model.name, document.model.quantization) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for suffix in (".md", ".json", ".csv"):
        export(document, ours := tmp_path / f"ours{suffix}")
        with speaking(ENGLISH):
            export(document, theirs := tmp_path / f"theirs{suffix}")
        assert ours.read_bytes() == theirs.read_bytes()


def test_progress_and_the_answers_file_are_the_same_in_every_language(visit, tmp_path):
    path, files = tmp_path / "course.html", []
    export_course(lambda _: None, ["stacked-blocks"], path, language=pseudo_language.install())
    page = visit(f"{path.as_uri()}#stacked-blocks/step-3")
    page.click(".current label")
    page.click(FORWARD)
    page.click(".pips a:last-child")
    page.fill("textarea", "All of it.")
    for _ in range(2):
        page.evaluate(GO_TO, "#answers")
        page.evaluate(CATCH_THE_FILE)
        page.click("[data-course=save]")
        files.append(without_its_stamp(json.loads(page.evaluate("saved.text()"))))
        export_course(lambda _: None, ["stacked-blocks"], path)
        page.reload()
    assert texts(page, "h1") == ["My answers"]
    assert files[0] == files[1] and files[0]["lessons"][0]["guesses"][0]["guess"] == 1


def test_a_teacher_reads_the_answers_translated_and_the_table_is_english(pseudo, tmp_path):
    files = [hand_in(tmp_path / "a.json", "Ann", text="1")]
    answers = gather(lambda _: None, files)
    asked = answers.polls[0].asked
    shown = [asked.place, asked.question, *asked.choices, in_words(answers.students[0].sheet)]
    assert plain_words(" ".join(shown)) == []
    write_table(answers, ours := tmp_path / "ours.csv")
    with speaking(ENGLISH):
        write_table(gather(lambda _: None, files), theirs := tmp_path / "theirs.csv")
    assert ours.read_bytes() == theirs.read_bytes()


def test_a_command_writes_the_page_in_a_language_and_speaks_english(tmp_path):
    pseudo_language.install()
    out, title = tmp_path / "page.html", library.find("two-calls").title
    told = as_json("lessons", "export", "two-calls", out, "--language", CODE)
    assert (told["name"], told["note"]) == ("two-calls", "")
    assert f"<title>{disguised(title)}</title>" in out.read_text("utf-8")
    assert 'credit">' not in out.read_text("utf-8")
    (own := tmp_path / "own.toml").write_text(ODD_LESSON, "utf-8")
    assert "has no recording" in refusal("lessons", "course", out, own, "--language", CODE)


@pytest.mark.parametrize(("setting", "system"), [("", "fr:es_MX.UTF-8"), ("es", "en")])
def test_a_page_follows_the_setting_or_the_system_and_credits_a_model(tmp_path, setting, system):
    paths.languages().mkdir(parents=True)
    (paths.languages() / "es.po").write_text(_SPANISH, "utf-8")
    preferences.update(lambda chosen: setattr(chosen, "language", setting))
    as_json("lessons", "course", out := tmp_path / "course.html", "two-calls", LANGUAGE=system)
    page = out.read_text("utf-8")
    assert '<html lang="es">' in page and "<title>Por qué olvida un chatbot</title>" in page
    assert '<footer class="credit">' in page
