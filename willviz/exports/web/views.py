"""The views that a page's script can put on show. Equal views are written once."""

from typing import NamedTuple

from willviz.core.calls import Call
from willviz.core.language import ENGLISH, current
from willviz.exports.web.document import page_lang
from willviz.exports.web.markup import Html, join, tag


class Fullness(NamedTuple):
    """How much a page keeps of what is one click away."""

    candidates: int = 10  # for each token of a reply; with 0, only the token in view has its ten
    folded: int = 40  # blocks inside a fold


class Views:
    """If `links_turns`, the page has a place called `#turn-N` for each turn of the chat.

    `chat_language` is that of the messages and tokens. It is empty if it isn't known.
    """

    def __init__(
        self, fullness: Fullness, links_turns: bool = False, chat_language: str = ""
    ) -> None:
        # The `lang` of the chat's words, and of willviz's own among them. An English page has none.
        is_translated = current() is not ENGLISH
        self.chat_lang = chat_language if is_translated else None
        self.own_lang = page_lang() if is_translated else None
        self.fullness, self.links_turns = fullness, links_turns
        self._numbers: dict[Html, int] = {}
        self._in_the_page: set[int] = set()
        # A reply is drawn in two panes, and stays in view for several steps.
        self.of_tokens: dict[tuple[Call, int], int] = {}
        # A turn is named in the budget of every later call that is sent it.
        self.labels: dict[range, Html] = {}

    def add(self, view: Html) -> int:
        return self._numbers.setdefault(view, len(self._numbers))

    def write(self, number: int) -> None:
        """Notes that a view is on show from the start, where the script will find it."""
        self._in_the_page.add(number)

    def templates(self) -> Html:
        others = ((v, n) for v, n in self._numbers.items() if n not in self._in_the_page)
        return join(*(join("\n", tag("template", view, data_view=n)) for view, n in others))
