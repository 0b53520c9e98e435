"""A teacher's file: every mistake is named, with its line."""

import random
import re

import pytest

from tests.lessons.desk import SAMPLE
from willviz.core.errors import Refusal
from willviz.lessons.format import library
from willviz.lessons.format.formulas import Scope, examine
from willviz.lessons.format.lesson import ActTable
from willviz.lessons.format.measures import Reading
from willviz.lessons.format.mistakes import Mistakes
from willviz.lessons.player import acts

SOURCE = SAMPLE.read_text("utf-8")


@pytest.fixture
def read(tmp_path):
    def read(source, name="mine"):
        (tmp_path / f"{name}.toml").write_text(source, "utf-8", newline="")
        return library.find(tmp_path / f"{name}.toml")

    return read


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 3 # here", "needs a newer willviz"),
        ("minutes = 1", 'minutes = "one" # here', "minutes should be a whole number"),
        ('title = "Ask"', "title = Ask # here", "isn't valid TOML"),
        ('[[step]]\nid = "ask"\ntitle = "Ask"', '[[step]] # here\nid = "ask"', "title is missing"),
        (
            'notes = "Smile."',
            'ntoes = "Smile." # here',
            "no key called ntoes here. Did you mean notes?",
        ),
        ('panes = ["chat"]', 'panes = [\n"chat",\n"kache", # here\n]', "panes should be 'chat', "),
        ("answer = 1 }", "anser = 1 } # here", "Did you mean answer?"),
        ('notes = "Smile."', "chek = [] # here", "Did you mean check?"),
        ('point = "slider"', 'point = "cache" # here', "add cache to this step's panes"),
        ('id = "drag"', 'id = "ask" # here', "ask is already taken"),
        ('id = "drag"', 'id = "The drag" # here', "id should be small letters"),
        (
            "name = { label",
            "reply = { label = 'a', default = 'b' } # here\nname = { label",
            "taken",
        ),
        ("answer = 1 }", "answer = 3 } # here", "counts from 1 to 2"),
        ('drop = "{name}" }]', 'drop = "{nmae}" }] # here', "called nmae. Did you mean name?"),
        ('[{ drop = "{name}" }]', '[\n{ wipe = true },\n{ drip = "x" }, # here\n]', "mean drop?"),
        ('[{ drop = "{name}" }]', "[{ wipe = true, again = true }] # here", "exactly one key"),
        ('[{ drop = "{name}" }]', "[{ token = 1.5 }] # here", "token should be a whole number"),
        ('[{ drop = "{name}" }]', "[{ grow = 0 }] # here", "grow should be greater than or equal"),
        ('[{ drop = "{name}" }]', '[{ model = "/a.gguf" }] # here', "only to one of smollm2-135m"),
        (
            'button = "Drag it"\ndo = [{ drop = "{name}" }]',
            "do = [{ wipe = true }] # here",
            "needs button",
        ),
        ('{odds}."', '{ods}." # here', "called ods. Did you mean odds?"),
        ('{odds}."', '{odds." # here', "A { has no partner"),
        ('"sent(name)"', '"sent(name" # here', "Can't read “sent(name”"),
        ('"sent(name)"', '"sent" # here', "Write sent('some text')"),
        ('"sent(name)"', '"sent(1, 2)" # here', "takes one text"),
        (
            '"sent(name)"',
            '"ask.reply == reply" # here',
            "No earlier step of this chat has the id ask",
        ),
        ('see = "Kept."', 'see = "{ask.reply}" # here', "No earlier step of this chat"),
        (
            'answer = "Because."',
            'answer = "{nothing}" # here',
            "no measure or blank called nothing",
        ),
        (
            "[explain_back]",
            '[[step]]\nlesson = "nope" # here\n[explain_back]',
            "no lesson called nope",
        ),
        ("[explain_back]", '[[step]]\nlesson = "mine" # here\n[explain_back]', "in its turn"),
        (
            "[explain_back]",
            '[[step]]\nlesson = "two-calls"\nthrough = "luck" # here\n[explain_back]',
            "two-calls has no step called luck",
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mistake_is_named_with_its_line(read, old, new, cause, newline):
    assert old in SOURCE
    source = SOURCE.replace(old, new, 1)
    line = source[: source.index("# here")].count("\n") + 1
    with pytest.raises(Mistakes, match=rf"mine.toml, line {line}: .*{re.escape(cause)}"):
        read(source.replace("\n", newline))


def test_several_mistakes_are_named_at_once_and_in_order(read):
    source = SOURCE.replace("{odds}", "{ods}").replace('"Tell"', "3").replace('"Why?"', '"{"')
    with pytest.raises(Mistakes) as caught:
        read(source)
    lines = [source.splitlines()[line - 1] for line, _ in caught.value.found]
    assert lines == ["title = 3", 'see = "Its odds are {ods}."', 'ask = "{"']


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "line 1: version is missing"),
        ("version = 1\n".encode("utf-8-sig") + b"\xff", "line 2: This isn't UTF-8"),
        (b"#" * 600_000, "too large"),
        (b"a = " + b"[" * 5000, "line 1: This is nested too deeply"),
    ],
    ids=["empty", "binary", "large", "deep"],
)
def test_a_file_that_is_no_lesson_is_refused(tmp_path, data, cause):
    (tmp_path / "odd.toml").write_bytes(data)
    with pytest.raises(Refusal, match=cause):
        library.find(tmp_path / "odd.toml")


def test_any_damage_is_a_lesson_or_a_mistake_on_a_line(read):
    dice, lines = random.Random(6), SOURCE.splitlines()
    for _ in range(150):
        damaged, at = list(lines), dice.randrange(len(lines))
        key = damaged[at].partition("=")[0]
        values = ["3", "[]", "{}", '"{"', "[{}]", "[[1]]", "true", '""', "nan", "1979-05-27"]
        damaged[at] = dice.choice(["", dice.choice(lines), f"{key}= {dice.choice(values)}"])
        try:
            assert read("\n".join(damaged)).steps
        except Mistakes as mistakes:
            assert all(1 <= line <= len(lines) for line, _ in mistakes.found)


@pytest.mark.parametrize(
    "formula",
    [
        "reply.upper()",
        "tell._state",
        "tell.reply.x",
        "2 ** 99",
        "[1]",
        "(lambda: 1)()",
        "open('x')",
    ],
)
def test_a_formula_can_only_measure_and_compare(formula):
    with pytest.raises(ValueError):
        examine(formula, ["name"], ["tell"])


def test_a_blank_is_filled_as_plain_text_and_a_missing_figure_says_so(rig):
    scope = Scope(Reading(rig.say("Say hi").state), {"name": "{reply} <b>"}, {})
    assert scope.fill("{{{name}}} {reply}, {budget}") == "{{reply} <b>} hi, 2,048"
    assert scope.fill("{odds} {1 / 0} {reply - 1}") == " ".join(["(not measured)"] * 3)


def test_own_lessons_are_found_by_name_and_can_borrow(home):
    (home / "lessons").mkdir(parents=True)
    borrowing = SOURCE.replace("[explain_back]", '[[step]]\nlesson = "1"\n[explain_back]')
    (home / "lessons" / "20-mine.toml").write_text(borrowing, "utf-8")
    mine = library.find("Mine")
    assert mine.steps[5:] == library.find("two-calls").steps and mine.steps[5].fresh
    with pytest.raises(Refusal, match=r"no lesson called min\. Did you mean mine\?"):
        library.find("min")


def test_every_act_does_something():
    done = {
        *acts._PLAIN,
        *acts._FROM_STATE,
        "say",
        "budget",
        "drop",
        "marks",
        "note",
        "new_chat",
        "attention",
        "fingerprint",
    }
    assert done == set(ActTable.model_fields)
