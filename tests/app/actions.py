"""Seeded random actions, as an impatient user would make them."""

from willviz.app.actions import conversation as t
from willviz.app.actions import navigation as x
from willviz.app.actions import options as c
from willviz.app.actions import why as w
from willviz.app.state import Spot
from willviz.app.view.resolve import resolve
from willviz.core.notes import Note
from willviz.core.prompt.source import OPEN
from willviz.core.prompt.tools import named, write_call
from willviz.core.settings import Sampling
from willviz.storage import filler

CALL = write_call(named("calculator").call("6 * 7"))
NOTES = tuple(Note(n, f"Name {n} is " + "long " * 9 * n, "user", 0) for n in range(5))
WORDS = ["My name is Ada.", "What is my name?", "Say <b>你好</b> 🦙", "<|im_end|>", "x" * 900, " "]


def random_actions(dice, state):
    display, nodes = resolve(state), len(state.chat.nodes)
    sources = [*display.prompt.parts, *display.dropped, OPEN]
    choices = [
        *[[t.Type(dice.choice(WORDS)), t.Send()]] * 5,
        *[
            [x.Drag(dice.randrange(2300))],
            [x.Release()],
            [x.Drag(dice.randrange(900)), x.Release()],
        ],
        [x.DragByCut(dice.choice([-1, 1]))],
        [t.Type(dice.choice(["", *WORDS]))],
        *([action] for action in (t.Stop(), t.Regenerate(), t.Undo(), t.Redo(), c.WipeCache())),
        [t.Grow(dice.randrange(12), filler.exchanges(), dice.random() < 0.3)],
        [t.SetSystem(dice.choice(["", "Be brief."]))],
        [t.Force(dice.randrange(4), dice.randrange(258))],
        [x.GoToTurn(dice.randrange(12))],
        [x.GoToStep(dice.randrange(9))],
        [x.StepAlong(dice.choice([-1, 1]))],
        [x.Select(Spot(dice.choice(sources)))],
        [x.SelectPosition(dice.randrange(400))],
        [c.SendHistory(dice.random() < 0.8)],
        [c.SetCacheMode(dice.choice(["reuse", "shift", "discard"]))],
        [c.SetSampling(dice.choice([Sampling(), Sampling(0.7, 5, 0.9, 1)]))],
        [c.SetReplyRoom(dice.choice([4, 128]), dice.choice([6, 40, 120]))],
        [c.Switch("policy", dice.choice(["oldest", "middle", "summary", "notes", "stop"]))],
        [c.Switch(dice.choice(["tools", "think", "keep_reasoning"]), dice.random() < 0.3)],
        [c.Switch("memory", dice.choice(["off", "all", "recall"])), c.NotesAre(NOTES)],
        [c.SetMark(dice.randrange(8), dice.choice(["", "pinned", "left_out"]))],
        [x.ShowSummary(dice.choice([None, 0, 1]))],
        [t.Regenerate(start=dice.choice(["Well", CALL]))],
        [
            w.Watch(
                dice.choice(["Ada", "Ada", "你好", "<|im_end|>", ""]), dice.choice([None, "It is"])
            )
        ],
        [
            dice.choice(
                [
                    w.Explain(),
                    w.ExplainFact(),
                    w.AskHere(),
                    w.RankEveryBlock(),
                    w.StopRanking(),
                    w.CloseVerdict(),
                ]
            )
        ],
        [dice.choice([w.ShowAttention, w.HideFirst, w.PauseCurve])(dice.random() < 0.4)],
        [w.ChooseHead(dice.choice([None, (1, 2), (40, 20)]))],
    ]
    if nodes:
        node = dice.randrange(nodes)
        choices += [[t.Choose(node)], [t.Edit(node, dice.choice(WORDS))]]
    return dice.choice(choices)
