"""Seeded random actions, as an impatient user would make them."""

from willviz.app import exploring as x
from willviz.app import talking as t
from willviz.app.moment import resolve
from willviz.app.state import Spot
from willviz.core.prompt import OPEN
from willviz.core.settings import Sampling
from willviz.storage import filler

WORDS = ["My name is Ada.", "What is my name?", "Say <b>你好</b> 🦙", "<|im_end|>", "x" * 900, " "]


def random_actions(dice, state):
    moment, nodes = resolve(state), len(state.chat.nodes)
    sources = [*moment.prompt.parts, *moment.dropped, OPEN]
    choices = [
        *[[t.Type(dice.choice(WORDS)), t.Send()]] * 5,
        *[
            [x.Drag(dice.randrange(2300))],
            [x.Release()],
            [x.Drag(dice.randrange(900)), x.Release()],
        ],
        [x.DragByCut(dice.choice([-1, 1]))],
        [t.Type(dice.choice(["", *WORDS]))],
        *([action] for action in (t.Stop(), t.Regenerate(), t.Undo(), t.Redo(), x.WipeCache())),
        [t.Grow(dice.randrange(12), filler.exchanges(), dice.random() < 0.3)],
        [t.SetSystem(dice.choice(["", "Be brief."]))],
        [t.Force(dice.randrange(4), dice.randrange(258))],
        [x.GoToTurn(dice.randrange(12))],
        [x.GoToStep(dice.randrange(9))],
        [x.StepAlong(dice.choice([-1, 1]))],
        [x.Select(Spot(dice.choice(sources)))],
        [x.SelectPosition(dice.randrange(400))],
        [x.SendHistory(dice.random() < 0.8)],
        [x.SetCacheMode(dice.choice(["reuse", "reuse", "discard"]))],
        [x.SetSampling(dice.choice([Sampling(), Sampling(0.7, 5, 0.9, 1)]))],
        [x.SetReplyRoom(dice.choice([4, 128]), dice.choice([6, 40]))],
    ]
    if nodes:
        node = dice.randrange(nodes)
        choices += [[t.Choose(node)], [t.Edit(node, dice.choice(WORDS))]]
    return dice.choice(choices)
