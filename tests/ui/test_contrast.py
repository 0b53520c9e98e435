"""The themes meet WCAG AA: 4.5 to 1 for text, and 3 to 1 for marks that carry a meaning."""

import gc

import pytest

from willviz.ui.drawing import theme
from willviz.ui.drawing.theme import DARK, LIGHT, contrast
from willviz.ui.widgets.sentence import Sentence

ROLES = ("system", "user", "assistant", "tool", "cut", "watch")
every_theme = pytest.mark.parametrize("colours", [LIGHT, DARK, *theme._ON_STAGE.values()])


def test_the_ratio_is_wcags():
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    assert contrast("#ffffff", "#767676") == pytest.approx(4.54, abs=0.01)


@every_theme
def test_text_is_legible_on_everything_that_it_is_written_on(colours):
    hues = [colours.role(name) for name in ROLES]
    washes = [colours.wash(hue, 0.14) for hue in (*hues, colours.marker, colours.unsure)]
    grounds = [colours.card, colours.page, colours.faint, *washes]
    inks = [colours.ink, colours.muted, *map(colours.legible, hues)]
    chips = [colours.unsure, colours.wash(colours.marker, 0.35)]
    chips += [colours.wash(hue, 0.3) for hue in hues]
    pairs = [(ink, ground) for ink in inks for ground in grounds]
    pairs += [
        (ink, chip) for chip in chips for ink in (colours.ink, colours.legible(hues[-1], chip))
    ]
    pairs += [(colours.card, colours.user), (colours.card, colours.ink)]  # buttons and selections
    assert [pair for pair in pairs if contrast(*pair) < 4.5] == []


@every_theme
def test_marks_and_the_focus_ring_stand_out_from_the_card(colours):
    names = (*ROLES, "marker", "pointer")
    assert [name for name in names if contrast(colours.role(name), colours.card) < 3] == []


def test_no_widget_is_freed_while_qt_gives_them_all_a_new_theme(qapp):
    class Watcher(Sentence):
        def changeEvent(self, event):
            could_collect.append(gc.isenabled())

    could_collect = []
    theme.apply("light")
    watcher = Watcher("token")
    watcher.ensurePolished()
    could_collect.clear()
    theme.apply("dark")
    assert could_collect
    assert not any(could_collect)
    assert gc.isenabled()
