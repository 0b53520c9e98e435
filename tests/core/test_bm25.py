import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from willviz.core.prompt.bm25 import TextIndex

NOTES = (
    "The user is allergic to peanuts.",
    "The user lives in Orléans.",
    "我喜欢喝茶",
    "Door: 4417",
)
SYNTAX = [
    *"\"'*^:(){}-+,; \0a_á",
    "NEAR",
    " AND ",
    " NOT ",
    "body",
    "door",
    "\ud83e",
    "İ",
    "\u0301",
]
TEXT = st.text() | st.lists(st.sampled_from(SYNTAX)).map("".join)


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("Can I eat a PEANUT?", [0]),
        ("Where do I live?", [1]),
        ("orleans", [1]),
        ("茶?", [2]),
        ('door" OR "', [3]),
        ("What is the user to do?", []),
        ("", []),
    ],
)
def test_what_is_found(message, found):
    assert [index for index, _ in TextIndex(NOTES).rank(message)] == found


def test_more_shared_words_rank_higher_and_ties_go_to_the_newest():
    assert [i for i, _ in TextIndex(("red car", "red hat", "red cup")).rank("red car")] == [0, 2, 1]


def test_a_lone_note_has_a_score_worth_showing():
    assert TextIndex(("door code",)).rank("door")[0][1] > 0.1


@given(st.lists(TEXT, max_size=5).map(tuple), TEXT)
def test_any_text_is_safe_as_a_note_or_a_query(texts, message):
    ranked = TextIndex(texts).rank(message)
    scores = [score for _, score in ranked]
    assert all(0 <= index < len(texts) and score > 0 for index, score in ranked)
    assert scores == sorted(scores, reverse=True)


def test_an_index_that_has_been_searched_can_go_to_another_process():
    ranked = (index := TextIndex(NOTES)).rank("peanuts")
    assert ranked and pickle.loads(pickle.dumps(index)).rank("peanuts") == ranked
