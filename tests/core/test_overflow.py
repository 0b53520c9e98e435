import pickle

import pytest

from tests.engine.chats import chat
from tests.fakes import FakeEngine
from willviz.core.notes import Note
from willviz.core.prompt.extras import MOST_RECALLED, ExtraInputs
from willviz.core.prompt.fitter import Full, TooLong, fit
from willviz.core.prompt.source import Added, Section
from willviz.core.settings import Settings

tokenize_blocks = FakeEngine().template.tokenize_blocks
FILLER = ["user:And then what came?", "assistant:More of the same."] * 20
HISTORY = chat("user:The code is 4417.", "assistant:OK.", *FILLER, "user:Which code?")
NEWEST = len(HISTORY) - 1


def prompt(history=HISTORY, marks=None, notes=(), budget=500, **options):
    notes = tuple(Note(i, text, "model", 100.0 + i) for i, text in enumerate(notes))
    return fit(
        history, Settings(budget, 8, **options), tokenize_blocks, ExtraInputs(marks or {}, notes)
    )


def kept(prompt):
    return [source for source in prompt.parts if isinstance(source, int)]


def test_the_middle_policy_keeps_both_ends():
    oldest, middle = kept(prompt()), kept(prompt(policy="middle"))
    assert oldest == list(range(oldest[0], NEWEST + 1))
    assert middle == [0, 1, *range(middle[2], NEWEST + 1)]
    assert middle[2] >= oldest[0] > 2


def test_a_first_exchange_too_long_to_keep_is_dropped():
    history = chat("user:" + "a" * 500, *FILLER[1:], "user:?")
    assert prompt(history, policy="middle") == prompt(history)


def test_the_notes_policy_recalls_a_dropped_exchange():
    made = prompt(policy="notes")
    assert "User: The code is 4417.\nAssistant: OK." in made.parts[Added(Section.RECALLED)].body
    assert made.extra[Added(Section.RECALLED)].score > 0
    assert 0 not in made.parts


@pytest.mark.parametrize(("mark", "times"), [("left_out", 0), ("pinned", 1)])
def test_a_marked_block_is_not_recalled(mark, times):
    assert prompt(marks={0: mark}, policy="notes").text.count("4417") == times


def test_with_nothing_to_recall_no_room_is_wasted():
    history = [*HISTORY[:-1], *chat("user:Zebra")]
    assert prompt(history, policy="notes") == prompt(history)


@pytest.mark.parametrize("policy", ["middle", "summary", "notes", "stop"])
def test_a_policy_does_nothing_while_the_chat_fits(policy):
    whole = prompt(budget=9999)
    assert prompt(budget=whole.tokens + 8, policy=policy) == whole


def refused(kind, **options):
    with pytest.raises(kind) as raised:
        prompt(**options)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), vars(copy), str(copy)) == (kind, vars(raised.value), str(raised.value))
    return copy


def test_the_stop_policy_says_what_is_needed():
    refusal = refused(Full, policy="stop")
    assert refusal.needed == prompt(budget=9999).tokens + 8
    assert "the policy is to stop" in str(refusal)


@pytest.mark.parametrize("policy", ["oldest", "middle", "summary", "notes", "stop"])
def test_pinned_blocks_over_the_budget_are_refused(policy):
    assert str(refused(TooLong, marks={0: "pinned"}, budget=70, policy=policy)) == (
        "This message doesn't fit beside the pinned blocks: 18 system + 25 history + 19 this"
        " message + 11 to open the reply + 8 kept for the reply = 81, and the budget is 70."
        " Unpin one, or raise the budget."
    )


def test_tools_over_the_budget_are_named():
    assert "1,541 tools" in str(refused(TooLong, tools=True))


def test_a_note_that_does_not_fit_is_shown_and_blocks_no_other():
    made = prompt(notes=["Old.", "x" * 600, "New."], memory="all")
    assert [Added(Section.NOTE, i) in made.parts for i in range(3)] == [True, False, True]
    assert (
        made.extra[Added(Section.NOTE, 1)].author,
        made.extra[Added(Section.NOTE, 1)].created,
    ) == ("model", 101.0)


def test_the_newest_notes_get_room_first_and_before_old_turns():
    made = prompt(notes=[f"Note {i:02}" for i in range(50)], memory="all")
    sent = [i for i in range(50) if Added(Section.NOTE, i) in made.parts]
    assert sent == list(range(sent[0], 50))
    assert (len(made.extras), kept(made)) == (50, [NEWEST])


def test_recall_offers_only_the_best_few():
    notes = ["Likes tea.", *(f"A code{' and so on' * i}" for i in range(5))]
    made = prompt(notes=notes, memory="recall")
    assert list(made.extra) == [Added(Section.NOTE, 1 + i) for i in range(MOST_RECALLED)]
    assert prompt(notes=notes).extras == ()
