"""Has the engine count each block once, so that trying another budget takes only addition."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.token_counts import TokenCounts
from willviz.session.operation import Crashed, Operation, Submit, ignore
from willviz.worker import protocol as m

BLOCKS_AT_ONCE = 200


class BlockCounter:
    """The counts of one chat, by one process, on one day."""

    def __init__(self, submit: Submit, subject: object = None, day: str = "") -> None:
        self._submit, self.subject, self.day = submit, subject, day
        self.counts = TokenCounts()
        self.refusal: Refusal | None = None  # why some block has no count
        self.counted: Callable[[], object] = ignore
        self.refused: Callable[[Refusal], object] = ignore
        self._asked: set[Block] = set()
        self._owed: list[Operation[m.Count]] = []
        self._draft: Operation[m.Count] | None = None
        self._version: object = None
        self._rest: Iterator[Block] = iter(())

    def count(
        self, blocks: Iterable[Block], on_all_cores: bool = False
    ) -> list[Operation[m.Count]]:
        """Asks for those that it hasn't asked for yet. Returns every request that is still owed."""
        new = [block for block in dict.fromkeys(blocks) if block not in self._asked]
        self._asked.update(new)
        self._owed = [operation for operation in self._owed if operation.running]
        for start in range(0, len(new), BLOCKS_AT_ONCE):
            order = m.Count(tuple(new[start : start + BLOCKS_AT_ONCE]), self.day, on_all_cores)
            self._owed.append(self._submit(order, self._add, self._ended))
        return self._owed

    def next_of(self, version: object, blocks: Callable[[], Iterable[Block]]) -> list[Block]:
        """The next few to count of a chat. Going through all of a long one would stall a window.

        It starts again from the first whenever `version` changes.
        """
        if version != self._version:
            self._version = version
            self._rest = (block for block in blocks() if block not in self._asked)
        return list(islice(self._rest, 2 * BLOCKS_AT_ONCE))

    def count_draft(self, text: str, then: Callable[[Part], object]) -> None:
        """A message that is being typed is counted a version at a time, and none is kept."""
        blocks, last = (Block("user", text),), self._draft
        if not (last and (last.running or last.order.blocks == blocks)):
            order = m.Count(blocks, self.day)
            self._draft = self._submit(order, lambda counted: then(counted.parts[0]), self._ended)

    def cancel(self) -> None:
        for operation in filter(None, [*self._owed, self._draft]):
            operation.cancel()

    def _add(self, counted: m.Counted) -> None:
        self.counts = TokenCounts(counted.frame, self.counts.parts).including(counted.parts)
        self.counted()

    def _ended(self, refusal: Refusal | None) -> None:
        if refusal and not isinstance(refusal, Crashed):
            self.refusal = refusal
            self.refused(refusal)
