"""Finds the branch that was on screen in a tree of messages."""

from collections.abc import Mapping

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers.draft import OTHER_BRANCHES, Draft
from willviz.formats.importers.fields import Fields, as_time


def active_branch(
    draft: Draft, messages: Mapping[str, Fields], parents: Mapping[str, str], leaf: str, time: str
) -> list[Fields]:
    """The messages from the root down to `leaf`, or else to the leaf whose `time` is the latest.

    Both tables go by id. A root's parent is "", and a node of the tree needn't hold a message.
    """
    _refuse_loops(parents)
    missing = tr("links to messages that are not in the file")
    if leaf not in parents:
        draft.skip(missing, bool(leaf))
        inner = set(parents.values())
        # Reversed, so that the later one in the file wins a tie.
        leaves = [node for node in reversed(list(parents)) if node not in inner]
        leaf = max(
            leaves, key=lambda node: as_time(messages.get(node, {}).get(time)) or 0, default=""
        )
    branch = []
    while leaf in parents:
        if leaf in messages:
            branch.append(messages[leaf])
        leaf = parents[leaf]
    draft.skip(missing, bool(leaf))
    draft.skip(OTHER_BRANCHES(), len(messages) - len(branch))
    return branch[::-1]


def _refuse_loops(parents: Mapping[str, str]) -> None:
    reached_from: dict[str, str] = {}
    for start in parents:
        node = start
        while node in parents and node not in reached_from:
            reached_from[node] = start
            node = parents[node]
            if reached_from.get(node) == start:
                raise Refusal(
                    tr(
                        "its messages form a loop: {message} comes after itself",
                        message=repr(node[:40]),
                    )
                )
