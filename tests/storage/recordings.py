"""Documents with real recordings in them, made by the fake engine."""

from dataclasses import replace
from functools import reduce
from pathlib import Path

from tests.fakes import FakeEngine
from willviz.chat.measuring import measure, measure_frame
from willviz.chat.turn import Question, take_turn
from willviz.core.blocks import Block
from willviz.core.calls import advance
from willviz.core.chat import Chat
from willviz.core.document import Document
from willviz.core.ruler import Ruler
from willviz.core.settings import Sampling, Settings

SAMPLES = Path(__file__).parent / "samples"
SETTINGS = Settings(system=Block("system", "Be brief."), reserve=16, date="2025-03-04")


def answer(engine, chat, settings=SETTINGS, **question):
    call = reduce(advance, take_turn(engine, Question(chat.history, settings, **question)), None)
    return chat.add(chat.head, Block("assistant", call.reply, "generated"), call)


def say(engine, chat, text, settings=SETTINGS):
    return answer(engine, chat.add(chat.head, Block("user", text)), settings)


def measured(chat, settings=SETTINGS, engine=None, title=""):
    engine = engine or FakeEngine()
    blocks = [node.block for node in chat.nodes] + ([settings.system] if settings.system else [])
    ruler = Ruler(measure_frame(engine.template, settings.date))
    ruler = ruler.including(measure(engine.template, list(dict.fromkeys(blocks)), settings.date))
    return Document(chat, settings, ruler, engine.info, title)


def recorded(*messages, settings=SETTINGS):
    engine = FakeEngine()
    chat = reduce(lambda chat, text: say(engine, chat, text, settings), messages, Chat())
    return measured(chat, settings, engine)


def imported(turns):
    """Every message has the same length, so that every turn has the same size."""
    return Chat().extend(
        Block(role, f"{role} {number:05}", "imported")
        for number in range(turns)
        for role in ("user", "assistant")
    )


def branching():
    """Two models, a forced token, a cut, characters split across tokens, and a head mid-tree."""
    one, other = FakeEngine(), FakeEngine(name="Other")
    other.info = replace(other.info, shape=None, cache_note="Recurrent.", warnings=("Odd.",))
    hidden = Block("system", "Has a cat.", "imported", "memory", "bio", "call_1")
    chat = say(one, Chat().extend([hidden]), "My name is Ann.")
    chat = say(one, chat, "Say é🙂")
    first = chat.nodes[chat.head]
    asked = chat.at(first.parent)
    chat = answer(one, asked, cause="forced", inherited=first.call.steps[:1], forced=0xA8)
    view = chat.head
    cut = replace(SETTINGS, budget=90, system=None, sampling=Sampling(0.5, 3, 0.9, 7), max_tokens=3)
    chat = answer(other, chat.at(first.parent), cut, cause="what_if")
    return measured(chat.at(view), title="Cats “and” \\ dogs")


def values(document):
    """Everything in a document, in a form that compares by value."""
    nodes = [
        (node.parent, node.block, node.call and vars(node.call)) for node in document.chat.nodes
    ]
    ruler = document.ruler
    return (
        (nodes, document.chat.head, document.settings, document.model, document.title),
        (ruler.frame, dict(ruler.parts)),
    )
