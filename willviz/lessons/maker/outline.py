"""What happened in a chat, in the order in which a lesson shows it.

It follows the branch in view, and takes in the other answers to each question on that branch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.settings import ClientRules


@dataclass(frozen=True)
class Written:
    """An exchange with no call that can be played, or a run of filler."""

    nodes: tuple[int, ...]


@dataclass(frozen=True)
class TeacherAnswer:
    nodes: tuple[int, ...]  # a reply, or tool calls with their results and then the reply
    calls: tuple[Call, ...]
    forced_from: tuple[int, int] | None = None  # the answer that it branches from, and the rank


@dataclass(frozen=True)
class Question:
    nodes: tuple[int, ...]  # the blocks that are new since the last reply
    answers: tuple[TeacherAnswer, ...]  # oldest first
    kept: int  # the answer that the chat goes on from


def outline(chat: Chat, fingerprint: str) -> Iterator[Written | Question]:
    """Only the calls of the model with this fingerprint are played."""
    starts, played = set(chat.landmarks.starts[1:]), set[int]()
    exchanges: list[list[int]] = [[]]
    for source, node in enumerate(chat.path):
        if source in starts:
            exchanges.append([])
        answers = tuple(a for a in _answers(chat, node, fingerprint) if a.nodes[0] not in played)
        if node not in played and not _can_follow(chat, source, fingerprint):
            exchanges[-1].append(node)
        elif answers:
            yield from _written(chat, exchanges[:-1])
            yield Question(tuple(exchanges[-1]), answers, node)
            played.update(each for answer in answers for each in answer.nodes)
            exchanges = [[]]
    yield from _written(chat, exchanges)


def _written(chat: Chat, exchanges: list[list[int]]) -> Iterator[Written]:
    def is_filler(nodes: list[int]) -> bool:
        return [chat.nodes[node].block.origin for node in nodes] == ["filler", "filler"]

    for filler, run in groupby(filter(None, exchanges), is_filler):
        groups = list(run)
        groups = [[node for nodes in groups for node in nodes]] if filler else groups
        yield from (Written(tuple(nodes)) for nodes in groups)


def _can_follow(chat: Chat, source: int, fingerprint: str) -> bool:
    """Whether playing the answer at this place leaves the chat on the branch in view."""
    node = chat.path[source]
    answer = next((a for a in _answers(chat, node, fingerprint) if a.nodes[0] == node), None)
    if answer is None:
        return False
    pairs = enumerate(zip(answer.nodes, chat.path[source:], strict=False))
    parting = next((at for at, (played, kept) in pairs if played != kept), None)
    return parting is None or _can_follow(chat, source + parting, fingerprint)


def _answers(chat: Chat, node: int, fingerprint: str) -> list[TeacherAnswer]:
    answers: list[TeacherAnswer] = []
    for sibling in chat.siblings(node):
        nodes = _to_the_reply(chat, sibling)
        calls = tuple(call for each in nodes if (call := chat.nodes[each].call))
        if not calls or not all(_is_playable(call, fingerprint) for call in calls):
            continue
        if calls[0].cause != "forced":
            answers.append(TeacherAnswer(nodes, calls))
        elif branch := _forced_from(calls[0], answers):
            answers.append(TeacherAnswer(nodes, calls, branch))
    return answers


def _is_playable(call: Call, fingerprint: str) -> bool:
    """No act stops a reply, or sets another app's rules for it."""
    plain = call.settings.client in (None, ClientRules())
    return plain and call.stop != "stopped" and call.model.fingerprint == fingerprint


def _to_the_reply(chat: Chat, node: int) -> tuple[int, ...]:
    """The nodes that one request added, from this one. There are none if it was cut short."""
    call = chat.nodes[node].call
    if call is None or call.stop != "tool_call":
        return (node,) if call else ()
    for result in chat.children.get(node, [])[:1]:
        for following in chat.children.get(result, [])[:1]:
            if chat.nodes[result].block.origin == "tool" and (
                rest := _to_the_reply(chat, following)
            ):
                return (node, result, *rest)
    return ()


def _forced_from(call: Call, earlier: list[TeacherAnswer]) -> tuple[int, int] | None:
    at = call.inherited
    for answer in reversed(earlier):
        other = answer.calls[0]
        if other.ids[: call.to_read] == call.ids[: call.to_read] and at < len(other.steps):
            ranks = {choice.id: rank for rank, choice in enumerate(other.steps[at].top, 1)}
            if rank := ranks.get(call.steps[at].chosen.id):
                return answer.nodes[0], rank
    return None
