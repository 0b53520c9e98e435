import pytest

from willviz.core.errors import Refusal
from willviz.formats.importers import read_file_text, read_text
from willviz.formats.importers.transcript import read_transcript, speakers

PAIR = [("user", "Hi"), ("assistant", "Hello")]


def turns(chat):
    return [(block.role, block.text) for block in chat.blocks]


@pytest.mark.parametrize(
    "text",
    [
        "User: Hi\nAssistant: Hello",
        "USER:Hi\n\n\nassistant :  Hello  \nuser:\n",
        "User:\nHi\nBob:\nHello",
        "Ann: Hi\nChatGPT: Hello",
        "Ann: Hi\nBob: Hello",
        "Me: Hi\nYou: Hello",
        "Q: Hi\nA: Hello",
        "User：Hi\nAI：Hello",
        "You said:\nHi\nChatGPT said:\nHello",
        "Skip to content\nYou said:\nHi\nChatGPT said:\nChatGPT\nReasoned for 9m 9s\nHello\n\n4o",
        "##### You said:\n\nHi\n\n###### ChatGPT said:\n\nHello",
        "You said: Hi\nGemini said: Hello",
        "**human**\nHi\n\n---\n\n**assistant**\nHello",
        "**User:** Hi\n**Claude**: Hello",
        "# Greetings\n\n## User\nHi\n## Claude\nHello",
        "# ChatGPT\n\nUser: Hi\nBob: Hello",
        "### Human: Hi\n### Assistant: Hello",
        "you\nHi\nmodel\nHello",
        "[10:32] User: Hi\n[10:33] Bot: Hello",
        "[User]: Hi\n[Assistant]: Hello",
        "> User: Hi\n> Bot: Hello",
        "```text\nUser: Hi\nBot: Hello\n```\n",
    ],
)
def test_ways_of_labelling_turns(text):
    chat = read_text(text)
    assert turns(chat) == PAIR
    assert (chat.format, chat.guessed) == ("Transcript", True)


@pytest.mark.parametrize(
    "reply",
    [
        "Like so:\n```\nUser: x\nAssistant: y\n```",
        "```yaml\nuser: root\n```",
        "Two facts.\nModel: T\nAnswer: 4\nNote: old",
        "Parts\n## System\nx\n**Model**\ny\nuser\nz",
        'Send\n{"role": "user", "content": "x"}',
        "It reads\n<|im_start|>user\nx<|im_end|>",
        "Cut off\n```python\nx = 1",
        "See\nhttps://example.com\n\n    indented",
        "4o",
    ],
)
def test_what_a_reply_quotes_stays_in_the_reply(reply):
    chat = read_text(f"User: Hi\nAssistant: {reply}\nUser: Bye")
    assert turns(chat) == [("user", "Hi"), ("assistant", reply), ("user", "Bye")]


def test_labels_of_another_style_are_content():
    chat = read_text("You said:\nFix:\nUser: a\nBot: b\nChatGPT said:\nDone")
    assert turns(chat) == [("user", "Fix:\nUser: a\nBot: b"), ("assistant", "Done")]


@pytest.mark.parametrize("preamble", ["Be brief", "Talk like a pirate", 'Give JSON:\n{"a": 1}'])
def test_a_preamble_is_the_system_prompt(preamble):
    chat = read_text(f"{preamble}\n\nUser: Hi\nBot: Hello")
    assert turns(chat) == [("system", preamble), *PAIR]


def test_a_title_is_not_the_system_prompt():
    chat = read_text("Trip notes\n\nA guide helps.\nUser: Hi\nBot: Hello")
    assert (chat.title, turns(chat)) == ("Trip notes", [("system", "A guide helps."), *PAIR])
    assert chat.skipped == (("lines above the chat", 1),)


def test_the_guess_can_be_seen_and_corrected(fixtures):
    text = read_file_text(fixtures / "transcript.txt")
    guess = speakers(text)
    assert guess == {"User": "user", "Zoé": "assistant", "Note": None}
    assert read_transcript(text, guess) == read_text(text)
    assert turns(read_transcript(text, {"user": "assistant", "Zoé": None, "Note": "user"}))[1:] == [
        ("assistant", "Weather?\nZoé: Wet."),
        ("user", "bring a coat."),
        ("assistant", "Thanks.\nZoé:"),
    ]
    with pytest.raises(Refusal, match="no chat was found"):
        read_transcript(text, dict.fromkeys(guess))


@pytest.mark.parametrize(
    "text",
    [
        "Just some prose.\nOn two lines.",
        "- role: user\n  content: Hi\n- role: assistant\n  content: Hello",
        "role,content\nuser,Hi",
        "Shopping\nEggs: 6\nMilk: 1",
        "Some words\nmodel\nmore words",
    ],
)
def test_other_text_is_not_taken_for_a_chat(text):
    with pytest.raises(Refusal, match="the pasted text: no chat was found"):
        read_text(text)


def test_a_transcript_with_nothing_above_it_skips_nothing():
    assert read_text("Alice: hi\nCarl: hello there\nAlice: bye").skipped == ()
