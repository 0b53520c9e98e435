"""The class plan's answers are those that the lessons' recordings give."""

import re

import pytest

from tests.docs.manual import page
from willviz.lessons.format import library
from willviz.lessons.rehearsal.check import Run
from willviz.worker.protocol import Setup

PLAN = page("teachers/class-plan.md")
EXERCISES = re.findall(r"^\| \d+ \| (\d+) \| (.*)", PLAN.text, re.MULTILINE)


@pytest.mark.parametrize(("lesson", "words"), EXERCISES, ids=range(1, len(EXERCISES) + 1))
def test_each_figure_in_bold_was_measured(lesson, words):
    steps = Run(Setup("")).lesson(library.find(lesson), "recorded").steps
    measured = "; ".join(outcome.measured for step in steps for outcome in step.outcomes)
    values = {value.rstrip(".") for value in re.findall(r" = (.*?)(?:;|$)", measured)}
    quoted = {figure.rstrip(".") for figure in re.findall(r"\*\*(.*?)\*\*", words)}
    assert quoted and quoted <= values


def test_the_plan_fills_fifty_minutes_and_every_lesson_has_its_misconception():
    edges = [int(minute) for cell in PLAN.first_column("The plan") for minute in cell.split("–")]
    assert (edges[0], edges[-1]) == (0, 50) and edges[1:-1:2] == edges[2::2]
    numbers = [str(lesson.number) for lesson in library.lessons() if lesson.number]
    assert PLAN.first_column("Misconceptions") == numbers and len(EXERCISES) >= 8
