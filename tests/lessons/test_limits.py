"""A lesson from anybody is read quickly, or refused with the limit that it passes."""

import tomllib

import pytest

from willviz.app.state import State
from willviz.core.errors import Refusal
from willviz.lessons.format import library, limits, parser
from willviz.lessons.format.formulas import Scope
from willviz.lessons.format.lesson import Act
from willviz.lessons.format.toml_lines import lines_of
from willviz.lessons.player import acts
from willviz.session.engine_state import EngineState
from willviz.worker.protocol import Setup

HEAD = 'version = 1\ntitle = "T"\nsummary = "S"\nminutes = 1\n'
END = '[explain_back]\nask = "A"\nanswer = "B"\n'
BIG = f'[texts]\nbig = "{"x " * 10_000}"\n'


def step(text="Text", more=""):
    return f'[[step]]\ntitle = "T"\ntext = "{text}"\npanes = ["chat"]\npoint = "chat"\n{more}\n'


def lesson(*parts):
    return HEAD + "".join(parts) + END


def borrowing(name, times=1):
    return lesson(f'[[step]]\nlesson = "{name}"\n' * times)


PAST_A_LIMIT = {
    "dotted key": (lesson("a." * 10_000 + "a = 1\n", step()), "line 5: .*32 levels"),
    "quoted key": (lesson('"a" . ' * 10_000 + "a = 1\n", step()), "32 levels"),
    "header": (lesson("[" + "a." * 10_000 + "a]\n", step()), "32 levels"),
    "inline key": (lesson("a = {" + "a." * 10_000 + "a = 1}\n", step()), "32 levels"),
    "lists": (lesson("a = " + "[" * 10_000 + "]" * 10_000 + "\n", step()), "32 levels"),
    "values": (lesson("a = [" + "1," * 50_000 + "]\n", step()), "50,000 values"),
    "digits": (lesson("a = " + "9" * 10_000 + "\n", step()), "too many digits"),
    "one text": (lesson(BIG, step("{big}" * 4_000)), "line 9: .*limit is 500,000"),
    "the title": (lesson(step()).replace('"T"', f'"{"x" * 2_001}"', 1), "title .*2000 characters"),
    "a step's title": (lesson(BIG, step().replace('"T"', '"{big}"')), "limit is 2,000"),
    "a sum": (lesson(BIG, step("{big + big}" * 20)), "limit is 500,000"),
    "an act": (lesson(BIG, step(more=f'prepare = [{{ say = "{"{big}" * 30}" }}]')), "500,000"),
    "all texts": (lesson(BIG, step("{big}" * 20) * 6), "2,000,000 characters"),
    "growing": (lesson(step(more=f"prepare = [{'{ grow = 500 },' * 21}]")), "2,000,000"),
    "steps": (lesson(step() * 501), "500 steps"),
    "acts": (lesson(step(more=f"prepare = [{'{ wipe = true },' * 2_001}]")), "2,000 acts"),
    "formulas": (lesson(step("{reply}" * 5_001)), "5,000 formulas"),
    "budget": (lesson(step(more="prepare = [{ budget = 999999999 }]")), "131072"),
}


@pytest.fixture
def read(tmp_path):
    def read(source, name="mine"):
        (tmp_path / f"{name}.toml").write_text(source, "utf-8")
        return library.find(tmp_path / f"{name}.toml")

    return read


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_a_lesson_past_a_limit_is_refused_with_it(read, kind):
    source, cause = PAST_A_LIMIT[kind]
    with pytest.raises(Refusal, match=cause):
        read(source)


def test_dots_and_brackets_in_texts_and_comments_are_not_nesting(read):
    text = "a.[" * 100
    assert read(lesson(f"# {text}\n", step(text, f"notes = '''\n{text}'''"))).steps[0].text == text


def test_borrowing_counts_what_it_brings_and_reads_each_file_once(read, tmp_path, monkeypatch):
    read(lesson(step() * 20), "a")
    assert len(read(borrowing("a", 20), "b").steps) == 400
    opened, source = [], parser._source
    monkeypatch.setattr(parser, "_source", lambda path: opened.append(path.stem) or source(path))
    with pytest.raises(Refusal, match="500 steps"):
        read(borrowing("b", 20), "c")
    assert opened == ["c", "b", "a"]


def test_a_long_chain_of_borrowing_is_refused(read):
    read(lesson(step()), "l0")
    for number in range(1, 9):
        read(borrowing(f"l{number - 1}"), f"l{number}")
    with pytest.raises(Refusal, match="at most 8 deep"):
        read(borrowing("l8"))


def test_reading_ends_at_the_twentieth_mistake(read):
    with pytest.raises(Refusal) as refusal:
        read(lesson(step(more="prepare = [\n" + "{ filler = [\n1] },\n" * 5_000 + "]")))
    assert [line for line, _ in refusal.value.found] == list(range(12, 52, 2))


def test_a_text_that_grows_only_when_it_is_worked_out_is_cut_short():
    filled = Scope(None, {}, {}).fill("{'x' * 99999}" * 100)
    assert len(filled) < limits.TEXT_CHARACTERS + 2_000
    assert filled.endswith("(too long to show)")


def places(value, at=()):
    yield at
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, (*at, key))


@pytest.mark.parametrize("path", library.files(), ids=lambda path: path.stem)
def test_every_value_of_a_shipped_lesson_has_a_line(path):
    source = path.read_text("utf-8")
    assert set(lines_of(source)) == set(places(tomllib.loads(source)))
    totals = library.find(path).totals
    assert all(totals[what] * 10 < most for what, most in limits.TOTALS.items())


@pytest.mark.parametrize(("budget", "told"), [(2048, False), (131_072, True)])
def test_a_budget_past_the_sliders_top_is_noticed(budget, told):
    state = State(EngineState(Setup("Fake")))
    *_, last = acts.actions(Act("budget", budget), {}, lambda: state)
    assert ("the slider ends at 2,048" in str(last)) == told
