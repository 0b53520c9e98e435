"""The manual's lessons, keys, acts and measures are the real ones."""

import re

from tests.docs.manual import page
from willviz.app.pane_registry import target_panes
from willviz.lessons.format import lesson as schema
from willviz.lessons.format import library
from willviz.lessons.format.measures import FUNCTIONS, MEASURES

FORMAT = page("reference/lesson-format.md")


def names(text):
    return set(re.findall(r"`\[*(?:step\.)?(\w+)", text))


def listed(heading):
    return names(" ".join(FORMAT.first_column(heading)))


def test_the_tables_list_exactly_the_real_keys():
    assert listed("The lesson format") == set(schema.LessonTable.model_fields)
    steps = schema.LessonStep.model_fields
    assert listed("Steps") == {field.alias or name for name, field in steps.items()}
    assert listed("Acts") == set(schema.ActTable.model_fields)


def test_the_keys_of_inner_tables_are_named():
    tables = (
        schema.Borrowed,
        schema.BlankTable,
        schema.ClaimCheck,
        schema.PredictionTable,
        schema.ExplainBack,
    )
    assert {key for table in tables for key in table.model_fields} <= names(FORMAT.text)


def test_the_panes_and_controls_to_point_at_are_the_real_ones():
    rows = re.findall(r"^\| `(?:panes|point)` \|(.*)", FORMAT.text, re.MULTILINE)
    assert names(" ".join(rows)) == set(target_panes())


def test_the_measures_are_the_real_ones():
    (terms,) = re.findall(r"The sum of (.*?)\.", FORMAT.text)
    assert listed("Formulas and measures") | names(terms) == {*MEASURES, *FUNCTIONS}


def test_the_lessons_are_listed_by_number_and_name():
    rows = re.findall(r"^\| (\d+) \| `(.*?)`", page("learners/lessons.md").text, re.MULTILINE)
    assert rows == [(str(each.number), each.name) for each in library.lessons() if each.number]
