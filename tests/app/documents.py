"""A small document, and random actions that attach it among others."""

from tests.app.actions import random_actions
from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.core.attachment import Attachment

PARAGRAPHS = (
    "Breakfast is served at seven in the long hall, and there is always porridge and toast.",
    "My name is Ada. I keep the hostel, and you will find me in the garden on most afternoons.",
    "The lake is a short walk down the lane, and its water is <b>cold</b> even during August.",
)
GUIDE = Attachment("guide.md", "\n\n".join(PARAGRAPHS))


def with_documents(dice, state):
    own = [[Attach(GUIDE)], [Attach(GUIDE), SendInPassages(True)], [SendInPassages(True)]]
    return (
        dice.choice([*own, [Attach(None)]]) if dice.random() < 0.2 else random_actions(dice, state)
    )
