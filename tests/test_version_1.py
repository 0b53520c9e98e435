"""Every release must open these files. Never change the samples: add others beside them."""

import shutil

from tests.storage.recordings import SAMPLES
from willviz.core.blocks import Block
from willviz.core.calls import CacheUse, Choice
from willviz.core.notes import Note
from willviz.core.prompt.fitter import fit
from willviz.core.prompt.source import (
    OPEN,
    SUMMARY,
    SYSTEM,
    TOOLS,
    Added,
    Section,
)
from willviz.core.settings import Sampling
from willviz.formats import documents
from willviz.storage import preferences
from willviz.storage.notes import store as notes


def sample():
    return documents.open_chat(SAMPLES / "chat-v1.willviz").document


def test_the_tree():
    chat = sample().chat
    assert [(node.parent, node.block.role, node.block.text) for node in chat.nodes[:5]] == [
        (-1, "user", "My name is Priya."),
        (0, "assistant", "Priya"),
        (1, "user", "What's my name? 🙂"),
        (2, "assistant", "Priya"),
        (2, "assistant", "My name is Ethan"),
    ]
    assert chat.path == (0, 1, 2, 4)


def test_the_settings_and_the_model():
    document = sample()
    settings, model = document.settings, document.model
    assert (settings.budget, settings.reserve, settings.max_tokens) == (48, 8, 4)
    assert (settings.history, settings.cache, settings.date) == (True, "discard", "2026-12-25")
    assert settings.system == Block("system", "Answer briefly.")
    assert settings.sampling == Sampling(temperature=0.7, top_k=40, top_p=0.9, seed=7)
    assert (model.name, model.quantization, model.backend) == ("SmolLM2 135M", "Q8_0", "CPU")
    assert (model.fingerprint, model.trained_context) == ("8b082a92302e05a9", 8192)
    assert model.shape.bytes_per_token == 23040


def test_the_recordings():
    nodes = sample().chat.nodes
    whole, cut = nodes[3].call, nodes[4].call
    assert (whole.cause, whole.stop, whole.cache) == ("send", "end", CacheUse(0, 43, 4))
    assert (whole.steps[-1].ends, whole.steps[-1].chosen.piece) == (True, b"<|im_end|>")
    assert (cut.cause, cut.stop, cut.reply) == ("again", "max_tokens", "My name is Ethan")
    assert list(cut.prompt.parts) == [SYSTEM, 2, OPEN]
    assert cut.prompt.ids[:8] == (1, 9690, 198, 21350, 13099, 30, 2, 198)
    assert cut.prompt.text == (
        "<|im_start|>system\nAnswer briefly.<|im_end|>\n"
        "<|im_start|>user\nWhat's my name? 🙂<|im_end|>\n<|im_start|>assistant\n"
    )
    assert cut.steps[0].chosen == Choice(5965, b"My", 0.4516573, 0.7043655)
    assert [len(step.top) for step in cut.steps] == [10] * 4


def test_the_tool_call_and_the_scratchpad():
    document = sample()
    nodes = document.chat.nodes
    called, thought = nodes[6].call, nodes[10].call
    assert (called.stop, called.tool, called.settings.tools) == ("tool_call", "calculator", True)
    assert nodes[7].block == Block("tool", "144", "tool", name="calculator")
    assert called.prompt.parts[TOOLS].block.kind == "tools"
    assert [(s.forced, s.constrained) for s in called.steps[9:11]] == [(True, False), (False, True)]
    assert (thought.settings.think, thought.reply) == (True, "Answer: 144")
    assert nodes[10].block.text.startswith("<think>\n")
    assert document.token_counts.part(Block("assistant", "Answer: 144", "generated")).tokens


def test_the_note_the_marks_and_the_summary():
    chat = sample().chat.at(12)
    call = chat.nodes[12].call
    note = call.prompt.extra[Added(Section.NOTE)]
    assert (call.settings.policy, call.settings.memory) == ("summary", "recall")
    assert (note.author, note.created, round(note.score, 2)) == ("user", 1798182000.5, 1.02)
    assert chat.marks == call.prompt.mark == {4: "pinned", 7: "left_out"}
    assert list(call.prompt.parts) == [SYSTEM, Added(Section.NOTE), SUMMARY, 4, 8, 9, 10, OPEN]
    [before] = call.before
    assert before.cause == "summary"
    assert chat.summaries[8].text.endswith(before.reply.strip())


def test_the_store_of_notes_and_its_backup(home):
    expected = (
        Note(1, "Likes café au lait 🙂", "user", 1798182000.5),
        Note(2, "The user has a cat.", "model", 1798182060.25),
    )
    assert notes.restore(SAMPLES / "notes-v1.json") == 2
    assert notes.load() == expected
    shutil.copy(SAMPLES / "notes-v1.sqlite", home / "notes.sqlite")
    assert notes.load() == expected


def test_the_ruler_repeats_each_prompt_with_no_model():
    document = sample()
    for node in document.chat.nodes[:5]:
        if node.call:
            history = document.chat.at(node.parent).history
            assert (
                fit(history, node.call.settings, document.token_counts.tokenize_blocks)
                == node.call.prompt
            )
    assert document.token_counts.frame.added.tokens == 21


def test_the_preferences(home):
    home.mkdir()
    shutil.copy(SAMPLES / "settings-v1.json", home / "settings.json")
    loaded = preferences.load()
    assert (loaded.model, loaded.theme) == ("smollm2-135m", "dark")
    assert loaded.recent == [
        "/home/ann/chats/café.willviz",
        "/home/ann/Downloads/conversations.json",
    ]
