"""The stage keeps a figure and its sign on one line."""

from willviz.ui.stage.lettering import SENTENCE, SPEECH, largest


def test_a_no_break_space_is_kept_and_costs_no_size(qapp):
    laid = largest(" Cayó de\n 91\u00a0%. ", (SPEECH, SENTENCE), 600, 100)
    assert laid.text == "Cayó de 91\u00a0%."
    assert laid.width == largest("Cayó de 91 %.", (SPEECH,), 600, 100).width
