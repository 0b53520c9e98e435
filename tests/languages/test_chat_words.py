"""The words of a chat's language, which hints and Why? rely on. The cases are model-written."""

import re
import subprocess
import sys
import tomllib
from itertools import combinations
from typing import get_args

import pytest

from tests.fakes import DistractedEngine, FakeEngine
from tests.pseudo_language import plain_words
from tests.why.test_explanation import SMALL_TALK, TOLD, chat, probe_of
from willviz.app.actions.conversation import Grow
from willviz.app.view import hints
from willviz.core.blocks import Block
from willviz.core.calls import Choice, Step
from willviz.core.chat_language import english, language_of, language_of_chat, lexicons
from willviz.core.lexicon import PatternName, Saying
from willviz.core.prompt.bm25 import TextIndex
from willviz.storage import filler, paths
from willviz.why import facts
from willviz.why.dependence import words_of
from willviz.why.investigate import investigate
from willviz.why.passages import with_quote
from willviz.why.recall_questions import asked_for


def keys(code):
    data = tomllib.loads(paths.bundled(f"resources/words/{code}.toml").read_text("utf-8-sig"))
    tables = ((name, table) for name, table in data.items() if name != "other_side")
    return {(name, key) for name, t in tables for key in (t if isinstance(t, dict) else [""])}


@pytest.mark.parametrize("code", lexicons())
def test_a_file_of_words_is_sound(code):
    lexicon = lexicons()[code]
    assert keys(code) <= keys("en") | {("lists", "whole"), ("forms", "own_stemmer")}
    assert not any(lexicon.pattern(name).search("") for name in get_args(PatternName))
    assert all(re.compile(way).groups == 1 for way in lexicon.introductions)
    assert all(kind.allows("", "", "") for kind in lexicon.kinds)
    assert all(map(lexicon.says, get_args(Saying))) and lexicon.roots(["x"]) == ["x"]
    assert re.search("1.*2", lexicon.says("quoted").format(passage=1, question=2), re.DOTALL)
    if lexicon.is_known:
        assert lexicon.pattern("surely_gives_name").groups == 2
        told = asked_for([hints.INTRODUCTION], lexicon.says("name_question"))
        assert (told.fact, told.start) == ("Priya", lexicon.says("name_answer"))


def test_no_sign_belongs_to_two_languages():
    for one, other in combinations(lexicons().values(), 2):
        assert not one.signs & other.signs
    assert not any(each.signs & english().common for each in [*lexicons().values()][1:])
    assert english().says("name_question") == hints.QUESTION


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("What is the weather in Los Angeles?", "en"),
        ("What does 你好 mean?", "en"),
        ("Door code?", "en"),
        ("4711", "en"),
        ("", "en"),
        ("¿Edad?", "es"),
        ("mi perro se llama Canelo", "es"),
        ("我的 PIN 是 4711", "zh"),
        ("茶", "zh"),
        ("Was ist ein Apfel?", "other"),
        ("Dans quelle ville est-ce que j'habite ?", "other"),
        ("Onde eu trabalho?", "other"),
        ("Qual è il mio numero fortunato?", "other"),
        ("Как меня зовут?", "other"),
        ("私の名前は何ですか", "other"),
        ("Jina langu ni Amina ninaishi Mombasa pamoja wazazi wangu tangu mwaka jana", "other"),
    ],
)
def test_a_language_is_told_by_its_signs(text, code):
    assert language_of(text).code == code


def test_filler_and_replies_have_no_say_in_a_chats_language():
    history = (*chat("Me llamo Ana.", "What is it that you want?"), *filler.following((), 8))
    assert language_of_chat(history).code == "es"
    assert language_of_chat([Block("user", "Hello")]) is english()


def test_no_file_of_words_is_read_before_there_is_a_text():
    code = (
        "import willviz.cli.root, willviz.ui.shell.application;"
        " from willviz.core.chat_language import lexicons; print(lexicons.cache_info().currsize)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "0"


@pytest.mark.parametrize(
    ("text", "each"),
    [
        ("我叫王明。他说：“你好！”你呢？", ["我叫王明。", "他说：“你好！”", "你呢？"]),
        ("¡Hola! Soy Ana, ¿y tú? Bien.", ["¡Hola!", "Soy Ana,", "¿y tú?", "Bien."]),
    ],
)
def test_sentences_end_at_each_languages_marks(text, each):
    assert facts.sentences(text) == each


def test_the_first_word_of_a_spanish_exclamation_is_no_name():
    assert [*facts.candidates("¡Hola, Ana! ¿Vives en Lima?")] == ["Ana", "Lima"]


def test_chinese_terms_are_pairs_between_common_words():
    assert lexicons()["zh"].telling("我的门锁密码是4711，猫在成都") == [
        *("门锁", "锁密", "密码", "4711", "猫", "成都")
    ]


@pytest.mark.parametrize(
    ("texts", "message", "found"),
    [
        (("La casa de mi madre.", "Vivimos en Lima."), "¿En qué parte de la ciudad vivo?", [1]),
        (("我的猫叫豆包。", "我的密码是4711。", "头发很密，穿大码。"), "我的密码是什么？", [1, 2]),
        (("Son: Leo", "Lives in Los Angeles"), "What is my son called?", [0]),
    ],
)
def test_notes_are_ranked_by_the_telling_words_of_their_language(texts, message, found):
    assert [index for index, _ in TextIndex(texts).rank(message)] == found


def test_a_chinese_fact_is_guessed_without_the_rest_of_its_sentence():
    assert facts.guess(["今天下雨。", "我对花生过敏。"], "我对什么过敏？") == "花生"


def test_a_chinese_name_is_one_word_of_a_reply_however_its_tokens_fall():
    pieces = ["你的".encode(), "名字".encode(), "是".encode(), "王".encode(), b"\xe6\x98", b"\x8e"]
    steps = [Step(Choice(0, piece, 0.5, 1), ()) for piece in (*pieces, "。".encode())]
    words = [(word.text, word.steps) for word in words_of(steps)]
    assert words[-2:] == [("王明", range(3, 6)), ("。", range(6, 7))]


def test_a_passage_is_quoted_in_the_chats_language():
    assert "Responde" in with_quote("Vivo en Lima.", "¿Dónde vivo?")
    assert with_quote("I ski.", "Sport?") == '"I ski."\n\nAnswer from this quote. Sport?'


@pytest.mark.parametrize(
    ("aside", "is_tried"), [("Why not?", True), ("Ich weiß nicht, wie das ist und wo.", False)]
)
def test_no_turn_is_called_overlooked_in_a_language_without_words(aside, is_tried):
    asides = [text for _ in range(3) for text in (aside, "OK.")]
    engine, blocks = DistractedEngine(), chat(*SMALL_TALK, *TOLD, *asides, "What is my name?")
    found = list(investigate(engine, probe_of(engine, blocks)))[-1]
    assert (found.outcome == "overlooked") == is_tried and (is_tried or not found.quoted)


@pytest.mark.parametrize(
    ("said", "question"),
    [("Me llamo Ana.", "¿Cómo te dije que me llamo?"), ("我叫王明。", "我刚才说我叫什么名字？")],
)
def test_a_hint_suggests_a_question_in_the_chats_language(rig, said, question):
    assert hints.next_hint(rig.say(said).display).does == "grow"
    assert hints.next_hint(rig.do(Grow(2, filler.exchanges())).display).words == question


def test_there_is_no_hint_in_a_language_without_words(rig):
    assert hints.next_hint(rig.say("Hallo! Ich heiße Anna.").display) is None


def test_hints_and_progress_follow_the_window_and_the_models_words_do_not(pseudo, rig):
    first = hints.next_hint(rig.display)
    assert first.words == hints.INTRODUCTION
    assert not plain_words(first.button.replace(first.words, ""))
    assert not plain_words(hints.next_hint(rig.say(first.words).display).button)
    engine = FakeEngine()
    *stages, _ = investigate(engine, probe_of(engine, chat(*TOLD, "What is my name?")))
    assert stages and not any(plain_words(stage.progress.doing) for stage in stages)
