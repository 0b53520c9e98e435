"""What a recorded call was sent: by kind, with the blocks that were new, or block by block."""

from functools import partial

from willviz.app.actions.log import ShowEveryBlock
from willviz.app.log_state import Filling
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import (
    RecordedStack,
    filling_of,
    log_of,
    picked_call,
    recorded_stack,
    shows_kinds,
)
from willviz.core.conversation.kinds import UNRECORDED, ShareKey
from willviz.core.conversation.log import Log
from willviz.core.language import Later, figure, sentences, tr, tr_count
from willviz.core.units import percent
from willviz.ui.drawing import theme
from willviz.ui.panes.log.entries import EntryList, ListEntry, block_entry
from willviz.ui.panes.log.kind_colours import colour_of
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import Line, Stretch, button, fill
from willviz.why.filling import KIND_NAMES, method

_UNRECORDED = Later("Whatever the log leaves out, such as the system prompt and tool definitions")
_IN_DOUBT = Later("Hatched blocks may not have been sent whole: the log doesn't bear them out.")


class RecordedStackPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        super().__init__(tr("What the model got"), "", context.dispatch)
        self.every = button(tr("Every block"), self._choose_view, "small", check=True)
        self.largest = button(tr("Largest first"), self.refresh, "small", check=True)
        self.kinds = EntryList(tr("The recorded call, by kind"))
        self.list = EntryList(tr("The blocks of the recorded call"))
        self._heading = Line()
        self.summary.setFont(theme.font(12, bold=True))
        self.header.addWidget(self.every)
        self.subheader.addWidget(self.largest)
        fill(self.body, Stretch(self.kinds, 2), self._heading, Stretch(self.list), self.second_line)
        self._listed: object = None

    def _choose_view(self) -> None:
        self.dispatch(ShowEveryBlock(self.every.isChecked()))

    def show_display(self, display: DisplayState) -> None:
        self.display, state = display, display.state
        if self.isHidden():
            return
        log, call, filling = log_of(state), picked_call(state), filling_of(state)
        by_kind, by_size = shows_kinds(state), self.largest.isChecked()
        if not self.changed(log, call, filling, by_size, by_kind or state.token_counts):
            return
        self.every.setVisible(bool(log.calls))
        self.every.setChecked(not by_kind)
        self.largest.setVisible(not by_kind)
        self.kinds.setVisible(by_kind)
        self._heading.setVisible(by_kind)
        self.summary.say(_recorded(log.calls[call].prompt_tokens) if log.calls else "", "")
        stack = None if by_kind else recorded_stack(state)
        listed, self._listed = self._listed, (log, call, filling, stack, by_size, theme.current())
        if listed == self._listed:
            return
        if stack is None:
            self._show_kinds(log, call, filling)
        else:
            self._show_blocks(
                log, call, filling, stack, state.counted_by.name if state.counted_by else ""
            )

    def _show_kinds(self, log: Log, call: int, filling: Filling | None) -> None:
        if filling is None:
            self.caption.say(tr("Working out what filled each call…"))
            self._heading.say("")
            for listing in (self.kinds, self.list):
                listing.show_items((), block_entry)
            return
        filled, size = filling.shares[call], log.calls[call].prompt_tokens
        largest = partial(sorted, key=lambda pair: -pair[1])

        def new_entry(new: tuple[int, int]) -> ListEntry:
            entry = block_entry(log.blocks[new[0]])
            hatched = filling.doubts_at(new[0], call)
            tokens = figure(new[1]) if log.counted else f"~{figure(new[1])}"
            return entry._replace(figure=tokens, share=new[1] / size, hatched=hatched)

        self.kinds.show_items(largest(filled.tokens.items()), partial(_kind_entry, filling, size))
        self.list.show_items(largest(filled.added), new_entry)
        new = tr_count(
            "New in this call: {count:,} block",
            "New in this call: {count:,} blocks",
            len(filled.added),
        )
        self._heading.say(new if log.calls[call].has_true_size else "")
        self.caption.say(method(log))

    def _show_blocks(
        self, log: Log, call: int, filling: Filling | None, stack: RecordedStack, model: str
    ) -> None:
        most = max(stack.sizes, default=0) or 1
        doubted = {index for index in stack.blocks if filling and filling.doubts_at(index, call)}

        def entry(row: int) -> ListEntry:
            index, size = stack.blocks[row], stack.sizes[row]
            characters = tr_count("{count:,} character", "{count:,} characters", size)
            amount = f"~{figure(size)}" if stack.counted else characters
            shown = block_entry(log.blocks[index])
            return shown._replace(figure=amount, share=size / most, hatched=index in doubted)

        rows = list(range(len(stack.blocks)))
        if self.largest.isChecked():
            rows.sort(key=lambda row: -stack.sizes[row])
        self.list.show_items(rows, entry)
        caption = tr(
            "The blocks are sized in characters until a local model has counted their tokens."
        )
        if stack.counted:
            caption = tr(
                "These are {model}'s own counts, ~{tokens:,} in all.",
                model=model,
                tokens=sum(stack.sizes),
            )
        self.caption.say(sentences(caption, _IN_DOUBT() if doubted else ""))


def _recorded(tokens: int) -> str:
    # Translators: the tokens that the log recorded for a call's prompt.
    return tr("{tokens:,} recorded", tokens=tokens)


def _kind_entry(filling: Filling, size: int, share: tuple[ShareKey, int]) -> ListEntry:
    key, tokens = share
    kind, tool = key
    about = _UNRECORDED() if key == UNRECORDED and not filling.log.counted else ""
    amount = f"{figure(tokens)} · {percent(tokens / size)}"
    return ListEntry(
        KIND_NAMES[kind](),
        tool or (tr("What the log leaves out") if about else ""),
        colour_of(key, filling.leading_tools),
        amount if filling.log.counted else f"~{amount}",
        tokens / size,
        about,
        hatched=key == UNRECORDED,
    )
