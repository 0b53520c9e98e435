"""Opens an editor on a block, or on the first words of a reply."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from willviz.app.actions.conversation import Edit, SetSystem, StartReply, Type
from willviz.app.state import Action
from willviz.app.store import Store
from willviz.app.view.resolve import resolve
from willviz.core.language import Later, tr, tr_as
from willviz.core.prompt.source import OPEN, Added, Source
from willviz.ui.dialogs.editor import Editor

_TITLES = {
    "system": Later("Edit the system block"),
    "user": Later("Edit the user block"),
    "assistant": Later("Edit the assistant block"),
    "tool": Later("Edit the tool block"),
}


class EditCommands:
    def __init__(self, window: QWidget, controller: Store) -> None:
        self._window, self._controller = window, controller

    def _open(
        self, title: str, sentence: str, text: str, verb: str, act: Callable[[str], Action]
    ) -> None:
        opened = self._controller.state.opened

        def done(text: str) -> None:
            state = self._controller.state
            if state.opened == opened or act is SetSystem:
                self._controller.dispatch(act(text))
            else:  # a file arrived meanwhile; the words go to the message box, not into its chat
                self._controller.dispatch(Type("\n".join(filter(None, [text, state.draft]))))

        Editor(
            self._window, title, sentence, text, verb, done, may_be_empty=act is SetSystem
        ).open()

    def system(self) -> None:
        system = self._controller.state.settings.system
        sentence = tr(
            "This block comes first in every call, and is never dropped. Leave it empty to see"
            " whether the model's template adds one of its own."
        )
        self._open(
            tr("System prompt"), sentence, system.text if system else "", tr("Use this"), SetSystem
        )

    def block(self, source: Source) -> None:
        display = resolve(self._controller.state).of_chat
        if isinstance(source, Added) and source != OPEN:
            self.system()
            return
        if isinstance(source, Added):
            node = display.answer.node if display.answer else None
        else:
            node = display.chat.path[source] if source < len(display.chat.path) else None
        if node is not None:
            block = display.chat.nodes[node].block
            sentence = tr(
                "The chat branches here. The old words, and all after them, stay on the old branch."
            )
            verb = tr_as("button", "Send") if block.role in ("user", "tool") else tr("Use this")
            self._open(_TITLES[block.role](), sentence, block.text, verb, partial(Edit, node))

    def start_reply(self) -> None:
        turn = resolve(self._controller.state).turn
        sentence = tr("The model goes on from your words, and can't tell them from its own.")
        self._open(
            tr("Write the first words"),
            sentence,
            "",
            tr("Go on from this"),
            partial(StartReply, turn=turn),
        )
