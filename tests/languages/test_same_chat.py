"""The window's language changes nothing that the model reads, or that a file holds."""

import re
import time
from dataclasses import replace

from tests.app.documents import GUIDE
from tests.app.rig import Rig
from tests.fakes import FakeEngine
from tests.ui.test_stack_extras import calling
from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.app.actions.conversation import Grow
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import SetCeiling, Switch
from willviz.app.actions.why import Explain, Watch
from willviz.core.language import ENGLISH, speak
from willviz.core.notes import Note
from willviz.formats import chatfile
from willviz.privacy.veil import for_others
from willviz.storage import filler


def played():
    """The chat's file, and its file as others get it."""
    rig = Rig().do(SetCeiling(8192))
    rig.state = replace(rig.state, notes=(Note(1, "The user's cat is Quillon.", "user", 0),))
    rig.do(Switch("tools", True)).say(calling("calculator", "1 / 0"), calling("weather", "Oslo"))
    rig.do(Switch("tools", False), Switch("think", True)).say("My name is Priya.")
    rig.do(Switch("think", False), Switch("memory", "all")).say("Say Quillon")
    rig.do(Attach(GUIDE)).say("Hello").do(SendInPassages(True)).say("Where is the lake?")
    rig.do(Attach(None), Grow(4, filler.exchanges()), Switch("policy", "summary"))
    rig.say("What is my name?").do(Drag(1200), Release()).run()
    rig.do(Switch("policy", "notes")).say("What is my name?")
    rig.do(Explain(), Watch("Priya")).measure(6)
    assert rig.state.document.findings
    files = map(chatfile.encode, (rig.state.document, for_others(rig.state.document)))
    return [re.sub(rb'seconds":[-\d.e]+', b"", each) for each in files]


def test_the_same_actions_send_the_same_prompts_and_save_the_same_file(pseudo, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1e9)
    read, seen = FakeEngine.read, bytearray()

    def listen(engine, ids):
        seen.extend(b"".join(map(engine.vocabulary.piece, ids)))
        return read(engine, ids)

    monkeypatch.setattr(FakeEngine, "read", listen)
    translated = played(), bytes(seen)
    seen.clear()
    speak(ENGLISH)
    files, prompts = played(), bytes(seen)

    for words in ("Works out", "<think>", "Quillon", "porridge", "Summary of the", "Recalled from"):
        assert words.encode() in prompts
    assert b"private note" in files[1]
    assert translated == (files, prompts)
