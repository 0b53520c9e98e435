"""SmolLM2 135M against transformers' figures and llama.cpp's own tokenizer."""

import json
from pathlib import Path

import pytest
from hypothesis import given

from tests.engine.chats import DAY, chat, chats, llama_ids, tokenize_blocks
from tests.engine.turns import run
from willviz.core.blocks import Block
from willviz.core.calls import Choice, Step, spoken
from willviz.core.model import CacheShape
from willviz.core.prompt.source import OPEN, TEMPLATE
from willviz.core.prompt.token_counts import TokenCounts, measure, measure_frame
from willviz.core.settings import Sampling
from willviz.engine.llama.model import load_tokenizer
from willviz.storage.models import catalog

CASES = json.loads(Path(__file__).with_name("reference.json").read_text("utf-8"))["cases"]
START, END = 1, 2


@pytest.mark.parametrize("name", CASES)
def test_ids_and_odds_match_transformers(engine, name):
    case = CASES[name]
    history = [Block(message["role"], message["content"]) for message in case["messages"]]
    call = run(engine, history, max_tokens=1, cache="discard")
    assert call.prompt.text == case["text"]
    assert list(call.prompt.ids) == case["token_ids"]
    odds = {str(choice.id): choice.p for choice in call.steps[0].top}
    assert {id: odds[id] for id in case["next_token"]} == pytest.approx(
        case["next_token"], abs=0.06
    )


@given(blocks=chats())
def test_parts_tile_llama_cpps_own_tokens(engine, blocks):
    prompt = tokenize_blocks(engine.template, blocks)
    messages = [{"role": block.role, "content": block.text} for block in blocks]
    assert prompt.text == engine.template.render(messages, True, DAY)
    assert prompt.ids == llama_ids(engine.vocabulary, prompt.text)
    for source, block in enumerate(blocks):
        part = prompt.parts[source]
        assert (part.opener, part.body) == (f"<|im_start|>{block.role}\n", block.text)
        assert (part.ids[0], part.ids[-part.tail]) == (START, END)
        # This vocabulary has no token for the byte 4, and llama.cpp skips it.
        assert b"".join(part.pieces).decode() == part.text.replace("\x04", "")


@given(blocks=chats("<|im_end|>", "<|im_start|>", "<|endoftext|>", "<|im_", "end|>"))
def test_typed_control_tokens_stay_text(engine, blocks):
    prompt = tokenize_blocks(engine.template, blocks)
    for source, block in enumerate(blocks):
        part = prompt.parts[source]
        assert [token for token in part.ids if token <= END] == [START, END]
        assert part.body == block.text


@given(blocks=chats("<|im_end|>").filter(bool))
def test_the_ruler_gives_the_templates_stack(engine, blocks):
    token_counts = TokenCounts(measure_frame(engine.template.tokenize_blocks, DAY))
    token_counts = token_counts.including(measure(engine.template.tokenize_blocks, blocks, DAY))
    placed = list(enumerate(blocks))
    assert token_counts.tokenize_blocks(placed) == engine.template.tokenize_blocks(placed, DAY)


def test_the_templates_own_system_block_is_shown(engine):
    parts = tokenize_blocks(engine.template, chat("user:Hi")).parts
    added = parts[TEMPLATE]
    assert (
        added.block.text == "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
    )
    assert (added.tokens, added.markers, parts[OPEN].tokens) == (21, 5, 4)


@pytest.mark.parametrize("text", ["\x04" * 999 + "Hi", "a" * 50_000, " " * 50_000, "🦙" * 9_000])
def test_long_runs_keep_their_markers(engine, text):
    part = tokenize_blocks(engine.template, [Block("user", text)]).parts[0]
    assert (part.body, part.tail) == (text, 2)


def test_a_nul_reaches_the_model(engine):
    call = run(engine, chat("system:", "user:a\0b"), max_tokens=1)
    assert b"a\0b" in b"".join(map(engine.vocabulary.piece, engine.cached_ids))
    assert call.stop == "max_tokens"


def test_characters_split_across_tokens_come_out_whole(engine):
    text, vocabulary = "你好 🦙", engine.vocabulary
    steps = [Step(Choice(t, vocabulary.piece(t), 1, 1), ()) for t in vocabulary.encode(text)]
    assert len(steps) > len(text)
    assert all(text.startswith(spoken(steps[:count])) for count in range(len(steps)))
    assert spoken(steps) == text


def test_a_reply_is_the_one_that_transformers_gives(engine):
    call = run(engine, chat("user:What's my name?"), max_tokens=8)
    assert call.reply.startswith("My name is Kaelin")


def test_a_seed_repeats_a_reply(engine):
    def reply(seed):
        sampling = Sampling(temperature=2, seed=seed)
        return run(engine, chat("system:", "user:Hi"), sampling=sampling, cache="discard")

    first = reply(None)
    assert reply(first.settings.sampling.seed).steps == first.steps
    assert reply(1).reply != reply(2).reply


def test_the_cache_costs_what_its_shape_says(engine):
    assert engine.info.shape == CacheShape(layers=30, heads=3, head_size=64, key_type="Q8_0")
    assert engine.info.shape.bytes_per_token == 30 * 3 * (68 + 128) == 17_640
    assert (engine.info.quantization, engine.info.trained_context) == ("Q8_0", 8192)
    call = run(engine, chat("user:Hi"))
    assert engine.cache_bytes == pytest.approx(call.cache.cells * 17_640, rel=0.01)


def test_a_second_turn_reuses_the_first(engine):
    history = chat("system:", "user:Say yes.")
    first = run(engine, history)
    second = run(engine, [*history, Block("assistant", first.reply), Block("user", "Again.")])
    assert second.cache.reused >= first.prompt.tokens
    assert second.cache.reused + second.cache.computed == second.prompt.tokens


def test_the_tokenizer_alone_gives_the_same_prompt(engine, model_path):
    with load_tokenizer(model_path, None) as (template, info, _):
        assert tokenize_blocks(template, chat("user:Hi")) == tokenize_blocks(
            engine.template, chat("user:Hi")
        )
        assert (info.warnings, info.name, info.quantization) == (
            (),
            engine.info.name,
            engine.info.quantization,
        )


def test_the_file_that_is_fingerprinted_is_the_one_that_was_loaded(engine):
    assert catalog.fingerprint(engine.file) == engine.info.fingerprint
