"""Whatever a file holds, the readers give a chat or a Refusal, and agree with each other."""

import json
import os
import random
from contextlib import suppress

import pytest

from willviz.core.conversation.document import Document
from willviz.core.conversation.shares import shares
from willviz.core.errors import Refusal
from willviz.exports.openai import to_openai
from willviz.formats.importers import list_chats, read_chat, read_text
from willviz.formats.importers.transcript import read_transcript, speakers
from willviz.why.losses import losses
from willviz.why.trace import trace

ROUNDS = int(os.environ.get("WILLVIZ_FUZZ_ROUNDS", "300"))
ODD = [None, True, 0, -1, 1.5, 10**400, float("nan"), "", "\ud83d", "[]", "0001-01-01", [], {}]
PIECES = [
    *'\n\n\n\r\0\ufeff\ud83d{}[]",:# ',
    *("User", "Bob", "model", "System", "You said", "## ", "**", "```", "~~~", "---", "4o", "x"),
    *("\nUser: ", "\nBob: ", "\nSystem: ", "\n## Claude\n", "\nyou\n", "\n**human**\n"),
    *(
        "\nEdit\n",
        "\nRetry\n",
        "\n=== user ===\n",
        "\nUsuario：",
        "\nSistema: ",
        "\u200f",
        "\x1b[0m",
    ),
    *("\nGemini said\n", "\nGemini can make mistakes", "\nShare\n", "\nQ: ", "\n- Bot: ", "\nA\n"),
    *("<|im_start|>", "\n<|im_start|>assistant\n", "<|im_end|>", "<think>", "</think>"),
    *("<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"),
]


@pytest.fixture
def seeds(fixtures):
    return [path.read_text("utf-8") for path in sorted(fixtures.iterdir())]


def check(path):
    try:
        listings = list_chats(path)
    except Refusal as refusal:
        assert path.name.encode() in str(refusal).encode()
        return
    for listing in listings[:3]:
        (listing.title + listing.preview + listing.problem).encode()
        if listing.problem:
            with pytest.raises(Refusal):
                read_chat(path, listing.number)
        else:
            chat = read_chat(path, listing.number)
            assert (chat.title, len(chat.blocks)) == (listing.title, listing.messages)
            json.dumps(to_openai(chat.blocks), ensure_ascii=False).encode()
            if log := chat.log:
                assert len(trace(Document(log=log), "the").fates) == len(log.calls) + 1
                sizes = [sum(filled.tokens.values()) for filled in shares(log)]
                assert sizes == [call.prompt_tokens for call in log.calls]
                assert len(list(losses(log))) == len(log.compactions)


def slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, size = rng.randrange(len(data)), rng.choice([1, 1, 2, 4])
        data[at : at + size] = rng.choice([rng.randbytes(size), b"\xff" * size, b"\0" * size, b""])
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)


def test_json_with_values_swapped_or_missing(seeds, saved):
    rng = random.Random(1)
    as_lists = (f"[{','.join(seed.splitlines())}]" for seed in seeds if '}\n{"' in seed)
    seeds = [*(seed for seed in seeds if seed[0] in "{[" and '}\n{"' not in seed), *as_lists]
    donors = [slot for seed in seeds for slot in slots(json.loads(seed))]
    for _ in range(ROUNDS):
        chats = [json.loads(rng.choice(seeds)) for _ in range(2)]
        for _ in range(rng.randint(1, 6)):
            holder, key = rng.choice(list(slots(chats)) or [({}, "")])
            donor, donor_key = rng.choice(donors)
            value = json.loads(json.dumps(rng.choice([rng.choice(ODD), donor[donor_key]])))
            holder[key] = value
            if rng.random() < 0.2:
                del holder[key]
            elif isinstance(holder, dict) and rng.random() < 0.3:
                holder[str(donor_key)] = json.loads(json.dumps(value))
        check(saved(rng.choice([json.dumps(chats), "\n".join(map(json.dumps, chats))])))
        if chats and isinstance(chats[0], list):  # a log
            check(saved("\n".join(map(json.dumps, chats[0]))))


def test_damaged_bytes(seeds, saved):
    rng = random.Random(2)
    for _ in range(ROUNDS):
        encoding = rng.choice(["utf-8", "utf-8", "utf-16", "utf-16-be", "utf-32", "cp1252"])
        check(saved(damaged(rng, rng.choice(seeds).encode(encoding, "replace"))))


def test_damaged_zips(saved, zipped):
    rng = random.Random(3)
    chat = [{"role": "user", "content": "Hi"}]
    whole = zipped({"é/conversations-000.json": [chat], "conversations-001.json": [chat]})
    for _ in range(ROUNDS):
        check(saved(damaged(rng, whole)))


def test_text_made_of_labels_and_markers():
    rng = random.Random(4)
    for _ in range(ROUNDS * 5):
        text = "".join(rng.choices(PIECES, k=rng.randint(0, 14)))
        guess = speakers(text)
        with suppress(Refusal):
            read_transcript(text, dict.fromkeys(guess, "user"))
        try:
            chat = read_text(text)
        except Refusal:
            continue
        assert not chat.guessed or read_transcript(text, guess) == chat, repr(text)
