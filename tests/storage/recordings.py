"""Documents with real recordings in them, made by the fake engine."""

from dataclasses import fields, replace
from functools import reduce
from pathlib import Path

from tests.fakes import FakeEngine
from willviz.chat.turn import take_turn
from willviz.core.blocks import Block
from willviz.core.calls import Ended, advance
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.notes import Note
from willviz.core.prompt.extras import summary_block
from willviz.core.prompt.token_counts import TokenCounts, measure, measure_frame
from willviz.core.reasoning import without_reasoning
from willviz.core.request import TurnRequest
from willviz.core.settings import Sampling, Settings

SAMPLES = Path(__file__).parents[1] / "samples"
SETTINGS = Settings(system=Block("system", "Be brief."), reserve=16, date="2025-03-04")
CALL = '<tool_call>{"name": "calculator", "arguments": {"expression": "6 * 7"}}</tool_call>'
NOTES = (Note(4, "Has two cats.", "model", 1.7e9), Note(9, "Likes cats. " * 50, "user", 1.8e9))


def answer(engine, chat, settings=SETTINGS, notes=(), **question):
    call, extra_inputs = None, chat.extra_inputs(notes)
    for event in take_turn(
        engine, TurnRequest(chat.history, settings, extra_inputs=extra_inputs, **question)
    ):
        call = advance(call, event)
        if isinstance(event, Ended):
            chat = chat.answered(call, event.result)
    return chat


def say(engine, chat, text, settings=SETTINGS, **question):
    return answer(engine, chat.add(chat.head, Block("user", text)), settings, **question)


def measured(chat, settings=SETTINGS, engine=None, title=""):
    engine = engine or FakeEngine()
    blocks = [node.block for node in chat.nodes] + ([settings.system] if settings.system else [])
    blocks += [without_reasoning(block) for block in blocks]
    blocks += [e.block for node in chat.nodes if node.call for e in node.call.prompt.extras]
    blocks += [summary_block("")] if settings.policy == "summary" else []
    token_counts = TokenCounts(measure_frame(engine.template.tokenize_blocks, settings.date))
    token_counts = token_counts.including(
        measure(engine.template.tokenize_blocks, list(dict.fromkeys(blocks)), settings.date)
    )
    return Document(chat, settings, token_counts, engine.info, title)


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


def crowded():
    """A tool call, a scratchpad, notes, a pin, a block left out, recall, a gap and a summary."""
    engine = FakeEngine(4096)
    chat = say(engine, Chat(), "My name is Ann.")
    tools = replace(SETTINGS, budget=4096, tools=True)
    chat = say(engine, chat, "What is 6 times 7?", tools, start=CALL)
    thinking = replace(SETTINGS, think=True)
    chat = say(engine, chat, "Say <think>Hmm.</think>Blue.", thinking)
    chat = chat.extend(imported(8).history).marked(0, "pinned").marked(9, "left_out")
    tight = replace(SETTINGS, budget=420, max_tokens=8)
    chat = say(engine, chat, "Any cats?", replace(tight, memory="recall"), notes=NOTES)
    chat = say(engine, chat, "A gap?", replace(tight, policy="middle"))
    chat = say(engine, chat, "And 00001?", replace(tight, policy="notes"))
    chat = say(engine, chat, "Sum up.", last := replace(tight, policy="summary"))
    return measured(chat, last, engine)


def recording(call):
    """A call's fields, without whatever it has cached."""
    if call is None:
        return None
    held = {field.name: getattr(call, field.name) for field in fields(call)}
    return held | {"before": [recording(other) for other in call.before]}


def values(document):
    """Everything in a document, in a form that compares by value."""
    nodes = [
        (node.parent, node.block, node.mark, recording(node.call)) for node in document.chat.nodes
    ]
    token_counts = document.token_counts
    return (
        (nodes, document.chat.head, document.settings, document.model, document.title),
        (token_counts.frame, dict(token_counts.parts)),
    )
