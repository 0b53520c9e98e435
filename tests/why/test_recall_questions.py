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
        ("¡Hola! Me llamo Ana.", "¿Cómo me llamo?", "Ana", "Te llamas"),
        ("me llamo ana", "como me llamo", "ana", "Te llamas"),
        ("My name is Priya.", "¿Cómo te dije que me llamo?", "Priya", "Te llamas"),
        ("Mi perro se llama Canelo.", "¿Cómo se llama mi perro?", "Canelo", "Tu perro se llama"),
        ("Vivo en Lima y estudio arte.", "¿En qué ciudad vivo?", "Lima", "Vives en"),
        ("Mi examen es el viernes.", "¿Cuándo es mi examen?", "viernes", "Tu examen es el"),
        ("你好，我叫王明。", "我刚才说我叫什么名字？", "王明", "你叫"),
        ("我的狗叫旺财。", "我的狗叫什么名字？", "旺财", "你的狗叫"),
        ("我住在成都。", "我住在哪个城市", "成都", "你住在"),
        ("我对花生过敏。", "我对什么过敏？", "花生", "你对"),
        ("我最喜欢的颜色是紫色。", "我最喜欢什么颜色？", "紫色", "你最喜欢的颜色是"),
        ("我有三只猫。", "我有几只猫？", "三", "你有"),
        ("我的门锁密码是4711。", "我的门锁密码是多少？", "4711", "你的门锁密码是"),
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
        ("Ich heiße Anna.", "Wie heiße ich?"),
        ("My name is Anna.", "Was ist mein Name, do you remember? Ich weiß es nicht."),
        ("Mi examen es el viernes.", "¿Dónde es mi examen?"),
        ("Mi examen es en marzo.", "¿Dónde es mi examen?"),
        ("Mi examen es en Lima.", "¿Cuándo es mi examen?"),
        ("Mi perro se llama Canelo.", "¿Qué debo dar a mi perro?"),
        ("Mi perro se llama Canelo.", "¿Cuántos años tiene mi perro?"),
        ("No me llamo Ana.", "¿Cómo me llamo?"),
        ("我的考试在星期五。", "我的考试在哪里？"),
        ("我的考试在北京。", "我的考试是什么时候？"),
        ("我的狗叫旺财。", "我应该给我的狗吃什么？"),
        ("我叫了外卖。", "我叫什么名字？"),
        ("我叫王明。", "我的狗叫什么名字？"),
        ("我不住在北京。", "我住在哪里？"),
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
        (["Mi coche es rojo."], "¿De qué color es mi coche?", "Tu coche es azul.", True),
        (["Mi coche es rojo."], "¿De qué color es mi coche?", "Su pintura es roja.", False),
        (["Mi coche es rojo."], "¿De qué color es mi coche?", "Your car is red.", False),
        (["Tengo 11 primos."], "¿Cuántos primos tengo?", "Tienes once primos.", False),
        (["Me llamo Ana."], "¿Cómo me llamo?", "I don't know your name.", True),
        (["Vivo en Lima.", "Me mudé a Quito."], "¿Dónde vivo?", "No lo sé.", False),
        (["我叫王明。"], "我叫什么名字？", "你叫李华。", True),
        (["我叫王明。"], "我叫什么名字？", "Your name is Wang Ming.", False),
        (["我的考试在星期五。"], "我的考试是什么时候？", "你的考试在周五。", False),
        (["我有三只猫。"], "我有几只猫？", "你有3只猫。", False),
        (["我住在南京。", "我搬到厦门了。"], "我住在哪里？", "我不知道。", False),
    ],
)
def test_a_miss_is_claimed_only_when_the_reply_has_nothing_of_the_fact(
    said, question, reply, missed
):
    assert surely_missed(asked_for(said, question), said, question, reply) == missed


def test_a_fact_told_before_a_question_in_one_message_is_a_rival():
    said = ["My dog is called Biscuit. Is that a good name?", "Suggest a game to play with a dog."]
    assert asked_for(said, "What is my dog called?") is None
