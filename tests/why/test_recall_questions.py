"""The cases are model-written and model-labelled."""

import pytest

from willviz.why.recall_questions import asked_for, surely_missed

OMAR = "hey, im Omar and i study biology"


@pytest.mark.parametrize(
    ("said", "question", "fact", "start"),
    [
        (OMAR, "do you remember who i am?", "Omar", "Your name is"),
        (OMAR, "what do i study", "biology", "You study"),
        ("Call me ishmael.", "What's my name?", "ishmael", "Your name is"),
        ("My dog is called Biscuit.", "What is my dog's name?", "Biscuit", "Your dog is called"),
        ("Hi! My exam is on Friday.", "when is my exam", "Friday", "Your exam is on"),
        ("I live in Pune", "Which city do I live in?", "Pune", "You live in"),
        ("Our door code is 4711.", "Remind me of the door code", "4711", "Your door code is"),
    ],
)
def test_the_fact_that_a_question_asks_for(said, question, fact, start):
    told = asked_for([said], question)
    assert (told.fact, told.start) == (fact, start)


@pytest.mark.parametrize(
    ("said", "question"),
    [
        (OMAR, "What is the capital of France?"),
        (OMAR, "How do I study better?"),
        (OMAR, "I study a lot."),
        ("My exam is on Friday.", "Where is my exam?"),
        ("My dog is called Biscuit.", "How old is my dog?"),
        ("My dog is called Biscuit.", "What should I feed my dog?"),
        ("My dog is Rex. My other dog is Bo.", "What is my dog called?"),
        ("im tired", "Who am I?"),
        ("Me llamo Ana.", "¿Cómo me llamo?"),
    ],
)
def test_nothing_is_found_where_it_is_in_doubt(said, question):
    assert asked_for([said], question) is None


@pytest.mark.parametrize(
    ("said", "question", "reply", "missed"),
    [
        ([OMAR], "who am i?", "I'm Ahmad, a student of biology.", True),
        (["I have 3 cats"], "How many cats do I have?", "You have two.", True),
        (["I have 3 cats"], "How many cats do I have?", "You have three cats.", False),
        (["I have 42 cats"], "How many cats do I have?", "Forty-two.", False),
        (["My rent is 1500"], "What is my rent?", "It is $1,500.", False),
        (["I am allergic to peanuts"], "What am I allergic to?", "A peanut allergy.", False),
        (["I live in Paris", "I moved to Lyon"], "Where do I live?", "You live in Lyon.", False),
    ],
)
def test_a_miss_is_claimed_only_when_the_reply_has_nothing_of_the_fact(
    said, question, reply, missed
):
    assert surely_missed(asked_for(said, question), said, question, reply) == missed


def test_a_fact_told_before_a_question_in_one_message_is_a_rival():
    said = ["My dog is called Biscuit. Is that a good name?", "Suggest a game to play with a dog."]
    assert asked_for(said, "What is my dog called?") is None
