"""Panes as a piece of HTML for another page, such as a notebook's. It has no script or request."""

from collections.abc import Sequence

from willviz.app.panes.palette import DARK, LIGHT
from willviz.app.view.display_state import DisplayState
from willviz.app.why.cuts import Cuts
from willviz.exports.web.board import PANES, Arrangement, draw_panes
from willviz.exports.web.document import bundled, colour_variables, place_rules
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.views import Fullness, Views

# The ids match nothing. They make every rule nested in this outweigh the notebook's own.
_ROOT = ".willviz:not(#willviz#willviz)"
# How JupyterLab, VS Code and Colab say that they are dark, whatever the system's theme.
_DARK_NOTEBOOK = ":is([data-jp-theme-light=false], .vscode-dark, html[theme=dark])"
_NO_MATHS = "tex2jax_ignore.mathjax_ignore"  # or a notebook typesets what stands between two $


def fragment(display: DisplayState, panes: Sequence[str]) -> str:
    """The named panes, one below another. If its style is stripped, the words still read."""
    if unknown := [name for name in panes if name not in PANES]:
        raise ValueError(f"There is no pane called {unknown[0]!r}. Choose from {', '.join(PANES)}.")
    views = Views(Fullness(candidates=0, folded=0))
    drawn = draw_panes(Arrangement(Cuts((display,)), panes), display, views)
    body = join(*(tag("section.pane", drawn[name], data_pane=name) for name in panes))
    rules = bundled(["reset", "page", "board", "fragment"], "css") + place_rules(body)
    style = (
        f"{_ROOT}{{{colour_variables(LIGHT)};{rules}}}"
        f"{_DARK_NOTEBOOK} {_ROOT}{{{colour_variables(DARK)}}}"
    )
    return str(tag(f"div.willviz.{_NO_MATHS}", tag("style", Html(style)), body))
