import json
from dataclasses import make_dataclass

import pytest

from tests.storage.recordings import recorded, recording
from willviz.core.calls import Call
from willviz.storage.packing import pack, unpack


def test_a_call_comes_back_whole():
    call = recorded("Say héllo 🙂").chat.nodes[-1].call
    back = unpack(json.loads(json.dumps(pack(call))), Call)
    assert recording(back) == recording(call) and back.reply == "héllo 🙂"


def test_a_new_field_with_a_default_changes_nothing_that_was_stored():
    old = make_dataclass("Value", [("a", int)])
    new = make_dataclass("Value", [("a", int), ("b", int, 7)])
    assert pack(new(1)) == pack(old(1))
    assert unpack(pack(old(1)), new) == new(1, 7) and unpack(pack(new(1, 2)), old) == old(1)


@pytest.mark.parametrize("data", [{"$": "Path"}, {"$": "Call"}, {"map": 3}, {"b": 3}, {}, 4])
def test_anything_else_is_a_value_error(data):
    with pytest.raises(ValueError):
        unpack(data, Call)
