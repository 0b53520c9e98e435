"""Lessons, the glossary and the filler as translated data, and a teacher's in any language."""

import pytest
from babel.messages import Catalog
from babel.messages.pofile import write_po

from tests.lessons.conftest import desk, make_desk, modelless  # noqa: F401
from tests.pseudo_language import disguised, plain_words
from willviz.app.actions.conversation import Grow, Send, Type
from willviz.app.panes import chat
from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, speak, speaking
from willviz.lessons.format import library, translatable, translating
from willviz.lessons.player import rehearsal_store
from willviz.lessons.rehearsal.tour import tour
from willviz.storage import filler, glossary, paths, progress
from willviz.storage.languages import shelf
from willviz.worker.protocol import Setup

# ruff: noqa: F811
TEACHERS = """
version = 2
language = "{language}"
title = "模型的记忆"
summary = "¿Qué recuerda?"
minutes = 1
blanks = {{ who = {{ label = "你的名字", default = "小明" }} }}

[[step]]
lesson = "two-calls"
through = "{through}"

[[step]]
fresh = true
title = "Ask it"
text = "预算是{{budget}}个token。"
terms = ["Token"]
panes = ["chat"]
point = "chat"
prepare = [{{ add = [{{ role = "user", text = "我叫{{who}}，来自Logroño。" }}] }}]
button = "问它"
do = [{{ say = "Say 你叫{{who}}吧" }}]
see = "它说了{{who}}。"

[[step.check]]
claim = "名字在提示词里"
that = "sent(who) and sent('LOGROÑO') and says(who) and not says('小红')"

[explain_back]
ask = "为什么？"
answer = "Porque sí."
"""


def language(code, *entries):
    """A small catalog of (context, English, translation), which replaces any shipped entries."""
    catalog = Catalog(code, fuzzy=False)
    for context, english, translated in entries:
        catalog.add(english, translated, context=context)
    paths.languages().mkdir(parents=True, exist_ok=True)
    with (paths.languages() / f"{code}.po").open("wb") as file:
        write_po(file, catalog)
    return shelf.load(code)


def teachers(tmp_path, tag="zh-CN"):
    path = tmp_path / "07-记忆 y ñ.toml"
    through = library.find(1).steps[0].id
    path.write_text(TEACHERS.format(language=tag, through=through), "utf-8")
    return path


def test_a_lesson_is_translated_and_what_it_does_is_not(pseudo):
    for lesson in library.lessons():
        written = lesson.original
        assert lesson.title == disguised(written.title) and lesson.defaults == written.defaults
        assert rehearsal_store.folder(lesson, Setup("")) == rehearsal_store.folder(
            written, Setup("")
        )
        for step, english in zip(lesson.steps, written.steps, strict=True):
            assert (step.text, step.notes) == (disguised(english.text), disguised(english.notes))
            assert (step.fact, step.do) == (english.fact, english.do)
            assert [c.that for c in step.checks] == [c.that for c in english.checks]
    with speaking(ENGLISH):
        assert library.find("forgetting").title == "Drag until it forgets"


def test_progress_is_the_same_in_every_language(pseudo, modelless):
    def stored(spoken):
        speak(spoken)
        modelless.press("open", library.find("attention"), "recorded", step=0)
        pages = modelless.click_through()
        modelless.flush()
        known = progress.load()
        modelless.player.close()
        modelless.player.learner.start_again()
        modelless.flush()
        return known, pages

    (known, pages), (english, _) = stored(pseudo), stored(ENGLISH)
    assert known == english
    speak(pseudo)
    guess = known.lessons["attention"].guesses["looked"]
    assert guess.choices[0] == "The word London"
    shown = [translating.restated(library.find("attention"), c, guess.step) for c in guess.choices]
    assert tuple(shown) == next(page.choices for page in pages if page.choices)


def test_a_measure_is_written_in_its_captions_language(modelless):
    lesson = library.find("one-budget")
    at, step = next((at, s) for at, s in enumerate(lesson.steps) if "{budget}" in s.text)
    place = f"lesson one-budget, step {step.id}"
    entry = (place, step.text, step.text.replace("{budget}", "genau {budget}"))
    for entries, expected in (([entry], "genau 2.048"), ([], " 2,048")):
        speak(language("de", *entries))
        assert expected in modelless.press("open", lesson, "recorded", step=at).text


@pytest.mark.parametrize(
    ("code", "forms", "text", "found"),
    [
        ("de", "Aufruf|Aufrufe", "«Aufruf», Aufrufer und zwei AUFRUFE.", "AUFRUFE"),
        ("ja", "调用", "「调用」和“调用”之后再调用一次。", "调用"),
        ("ja", "call", "每次call都一样，recall不算。", "call"),
        ("de", "Aufruf", "This one stayed English, with its calls.", "calls"),
    ],
)
def test_a_translated_term_is_found_outside_quotations(code, forms, text, found):
    with speaking(language(code, (glossary.FORMS, "call|calls", forms))):
        ((start, stop, term),) = glossary.places_of(("Call", "Token"), text)
    assert (text[start:stop], term) == (found, "Call")
    assert text[start - 1] not in "«「“"


def test_a_caption_that_lost_a_term_is_named():
    step = library.find("forgetting").steps[3]
    with speaking(language("de", ("lesson forgetting, step drag", step.text, "Zieh nach links."))):
        lost = list(translatable.unmarked_terms())
    assert lost == ["lesson forgetting, step drag: its text lacks “Budget” (Budget)."]


def test_every_shipped_translation_keeps_its_terms():
    for code in shelf.codes():
        with speaking(shelf.load(code)):
            assert list(translatable.unmarked_terms()) == [], code


def test_every_message_of_every_lesson_has_a_translation(pseudo):
    for lesson in (each for each in library.lessons() if each.number):
        for visit in tour(lesson)[0]:
            for display in visit.after.cuts.displays:
                answer = [display.answer.block] if display.answer else []
                for block in (*display.history, *answer):
                    said = chat.without_reasoning(block).text
                    if block.kind == "message" and block.role != "tool" and plain_words(said):
                        assert chat.translated(display, block), (lesson.name, block)


def test_a_passage_a_summary_and_a_note_have_translations(pseudo):
    for name, origin in (
        ("documents", "attached"),
        ("compaction", "summary"),
        ("memory", "memory"),
    ):
        displays = [visit.after.cuts.first for visit in tour(library.find(name))[0]]
        added = [
            (d, p.block) for d in displays for _, p in d.prompt.stack if p.block.origin == origin
        ]
        assert added and not [block for d, block in added if not chat.translated(d, block)]


def test_own_words_fill_a_translation_and_other_text_gets_none(pseudo, desk):
    desk.do(Type("Why is the sky blue?"), Send(), Grow(1, filler.exchanges()))
    typed, _, asked, _ = (chat.translated(desk.display, b) for b in desk.state.chat.history)
    assert (typed, asked) == ("", disguised("Why is the sky blue?"))
    desk.press("open", library.find(1), "live")
    desk.do(Type("My name is Omar."), Send())
    mine, reply = (chat.translated(desk.display, block) for block in desk.state.chat.history)
    assert (mine, reply) == (disguised("My name is {name}.").format(name="Omar"), "")
    assert desk.display.history[0].text == "My name is Omar."
    assert chat.translated(desk.display, Block("user", "You said your name was Priya.")) == ""


def test_a_teachers_lesson_is_in_any_language_and_only_what_it_borrows_is_translated(
    pseudo, desk, tmp_path
):
    language("de")
    lesson = library.find(teachers(tmp_path, "de-DE"))
    assert (lesson.name, lesson.title) == ("记忆 y ñ", "模型的记忆")
    assert [step.title for step in lesson.steps] == [library.find(1).steps[0].title, "Ask it"]
    assert [blank.label for blank in lesson.blanks] == ["你的名字", disguised("Your name")]
    view = desk.press("open", lesson, "live", step=1)
    assert view.text == "预算是2.048个token。"
    assert [term for *_, term in glossary.places_of(view.terms, view.text)] == ["Token"]
    view = desk.press("forward")
    assert (view.see, view.surprise) == ("它说了小明。", "")
    assert not any(chat.translated(desk.display, block) for block in desk.display.history)


def test_a_teachers_mistakes_are_named_in_the_language(pseudo, tmp_path):
    path = teachers(tmp_path, "../x")
    path.write_text(path.read_text("utf-8").replace('"chat"\n', '"chta"\nbuton = 1\n'), "utf-8")
    with pytest.raises(Refusal) as refusal:
        library.find(path)
    lines = str(refusal.value).splitlines()
    assert [set(plain_words(line)) - {"toml"} for line in lines[::2]] == [
        set(),
        {"buton", "button"},
    ]
