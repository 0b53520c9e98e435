"""The verdict, a phrase's life and the panes of a log, in another language."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from tests.fakes import DistractedEngine
from tests.pseudo_language import plain_words
from tests.ui.test_logs import FIXTURES
from tests.why.test_overlooked import MISSED, explained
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
