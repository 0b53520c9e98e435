"""All that a saved chat holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from willviz.core.conversation.chat import Chat
from willviz.core.conversation.log import Log, log_of_chat
from willviz.core.model import ModelInfo
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.settings import Settings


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

    @property
    def call_log(self) -> Log:
        """The calls that the file recorded, or else those that willviz made."""
        return self.log or log_of_chat(self.chat, self.settings.system)

    @property
    def name(self) -> str:
        first = (node.block.text for node in self.chat.nodes if node.block.role == "user")
        return " ".join((self.title or next(first, ""))[:200].split())[:60] or "Untitled chat"
