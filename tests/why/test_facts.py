import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from willviz.core.units import odds, times
from willviz.why import facts
from willviz.why.scores import joined
from willviz.why.stems import lead_up


@pytest.mark.parametrize(
    ("text", "fact", "copies"),
    [
        ("Ann, ANN and Ann's, but not Anna or Joann", "ann", ["Ann", "ANN", "Ann"]),
        ("Code 4821, not 48210", "4821", ["4821"]),
        ("New\nYork", "new york", ["New\nYork"]),
        ("我叫小明。", "小明", ["小明"]),
        ("名前はPriyaです", "Priya", ["Priya"]),
        ("I use C++ (a lot)", "c++ (a", ["C++ (a"]),
        ("500, not 1,500 or 500.25", "500", ["500"]),
        ("प्रिया", "प", []),
        ("anything", " ", []),
    ],
)
def test_copies_are_whole_words_in_any_case(text, fact, copies):
    assert [text[start:stop] for start, stop in facts.mentions(text, fact)] == copies


def test_a_copy_covers_its_tokens_even_when_they_split_a_character():
    assert facts.token_mentions([b"is", b" Pri", b"ya", b"."], "Priya") == [1, 2]
    assert facts.token_mentions([b"a ", "明".encode()[:2], "明".encode()[2:], b"!"], "明") == [1, 2]
    assert facts.token_mentions([b"user", b"\n", b"a user"], "user", skip=2) == [2]


def test_a_copy_is_taken_out_with_its_sentence():
    assert facts.without("Hi! I am Priya. It is 3.5 km.", "Priya") == "Hi! It is 3.5 km."
    assert facts.without("Am I Priya?", "Priya", whole_sentences=False) == "Am I ?"


@given(st.text("ab. \n", max_size=30), st.text("ab. ", min_size=1, max_size=4), st.booleans())
def test_no_copy_survives(text, fact, whole):
    assert not facts.mentions(facts.without(text, fact, whole), fact)


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("What did I say my name was?", "Priya"),
        ("What is the door code?", "48-21"),
        ("What is my favourite colour?", "teal"),
        ("Why is the sky blue?", ""),
    ],
)
def test_the_fact_is_guessed_from_the_question(question, fact):
    told = [
        "Hello. My name is Priya, and I sing.",
        "The door code is 48-21.",
        "My favourite colour is teal",
    ]
    assert facts.guess(told, question) == fact


def test_the_guess_follows_the_words_of_the_question():
    told = ["My name is Priya and I live in Pune.", "Hi, I'm Priya and my dog is called Rex."]
    assert facts.guess(told, "Where do I live?") == "Pune"
    assert facts.guess(told, "What is my dog called?") == "Rex"


@pytest.mark.parametrize("written", ["**Name:** X", "* X", "BA-X", "`X", "It is X", 'Say "X'])
def test_a_stem_from_an_answer_is_scored_as_it_was_written(written):
    assert joined(lead_up(written, "X", "answer").text, "X") == written


def test_the_word_under_the_pointer():
    assert [facts.word_at("Hi, Anne-Marie!  x", at) for at in (0, 6, 16)] == [
        "Hi",
        "Anne-Marie",
        "",
    ]


@pytest.mark.parametrize(
    ("stem", "whole"),
    [
        ("Your name is", "Your name is X"),
        ("Your name is  ", "Your name is X"),
        ('You said "', 'You said "X'),
        ('You said "hi"', 'You said "hi" X'),
        ("It costs $", "It costs $X"),
        ("你叫", "你叫X"),
        ("", "X"),
    ],
)
def test_a_stem_and_a_fact_are_joined_as_a_writer_would(stem, whole):
    assert joined(stem, "X") == whole


def test_long_odds_are_readable():
    assert [odds(p) for p in (0.34, 0.002, 2.27e-5, 4e-8, 1e-20)] == [
        "34%",
        "0.2%",
        "1 in 44,000",
        "1 in 25 million",
        "1 in 10²⁰",
    ]
    assert [times(math.log(ratio)) for ratio in (1.5, 12, 2345)] == ["1.5×", "12×", "2,300×"]
    assert times(2000) == "10⁸⁶⁹×"
