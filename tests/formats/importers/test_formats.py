import json
from pathlib import Path

import pytest

from willviz.core.errors import Refusal
from willviz.formats.importers import list_chats, read_chat, read_text

SHARED = Path(__file__).parents[3].parent / "shared"
CALL = '<tool_call>{"name": "weather", "arguments": {"city": "Orléans"}}</tool_call>'
SYSTEM = ("system", "message", "Be brief.")
THOUGHT = ("assistant", "reasoning", "Look it up.")


def rows(chat):
    assert {block.origin for block in chat.blocks} == {"imported"}
    return [(b.role, b.kind, b.text, *filter(None, (b.name, b.call_id))) for b in chat.blocks]


def read_json(value):
    return read_text(json.dumps(value))


@pytest.fixture
def loaded(fixtures):
    return lambda name: json.loads((fixtures / name).read_bytes())


def test_openai(fixtures):
    chat = read_chat(fixtures / "openai.json")
    assert rows(chat) == [
        SYSTEM,
        ("user", "message", "Is this Orléans?\n[image]"),
        THOUGHT,
        ("assistant", "tool_call", CALL, "weather", "c1"),
        ("tool", "message", "Rain", "weather", "c1"),
        ("assistant", "message", "Yes, and it’s wet."),
    ]
    assert chat.skipped == (("tool definitions", 1),)
    assert (chat.format, chat.guessed) == ("OpenAI messages", False)
    assert chat.title == "Is this Orléans? [image]"


def test_each_plain_openai_message_is_one_block_with_its_text_unchanged():
    texts = [" a\r\n", "", "<think>b</think>", "User: c", "<|im_end|>"]
    messages = [{"role": "assistant", "content": text} for text in texts]
    messages += [{"role": " USER ", "content": None}, {"Role": "Tool"}]
    chat = read_json(messages)
    assert [block.text for block in chat.blocks] == [*texts, "", ""]
    assert [block.role for block in chat.blocks[-2:]] == ["user", "tool"]


def test_half_an_emoji_becomes_a_replacement_character():
    chat = read_json({"title": "\ud83d", "messages": [{"role": "user", "content": "\ud83d"}]})
    assert chat.title == chat.blocks[0].text == "\ufffd"


def test_legacy_function_calls_and_arguments_that_are_not_json():
    call = {"role": "assistant", "function_call": {"name": "add", "arguments": "{1 +"}}
    assert rows(read_json([call, {"role": "function", "name": "add", "content": {"sum": 2}}])) == [
        (
            "assistant",
            "tool_call",
            '<tool_call>{"name": "add", "arguments": "{1 +"}</tool_call>',
            "add",
        ),
        ("tool", "message", '{"sum": 2}', "add"),
    ]


def test_llama_factory_parts_and_unknown_ones():
    parts = [
        {"type": "reasoning", "value": "Look it up."},
        {"type": "hologram"},
        {"type": "text", "value": "Wait."},
        {"type": "tool_call", "value": CALL[11:-12]},
    ]
    chat = read_json([{"role": "assistant", "content": parts}])
    assert [block.text for block in chat.blocks] == ["Look it up.", "Wait.", CALL]
    assert chat.skipped == (("parts of the unknown type 'hologram'", 1),)


def test_anthropic(fixtures):
    chat = read_chat(fixtures / "anthropic.json")
    assert rows(chat) == [
        SYSTEM,
        ("user", "message", "Hello.\n\nWeather?"),
        THOUGHT,
        ("assistant", "tool_call", CALL, "weather", "t1"),
        ("tool", "message", "Rain", "weather", "t1"),
        ("user", "attachment", "On the Loire.", "map.txt"),
        ("user", "message", "Well?"),
        ("assistant", "message", "It is"),
    ]
    assert chat.format == "Anthropic messages"
    assert chat.skipped == (("pieces of encrypted reasoning", 1),)


def test_chatgpt(fixtures):
    chat = read_chat(fixtures / "chatgpt.json")
    write = '<tool_call>{"name": "bio", "arguments": "Lives in Orléans."}</tool_call>'
    assert rows(chat) == [
        ("system", "instructions", "I bake.\n\nBe brief."),
        ("system", "memory", "Has a cat."),
        ("user", "message", "[image]\nWeather?"),
        ("assistant", "reasoning", "Plan\nLook it up."),
        ("assistant", "tool_call", write, "bio"),
        ("tool", "message", "Saved.", "bio"),
        ("assistant", "message", "It is raining."),
    ]
    assert dict(chat.skipped) == {
        "messages on other branches": 1,
        "empty messages": 1,
        "labels of thinking time": 1,
        "citation marks": 1,
    }
    assert (chat.title, chat.format) == ("Rain", "ChatGPT export")


def test_chatgpt_follows_the_current_node_or_else_the_newest_leaf(loaded):
    chat = loaded("chatgpt.json")
    assert read_json(chat | {"current_node": "old"}).blocks[-1].text == "Wether?"
    del chat["current_node"]
    assert read_json(chat).blocks[-1].text == "It is raining."
    chat["mapping"]["old"]["message"]["create_time"] += 1000
    assert read_json(chat).blocks[-1].text == "Wether?"


def test_a_missing_parent_is_reported(loaded):
    chat = loaded("chatgpt.json")
    del chat["mapping"]["memory"]
    assert ("links to messages that are not in the file", 1) in read_json(chat).skipped


@pytest.mark.parametrize(("node", "parent"), [("root", "rest"), ("ask", "ask"), ("old", "old")])
@pytest.mark.parametrize("current", ["rest", None])
def test_a_loop_is_refused(loaded, node, parent, current):
    chat = loaded("chatgpt.json") | {"current_node": current}
    chat["mapping"][node]["parent"] = parent
    with pytest.raises(Refusal, match="loop"):
        read_json(chat)


def test_chatgpt_marks_go_but_the_words_they_stand_for_stay(loaded):
    chat = loaded("chatgpt.json")
    text = 'ining in \ue200entity\ue202["city","Tours"]\ue201.\ue200cite\ue202turn0\ue201【sic】'
    chat["mapping"]["rest"]["message"]["content"]["parts"] = [text]
    assert read_json(chat).blocks[-1].text == "It is raining in Tours.【sic】"


def test_chatgpt_instructions_kept_in_metadata(loaded):
    chat = loaded("chatgpt.json")
    data = {"about_model_message": "Rhyme."}
    chat["mapping"]["hidden"]["message"]["metadata"] = {"user_context_message_data": data}
    assert rows(read_json(chat))[0] == ("system", "instructions", "Rhyme.")


def test_claude(fixtures):
    chat = read_chat(fixtures / "claude.json")
    assert rows(chat) == [
        ("user", "attachment", "On the Loire.", "map.txt"),
        ("user", "message", "Weather?"),
        THOUGHT,
        ("assistant", "tool_call", CALL, "weather"),
        ("tool", "message", "Rain", "weather"),
        ("assistant", "message", "Wet."),
    ]
    assert dict(chat.skipped) == {
        "messages on other branches": 1,
        "attached files whose text is not in the export": 1,
    }


def test_claude_takes_the_newest_leaf_or_else_array_order(loaded):
    chat = loaded("claude.json")
    del chat["current_leaf_message_uuid"]
    newest = [("assistant", "reasoning", "Guess."), ("assistant", "message", "Dry.")]
    assert rows(read_json(chat))[2:] == newest
    for message in chat["chat_messages"]:
        del message["parent_message_uuid"]
    assert rows(read_json(chat))[5:] == [("assistant", "message", "Wet."), *newest]


def test_sharegpt(fixtures):
    chat = read_chat(fixtures / "sharegpt.json")
    assert rows(chat) == [
        SYSTEM,
        ("user", "message", "Weather?"),
        ("assistant", "tool_call", CALL, "weather"),
        ("tool", "message", "Rain", "weather"),
        ("assistant", "message", ""),
        ("assistant", "message", "Wet & cold.\n\nStay in."),
    ]
    assert dict(chat.skipped) == {"HTML tags": 6, "tool definitions": 1}


def test_lm_studio(fixtures):
    chat = read_chat(fixtures / "lmstudio.json")
    assert rows(chat) == [
        SYSTEM,
        ("user", "message", "Weather?\n[image]"),
        THOUGHT,
        ("assistant", "tool_call", CALL, "weather", "7"),
        ("tool", "message", "Rain", "weather", "7"),
        ("assistant", "message", "Wet."),
    ]
    assert dict(chat.skipped) == {"messages on other branches": 1, "status and debug steps": 1}


def test_lm_studio_selection(loaded):
    chat = loaded("lmstudio.json") | {"systemPrompt": "Rhyme."}
    chat["messages"][0]["currentlySelected"] = 0.0
    assert [block.text for block in read_json(chat).blocks[:2]] == ["Rhyme.", "Wether?"]
    chat["messages"][0]["currentlySelected"] = -1
    with pytest.raises(Refusal, match="message 1: the selected version, -1,"):
        read_json(chat)


def test_chatml(fixtures):
    chat = read_chat(fixtures / "chatml.txt")
    assert rows(chat) == [
        SYSTEM,
        ("user", "message", "Weather?\nToday. "),
        THOUGHT,
        ("assistant", "tool_call", CALL, "weather"),
        ("tool", "message", "Rain", "weather"),
    ]
    assert (chat.format, chat.skipped) == ("ChatML", (("generation prompts", 1),))


def test_an_unclosed_chatml_reply_with_words_is_kept():
    chat = read_text("<|im_start|>user\nUser: hi<|im_end|>\n<|im_start|>assistant\nWell")
    assert [block.text for block in chat.blocks] == ["User: hi", "Well"]


@pytest.mark.parametrize("name", ["chatgpt.json", "claude.json", "lmstudio.json"])
def test_dates_are_seconds_since_the_epoch(fixtures, name):
    assert list_chats(fixtures / name)[0].updated == pytest.approx(1_700_000_000, abs=101)


def test_an_anthropic_request_with_words_before_its_call():
    call = {"type": "tool_use", "id": "t", "name": "weather", "input": {"city": "Orléans"}}
    messages = [
        {"role": "user", "content": "Weather?"},
        {"role": "assistant", "content": [{"type": "text", "text": "Wait."}, call | {"by": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "{}"}]},
    ]
    chat = read_json({"max_tokens": 9, "messages": messages, "tools": [{"name": "weather"}]})
    assert rows(chat)[1:] == [
        ("assistant", "message", "Wait."),
        ("assistant", "tool_call", CALL, "weather", "t"),
        ("tool", "message", "{}", "weather", "t"),
    ]
    assert chat.skipped == (("tool definitions", 1),)


def test_each_round_of_openai_tool_calls_is_kept(loaded):
    messages = loaded("openai.json")["messages"][1:]
    assert rows(read_json(messages * 3)) == rows(read_json(messages)) * 3


@pytest.mark.parametrize("form", ["claude export", "wrapped lines"])
def test_a_file_of_two_chats_lists_both(loaded, saved, form):
    wrapped = json.dumps({"conversation": loaded("openai.json")})
    path = saved([loaded("claude.json")] * 2 if form == "claude export" else f"{wrapped}\n" * 2)
    assert [(row.problem, row.messages) for row in list_chats(path)] == [("", 6)] * 2


def test_a_completion_prompt_with_a_preamble_a_named_assistant_and_an_open_turn():
    preamble = "A dialogue in which the User asks Mia about trains."
    chat = read_text(f"{preamble}\n\nUser: Hi.\nMia: Hello.\nUser: When?\nMia: At six.\nUser:")
    assert [block.text for block in chat.blocks] == [preamble, "Hi.", "Hello.", "When?", "At six."]
    assert "".join(block.role[0] for block in chat.blocks) == "suaua"


@pytest.mark.skipif(not (SHARED / "samples").is_dir(), reason="no samples beside the project")
@pytest.mark.parametrize(
    ("name", "chats", "roles"),
    [
        ("anthropic_tool_use.json", 1, "uaat"),
        ("chatgpt_branches.json", 1, "uauaua"),
        ("chatgpt_context_thoughts.json", 1, "suaata"),
        ("claude_export.json", 2, "ua"),
        ("lmstudio.conversation.json", 1, "ua"),
        ("openai_tool_calls.json", 1, "uata" * 3),
        ("openai_wrapped.jsonl", 2, "ua"),
        ("sharegpt_empty_turn.json", 1, "ua" * 6),
        ("transcript_bob.txt", 1, "suaua"),
    ],
)
def test_files_from_other_projects(name, chats, roles):
    path = SHARED / "samples" / name
    assert [listing.problem for listing in list_chats(path)] == [""] * chats
    assert "".join(block.role[0] for block in read_chat(path).blocks) == roles


@pytest.mark.skipif(not (SHARED / "reference").is_dir(), reason="no reference beside the project")
def test_reference_messages_come_through_unchanged():
    for case in json.loads((SHARED / "reference/smollm2.json").read_bytes())["cases"].values():
        blocks = read_json(case).blocks
        assert [{"role": b.role, "content": b.text} for b in blocks] == case["messages"]
