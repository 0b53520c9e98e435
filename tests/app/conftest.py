import pytest

from willviz.app.actions.conversation import Grow
from willviz.storage import filler


@pytest.fixture
def told(rig):
    """The name, four filler turns, and the question."""
    return rig.say("My name is Priya.").do(Grow(4, filler.exchanges())).say("What is my name?")
