"""Ctrl+Plus, Ctrl+Minus and Ctrl+0 scale the whole window, which goes on working."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from willviz.storage import preferences
from willviz.ui.dialogs.fact import FactDialog

KEY = Qt.Key


def press(app, key, modifier=Qt.KeyboardModifier.ControlModifier):
    QTest.keyClick(app.window.windowHandle(), key, modifier)
    QApplication.processEvents()


def height_on_screen(widget):
    return (widget.mapToGlobal(QPoint(0, widget.height())) - widget.mapToGlobal(QPoint())).y()


def test_the_keys_scale_the_window_and_the_next_launch_remembers(app, launch):
    app.until(app.window.isActiveWindow)
    usual = height_on_screen(app.window.composer.send)
    for key in (KEY.Key_Plus, KEY.Key_Equal, KEY.Key_Plus, KEY.Key_Minus):
        press(app, key)
    assert abs(height_on_screen(app.window.composer.send) - 1.25 * usual) <= 1
    assert app.window.width() == 1280
    app.until(lambda: preferences.load().zoom == 125)
    press(app, KEY.Key_0)
    assert height_on_screen(app.window.composer.send) == usual
    assert app.keys("Hi").window.composer.box.text() == "Hi"
    app.command("Zoom out").until(lambda: preferences.load().zoom == 90)
    app.window.close()
    assert launch().window.zoom.percent == 90


def test_a_zoomed_window_takes_keys_and_clicks(app):
    window = app.until(app.window.isActiveWindow).say("Say one").command("Zoom in").window
    app.keys("Say two")
    send = window.composer.send
    point = window.mapFromGlobal(send.mapToGlobal(send.rect().center()))
    QTest.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=point)
    assert app.until(lambda: len(app.texts) == 4).idle().texts[-1] == "two"
    press(app, KEY.Key_Left, Qt.KeyboardModifier.NoModifier)
    app.until(lambda: app.display.turn == 0)


def test_a_chart_has_a_role_a_name_and_its_words_as_its_value(app):
    chart = app.say("Say one").window.next_token.plot
    told = QAccessible.queryAccessibleInterface(chart)
    assert told.role() == QAccessible.Role.Chart
    assert told.text(QAccessible.Text.Name)
    assert told.text(QAccessible.Text.Value) == " ".join(chart.words()) != ""


def test_a_screen_reader_still_finds_the_panes_of_a_zoomed_window(app):
    def names(part):
        yield part.text(QAccessible.Text.Name)
        for index in range(part.childCount()):
            yield from names(part.child(index))

    whole = QAccessible.queryAccessibleInterface(app.command("Zoom in").window)
    assert {"Your message", "What the model gets"} <= set(names(whole))


def test_a_dialog_opens_at_the_zoom_and_takes_keys(app):
    def opened():
        app.until(app.window.isActiveWindow).command("Name a fact…")
        dialog = app.dialog(FactDialog)
        app.until(dialog.isActiveWindow)
        return dialog

    usual = height_on_screen((dialog := opened()).confirm)
    dialog.reject()
    app.window.activateWindow()
    app.window.zoom.show_at(150)
    dialog = opened()
    assert abs(height_on_screen(dialog.confirm) - 1.5 * usual) <= 1
    for key in (KEY.Key_A, KEY.Key_Return):
        QTest.keyClick(dialog.windowHandle(), key)
    app.until(lambda: app.state.why.fact == "a")
