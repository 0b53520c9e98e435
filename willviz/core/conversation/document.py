"""All that a saved chat holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from willviz.core.conversation.chat import Chat
from willviz.core.conversation.log import Log, log_of_chat
from willviz.core.conversation.original import Original
from willviz.core.language import tr
from willviz.core.model import ModelInfo
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.settings import Settings


@dataclass(frozen=True)
class Watched:
    """The fact whose recall curve is on show."""

    fact: str
    stem: str | None = None  # the user's own opening words; those that were found are findings
    guessed_for: str = ""  # the key of the question that it was guessed from, if it was
    paused: bool = False


@dataclass(frozen=True)
class Document:
    chat: Chat = field(default_factory=Chat)
    settings: Settings = field(default_factory=Settings)
    token_counts: TokenCounts = field(default_factory=TokenCounts)
    model: ModelInfo | None = None  # whose tokenizer made the token counts
    title: str = ""
    draft: str = ""  # what was in the message box when the window closed
    log: Log | None = None  # the calls that another app recorded in the imported file
    findings: Mapping[str, object] = field(default_factory=dict)  # those of “Why?”, by their keys
    watched: Watched | None = None
    edited: bool = False  # its file's text was changed by hand, and its ids spell the old words
    original: Original | None = None  # the file that it was imported from

    def without_stale_tokens(self) -> "Document":
        """Only the text of an edited chat, which is all that its editor meant to pass on."""
        if not self.edited:
            return self
        nodes = tuple(replace(node, call=None) for node in self.chat.nodes)
        chat, original = Chat(nodes, self.chat.head), self.original
        return Document(chat, self.settings, title=self.title, log=self.log, original=original)

    @property
    def call_log(self) -> Log:
        """The calls that the file recorded, or else those that willviz made."""
        return self.log or log_of_chat(self.chat, self.settings.system)

    @property
    def name(self) -> str:
        first = (node.block.text for node in self.chat.nodes if node.block.role == "user")
        return " ".join((self.title or next(first, ""))[:200].split())[:60] or tr("Untitled chat")
