"""Each way in which a note once reached a file for other people."""

from dataclasses import replace

import pytest

from tests.cli.shell import as_json, willviz
from tests.privacy.searching import SAMPLES, holds
from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.options import NotesAre, OpenDocument, SendHistory, Switch
from willviz.app.actions.why import Explain, Watch
from willviz.app.veiled import veiled
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.app.why.scheduler import busy
from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.notes import Note
from willviz.exports import FORMATS, export
from willviz.formats import chatfile, documents
from willviz.privacy.secret_words import SecretWords
from willviz.privacy.veil import HIDDEN_TEXT, for_others
from willviz.why.findings import Verdict

SECRETS = ("ZEBRA7731", "QUOKKA", "Miso")
ZELDA = (Note(1, "My name is Zelda.", "user", 0),)


def opened(name):
    return documents.open_chat(SAMPLES / name).document


def test_export_hides_notes_unless_asked_and_keeps_the_replies_that_repeat_none(tmp_path):
    chat, out = SAMPLES / "chat_with_notes.willviz", tmp_path / "h.html"
    assert "--with-notes" in willviz("export", chat, out).stderr
    assert not holds(out, *SECRETS) and holds(out, "2 + 2 is equal to 4.")
    assert as_json("export", chat, out, "--with-notes")["note"] == ""
    assert all(holds(out, secret) for secret in SECRETS)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_reply_that_quotes_a_note_is_hidden_in_every_format(tmp_path, suffix):
    document, out = opened("stopped_reply_quotes_note.willviz"), tmp_path / f"out{suffix}"
    assert "One message repeats a word of a private note" in export(document, out)
    assert not holds(out, *SECRETS, "diagnosed")
    assert export(document, out, notes=True) == "" and holds(out, "Quokkaitis")


def test_what_is_hidden_keeps_its_size():
    whole = opened("stopped_reply_quotes_note.willviz")
    before, after = whole.chat.nodes[-1], for_others(whole).chat.nodes[-1]
    assert after.block.text == HIDDEN_TEXT
    assert (after.call.prompt.tokens, len(after.call.ids)) == (
        before.call.prompt.tokens,
        len(before.call.ids),
    )


def test_a_lesson_holds_no_stopped_reply_that_was_written_with_a_note(tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "no-models"))
    chat, lesson = SAMPLES / "stopped_reply_quotes_note.willviz", tmp_path / "l.toml"
    assert "leaves out 1 block" in willviz("lessons", "make", chat, lesson).stderr
    willviz("lessons", "export", lesson, tmp_path / "l.html")
    made = list(tmp_path.glob("l.*"))
    assert len(made) == 3 and not any(holds(path, *SECRETS, "young woman") for path in made)
    willviz("lessons", "make", chat, lesson, "--with-notes", "--force")
    assert holds(lesson, "Quokkaitis")


@pytest.mark.parametrize("notes", [False, True])
def test_an_old_verdict_that_used_unsent_notes_opens_but_is_not_passed_on(tmp_path, notes):
    document = opened("why_used_unsent_notes.willviz")
    [found] = (f for f in document.findings.values() if isinstance(f, Verdict))
    assert found.other_reply == "My name is Priya." and len(document.findings) == 13
    marked = {
        k: replace(f, other_reply="Planted") if f is found else f
        for k, f in document.findings.items()
    }
    document = replace(document, findings=marked)
    export(document, out := tmp_path / "out.html", notes)
    assert not holds(out, "Planted")
    assert chatfile.decode(chatfile.encode(document), "chat").findings == {}


def test_a_cut_turn_is_proved_without_the_notes_that_were_tried_beside_it(rig):
    rig.do(NotesAre((Note(1, "Likes my name, and tea.", "user", 0),)), SendHistory(False))
    rig.say("My name is Priya.", "What is my name?").do(Explain()).measure()
    [found] = (f for f in rig.state.why.findings.values() if isinstance(f, Verdict))
    assert (found.outcome, found.changed) == ("not_sent", (0, 1))
    title, saved = report_at(rig.display).title, chatfile.encode(rig.state.document)
    rig.do(OpenDocument(chatfile.decode(saved, "chat")), Explain())
    assert report_at(rig.display).title == title and not busy(rig.state)


def test_a_missing_note_is_found_and_only_its_own_curve_goes_unsaved(rig):
    rig.do(NotesAre(ZELDA)).say("I like tea.", "What is my name?").do(Explain()).measure()
    assert "Zelda" in str(report_at(rig.display)) and all(curve_at(rig.display).points)
    saved = chatfile.decode(chatfile.encode(rig.state.document), "chat")
    assert (saved.findings, saved.watched) == ({}, None)
    rig.do(Watch("tea")).measure()
    saved = chatfile.encode(rig.state.document)
    assert chatfile.decode(saved, "chat").watched.fact == "tea" and not holds(saved, "Zelda")


def test_no_point_is_saved_for_a_prompt_with_a_note_that_no_call_was_offered(rig):
    rig.do(NotesAre(ZELDA)).say("I like tea.", "What do I like?").do(Switch("memory", "all"))
    rig.do(Watch("tea")).measure()
    curve = curve_at(rig.display)
    noted = [k for k, s in zip(curve.keys, curve.spans, strict=True) if "Zelda" in s.prompt.text]
    saved = chatfile.encode(rig.state.document)
    assert noted and all(curve.points) and curve.untold
    assert not any(key.split()[-1].encode() in saved for key in (*noted, curve.untold_key))


def test_a_fact_from_a_note_is_saved_once_the_note_has_been_sent(rig):
    rig.do(NotesAre(ZELDA)).say("What is my name?").do(Watch("Zelda")).measure()
    assert rig.state.document.watched is None
    rig.do(Switch("memory", "all"), Regenerate()).run().measure()
    assert rig.state.document.watched.fact == "Zelda"


def test_a_figure_keeps_the_sizes_and_the_curve_of_a_chat_with_notes(rig):
    rig.do(NotesAre((Note(1, "The PIN of my name is 7731.", "user", 0),)))
    rig.do(Switch("memory", "recall")).say("My name is Priya.", "What is my name?")
    rig.do(Watch("Priya")).measure()
    whole = rig.display
    shown = veiled(whole)
    assert "7731" in whole.prompt.text and "7731" not in shown.prompt.text
    assert shown.breakdown == whole.breakdown
    assert [p.score for p in curve_at(shown).points] == [p.score for p in curve_at(whole).points]
    assert curve_at(shown).here.p == curve_at(whole).here.p


@pytest.mark.parametrize(
    ("text", "repeats"),
    [
        ("Your cat is called MISO.", True),
        ("It is Misö's bowl.", True),
        ("Your diagnosis is rare.", True),
        ("It is 77 31.", True),
        ("It ends in 731.", True),
        ("A zebra!", True),
        ("You have Quo", True),
        ("你住在北京。", True),
        ("Your cats are well.", False),
        ("2 + 2 is 4.", False),
    ],
)
def test_a_word_of_a_note_is_found_in_its_other_forms(text, repeats):
    notes = ["My PIN is ZEBRA7731, and my cat is Miso.", "Diagnosed with quokkaitis.", "家在北京"]
    assert SecretWords(notes, ["What is my cat called?"]).are_in(text) == repeats


@pytest.mark.parametrize(
    ("note", "text", "repeats"),
    [
        ("My son is called Will.", "Your son is called Will.", True),
        ("My son is called Will.", "Will, I think.", True),
        ("My son is called Will.", "he is called will", True),
        ("My son is called Will.", "will", True),
        ("my son is called will", "It's Will.", True),
        ("Will is my son.", "Will is your son.", True),
        ("My son Do is called that.", "That would be Do.", True),
        ("Son: An", "He is An.", True),
        ("My son is called Will.", "I will not guess what your son is called.", False),
        ("My son is called Will.", "My answer is that I can't say.", False),
        ("The PIN is 4821.", "2 + 2 = 4", False),
        ("The PIN is 4821.", "It starts with 48", True),
    ],
)
def test_a_common_word_counts_as_a_name_or_in_a_phrase_and_one_digit_does_not(note, text, repeats):
    typed = ["What is my son called? Will you tell me? I hope you will."]
    assert SecretWords([note], typed).are_in(text) == repeats


@pytest.mark.parametrize(
    ("note", "typed", "text", "repeats"),
    [
        ("Mi contraseña es piñón42.", "¿Cuál es mi contraseña?", "Es PINON.", True),
        ("Mi contraseña es piñón42.", "Hola", "Sé tu contrasena.", True),
        ("Mi clave es Ella.", "¿Cuál es mi clave?", "ella", True),
        ("Mi contraseña es piñón42.", "¿Cuál es mi contraseña?", "No sé la contraseña.", False),
        ("我的密码是7731。", "我的密码是什么？", "是７７３１。", True),
        ("我的密码是芒果。", "我的密码是什么？如果光芒很强呢？", "芒果。", True),
        ("我的密码是芒果。", "我的密码是什么？", "我不知道你的密码。", False),
        ("我儿子叫Will。", "我儿子叫什么？", "你儿子叫Will。", True),
    ],
)
def test_a_secret_is_found_in_spanish_and_chinese(note, typed, text, repeats):
    assert SecretWords([note], [typed]).are_in(text) == repeats


def test_a_name_that_the_user_typed_is_no_secret():
    words = SecretWords(["My son is called Will."], ["My son is called Will."])
    assert not words.are_in("Your son is called Will.")


@pytest.mark.parametrize(
    "earlier",
    [
        Block("user", "Who is Zelda?", "filler"),
        Block("assistant", "Zelda is a game.", "filler"),
        Block("assistant", "Zelda is a game.", "imported"),
        Block("assistant", "Zelda is a game.", "generated"),
    ],
)
def test_a_word_that_the_user_never_wrote_stays_secret_though_it_is_shown(rig, earlier):
    rig.do(OpenDocument(Document(Chat().extend([Block("user", "Hello."), earlier]))))
    rig.do(NotesAre(ZELDA), Switch("memory", "all")).say("What is my name?")
    assert "Zelda" in rig.state.chat.history[-1].text
    shown = for_others(rig.state.document).chat.history
    assert (shown[1], shown[-1].text) == (earlier, HIDDEN_TEXT)


def test_a_reply_from_before_the_note_keeps_its_tokens(rig):
    rig.say("Hello.").do(NotesAre((Note(1, "OK, my name is Zelda.", "user", 0),)))
    rig.do(Switch("memory", "all")).say("What is my name?")
    before, after = rig.state.chat.nodes[1], for_others(rig.state.document).chat.nodes[1]
    assert after.block.text == "OK." and after.call is before.call


@pytest.mark.parametrize("name", ["stopped_reply_quotes_note", "chat_with_notes"])
def test_a_handout_says_in_words_what_it_hides(tmp_path, name):
    export(opened(f"{name}.willviz"), out := tmp_path / "out.html")
    page = out.read_text("utf-8")
    assert "(•)" not in page and "see its top ten.<" not in page
    assert ("its tokens are hidden" if "stopped" in name else "candidates are hidden") in page


def test_the_real_model_writes_nothing_from_an_unsent_note_into_a_file(tmp_path, model_path):
    willviz("memory", "add", "I was diagnosed with QUOKKAITIS last year.")
    chat, model = tmp_path / "c.willviz", ["--model", model_path, "--max-tokens", 12]
    plain = willviz("ask", "Hello.", "--save", chat, *model)
    assert "private note" not in plain.stderr and not holds(chat, "QUOKKA")
    noted = willviz("ask", "Hi.", "--from", chat, "--save", chat, "--memory", "all", *model)
    assert "It holds 1 private note" in noted.stderr and holds(chat, "QUOKKA")
