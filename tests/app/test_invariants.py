import random

import pytest

from tests.app.actions import random_actions
from willviz.app.actions.options import SetCeiling
from willviz.app.panes.rows import chat_rows
from willviz.app.view.cache_cells import cells_at
from willviz.formats import chatfile


@pytest.mark.parametrize("seed", range(12))
def test_the_counts_add_up_after_any_actions(rig, seed):
    dice = random.Random(seed)
    rig.do(SetCeiling(2048 if seed % 2 else 4096))  # the fake's tools need the larger one
    for _ in range(150):
        rig.do(*random_actions(dice, rig.state)).run(dice.choice([0, 1, 5, 500]))
        if not rig.state.pending:
            rig.measure(dice.choice([0, 1, 3]))
        display = rig.display
        sent = sum(term.tokens for term in display.breakdown.sent)
        assert sent == display.prompt.tokens == len(display.prompt.ids)
        if not display.too_long:
            assert display.prompt.tokens + len(display.steps) <= display.settings.budget
        last = rig.state.engine.last
        assert list(last.ids[: rig.state.engine.cells] if last else ()) == rig.engine.cached_ids
        assert cells_at(display).held <= cells_at(display).capacity
        shown = display.of_chat
        cut = any(shown.prompt.mark.get(source) != "left_out" for source in shown.dropped)
        assert any(row.kind == "cut" for row in chat_rows(shown, False)) == cut
    saved = chatfile.encode(rig.state.document)
    assert chatfile.decode(saved, "chat").chat.history == rig.state.chat.history
