"""Chinese has no spaces to break at, and its fonts are taller than they need be."""

import pytest
from PySide6.QtGui import QTextOption

from willviz.ui.drawing.sketch import BODY, CODE, STRONG, Face, paragraph
from willviz.ui.widgets.controls import Text
from willviz.ui.widgets.text_boxes import TextBox

TEXT = (
    "模型本身没有记忆，所以应用（每一次）都会重新发送整段对话。窗口满了，就丢弃“最早”的一轮！" * 2
)
CLOSING, OPENING = "，。）”！", "（“"


@pytest.mark.parametrize("face", [BODY, STRONG, CODE, Face(28)])
def test_lines_break_by_its_rules_and_are_as_tall_as_english_ones(qapp, face):
    pitch = paragraph("a", face, 99).height
    for width in range(6 * face.size, 20 * face.size, 7):
        laid = paragraph(TEXT, face, width)
        starts = [laid.layout.lineAt(at).textStart() for at in range(1, laid.layout.lineCount())]
        assert starts and laid.width <= width
        assert not [at for at in starts if TEXT[at] in CLOSING or TEXT[at - 1] in OPENING]
        assert laid.height == pitch * laid.layout.lineCount()


def test_it_isnt_taken_for_one_long_word(qapp):
    assert Text(TEXT).text() == TEXT
    assert "\u200b" in Text(TEXT + "/home" * 9).text()
    box = TextBox("")
    box.setPlainText(TEXT * 40)
    assert box.wordWrapMode() == QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere
