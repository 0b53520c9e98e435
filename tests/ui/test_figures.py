"""Figures for slides, saved and copied from the real window."""

import re
from xml.etree import ElementTree

from PySide6.QtGui import QGuiApplication, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton

from tests.ui.test_experiments import LENGTH, QUICK, finish, opened, pixels, save
from tests.ui.test_logs import FIXTURES
from willviz.app.actions.why import Watch
from willviz.app.why import scheduler
from willviz.ui.drawing import theme


def svg_of(app, pane, folder):
    pane.save_figure.trigger()
    app.name_the_file(path := folder / f"{id(pane)}.svg")
    return path


def words(path):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return "|".join(text.text or "" for text in texts)


def test_each_pane_is_a_drawing_with_its_title_and_model_and_no_button(told, tmp_path):
    told.say("Say <b>&</b> \x1b\x0c\ufffe ]]>")
    for pane in told.window.board.panes:
        if pane.isVisible():
            said = words(path := svg_of(told, pane, tmp_path)).split("|")
            assert pane.title in said and "Fake" in said and "<image" not in path.read_text("utf-8")
            assert not {button.text() for button in pane.findChildren(QAbstractButton)} & {
                *said
            } - {"", pane.title}
    assert "<b>&</b>" in words(svg_of(told, told.window.chat, tmp_path))


def test_the_curve_is_saved_in_each_format_and_copied(told, tmp_path):
    told.window.dispatch(Watch("Priya"))
    pane = told.until(lambda: told.state.why.fact and not scheduler.busy(told.state)).window.budget
    assert "The recall curve" in words(svg_of(told, pane, tmp_path))
    for name in ("a.PNG", "a.pdf", "a.jpg"):
        pane.save_figure.trigger()
        told.name_the_file(tmp_path / name)
    assert "must end in .png, .svg or .pdf" in told.state.notice.text
    pdf, image = (tmp_path / "a.pdf").read_bytes(), QImage(str(tmp_path / "a.PNG"))
    assert re.search(rb"MediaBox \[0 0 960\.?0* 540", pdf) and b"/Subtype /Image" not in pdf
    assert image.size().toTuple() == (3840, 2160) and pixels(image, theme.current().watch) > 10_000
    pane.copy_figure.trigger()
    clipboard = QGuiApplication.clipboard()
    assert clipboard.image() == image and clipboard.mimeData().hasFormat("image/svg+xml")
    clipboard.clear()


def test_a_pane_with_no_stage_figure_is_drawn_whole_and_then_put_back(launch, tmp_path):
    app = launch(file=FIXTURES / "claude_code.jsonl")
    pane = app.until(lambda: app.texts).idle().window.board.named["compaction"]
    app.until(pane.lost.view.model().rowCount)
    shown = [
        (part, part.geometry()) for part in (pane, *pane.children()[1:]) if part.isWidgetType()
    ]
    said = words(svg_of(app, pane, tmp_path))
    assert "db/schema.sql" in said and "As recorded by Claude Code" in said
    app.until(lambda: all(part.width() == rect.width() for part, rect in shown if part.isVisible()))


def test_an_experiment_is_a_drawing_with_its_finding(app, tmp_path):
    dialog = opened(app, LENGTH)
    for name, value in QUICK[LENGTH].items():
        getattr(dialog.form, name).setValue(value)
    finish(app, dialog)
    path = tmp_path / "a.svg"
    assert save(app, dialog, dialog.picture, path) == "Saved a.svg."
    assert "The cost of length" in words(path) and "Fake Q8_0 on CPU" in words(path)
    assert "<image" not in path.read_text("utf-8")
    image = QImage(1280, 720, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(str(path)).render(painter)
    assert pixels(image, theme.current().cut) > 50
