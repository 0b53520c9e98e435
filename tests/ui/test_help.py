import pytest

from tests.ui.driver import all_words
from willviz.storage import glossary
from willviz.ui.dialogs.manual import ManualDialog


def in_view(manual):
    return manual.text.cursorForPosition(manual.text.rect().topLeft()).block()


@pytest.mark.parametrize(
    ("command", "heading"),
    [("Manual", "The window"), ("Keys", "Keys"), ("Glossary", "Glossary")],
)
def test_help_opens_the_page_at_its_heading(app, command, heading):
    block = in_view(app.command(command).dialog(ManualDialog))
    assert heading in (block.text(), block.next().text())


def test_links_lead_through_the_manual_and_never_out_of_it(app):
    manual = app.command("Manual").dialog(ManualDialog)
    manual.text.anchorClicked.emit("../reference/glossary.md")
    assert glossary.definitions()["Token"] in manual.text.toPlainText()
    manual.text.anchorClicked.emit("https://example.org/page")
    assert "doesn't open: https://example.org/page" in all_words(manual)
    app.press(manual.back).command("Keys")
    assert app.window.findChildren(ManualDialog) == [manual]
    assert "Ctrl+G" in manual.text.toPlainText()
