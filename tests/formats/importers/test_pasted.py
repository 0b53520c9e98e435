"""Chats in other languages and from chat sites. All of them are model-written."""

from pathlib import Path

import pytest

from willviz.formats.importers import Unclear, list_chats, read_chat, read_text
from willviz.formats.importers.transcript import read_transcript

NAME = "U My name is Ann.|A {}|U What is my name?|A {}"
RECIPE = "A {}\n\nIngredients:\n{}\nSteps:\n{} it."


def turns(chat):
    return "|".join(f"{block.role[0].upper()} {block.text}" for block in chat.blocks)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("zh", "S 请简短。|U 我叫小明。|A 你好，小明。|U 我叫什么？"),
        ("zh-one", "U 我叫小明。|A 你好，小明。\n很高兴认识你。"),
        ("es-short", "S Sé breve.|U Me llamo Ana.|A Hola, Ana.|U ¿Cómo me llamo?"),
        ("de-ki", "U Ich heiße Anna.|A Hallo Anna.\nHier ist mehr."),
        (
            "es-first",
            "A Hola, ¿en qué puedo ayudarte?|U Me llamo Ana.|A Hola, Ana.|U ¿Cómo me llamo?",
        ),
        (
            "es-list",
            "U Dame tres ideas.|A Claro.\nVentaja: barato\nDesventaja: lento\nVentaja: bonito\n"
            "Desventaja: caro\nVentaja: rápido\nDesventaja: feo|U Gracias.|A De nada.",
        ),
        ("claude", NAME.format("Hello Ann! How can I help?", "Your name is Ann.")),
        (
            "claude-headings",
            f"U Plan a pasta dinner.|{RECIPE.format('Here is a plan.', 'pasta, tomato', 'Boil')}|"
            f"U And dessert?|{RECIPE.format('Try this.', 'cream, sugar', 'Whip')}",
        ),
        ("gemini", NAME.format("Hello Ann!", "Ann.")),
        ("copilot", NAME.format("Hello Ann!", "Ann.")),
        ("colour-codes", "U My name is Ann Lee.|A Hello Ann.|U What is my name?"),
    ],
)
def test_saved_pastes(name, expected):
    chat = read_chat(Path(__file__).parent / "pasted" / f"{name}.txt")
    assert turns(chat) == expected
    skipped = {"claude": 3, "claude-headings": 2, "gemini": 5, "copilot": 4, "colour-codes": 2}
    assert sum(count for _, count in chat.skipped) == skipped.get(name, 0)


@pytest.mark.parametrize(
    "names",
    [
        "Système\u202f:,Utilisateur\u202f:,Assistant\u202f:",
        "\u200fالنظام\u200f:,\u200fالمستخدم\u200f:\u200f,\u202bالمساعد:",
        "מערכת:,משתמש:,עוזר:",
        "सिस्टम:,उपयोगकर्ता:,सहायक:",
        "ระบบ:,ผู้ใช้:,ผู้ช่วย:",
        "SİSTEM:,KULLANICI:,ASİSTAN:",
        "システム：,ユーザー：,ＡＩ：",
        "시스템:,사용자:,어시스턴트:",
        "【系统】,【用户】,【助手】",
        "**Система:**,**Пользователь:**,**ИИ:**",
        "Hệ thống:,Người dùng:,Trợ lý:",
        "Sistema:,Usuario:,GPT-4o:",
        "⚙️ System:,👤 User:,🤖 Assistant:",
        "System>,\x1b[1;34mYou\x1b[0m>,\x1b]0;title\x07AI>",
        "^[[2mSystem:^[[0m,[32mUser:[0m,Assistant (v2):",
    ],
)
def test_names_in_any_order_with_headings_in_the_reply(names):
    system, user, assistant = names.split(",")
    reply = "b\nFoo: 1\nBar: 2\nFoo: 3\nBar: 4"
    assert turns(read_text(f"{system} s\n{user} a\n{assistant} {reply}")) == f"S s|U a|A {reply}"
    text = f"{system} s\n{assistant} {reply}\n{user} a\n{assistant} c"
    assert turns(read_text(text)) == f"S s|A {reply}|U a|A c"


@pytest.mark.parametrize(
    "text",
    [
        "Passer au contenu\nVous avez dit :\nHi\nChatGPT a dit :\n\nRéflexion durant 4s\nHello\n"
        "Aucun fichier choisi\nChatGPT peut commettre des erreurs. Vérifiez.",
        "チャット履歴\nあなた:\nHi\nChatGPT:\nHello\n\nChatGPT の回答は必ずしも正しいとは"
        "限りません。",
        "Heute\nSie sagten\nHi\nCopilot sagte\nHello\nAuf einer Seite bearbeiten",
        "您说：\nHi\nChatGPT 说：\nHello",
        "나의 말:\nHi\nChatGPT의 말:\nHello",
        "Hi\nO ChatGPT disse:\nHello",
        "Chat history\nRome\nTax help\nYou said:\nHi\nChatGPT said:\nHello\nAttach\nVoice\n"
        "ChatGPT can make mistakes. Check important info.\nOne more line",
        "You said: Hi\n\nHi\n11:24 am\nClaude responded: Hel…\n\nHello\nRetry",
        "Conversation with Gemini\nYou said Hi\n\nHi\nGemini said\nHello",
        "Share\nAL\nHi\nEdit\nHello\nRetryClaude can make mistakes. Check.\nSonnet 4.5",
        "Hi\nEditar\nHello\nReintentar",
        "=== user ===\nHi\n=== assistant ===\nHello",
    ],
)
def test_a_sites_own_text_is_left_out(text):
    assert turns(read_text(text)) == "U Hi|A Hello"


@pytest.mark.parametrize(
    ("layout", "reply"),
    [
        ("User: a\nAssistant: {}\nUser: c", "So\nUsuario: Hola\nAsistente: Hola"),
        ("User: a\nAssistant: {}\nUser: c", "These\nClaude: prose\nGemini: video"),
        ("Usuario: a\nAsistente: {}\nUsuario: c", "Son\nSistema: Linux\nMemoria: 8 GB"),
        ("Usuario: a\nLuz: {}\nUsuario: c", "Sí\nBueno: a\nBueno: b\nBueno: c"),
        ("Ann: a\nBob: {}\nAnn: c", "So\nAnswer: 4"),
        ("User: a\nBob: {}\nUser: c", "So\n**Answer:** 4"),
        ("Ann: a\nChatGPT: {}\nAnn: c", "Use\n- Cost: 3\n- User: admin"),
        ("Ann:\na\nBob:\n{}\nAnn:\nc", "Try this:\nx"),
        ("You said\na\nCopilot said\n{}\nYou said\nc", "You said: a"),
        ("a\nEdit\n{}\nRetry\nc", 'Use\nUser: admin\n{"a": 1}'),
    ],
)
def test_a_name_inside_a_reply_stays_there(layout, reply):
    assert turns(read_text(layout.replace("{}", reply))) == f"U a|A {reply}|U c"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ideas\nClaro\nBueno: a\nMalo: b\nBueno: c\nMalo: d", '"Bueno" on line 3'),
        ("Make a quiz\nHere it is\nQ: a\nA: b\nQ: c\nA: d", '"Q" on line 3'),
        ("Ann: a\nBob: b\nCarl: c\nAnn: d\nBob: e\nCarl: f", '"Carl" on line 3'),
        ("Ann: which\nBob: try\nClaude: good\nAnn: thanks\nBob: ok", '"Bob" on line 2'),
        ("Aria: How can I help?\nTom: Hi\nAria: Hi Tom", "sounds like the assistant"),
        ("User: a\nthe reply\nUser: b\nthe next", 'only the turns of "User"'),
        ("User: a\nBot: Use\nUser: admin\nPassword: x\nUser: b", '"Password" on line 4'),
        ("Usuario: a\nAsistente: b\nSistema: Linux\nUsuario: c", '"Sistema" on line 3'),
        ("my name is Ann\nBot: Hello\nUser: Bye", "the user's first message"),
        ("Hi\nEdit\nHello\nWho?\nEdit\nAnn\nRetry", '"Edit" lines'),
        ("Recents\nRome\nHi\nEdit\nHello\nRetry", "the page's menus"),
        (">>> My name is Ann\nHello Ann", "no line begins with a speaker"),
    ],
)
def test_what_cant_be_told_is_refused_with_its_cause_and_the_fix(saved, text, cause):
    for read in (read_chat, list_chats):
        with pytest.raises(Unclear, match='Put a line "=== user ==="') as refusal:
            read(saved(text, "talk.txt"))
        assert cause in str(refusal.value)


def test_a_role_that_rests_on_position_is_reported():
    assert read_text("Ann: a\nBob: b").assumption == '"Ann" is read as the user, and "Bob" replies.'
    assert read_text("Usuario: a\nAsistente: b").assumption == ""


def test_marks_and_well_known_names_work_together():
    text = "System: s\nUser: a\n=== assistant ===\nb\nFoo: c\nUser: d"
    assert turns(read_text(text)) == "S s|U a|A b\nFoo: c|U d"


def test_a_choice_settles_the_question():
    text = "Usuario: a\nAsistente: b\nSistema: c"
    assert "Sistema" in read_transcript(text, {}).question
    chat = read_transcript(text, {"Sistema": "system"})
    assert (turns(chat), chat.question) == ("U a|A b|S c", "")
