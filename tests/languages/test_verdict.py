"""The verdict, a phrase's life and the panes of a log, in another language."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from tests.fakes import DistractedEngine
from tests.languages.on_screen import misfits, untranslated
from tests.pseudo_language import plain_words
from tests.ui.conftest import launch  # noqa: F401
from tests.ui.test_logs import FIXTURES, entries, opened
from tests.ui.test_overlooked_pane import TOLD, open_distracted
from tests.ui.test_why import measured
from tests.why.test_explanation import chat
from tests.why.test_overlooked import MISSED, explained
from willviz.app.actions.log import PickCompaction
from willviz.app.actions.options import SendHistory, SetField
from willviz.app.actions.why import Explain, ExplainFact, RankEveryBlock, ShowAttention, Watch
from willviz.app.why.heat_map import attention_at
from willviz.core.language import ENGLISH, speaking
from willviz.core.prompt.source import SUMMARY, SYSTEM, TEMPLATE, Added, Section
from willviz.formats import documents
from willviz.ui.panes.why.watch_line import _last_words
from willviz.why import findings
from willviz.why.findings import Copy, Correction, DecidingPart, Outcome, Quote, Score, Verdict
from willviz.why.losses import losses
from willviz.why.report import measured as probability_of
from willviz.why.report import report
from willviz.why.trace import trace

MISSING = [fate for fate in findings.Fate.__args__ if fate != "sent"]
OF_A_FACT = ["recalled", "present_unused", "unlucky_sample", "never_said", "unclear"]


def english_in(shown, *known):
    labels = [bar.label for bar in shown.bars] + list(shown.other or ())[:1]
    text = " ".join([shown.title, shown.sentence, shown.measured, shown.legend, shown.method])
    return set(plain_words(" ".join([text, *labels]))) - set(plain_words(" ".join(known)))


def every_kind():
    """Their own words are digits, so any plain word in a report is untranslated."""
    low, high = Score("7", "1 2", "", 0.01), Score("7", "1 2", "", 0.9)
    sources = [0, SYSTEM, TEMPLATE, SUMMARY, Added(Section.NOTE, 1), Added(Section.PASSAGE, 2)]
    for source, other, changed in product(sources, ["7", "8"], [low, high]):
        base = Verdict(Outcome.UNCLEAR, "9", sent=low, other_reply=other)
        for quote, fate in product([None, Quote(source, 0, 1, "7")], ["sent", *MISSING]):
            found = replace(base, quote=quote, causes=(DecidingPart((source,), 5, fate),))
            if fate == "sent":
                yield replace(found, outcome=Outcome.RESTS_ON_CHAT, causes=found.causes * 2)
                yield replace(found, outcome=Outcome.OVERLOOKED, passage="7", repeated=changed)
            else:
                missing = replace(found, outcome=Outcome.of_missing(fate), restored=changed)
                yield missing
                yield replace(missing, fact="7", copies=(Copy(source, fate),))
        named = replace(base, fact="7", copies=(Copy(source, "sent"),), repeated=changed)
        for outcome, reply, steered in product(OF_A_FACT, "79", [False, True]):
            yield replace(named, outcome=Outcome(outcome), reply=reply, steered=steered)
        yield replace(named, cut_short=True)
        for reply, sent, sure in product("789", [False, True], [False, True]):
            correction = Correction(0, "8", sent, sure)
            yield replace(named, outcome=Outcome.SUPERSEDED, reply=reply, correction=correction)
    yield Verdict(Outcome.INDEPENDENT, "9", untried=2, quoted=(0, 2))


def test_every_kind_of_verdict_is_translated_whole(pseudo):
    _, call = explained(MISSED)
    kinds = list(every_kind())
    assert {verdict.outcome for verdict in kinds} == set(Outcome)
    for verdict in kinds:
        shown = report(verdict, call, MISSED)
        assert not english_in(shown) and "{" not in shown.title + shown.sentence, shown
        with speaking(ENGLISH):
            shown = report(verdict, call, MISSED)
        assert not shown.title[0].islower() and not shown.sentence[0].islower(), shown


def test_a_verdict_is_the_same_in_whatever_language_it_is_measured(pseudo):
    verdict, call = explained(MISSED, DistractedEngine())
    with speaking(ENGLISH):
        assert explained(MISSED)[0] == verdict
        assert report(verdict, call, MISSED).title.endswith("the model didn't use it.")
    assert not english_in(report(verdict, call, MISSED), *(b.text for b in MISSED), "You are")


def test_the_method_says_where_nothing_overlooked_was_looked_for():
    history = chat("Меня зовут Аня.", "Хорошо.", "Как меня зовут?")
    verdict, call = explained(history)
    method = report(verdict, call, history).method
    assert not verdict.quoted and "didn't look for" in method and "quoted" not in method


def check(pane, *known):
    assert pane.isVisible()
    assert untranslated(pane, *known) == [] and misfits(pane) == []


def test_the_why_panes_are_translated_and_fit(pseudo, launch):  # noqa: F811
    app = launch("Fake", open_distracted).idle()
    app.window.resize(1280, 720)
    panes = app.say(TOLD, "One?", "What is my name?").window.board.named
    why, known = panes["why"], [*app.texts, "You are Priya. No idea. Fake"]
    known.append(app.state.settings.system.text)

    def after(*actions):
        for action in actions:
            app.window.dispatch(action)
            measured(app)

    after(Explain())
    assert app.display.verdict.outcome == Outcome.OVERLOOKED
    check(why, *known)
    after(Watch("Priya"), ExplainFact())
    check(why, *known)
    after(SendHistory(False))
    app.say("What is my name?")
    after(ExplainFact())
    assert app.display.verdict.outcome.is_missing
    check(why, *known)
    after(SetField("details", True))
    app.press(why.how)
    check(why, *known)
    check(app.window.next_token.watch, *known)
    after(SendHistory(True))
    app.say("What is my name?")
    after(Explain(), RankEveryBlock())
    check(app.window.board.causes, *known)
    after(ShowAttention(True))
    assert attention_at(app.display)
    check(app.window.board.attention, *known)


@pytest.mark.parametrize("stem", ["", "You are"])
def test_the_named_fact_keeps_clear_of_its_odds_at_any_width(pseudo, launch, stem):  # noqa: F811
    app = launch("Fake", open_distracted).idle().say(TOLD, "What is my name?")
    for action in (SetField("details", True), Watch("Priya", stem)):
        app.window.dispatch(action)
        measured(app)
    line = app.window.next_token.watch
    for width in range(180, 340, 20):
        line.setFixedWidth(width)
        assert line.isVisible()
        assert [fault for fault in misfits(line) if ": elided: " not in fault] == [], width


def test_the_panes_of_a_log_are_translated_and_fit(pseudo, launch):  # noqa: F811
    app, panes = opened(launch, path := FIXTURES / "claude_code.jsonl")
    app.window.resize(1280, 720)
    calls, stack, search = panes["calls"], panes["recorded_stack"], panes["search"]
    known = [path.read_text("utf-8"), *(b.text for b in app.state.log.blocks), "Fake Claude Code"]
    search.box.setText("port 8443")
    app.until(lambda: app.state.log_view.matches and entries(panes["compaction"].lost))
    for name in ("calls", "recorded_stack", "compaction", "search"):
        check(panes[name], *known)
    app.press(stack.every).idle().press(calls.cache).press(calls.cost)
    calls.prices.setText("3,0.3")
    for pane in (stack, calls):
        check(pane, *known)
    app.window.dispatch(PickCompaction(0))
    app.until(panes["compaction"].replaced.isVisible)
    check(panes["compaction"], *known)


def test_the_map_of_a_long_chat_is_translated(pseudo, launch, tmp_path):  # noqa: F811
    said = [{"role": ("user", "assistant")[n % 2], "content": str(n)} for n in range(200)]
    (path := tmp_path / "long.json").write_text(json.dumps(said))
    check(opened(launch, path)[1]["chat_map"])


@pytest.mark.parametrize(
    "path",
    sorted((Path(__file__).parents[1] / "cli/reported").glob("*.jsonl")),
    ids=lambda p: p.stem,
)
def test_a_phrases_life_is_translated_and_its_place_is_not(pseudo, path):
    document = documents.open_chat(path).document
    known = set(plain_words(f"{path.read_text('utf-8')} {document.call_log.app}"))
    found = trace(document, "8443")
    assert set(plain_words(found.sentence)) <= known and not found.sentence.isascii()
    with speaking(ENGLISH):
        assert replace(trace(document, "8443"), sentence="") == replace(found, sentence="")


def test_chinese_opening_words_are_shortened_without_spaces(qapp):
    stem = "根据我们在很久以前的那一次对话，我记得你的名字是"
    assert probability_of("小明", stem)[2] == "” after “…那一次对话，我记得你的名字是”"
    kept = _last_words(f"{stem} a", 120).removeprefix("…")
    assert kept.endswith("名字是 a") and len(kept) < len(stem)


def compacted(tmp_path, said, summary):
    path, lines = tmp_path / "log.jsonl", (FIXTURES / "codex.jsonl").read_text("utf-8").splitlines()
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": said}]}
    records = [("response_item", message), ("compacted", {"message": summary})]
    records = [{"type": kind, "payload": payload} for kind, payload in records]
    records[1]["payload"]["replacement_history"] = [
        message | {"content": [{"type": "input_text", "text": summary}]}
    ]
    path.write_text("\n".join([lines[0], *map(json.dumps, records)]))
    return documents.open_chat(path).document


def test_a_summary_of_chinese_loses_only_what_it_lacks(tmp_path):
    said = "永远不要删除测试。必须用中文回答！要不要改？请把端口8443写到src/文档/main.py里面。"
    document = compacted(tmp_path, said, "用户说过永远不要删除测试文件，端口是8443号。")
    [lost] = losses(document.log)
    assert [(each.kind, each.text) for each in lost if each.kind != "name"] == [
        ("instruction", "必须用中文回答"),
        ("path", "src/文档/main.py"),
    ]
    assert trace(document, "删除测试").fates[-1] == "in_summary"
    assert trace(document, "中文").fates[-1] == "lost_in_compaction"


def test_a_summary_of_spanish_loses_its_instructions(tmp_path):
    said = "¡Nunca borres las pruebas! Por favor, usa tabuladores. ¿Siempre falla? USA is big."
    [lost] = losses(compacted(tmp_path, said, "Nada.").log)
    assert [each.text for each in lost if each.kind == "instruction"] == [
        "Nunca borres las pruebas",
        "Por favor, usa tabuladores",
    ]
