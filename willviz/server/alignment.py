"""Lays a request against its conversation so far: one history, of which the request sent a part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from willviz.core.blocks import Block
from willviz.core.prompt.app_cut import AppCut
from willviz.core.prompt.prompt import Extra, Replacement, Withheld
from willviz.core.prompt.source import Added, Section, section_of
from willviz.server.summary_wording import is_summary
from willviz.why.facts import sentences


@dataclass(frozen=True)
class Conversation:
    """All that has been said up to one request, and what that request left out."""

    system: Block | None
    history: tuple[Block, ...]
    cut: AppCut = field(default_factory=AppCut)


def said(block: Block) -> tuple[str, str]:
    """Blocks that agree in this are the same message. Apps trim the replies that they send back."""
    return block.role, block.text.strip()


def continued(
    earlier: Conversation, system: Block | None, sent: Sequence[Block], request: int
) -> Conversation:
    """The conversation with a request's messages in it, each in the order in which it was sent."""
    return _Alignment(earlier, system, sent, request).result()


class _Alignment:
    def __init__(
        self, earlier: Conversation, system: Block | None, sent: Sequence[Block], request: int
    ) -> None:
        self._earlier, self._system, self._sent, self._request = earlier, system, sent, request
        self._was_withheld = {each.source: each for each in earlier.cut.withheld}
        self._history: list[Block] = []
        self._withheld: list[Withheld] = []
        self._stand_ins: Sequence[Block] = ()  # for the oldest turns
        gained = _missing_from(system, [earlier.system]) if system else None
        self._system_sums_up = bool(gained and any(map(is_summary, sentences(gained.text))))

    def result(self) -> Conversation:
        known, sent = self._earlier.history, self._sent
        old = new = 0
        for old_at, new_at in _matches(known, sent):
            self._fill_gap(range(old, old_at), sent[new:new_at], leads=new == 0)
            self._history.append(sent[new_at])
            old, new = old_at + 1, new_at + 1
        self._finish(range(old, len(known)), sent[new:])
        extras = [
            Extra(Added(Section.SUMMARY, number), _labelled(block))
            for number, block in enumerate(self._stand_ins, 1)
        ]
        for section, block, request in self._retired():
            source = Added(section, 1 + sum(section_of(e.source) == section for e in extras))
            extras.append(Extra(source, block))
            self._withheld.append(Withheld(source, request))
        cut = AppCut(tuple(self._withheld), tuple(sorted(extras, key=lambda e: e.source)))
        return Conversation(self._system, tuple(self._history), cut)

    def _fill_gap(self, gone: range, put: Sequence[Block], leads: bool) -> None:
        """Between two messages that are still sent, or before the first."""
        known = self._earlier.history
        lost = [known[source] for source in gone if source not in self._was_withheld]
        sums_up = any(is_summary(block.text) for block in put)
        roles = [[block.role for block in blocks] for blocks in (lost, put)]
        # A system block that changes is the app's own context, and stands in for no turn.
        rewrites = bool(put) and (
            roles[0] == roles[1] or roles[0][:1] == ["system"] == roles[1][:1]
        )
        if rewrites and not (sums_up and not any(is_summary(block.text) for block in lost)):
            self._withhold(gone, "", put)
        else:
            self._withhold(gone, "summary" if sums_up else "text" if put else "")
            if leads and gone and (lost or sums_up or self._earlier.cut.sent):
                self._stand_ins, put = put, ()
        self._history += put

    def _finish(self, rest: range, new: Sequence[Block]) -> None:
        """The turns after the last one that is still sent were dropped, or else taken back.

        A user who edits a message, or asks again, takes them back, and that starts a branch.
        """
        known, leads = self._earlier.history, not self._history
        summaries = [at for at, block in enumerate(new[:-1]) if is_summary(block.text)]
        if leads and summaries:
            stop = summaries[0] + 1
            stop += new[stop].role == "assistant" and stop < len(new) - 1  # it acknowledges that
            self._stand_ins, new = new[:stop], new[stop:]
        around = [block.role for block in (*self._history[-1:], *new[:1])]
        skips_the_reply = (
            bool(rest and new) and known[rest[0]].role == "assistant" and "assistant" not in around
        )
        has_summary = bool(summaries) and (leads or new[summaries[0]].role != "assistant")
        if leads or skips_the_reply or (has_summary and len(rest) > 1):
            sums_up = has_summary or (leads and is_summary(new[-1].text))
            self._withhold(rest, "summary" if sums_up else "")
        self._history += new

    def _withhold(self, gone: range, by: Replacement, versions: Sequence[Block] = ()) -> None:
        """`versions` are the same messages, rewritten."""
        by = by or ("summary" if self._system_sums_up else "")
        for source in gone:
            block, place = self._earlier.history[source], len(self._history)
            since = self._was_withheld.get(source)
            if not since and any(block.text.strip() in version.text for version in versions):
                continue  # nothing of it is lost
            if not since and versions and (block.role, block.kind) == ("user", "message"):
                # As a message of its own, it would count as one more turn.
                block = replace(block, kind="attachment", name="an earlier version")
            self._history.append(block)
            self._withheld.append(
                since._replace(source=place) if since else Withheld(place, self._request, by)
            )

    def _retired(self) -> Iterator[tuple[Section, Block, int]]:
        """What earlier system prompts and summaries said, and this request doesn't."""
        earlier = self._earlier
        candidates = [
            (section_of(source), block, since.request if since else self._request)
            for source, block, *_ in earlier.cut.extras
            for since in [self._was_withheld.get(source)]
        ]
        candidates += [(Section.SYSTEM, earlier.system, self._request)] if earlier.system else []
        now = [self._system, *self._stand_ins, *(b for b in self._sent if b.role == "system")]
        for section, block, request in candidates:
            if lost := _missing_from(block, now):
                yield section, lost, request


def _matches(known: Sequence[Block], sent: Sequence[Block]) -> list[tuple[int, int]]:
    """The places of each message that both have. Of equal messages, apps keep the newest."""
    was, now = list(map(said, known)), list(map(said, sent))
    if now[: len(was)] == was:
        return [(at, at) for at in range(len(was))]
    runs = SequenceMatcher(None, was[::-1], now[::-1], autojunk=False).get_matching_blocks()
    return sorted(
        (len(was) - 1 - old - step, len(now) - 1 - new - step)
        for old, new, size in runs
        for step in range(size)
    )


def _missing_from(block: Block, others: Sequence[Block | None]) -> Block | None:
    """The block with only those of its sentences that none of the others has."""
    texts = [other.text for other in others if other]
    if any(block.text in text for text in texts):
        return None
    every, held = sentences(block.text), {each for text in texts for each in sentences(text)}
    lost = [sentence for sentence in every if sentence not in held]
    if not lost:
        return None
    return block if lost == every else replace(block, text=" ".join(lost))


def _labelled(block: Block) -> Block:
    return replace(block, origin="summary") if is_summary(block.text) else block
