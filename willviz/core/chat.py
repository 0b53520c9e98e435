"""A chat is a tree of blocks, and the branch in view. Each block is stored once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Call

ROOT = -1


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    parent: int  # an earlier node, or ROOT
    block: Block
    call: Call | None = None  # the call that wrote the block, if a model did


@dataclass(frozen=True, slots=True)
class Turn:
    """An exchange, as indexes into a chat's history."""

    start: int
    asked: int  # the model is given history[:asked]
    answered: bool  # whether history[asked] is its reply

    @property
    def stop(self) -> int:
        return self.asked + self.answered


@dataclass(frozen=True, eq=False)
class Chat:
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
    def turns(self) -> tuple[Turn, ...]:
        history = self.history
        starts = exchange_starts(history)
        turns = []
        for start, stop in zip(starts, [*starts[1:], len(history)], strict=False):
            answered = history[stop - 1].role == "assistant"
            turns.append(Turn(start, stop - answered, answered))
        return tuple(turns)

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

    def extend(self, blocks: Iterable[Block]) -> "Chat":
        nodes, head = list(self.nodes), self.head
        for block in blocks:
            nodes.append(Node(head, block))
            head = len(nodes) - 1
        return Chat(tuple(nodes), head)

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


def split_system(blocks: Iterable[Block]) -> tuple[Block | None, tuple[Block, ...]]:
    """A conversation's own system prompt, if one leads it, and the rest."""
    rest = tuple(blocks)
    if rest and rest[0].role == "system" and rest[0].kind == "message":
        return rest[0], rest[1:]
    return None, rest
