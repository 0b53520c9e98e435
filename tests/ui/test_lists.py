"""The chat and the stack: what they show, and how they take the mouse, keys and screen readers."""

import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAccessible, QGuiApplication
from PySide6.QtTest import QTest

from willviz.app.actions.navigation import Drag, Select, StepTurn
from willviz.app.actions.options import SetMark, ShowDetails
from willviz.app.actions.why import Watch
from willviz.app.panes.rows import Row
from willviz.app.state import Spot
from willviz.app.why.marks import Marks
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import BODY, Sketch
from willviz.ui.panes.blocks.row_list import RowList
from willviz.ui.panes.chat.markdown import passages
from willviz.ui.panes.chat.message_text import MessageText

LEFT, KEY, CONTROL = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier.ControlModifier


def place_of(listing, text, offset):
    """The point in a list at which a character of a paragraph begins."""
    for top, sketch in listing.placed():
        for corner, lines in sketch.prose:
            if lines.text == text:
                x, _ = lines.layout.lineAt(0).cursorToX(offset)
                return QPoint(round(corner.x() + x), round(top + corner.y() + 8))
    raise LookupError(text)


def heard(listing):
    """The name and value of each row, as a screen reader gets them."""
    whole = QAccessible.queryAccessibleInterface(listing)
    assert whole.role() == QAccessible.Role.List and whole.text(QAccessible.Text.Name)
    rows = [whole.child(index) for index in range(whole.childCount())]
    assert {row.role() for row in rows} == {QAccessible.Role.ListItem}
    assert [whole.indexOfChild(row) for row in rows] == list(range(len(listing.rows)))
    return [(row.text(QAccessible.Text.Name), row.text(QAccessible.Text.Value)) for row in rows]


def colours_in(widget):
    image = widget.grab().toImage()
    points = ((x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 3))
    return {image.pixelColor(*point).name() for point in points}


def test_the_simple_stack_has_no_markers_and_details_brings_them(told):
    stack = told.window.stack
    assert {"system", "user", "My name is Priya.", "25"} <= set(stack.list.words())
    assert "<|" not in "".join(stack.list.words())
    assert not any(view.isVisible() for view in stack.views.values())
    assert "<|im_start|>user↵" in told.command("Details").window.stack.list.words()
    told.press(stack.views["raw"]).command("Details")
    assert stack.list.isVisible()


def test_a_lesson_shows_tokens_without_details(app):
    app.say("Hi").window.board.show_view("tokens", 1)
    app.window.stack.refresh()
    assert {"<|im_start|>", "256"} <= set(app.window.stack.list.words())
    assert app.window.stack.views["blocks"].isVisible()


def test_dropped_turns_are_one_row_that_says_whether_the_fact_is_in_it(told):
    stack, display = told.window.stack, told.drag(750).idle().display
    turns = len(display.dropped) // 2
    assert [row.kind for row in stack.list.rows if row.dropped] == ["fold"]
    assert {f"{turns} turns, one with Priya", f"{display.dropped_tokens:,} tokens"} <= {
        *stack.list.words()
    }
    told.window.dispatch(Watch("Zanzibar"))
    assert f"{turns} turns, none with Zanzibar" in stack.list.words()
    assert "My name is Priya." in told.click(stack.list, "fold").window.stack.list.words()


def test_answers_with_and_without_the_fact_differ_by_mark_and_colour(told):
    listing, colours = told.window.chat.list, theme.current()
    assert "✓ Has “Priya”" in listing.words()
    assert colours.wash(colours.cut) not in colours_in(listing)
    turns = len(told.drag(750).idle().display.dropped) // 2
    assert {"✓ Everything sent", f"✕ {turns} turns dropped"} <= set(listing.words())
    assert {colours.wash(colours.cut), colours.wash(colours.assistant)} <= colours_in(listing)


def test_nothing_is_claimed_where_no_fact_is_asked_for(told):
    told.window.dispatch(Watch("Priya"))
    words = told.say("Say hello").drag(750).idle().window.chat.list.words()
    assert words.count("hello") == 2
    assert not any(word.startswith(("✓", "✕")) for word in words)


def test_the_stepper_in_the_chats_header_goes_through_the_turns(app):
    chat = app.say("Say one", "Say two").window.chat
    assert app.press(chat.back).window.chat.place.text() == "turn 1 of 2"
    assert "two" not in chat.list.words() and not chat.back.isEnabled()
    assert "two" in app.press(chat.forward).window.chat.list.words()


def test_a_drag_selects_text_across_rows_and_ctrl_c_copies_it(app):
    listing = app.say("Say 🦙 llamas hum").window.chat.list
    start, stop = place_of(listing, "Say 🦙 llamas hum", 7), place_of(listing, "🦙 llamas hum", 9)
    QTest.mousePress(listing.viewport(), LEFT, pos=start)
    QTest.mouseMove(listing.viewport(), stop)
    QTest.mouseRelease(listing.viewport(), LEFT, pos=stop)
    QTest.keyClick(listing, KEY.Key_C, CONTROL)
    assert QGuiApplication.clipboard().text() == "llamas hum\n🦙 llamas"
    assert app.display.selected is None
    assert theme.current().user in colours_in(listing)


def test_ctrl_c_copies_the_whole_of_the_selected_block(app):
    text, stack = "Far too long for one line. " * 6 + "The end.", app.window.stack
    app.say(text).click(stack.list, text)
    QTest.keyClick(stack.list, KEY.Key_C, CONTROL)
    assert QGuiApplication.clipboard().text() == text


def test_a_double_click_watches_a_word(app):
    listing = app.say("I live in Lagos now").window.chat.list
    point = place_of(listing, "I live in Lagos now", 12)
    QTest.mouseClick(listing.viewport(), LEFT, pos=point)
    QTest.mouseDClick(listing.viewport(), LEFT, pos=point)
    assert app.until(lambda: app.state.why.fact).state.why.fact == "Lagos"


def test_every_row_has_a_role_a_name_and_a_value(told):
    window = told.drag(750).idle().window
    chat, stack = heard(window.chat.list), heard(window.stack.list)
    assert all(name and value for name, value in chat + stack)
    assert chat[0] == ("user, dropped", "My name is Priya.")
    assert "Lacks “Priya”: No idea." in chat[-1][1]
    assert stack[-4:] == [
        ("user, 24 tokens", "What is my name?"),
        ("assistant, 11 tokens", "open block for the reply"),
        ("total, 471 tokens", "471"),
        ("reply", "No idea."),
    ]


@pytest.mark.parametrize("details", [False, True])
def test_the_figures_that_are_drawn_add_up_to_the_header(told, details):
    told.drag(750).idle().window.dispatch(ShowDetails(details))
    stack = told.window.stack
    sketches = map(stack.list.items.sketch, range(len(stack.list.rows) - 1))
    *figures, total = (int(word) for each in sketches for word in each.words if word.isdigit())
    assert f"{sum(figures)} tokens" == f"{total} tokens" == stack.summary.text().split(",")[0]


def test_tab_reaches_every_link_with_a_ring_and_enter_follows_it(told):
    listing = told.drag(750).idle().window.chat.list
    told.until(told.window.isActiveWindow)
    links = [link.name for _, sketch in listing.placed() for link in sketch.links]
    assert {"fold", "other answer", "Regenerate"} <= set(links)
    listing.setFocus(Qt.FocusReason.TabFocusReason)
    pictures = [listing.grab().toImage()]
    for name in links:
        QTest.keyClick(listing, KEY.Key_Tab)
        assert listing.link_focus.link.name == name
        pictures.append(listing.grab().toImage())
        assert pictures[-1] not in pictures[:-1]
    QTest.keyClick(listing, KEY.Key_Tab)
    assert not listing.hasFocus()
    listing.setFocus(Qt.FocusReason.BacktabFocusReason)
    for _ in links[links.index("other answer") + 1 :]:
        QTest.keyClick(listing, KEY.Key_Backtab)
    QTest.keyClick(listing, KEY.Key_Return)
    assert told.idle().texts[-1] == "You are Priya."


def test_the_chat_shows_markdown_and_the_stack_the_raw_text(app):
    reply = "Hi **dear Ada**:\n1. `x`\n- ![a](a.png) <i>[b](http://b.example)</i>\n```\n*y*\n```"
    app.window.dispatch(Watch("Ada"))
    app.say(f"Say {reply}")
    _, sketch = list(app.window.chat.list.placed())[-1]
    texts = [lines.text for _, lines in sketch.prose]
    assert texts == [
        "Hi dear Ada:",
        "1.",
        "x",
        "•",
        "[image: a] <i>b (http://b.example)</i>",
        "*y*",
    ]
    bold, watched = sketch.prose[0][1].layout.formats()
    assert [(span.start, span.length) for span in (bold, watched)] == [(3, 8), (8, 3)]
    assert reply in [sketch.value for _, sketch in app.window.stack.list.placed()]


@pytest.mark.parametrize(
    "text", ["42.", "a &amp; b", "<img src=x>", "2 * 3 * 4", "snake_case_name"]
)
def test_a_reply_that_only_looks_like_markup_is_shown_as_it_is(qapp, text):
    assert [passage.text for passage in passages(text)] == [text]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("1. **Tea**\n   is hot\n2. Ice", ["1. Tea", " is hot", "2. Ice"]),
        ("Try:\n- a\n  - b\n    c\n- d", [" Try:", "• a", "• b", " c", "• d"]),
        ("4. a\n\n5. b\n6", ["4. a", "5. b", " 6"]),
    ],
)
def test_the_second_line_of_an_item_gets_no_number_of_its_own(qapp, text, lines):
    assert [f"{passage.bullet} {passage.text}" for passage in passages(text)] == lines


def test_hebrew_runs_from_the_right_in_bubbles_blocks_and_chips(app):
    window = app.say("שלום לך.", "Say אב Dana גד").window
    for listing in (window.chat.list, window.stack.list):
        xs = [place_of(listing, "שלום לך.", offset).x() for offset in range(9)]
        assert xs == sorted(xs, reverse=True)
    _, reply = list(window.stack.list.placed())[-1]
    first_line = [hit for hit in reply.hits if hit.rect.y() == reply.hits[0].rect.y()]
    names = [hit.name[0] for hit in sorted(first_line, key=lambda hit: hit.rect.x())]
    assert "".join(names).endswith("Dana␣בבאא")


def test_a_turn_falls_out_and_a_reply_arrives_unless_motion_is_off(told):
    motion, played = told.window.stack.list.motion, []
    motion.stateChanged.connect(lambda new: new.name == "Running" and played.append(motion.falling))
    told.drag(750, release=False)
    assert played[0].value == "My name is Priya."
    assert "dropped" in told.window.stack.list.words()  # the row doesn't wait for it
    told.drag(2048).idle().send("slowly").until(lambda: played[-1] is None)
    told.command("Stop").idle().command("Motion")
    played.clear()
    told.drag(600).idle().send("slowly").until(lambda: told.display.steps)
    assert played == []


@pytest.fixture
def long_list(qtbot):
    listing, drawn = RowList("Rows"), []

    def draw(row, width):
        drawn.append(row.source)
        sketch = Sketch(width, 20 + row.source % 7 * 15)
        sketch.words.append(row.source)
        return sketch

    qtbot.addWidget(listing)
    listing.resize(300, 400)
    listing.show()
    listing.show_rows([Row("block", n) for n in range(50_000)], draw)
    return listing, drawn


def test_only_the_rows_in_view_of_50000_are_laid_out(long_list):
    listing, drawn = long_list
    assert listing.words()[-1] == 49_999
    listing.scroll_to(25_000)
    assert 25_000 in listing.words()
    QTest.keyClick(listing, KEY.Key_Home)
    listing.grab()
    assert listing.words()[0] == 0 and len(drawn) < 60


def test_scrolling_up_over_unmeasured_rows_moves_the_text_by_just_that_much(long_list):
    listing, _ = long_list
    bar = listing.verticalScrollBar()
    for _ in range(30):
        top, sketch = next(listing.placed())
        bar.setValue(bar.value() - 60)
        assert (top + 60, sketch) in list(listing.placed())


def test_a_word_added_to_the_reply_repaints_only_that_word(long_list, qtbot):
    class Painted(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                areas.append(event.rect())
            return False

    def show(*words):
        def draw(row, width):
            sketch = Sketch(width, 30)
            for at, word in enumerate(words if row.kind == "answer" else ["old"]):
                sketch.text(50 * at, 5, word, BODY, "#000000")
            return sketch

        listing.show_rows([Row("block"), Row("answer")], draw, streaming=len(words) > 1)

    (listing, _), areas, watcher = long_list, [], Painted()
    show("one")
    for _ in range(5):  # Qt lays out, and then paints, in separate turns of its loop
        qtbot.wait(10)
    listing.viewport().installEventFilter(watcher)
    show("one", "two")
    qtbot.waitUntil(lambda: bool(areas))
    assert [area for area in areas if area.width() > 50 or area.height() > 35] == []


def test_arrow_keys_reach_the_tokens_of_a_block(app):
    stack = app.command("Details").say("Hi").window.stack
    app.press(stack.views["tokens"])
    for key in (KEY.Key_Up, KEY.Key_Up, KEY.Key_Right, KEY.Key_Right):
        QTest.keyClick(stack.list, key)
        app.until(lambda: app.state is app.controller.state)
    assert stack.caption.text() == f"Token {app.display.prompt.starts[0] + 2} is “u”, id 117."


def test_a_block_keeps_its_drawing_only_while_a_new_one_would_be_the_same(told):
    window, kept = told.command("Motion").window, 0
    moves = (StepTurn(-1), StepTurn(1), Select(Spot(0)), Watch("Priya"), SetMark(0, "pinned"))
    for details in (False, True):
        for action in (ShowDetails(details), *moves, Drag(700), Select(None), SetMark(0, "")):
            before = [sketch for _, sketch in window.stack.list.placed()]
            window.dispatch(action)
            kept += sum(sketch in before for _, sketch in window.stack.list.placed())
            for listing in (window.chat.list, window.stack.list):
                shown = listing.grab().toImage()
                items, width = listing.items, listing.viewport().width()
                items.sketches = {at: items.draw(listing.rows[at], width) for at in items.sketches}
                assert listing.grab().toImage() == shown, action
    assert kept


def test_a_wide_number_of_a_list_stays_inside_its_message(qapp):
    sketch = Sketch(300)
    text = MessageText(passages("1000. Far down a list"), 300, Marks(), 0)
    text.draw(sketch, 0, 0, "#000000", text.width)
    assert [text.text for _, text in sketch.prose] == ["1000.", "Far down a list"]
    assert min(corner.x() for corner, _ in sketch.prose) >= -1
