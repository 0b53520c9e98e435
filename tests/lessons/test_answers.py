"""The file that a student hands in, and the table that a class's files make."""

import csv
import json
import os

import pytest

from tests.cli.shell import as_json, refusal, willviz
from tests.lessons.handed_in import SAMPLE, WRITTEN, hand_in, sample, without_its_stamp
from willviz.core.errors import Refusal
from willviz.exports.class_table import write_table
from willviz.lessons.answers import gather as gathering
from willviz.lessons.answers import sheet as sheets
from willviz.lessons.format import library
from willviz.storage import progress


def gather(*given):
    return gathering.gather(lambda _: None, given)


def cells(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_the_window_keeps_the_first_guess_and_saves_the_same_file_as_a_page(desk, tmp_path):
    lesson = library.find("stacked-blocks")
    for guesses, remark in (([1, 0], ""), ([2], "isn't the one that counts")):
        desk.press("open", lesson, "recorded", step=2)
        for guess in guesses:
            desk.press("guess", guess)
        view = desk.press("act")
        assert remark in view.remark and bool(remark) == bool(view.remark)
    desk.press("go_to", len(lesson.steps))
    desk.press("explain", WRITTEN)
    desk.press("forward")
    desk.flush()
    known = progress.load().model_copy(update={"student": "Zoë", "sheet": "0" * 16})
    sheets.save(sheets.sheet_of(known), path := tmp_path / "mine.json")
    assert without_its_stamp(json.loads(path.read_bytes())) == without_its_stamp(sample())


def test_answers_that_cannot_be_written_can_still_be_handed_in(desk, monkeypatch):
    def full(_):
        raise Refusal("The disk is full.")

    monkeypatch.setattr(progress, "update", full)
    desk.press("open", library.find("stacked-blocks"), "recorded", step=2)
    desk.press("guess", 2)
    desk.press("act")
    desk.flush()
    assert sheets.sheet_of(desk.player.learner.known()).right == 1 and not progress.load().lessons


def test_an_earlier_releases_progress_is_handed_in_with_its_lessons_titles():
    known = progress.LearnerProgress.model_validate_json(
        SAMPLE.with_name("progress-v1.json").read_bytes()
    )
    first, second = sheets.sheet_of(known).lessons
    assert (first.numbered, first.done) == (library.find(1).numbered, True)
    assert (second.name, second.done) == ("forgetting", False)


def test_the_command_makes_one_table_and_shows_how_the_class_guessed(tmp_path):
    folder, out = tmp_path / "class", tmp_path / "class" / "table.csv"
    hand_in(folder / "Ann_123" / "answers.json", "Ann", 3)
    hand_in(folder / "b.json", "", 3)
    hand_in(folder / "c.json", "Cy", None)
    (folder / ".DS_Store").write_bytes(b"\0")
    (folder / "essay.txt").write_text("My essay")
    result = willviz("lessons", "answers", out, folder, SAMPLE, folder / "b.json")
    assert result.stderr == (
        f"Warning: Skipped {folder / 'essay.txt'}. It isn't a file of willviz answers.\n"
    )
    assert "2 of 3  Everything so far, its own reply too (right)" in result.stdout
    header, *rows = cells(out)
    assert header[6] == (
        "“2. A conversation is stacked blocks, step 3: What will the model be given this time?”"
    )
    assert [row[0] for row in rows] == ["", "“Ann”", "“Cy”", "“Zoë”"]
    assert rows[3][2:] == [
        "2027-01-02 09:30 UTC",
        "1",
        "1",
        "0",
        "“Only the new message”",
        f"“{WRITTEN}”",
    ]
    assert (rows[1][3:6], rows[2][3:7]) == (["1", "1", "1"], ["1", "0", "0", ""])
    told = as_json("lessons", "answers", out, folder)
    assert [(q["step"], q["counts"], q["answer"]) for q in told["questions"]] == [(3, [0, 0, 2], 3)]
    assert (told["students"], [each["file"] for each in told["skipped"]]) == (3, ["essay.txt"])


def test_the_command_replaces_no_students_file_and_writes_no_empty_table(tmp_path):
    first, out = hand_in(tmp_path / "a.json", "Ann"), tmp_path / "old.csv"
    assert "must end in .csv" in refusal("lessons", "answers", first, SAMPLE)
    out.write_text("old")
    said = willviz("lessons", "answers", out, tmp_path / "gone", code=1).stderr
    assert "no such file or folder" in said and "No file of answers" in said
    assert out.read_text() == "old" and sheets.load(first).student == "Ann"


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('"version": 1', '"version": 2', "newer willviz"),
        ('"version": 1', '"version": []', "version is missing or wrong"),
        ('"guess": 1', '"guess": 4', "lessons.0.guesses.0 is missing or wrong"),
        ('"guess": 1', '"guess": 0', "guesses.0.guess is missing or wrong"),
        ('"Zoë"', "null", "student is missing or wrong"),
        ("2027-01-02T09:30:00.000Z", "0001-01-01T00:00:00+05:00", "saved is missing or wrong"),
        ('"format"', '"title"', "isn't a file of willviz answers"),
        ("\n  ]\n}", "", "damaged or cut short"),
        ('"Zoë"', "[" * 100_000, "damaged or cut short"),
        ("Zoë", " " * 2_000_000, "over 2 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_file_is_named_with_its_fault_and_skipped(tmp_path, old, new, why):
    (tmp_path / "bad.json").write_text(SAMPLE.read_text("utf-8").replace(old, new), "utf-8")
    hand_in(tmp_path / "good.json", "Ann")
    answers = gather(tmp_path)
    [skipped] = answers.skipped
    assert skipped.file == "bad.json" and why in skipped.why and len(answers.students) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_notepad_saved_again_reads_the_same(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_text(SAMPLE.read_text("utf-8"), encoding, newline="\r\n")
    assert sheets.load(path) == sheets.load(SAMPLE)


def test_a_student_is_counted_once_and_a_namesake_is_another_student(tmp_path):
    [lesson] = sample()["lessons"]
    hand_in(tmp_path / "1.json", "Ann", text="Later.", sheet="a", saved="2027-01-03T00:00:00Z")
    hand_in(tmp_path / "2.json", "Ann", text="Earlier.", sheet="a")
    hand_in(tmp_path / "3.json", "Ann", sheet="a", lessons=[lesson | {"name": "x", "number": 1}])
    hand_in(tmp_path / "4.json", "Ann", 2, sheet="b")
    answers = gather(tmp_path)
    assert [each.files for each in answers.students] == [("1.json", "3.json"), ("4.json",)]
    assert [each.file for each in answers.skipped] == ["2.json"]
    assert [(p.asked.lesson, p.counts) for p in answers.polls] == [
        ("x", (1, 0, 0)),
        ("stacked-blocks", (1, 1, 0)),
    ]
    assert "Later." in sheets.in_words(answers.students[0].sheet)


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_at(tmp_path, delimiter):
    typed = '=1+1;=2+2\t@SUM(1)\r\n-3,"+4;"=5\r=6 \x1b[2J \ud83d'
    hand_in(tmp_path / "=a.json", typed, text=typed)
    write_table(gather(tmp_path), out := tmp_path / "out.csv")
    table = cells(out, delimiter)
    assert not [c for row in table for c in row if c.lstrip().startswith(tuple("=+-@"))]
    assert cells(out)[1][0].replace("\u2060", "").startswith("“=1+1;=2+2\t@SUM(1)\n-3,")


def test_a_folder_of_everything_is_refused_and_a_pipe_is_not_waited_for(tmp_path, monkeypatch):
    hand_in(tmp_path / "a.json", "Ann")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        assert "it is a pipe" in gather(tmp_path).skipped[0].why
    monkeypatch.setattr(gathering, "MOST_FILES", 0)
    with pytest.raises(Refusal, match="over 0 files"):
        gather(tmp_path)


def test_a_guess_whose_answer_was_never_shown_is_not_counted_as_wrong():
    sheet = sheets.AnswerSheet.model_validate(sample())
    assert sheet.summary.endswith("Right guesses: 0 of 1.")
    sheet.lessons[0].guesses = [sheet.guesses[0].model_copy(update={"answer": None})]
    assert sheet.summary.endswith("Right guesses: 0 of 0.")
