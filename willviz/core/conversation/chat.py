"""A chat is a tree of blocks, and the branch in view. Each block is stored once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from willviz.core.blocks import Block, Landmarks, Mark
from willviz.core.caching import cached_on_first
from willviz.core.calls import Call
from willviz.core.notes import Note
from willviz.core.prompt.app_cut import AppCut
from willviz.core.prompt.extras import ExtraInputs, notes_offered
from willviz.core.prompt.prompt import CachingValue
from willviz.core.prompt.source import SUMMARY

ROOT = -1


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    parent: int  # an earlier node, or ROOT
    block: Block
    call: Call | None = None  # the call that wrote the block, if a model did
    mark: Mark = ""
    # Of a request to the server that ended in this block, and has no call to record its cut.
    refused: AppCut | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Node, (self.parent, self.block, self.call, self.mark, self.refused)  # see Block


@dataclass(frozen=True, slots=True)
class Turn:
    """An exchange, or one of its several calls to the model, as indexes into a chat's history."""

    start: int  # of the exchange
    first: int  # of the blocks that are new since the call before
    asked: int  # the model is given history[:asked]
    answered: bool  # whether history[asked] is its reply

    @property
    def stop(self) -> int:
        return self.asked + self.answered


@dataclass(frozen=True, eq=False)
class Chat(CachingValue):
    nodes: tuple[Node, ...] = ()
    head: int = ROOT

    @cached_property
    def path(self) -> tuple[int, ...]:
        """The nodes from the first block to the head."""
        path, node = [], self.head
        while node != ROOT:
            path.append(node)
            node = self.nodes[node].parent
        return tuple(reversed(path))

    @cached_property
    def history(self) -> tuple[Block, ...]:
        return tuple(self.nodes[node].block for node in self.path)

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks.of(self.history)

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        history = self.history
        starts = self.landmarks.starts
        turns = []
        for start, stop in zip(starts, [*starts[1:], len(history)], strict=False):
            first = start
            for source in range(start + 1, stop - 1):
                if self.nodes[self.path[source]].call:
                    turns.append(Turn(start, first, source, True))
                    first = source + 1
            answered = history[stop - 1].role == "assistant"
            turns.append(Turn(start, first, stop - answered, answered))
        return tuple(turns)

    @cached_property
    def marks(self) -> dict[int, Mark]:
        marks = (self.nodes[node].mark for node in self.path)
        return {source: mark for source, mark in enumerate(marks) if mark}

    @cached_property
    def summaries(self) -> dict[int, Block]:
        """The summaries already written of this branch, by where each one's part of it ends."""
        on_path, found = set(self.path), {}
        for node in self.nodes:
            if node.call and node.parent in on_path and SUMMARY in node.call.prompt.extra:
                prompt = node.call.prompt
                then = _left_out(prompt.marks, prompt.covers)
                if then == _left_out(self.marks.items(), prompt.covers):
                    found[prompt.covers] = prompt.extra[SUMMARY].block
        return found

    @cached_property
    def app_cuts(self) -> dict[int, AppCut]:
        """What another app left out of each call of this branch, by the length of its history."""
        if not any(n.refused or (n.call and n.call.prompt.withheld) for n in self.nodes):
            return {}
        answers = ((len(self.path), node) for node in self.children.get(self.head, ()))
        calls = (
            (asked, self.nodes[node].call) for asked, node in (*enumerate(self.path), *answers)
        )
        cuts = {asked: AppCut.of(call.prompt) for asked, call in calls if call}
        for asked, node in enumerate(self.path, 1):
            refused = self.nodes[node].refused
            if refused is not None and (node == self.head or asked not in cuts):
                cuts[asked] = refused
        return cuts

    @cached_property
    def notes(self) -> frozenset[str]:
        """The words of every note that one of its calls was offered, on any branch."""
        prompts = (node.call.prompt for node in self.nodes if node.call)
        return frozenset(note for prompt in prompts for note in notes_offered(prompt))

    @cached_on_first
    def extra_inputs(self, notes: tuple[Note, ...] = (), native_tools: bool = False) -> ExtraInputs:
        """What a prompt for this branch is built from, besides its history."""
        return ExtraInputs(self.marks, notes, self.summaries, native_tools, self.app_cuts)

    def marked(self, source: int, mark: Mark) -> "Chat":
        """A tool's call and its result are marked together, so that they are never parted."""
        history = self.history
        start, stop = source, source + 1

        def tied(before: int) -> bool:
            a, b = history[before], history[before + 1]
            return b.role == "tool" or (a.kind == b.kind == "tool_call")

        while start > 0 and tied(start - 1):
            start -= 1
        while stop < len(history) and tied(stop - 1):
            stop += 1
        nodes = list(self.nodes)
        for node in self.path[start:stop]:
            nodes[node] = replace(nodes[node], mark=mark)
        return Chat(tuple(nodes), self.head)

    @cached_property
    def children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for index, node in enumerate(self.nodes):
            children.setdefault(node.parent, []).append(index)
        return children

    def node_before(self, source: int) -> int:
        """The node that a block at this place in the history hangs from."""
        return self.path[source - 1] if source else ROOT

    def siblings(self, node: int) -> list[int]:
        """The node and its alternatives, oldest first."""
        return self.children[self.nodes[node].parent]

    def add(self, parent: int, block: Block, call: Call | None = None) -> "Chat":
        return Chat((*self.nodes, Node(parent, block, call)), len(self.nodes))

    def answered(self, call: Call, result: Block | None = None) -> "Chat":
        """With what a finished call wrote, and its tool's result. A summary is no part of it."""
        if not call.steps or call.cause == "summary":
            return self
        chat = self.add(self.head, call.block, call)
        return chat.extend([result]) if result else chat

    def refusing(self, cut: AppCut | None) -> "Chat":
        """With the cut of a request that ended at the head and wasn't answered, or with none."""
        if self.head == ROOT or self.nodes[self.head].refused == cut:
            return self
        nodes = list(self.nodes)
        nodes[self.head] = replace(nodes[self.head], refused=cut)
        return Chat(tuple(nodes), self.head)

    def extend(self, blocks: Iterable[Block]) -> "Chat":
        nodes, head = list(self.nodes), self.head
        for block in blocks:
            nodes.append(Node(head, block))
            head = len(nodes) - 1
        return Chat(tuple(nodes), head)

    def reaching(self, history: Sequence[Block]) -> "Chat":
        """With this history in view. It follows the blocks that are there, and adds the rest."""
        head = ROOT
        for index, block in enumerate(history):
            same = [node for node in self.children.get(head, []) if self.nodes[node].block == block]
            if not same:
                return self.at(head).extend(history[index:])
            head = same[-1]
        return self.at(head)

    def retract(self, count: int) -> "Chat":
        """Moves the head back, and deletes the blocks passed unless something was added later."""
        nodes, head = list(self.nodes), self.head
        for _ in range(count):
            parent = nodes[head].parent
            if head == len(nodes) - 1:
                nodes.pop()
            head = parent
        return Chat(tuple(nodes), head)

    def at(self, node: int) -> "Chat":
        return self if node == self.head else replace(self, head=node)

    def through(self, node: int) -> "Chat":
        """The chat with the branch that passes a node in view, as far as it last grew."""
        below, newest = {node}, node
        for index in range(node + 1, len(self.nodes)):
            if self.nodes[index].parent in below:
                below.add(index)
                newest = index
        return self.at(newest)


def _left_out(marks: Iterable[tuple[int, Mark]], stop: int) -> set[int]:
    return {source for source, mark in marks if mark == "left_out" and source < stop}


def split_system(blocks: Iterable[Block]) -> tuple[Block | None, tuple[Block, ...]]:
    """A conversation's own system prompt, if one leads it, and the rest."""
    rest = tuple(blocks)
    if rest and rest[0].role == "system" and rest[0].kind == "message":
        return rest[0], rest[1:]
    return None, rest
