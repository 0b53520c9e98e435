"""The Python API, on the real model. Its results are the commands' own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import willviz
from tests.cli.shell import CHAT, as_json, refusal, write
from tests.fakes import open_fake
from willviz.core.prompt.token_counts import measure
from willviz.session.options import Keywords
from willviz.storage.notes import store as notes

ROOT = Path(__file__).parents[2]
LONG = [
    {"role": "user", "content": "The door code is 5190."},
    {"role": "assistant", "content": "Got it."},
    *[{"role": "user", "content": "Name a river."}, {"role": "assistant", "content": "The Nile."}]
    * 4,
    {"role": "user", "content": "What is the door code?"},
]


@pytest.fixture
def chat(tmp_path):
    return write(tmp_path / "chat.json", LONG)


@pytest.fixture
def session(model_path):
    with willviz.Session(model=model_path, reserve=16, max_tokens=12) as session:
        yield session


def test_each_result_equals_its_commands_json(session, chat, model_path):
    session.load(chat)
    own = ["--model", model_path, "--reserve", 16, "--max-tokens", 12]
    cut = [chat, *own, "--budget", 110]
    assert session.inspect(budget=110).to_dict() == as_json("inspect", *cut)
    assert session.explain(budget=110).to_dict() == as_json("explain", *cut)
    verdict = session.explain(budget=110, expect="5190")
    assert (
        verdict.to_dict() == as_json("explain", *cut, "--expect", 5190) and verdict.verdict == "cut"
    )
    assert session.calls().to_dict() == as_json("calls", chat)
    assert session.trace("5190").to_dict() == as_json("trace", chat, "--expect", 5190)
    assert session.ask().to_dict() == as_json("ask", "--from", chat, *own)
    assert session.messages[:-1] == LONG and session.messages[-1]["role"] == "assistant"


def test_the_chat_goes_on_and_a_keyword_holds_for_one_call(session, tmp_path):
    first = session.ask("My name is Priya.", system="Be brief.")
    second = session.ask("What is my name?", start="Your name is")
    assert "Be brief." in first["calls"][0]["prompt"]["text"]
    assert "Be brief." not in second["calls"][0]["prompt"]["text"] and "Priya" in second.text
    assert session.ask("Thanks.")["calls"][0]["cache"]["reused"] > 40
    session.wipe()
    assert session.ask()["calls"][0]["cache"]["reused"] == 0
    session.close()
    out = tmp_path / "a.willviz"
    assert session.save(out) == f"Saved {out}."
    session.save(out)
    assert session.export(tmp_path / "a.html").note == ""
    with willviz.Session() as other:
        other.load(out)
        assert other.messages == session.messages and other.document.model.shape
        with pytest.raises(willviz.Refusal, match="--force"):
            other.save(write(tmp_path / "theirs.json", CHAT))


def test_a_stream_gives_the_reply_and_can_be_left_half_read(session):
    pieces = list(session.stream("Count to ten."))
    assert len(pieces) > 3 and "".join(pieces) == session.last_reply.text
    stream = session.stream("Write a long story.", max_tokens=900, start="Once upon a time")
    next(stream)
    assert session.inspect().tokens and session.last_reply["calls"][0]["stop"] == "stopped"
    assert session.messages[-1]["content"] == session.last_reply.text


def test_the_curve_has_each_cut_and_its_answer(session, chat):
    session.load(chat)
    curve = session.curve("5190", "The door code is")
    *cut, whole = curve["points"]
    assert len(cut) == 5 and whole["p"] > 0.3 > 100 * max(point["p"] for point in cut)
    assert "5190" in whole["reply"] and whole["prompt_tokens"] == session.inspect().tokens
    assert json.loads(json.dumps(curve.to_dict())) == curve.to_dict()
    assert "5190" in session.ask(start="The door code is").text


def test_every_result_draws_itself_and_keeps_text_as_text(session, tmp_path):
    session.add("The code is <b>5190</b>.")
    session.add("OK.", "assistant")
    drawn = [session.inspect(), session.ask("What is the code?"), session.explain()]
    drawn += [session.explain("5190"), session.curve("5190"), session.compare("5190", budget=80)]
    drawn += [session.calls(), session.trace("<b>5190"), session.export(tmp_path / "a.md")]
    pages = [result._repr_html_() for result in drawn]
    assert all("<b>5190" not in page and "<script" not in page for page in pages)
    panes = ["stack", "next_token", "why", "why", "budget"]
    assert all(f'data-pane="{pane}"' in page for pane, page in zip(panes, pages, strict=False))
    assert "Measuring" not in pages[2] + pages[3] and "Find out" not in pages[2] + pages[3]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: s.inspect(budget=0), "'budget': '0' is not a whole number from 1"),
        (lambda s: s.inspect(budget="9"), "not a whole number"),
        (lambda s: s.ask("Hi", temperature=float("nan")), "not a number from 0 to 100"),
        (lambda s: s.ask("Hi", policy="newest"), "not one of 'oldest'"),
        (lambda s: s.ask("Hi", budjet=9), "No such option: budjet. Did you mean budget"),
        (lambda s: s.ask("Hi", tools="yes"), "not True or False"),
        (lambda s: s.ask(" "), "The message is empty"),
        (lambda s: s.ask(7), "7 is not text"),
        (lambda s: s.ask(), "no message to answer"),
        (lambda s: s.add("Hi", "robot"), "not one of 'user'"),
        (lambda s: s.load(None), "not a name or a path"),
        (lambda s: s.explain(stem="It is"), "needs a fact"),
        (lambda s: willviz.Session(notes="Tea"), "not a list of texts"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(session, call, words):
    with pytest.raises(willviz.Refusal, match=words):
        call(session)
    assert session.messages == [] and session.pid is None


def test_a_refusal_has_the_commands_own_words(session, chat, model_path):
    session.load(chat)
    for call, command in (
        (lambda: session.load("absent.json"), ["calls", "absent.json"]),
        (
            lambda: session.ask(budget=20),
            ["ask", "--from", chat, "--budget", 20, "--reserve", 16, "--model", model_path],
        ),
    ):
        with pytest.raises(willviz.Refusal) as refused:
            call()
        assert refusal(*command).endswith(f"Error: {refused.value}\n")
    assert session.messages == LONG


def test_a_crash_is_a_refusal_that_names_the_model_and_the_next_call_works(session):
    def kill(call, _):
        if len(call.steps) == 1:
            psutil.Process(session.pid).kill()

    with pytest.raises(willviz.Refusal, match=r"\.gguf: The engine stopped"):
        session.ask("Write a long story.", watch=kill, max_tokens=900)
    assert session.ask("Hello.").text
    psutil.Process(session.pid).kill()
    session.wait_until(lambda: session.engine.problem)
    assert session.ask("Hello again.").text


def test_the_users_notes_are_read_only_for_memory_and_never_written(model_path, home):
    remember = '<tool_call>{"name": "remember", "arguments": {"note": "My name is Bo"}}</tool_call>'
    with willviz.Session(model=model_path, opener=open_fake, budget=8000) as session:
        session.ask("Hello.", tools=True, start=remember)
        assert not home.exists()
        assert session.ask("What is my name?", memory="all", no_history=True).text == "You are Bo."
        notes.add("Likes tea.", "user")
        assert "Likes tea." in str(session.inspect(memory="all"))
    with willviz.Session(
        model=model_path, opener=open_fake, notes=["Own."], memory="all"
    ) as session:
        assert "Own." in str(session.inspect()) and "tea" not in str(session.inspect())
    assert [note.text for note in notes.load()] == ["Likes tea."]


SCRIPT = """
import signal, sys
import willviz
print("top")
session = willviz.Session(model=sys.argv[1])
def interrupt(call, _):
    if len(call.steps) == 6:
        signal.raise_signal(signal.SIGINT)
try:
    session.ask("Write a long story.", start="Once upon", max_tokens=900, watch=interrupt)
except KeyboardInterrupt:
    print(session.last_reply["calls"][0]["stop"])
session.grow(30)
session.add("What is my name?")
def interrupt_once(doing):
    if doing.startswith("Reading"):
        signal.raise_signal(signal.SIGINT)
session.status.set = interrupt_once
try:
    session.explain()
except KeyboardInterrupt:
    print("interrupted")
del session.status.set
session.clear()
print(bool(session.ask("Hi.", max_tokens=3).text))
print(sorted({"PySide6", "llama_cpp"} & set(sys.modules)))
"""


def test_a_plain_script_runs_once_and_an_interrupt_leaves_its_session_usable(tmp_path, model_path):
    (script := tmp_path / "plain.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    ran = subprocess.run(
        [sys.executable, script, model_path], capture_output=True, text=True, env=environment
    )
    *said, last, loaded = ran.stdout.splitlines()
    assert (said, loaded, ran.stderr) == (["top", "stopped", "interrupted"], "[]", "")
    assert last == "True"


def test_the_manual_names_every_keyword_and_its_example_runs(tmp_path):
    page = (ROOT / "docs" / "reference" / "python.md").read_text("utf-8")
    assert [name for name in Keywords.__annotations__ if f"`{name}`" not in page] == []
    (script := tmp_path / "example.py").write_text(page.split("```")[1].removeprefix("python"))
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    ran = subprocess.run([sys.executable, script], capture_output=True, text=True, env=environment)
    dropped, verdict, reply = ran.stdout.split("\n", 2)
    assert (ran.stderr, dropped) == ("", "The door code is 5190.")
    assert "“5190” was dropped to fit the budget" in verdict and reply.strip()


def test_leaving_a_stream_stops_its_turn_and_keeps_it(session):
    for first in session.stream("Count from 1 to 500.", start="1, 2, 3,", max_tokens=500):
        assert first
        break
    assert session.last_reply["calls"][0]["stop"] == "stopped"
    assert session.messages[-1] == {"role": "assistant", "content": session.last_reply.text}


@pytest.mark.parametrize("change", ["clear", "add", "load"])
def test_a_stream_that_is_left_open_undoes_no_later_change(session, chat, change):
    next(stream := session.stream("Count from 1 to 500.", start="1, 2, 3,", max_tokens=500))
    getattr(session, change)(*{"clear": [], "add": ["Later."], "load": [chat]}[change])
    changed = session.messages
    list(stream)
    session.wipe()
    assert session.messages == changed
    assert [m["content"] for m in changed[-1:]] == {
        "clear": [],
        "add": ["Later."],
        "load": [LONG[-1]["content"]],
    }[change]


def test_a_verdict_s_probability_is_that_of_the_prompt_that_was_sent(session):
    session.add("The door code is 5190.")
    session.add("Noted.", role="assistant")
    session.add("What is the door code?")
    found = session.explain(no_history=True)
    named = session.explain(found["word"], found["stem"], no_history=True)
    assert found["p_sent"] == pytest.approx(named["p_sent"], rel=0.25)


def test_counting_a_long_chat_shows_its_progress_and_agrees_with_one_core(model_path, engine):
    with willviz.Session(model=model_path) as session:
        said = []
        session.status.set = said.append
        for number in range(450):
            session.add(f"Message {number} is {'long ' * (number % 7)}", "user")
        rows = [row for row in session.inspect().blocks if row.dropped]
    assert any(line.startswith("Counting tokens: ") for line in said)
    alone = measure(engine.template.tokenize_blocks, [row.part.block for row in rows], "")
    assert len(rows) > 200 and [row.part for row in rows] == alone
