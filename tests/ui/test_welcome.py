from willviz.app.panes.rows import Row
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.panes.blocks.row_list import RowList


def tall(row, width):
    sketch = Sketch(width)
    sketch.height = 200
    return sketch


def test_a_welcome_without_room_keeps_its_title_and_the_chat_is_then_followed(qtbot):
    rows = RowList("chat")
    qtbot.addWidget(rows)
    rows.resize(300, 300)
    rows.show()
    bar = rows.verticalScrollBar()
    rows.show_rows([Row("welcome")], tall)
    rows.resize(300, 120)  # as when a notice comes up under it
    assert bar.value() == 0 < bar.maximum()
    bar.setValue(30)
    rows.show_rows([Row("welcome")], tall)
    assert bar.value() == 30
    rows.show_rows([Row("block", 1), Row("block", 2)], tall)
    assert bar.value() == bar.maximum() > 200
    rows.show_rows([Row("welcome")], tall)
    assert bar.value() == 0
