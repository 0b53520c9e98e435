"""The glossary page is its data file."""

import re

from tests.docs import glossary


def test_the_page_equals_the_data_file():
    assert glossary.PAGE.read_text("utf-8") == glossary.markdown(), glossary.__doc__


def test_terms_stand_once_and_in_order():
    terms = [entry["term"].casefold() for entry in glossary.ENTRIES]
    assert terms == sorted(set(terms))


def test_each_definition_is_one_sentence_of_plain_text():
    for entry in glossary.ENTRIES:
        assert set(entry) == {"term", "definition"}
        assert re.fullmatch(r"[A-Z](?!.*\. )[^|`*<\n]+\.", entry["definition"]), entry
