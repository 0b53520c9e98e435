"""Whatever the user does, the stack's column adds up, and a block has one size."""

import random
from xml.etree import ElementTree

import pytest

from tests.app.actions import random_actions
from tests.exports.test_handout import sums
from willviz.app.actions.options import SetCeiling, ShowDetails
from willviz.app.panes.stack_rows import StackRows
from willviz.exports.web.fragment import fragment


def listings(display, dice):
    """The rows as each surface asks for them: folded, unfolded, opened, and short of room."""
    for detailed in (False, True):
        rows = StackRows(display, detailed)
        yield list(rows)
        yield list(StackRows(display, detailed, unfolded=True))
        yield rows.at_most(dice.randrange(1, 9))
        most = dice.randrange(1, 4)
        opened = (rows.inside(at, most) if at.folded else [rows.row(at)] for at in rows.places)
        yield [row for run in opened for row in run]


@pytest.mark.parametrize("seed", range(8))
def test_the_column_adds_up_after_any_actions(rig, seed):
    dice, sizes = random.Random(seed), {}
    rig.do(SetCeiling(2048 if seed % 2 else 4096))  # the fake's tools need the larger one
    for _ in range(120):
        rig.do(*random_actions(dice, rig.state), ShowDetails(dice.random() < 0.5))
        if not rig.run(dice.choice([0, 1, 5, 500])).state.pending:
            rig.measure(dice.choice([0, 1, 3]))
        display = rig.display
        prompt, sent = display.prompt, len(display.prompt.ids)
        notes = sum(display.part(s).tokens for s in prompt.extra if s not in prompt.parts)
        unsent = display.dropped_tokens + notes
        for *rows, total, reply in listings(display, dice):
            assert sum(row.tokens for row in rows) == total.tokens == sent
            assert sum(row.unsent for row in rows) == unsent
            assert not any(
                row.figure for row in [reply, *rows] if row.place.dropped or row is reply
            )
            blocks = {*prompt.parts, *prompt.extra, *display.dropped}
            assert sum(row.place.blocks for row in rows) == len(blocks)
            for row in rows:
                if row.part:
                    size = row.tokens + row.unsent
                    assert sizes.setdefault(row.part.text, size) == size
        page = fragment(display, ["chat", "stack", "budget", "next_token", "cache", "why"])
        panes = ElementTree.fromstring(f"<div>{page.partition('</style>')[2]}")
        assert sums(panes)["sent"] == sent
