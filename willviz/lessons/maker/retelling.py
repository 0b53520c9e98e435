"""Does again, with a lesson's acts, what a teacher did in a chat, and notes what each showed."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from willviz.app.actions.navigation import Drag
from willviz.app.actions.options import cache_for, ceiling_for
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why import scheduler
from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr, tr_count
from willviz.core.settings import Settings
from willviz.lessons.format.lesson import Act
from willviz.lessons.maker import scripting
from willviz.lessons.maker.chat_replay import ChatReplay, Cue, empty_message
from willviz.lessons.maker.material import Material
from willviz.lessons.maker.measured import answers_at_cuts
from willviz.lessons.maker.outline import Question, TeacherAnswer, Written
from willviz.lessons.maker.scripting import act
from willviz.lessons.player import acts
from willviz.lessons.player.scenes import SETTINGS, Return, take_effect
from willviz.lessons.player.script_runner import Script
from willviz.lessons.rehearsal.check import Run, RunProgress
from willviz.why.findings import Verdict
from willviz.why.spans import spans_of
from willviz.worker.engine_start import Opener
from willviz.worker.process import Deliver, Link
from willviz.worker.protocol import Setup
from willviz.worker.replay.on_demand import OnDemand
from willviz.worker.replay.recording import ModelRecording, RecordedAnswer

MomentKind = Literal[
    "turn", "cut", "again", "forced", "filler", "written", "why", "verdict", "curve"
]
MomentKey = tuple[int, str]  # a node of the chat, and which of its steps

MOST_CUTS = 24  # that are answered just so that the slider works with no model
_TOO_MANY_CUTS = Later(
    "A question is recorded only at your budgets, as it has over {most} prompts."
)
_NO_MODEL_FOR_CUTS = Later(
    "A question is recorded only at your budgets, because the model isn't here."
)


@dataclass(frozen=True)
class Moment:
    """What one step does, and the app before and after."""

    key: MomentKey
    kind: MomentKind
    prepare: tuple[Act, ...]
    do: tuple[Act, ...]
    before: State
    after: State
    fact: str = ""  # that its question is about, where the teacher or a verdict said so
    record_cuts: bool = False


def _with(state: State, script: Iterable[Act]) -> State:
    """The state after acts that wait for nothing from the engine."""
    for each in script:
        for action in acts.actions(each, {}, partial(lambda state: state, state)):
            state = action.apply(state)
    return state


class Retelling(Run):
    """The chat's own calls and findings answer. The live model is asked only for what they lack."""

    def __init__(
        self,
        material: Material,
        opener: Opener,
        tell: Callable[[RunProgress], None],
        removed: Collection[MomentKey],
        earlier: ModelRecording | None,
    ) -> None:
        """`earlier` holds what the model has already been asked for this lesson."""
        super().__init__(material.live or Setup(""), opener, tell)
        self._material, self._chat_had, self._removed = material, material.document.chat, removed
        self._cue, self._earlier = Cue(self._chat_had), earlier
        self._prepared: list[Act] = []
        self._nodes: dict[int, int] = {}  # the lesson's node for each of the chat's
        self._explaining = False
        self.moments: list[Moment] = []
        self.remarks: list[str] = []
        self.spare: list[RecordedAnswer] = []  # at cuts that the window answered by itself
        self._asked_again = 0
        self._controller.session.connect = lambda setup, deliver: self._recorder.tap(
            "", partial(self._link, setup), deliver
        )

    def run(self) -> None:
        self._play(self._everything())

    @property
    def _state(self) -> State:
        return self._controller.state

    def _link(self, setup: Setup, deliver: Deliver) -> Link:
        material, spawn = self._material, partial(self._controller.session.spawn, setup)
        writer, document = material.writer, material.document
        if writer is None or material.anew:
            return spawn(deliver)
        counted = document.model and document.model.fingerprint == writer.fingerprint
        if not (counted or material.live):
            raise Refusal(
                tr("{model} wrote this chat. Load it to make a lesson.", model=writer.name)
            )
        counts = document.token_counts
        parts = tuple(counts.parts.values()) if counted else ()
        parts += empty_message(parts)
        known = self._earlier or ModelRecording("", writer, counts.frame)
        findings = {**material.findings, **known.findings}
        parts = (*known.parts, *parts)
        known = ModelRecording("", writer, counts.frame, parts, known.answers, findings)
        behind = partial(OnDemand, spawn) if material.live else None
        return ChatReplay(self._cue, known, setup.context, deliver, behind)

    def _do(self, *script: Act) -> Script:
        for each in script:
            for action in acts.actions(each, {}, lambda: self._state):
                yield from take_effect(self._controller, action)

    def _prepare(self, *script: Act) -> Script:
        self._prepared += script
        yield from self._do(*script)

    def _note(
        self, key: MomentKey, kind: MomentKind, do: Iterable[Act], before: State, fact: str = ""
    ) -> None:
        moment = Moment(key, kind, (*self._prepared,), (*do,), before, self._state, fact)
        self.moments.append(moment)
        self._prepared = []

    def _everything(self) -> Script:
        parts = self._material.parts
        questions = [part for part in parts if isinstance(part, Question)]
        calls = [answer.calls[0] for question in questions for answer in question.answers]
        settings = calls[0].settings if calls else self._material.document.settings
        ceiling = max((ceiling_for(c.settings.budget) for c in calls), default=0)
        blank = State(self._state.engine, settings=SETTINGS)
        yield from take_effect(self._controller, Return(blank, self._setup, restart=True))
        if (ceiling := ceiling or cache_for(settings.budget)) != self._state.ceiling:
            yield from self._prepare(act("ceiling", ceiling))
        for index, part in enumerate(parts):
            self._tell(RunProgress(index, len(parts), tr("Going through the chat")))
            if isinstance(part, Question):
                yield from self._question(part, is_last=part is questions[-1])
                continue
            if index == 0:
                yield from self._settle(replace(settings, budget=min(settings.budget, ceiling)))
            yield from self._written(part)
        self._remark_on_replies(parts)
        for block in self._material.attached:
            self.remarks.append(
                tr("The lesson holds all of the text of {document}.", document=block.name)
            )

    def _settle(self, settings: Settings) -> Script:
        yield from self._prepare(*scripting.settings(self._state.settings, settings))

    def _close_why(self) -> Script:
        """A fact that stayed watched would be measured at every later turn."""
        if self._explaining:
            self._explaining = False
            yield from self._prepare(act("watch", False))

    def _pair_up(self, nodes: Iterable[int], first: int) -> None:
        self._nodes |= zip(nodes, range(first, len(self._state.chat.nodes)), strict=False)

    def _written(self, part: Written) -> Script:
        yield from self._close_why()
        blocks, before = [self._chat_had.nodes[node].block for node in part.nodes], self._state
        is_filler = all(block.origin == "filler" for block in blocks) and len(blocks) > 1
        do, grow = [scripting.add(blocks)], scripting.grow(len(blocks) // 2)
        if is_filler and _with(before, grow).chat.history == (*before.chat.history, *blocks):
            do = grow
        # An import can come with blocks that its app never sent. Other marks are set by a call's.
        nodes = enumerate((self._chat_had.nodes[n] for n in part.nodes), len(before.chat.path))
        marks = {
            at: node.mark for at, node in nodes if node.mark and node.block.origin == "imported"
        }
        do += scripting.marks(before.chat.marks, before.chat.marks | marks)
        yield from self._do(*do)
        self._pair_up(part.nodes, len(before.chat.nodes))
        self._note((part.nodes[0], ""), "filler" if is_filler else "written", do, before)

    def _question(self, question: Question, is_last: bool) -> Script:
        first, new = len(self.moments), question.nodes
        builds_on_others = any(answer.forced_from for answer in question.answers)
        for answer in question.answers:
            node, whys = answer.nodes[0], self._material.verdicts.get(answer.nodes[-1], {})
            steps = [(node, ""), *((node, kind) for kind in whys)]
            unwanted = all(key in self._removed for key in steps)
            if unwanted and node != question.kept and not builds_on_others:
                continue
            yield from self._answer(answer, new)
            new = ()
            for kind, asked in whys.items():
                yield from self._why((node, kind), kind, asked, answer.calls[-1])
        if len(self.moments) > first:
            self._measure_cuts(first, is_last)
        if (kept := self._nodes.get(question.kept)) is not None:
            yield from self._choose(kept)

    def _turn_to(self, parent: int) -> list[Act]:
        """A turn with tools has several calls, and the question may be that of an earlier one."""
        chat = self._state.chat
        parents = [chat.node_before(turn.asked) for turn in chat.turns]
        return [act("turn", parents.index(parent) + 1)] if parent in parents[:-1] else []

    def _choose(self, node: int) -> Script:
        if node not in (chat := self._state.chat).path:
            yield from self._close_why()
            choice = act("answer", chat.siblings(node).index(node) + 1)
            yield from self._prepare(*self._turn_to(chat.nodes[node].parent), choice)

    def _set_the_scene(self, call: Call, node: int, budget: int) -> Script:
        yield from self._settle(replace(call.settings, budget=budget))
        state, had = self._state, self._chat_had.at(node).path
        places = {node: source for source, node in enumerate(state.chat.path)}
        marked = ((self._nodes.get(had[source]), mark) for source, mark in call.prompt.marks)
        marks = {places[node]: mark for node, mark in marked if node in places}
        yield from self._prepare(*scripting.marks(state.chat.marks, marks))
        if call.settings.memory != "off":
            notes = [note.text for note in state.notes]
            yield from self._prepare(*scripting.notes(notes, self._material.notes_for(call)))

    def _answer(self, answer: TeacherAnswer, new: tuple[int, ...]) -> Script:
        yield from self._close_why()
        node, call = answer.nodes[0], answer.calls[0]
        blocks = [self._chat_had.nodes[each].block for each in new]
        kind: MomentKind = "turn" if new else "cut" if call.cause == "what_if" else "again"
        drags = kind == "cut" and not call.start
        if answer.forced_from:
            yield from self._choose(self._nodes[answer.forced_from[0]])
        budget = self._state.settings.budget if drags else call.settings.budget
        yield from self._set_the_scene(call, node, budget)
        ask = act("start", call.start) if call.start else act("again")
        parent = self._nodes.get(self._chat_had.nodes[node].parent, -1)
        before, do = self._state, [] if new else self._turn_to(parent)
        if answer.forced_from:
            kind, rank = "forced", answer.forced_from[1]
            do += [act("token", call.inherited + 1), act("force", rank)]
        elif scripting.can_say(blocks) and not call.start:
            yield from self._do(act("type", blocks[0].text))
            before, do = self._state, [act("say", blocks[0].text)]
        elif new:
            do = [scripting.add(blocks), ask]
        else:
            do.append(act("budget", call.settings.budget) if drags else ask)
        self._cue.answer, self._cue.played = answer, False
        yield from self._do(*do)
        if len(self._state.chat.nodes) == len(before.chat.nodes):  # the drag found an old answer
            do.append(ask)
            yield from self._do(ask)
        self._asked_again += not self._cue.played
        self._cue.answer = None
        self._pair_up((*new, *answer.nodes), len(before.chat.nodes))
        self._note((node, ""), kind, do, before)

    def _why(self, key: MomentKey, kind: MomentKind, asked: Verdict, call: Call) -> Script:
        yield from self._close_why()
        before, do = self._state, [act("why")]
        if asked.stem:
            do = [_watch(asked.fact, asked.stem.text, curve=False), act("explain")]
        self._cue.verdict = (asked, call) if asked in self._material.findings.values() else None
        try:
            yield from self._do(*do)
            remark = _against(asked, resolve(self._state).verdict)
        except Refusal as refusal:
            remark = tr("A verdict is left out: {reason}", reason=str(refusal))
        self._cue.verdict = None
        if remark:
            if not self._material.live:
                remark = tr("A verdict is left out: it takes the model to measure it.")
            self.remarks.append(remark)
            yield from self._do(act("watch", False))
            return
        self._explaining = True
        self._note(key, kind, do, before, self._state.why.fact)

    def _measure_cuts(self, first: int, is_last: bool) -> None:
        """Gives a question's last steps the teacher's curve, and a slider that needs no model."""
        moments, material = self.moments, self._material
        at = max(i for i in range(first, len(moments)) if not moments[i].key[1])
        has_cut = any(moment.kind == "cut" for moment in moments[first:])
        fact, stem = material.watched if is_last else ("", "")
        if not (fact and material.may_name(fact)):
            fact, stem = _proved(moments[first:])
        watch = _watch(fact, stem, curve=True)

        def watching(state: State) -> State:
            findings = {**material.findings, **state.why.findings}
            return _with(replace(state, why=replace(state.why, findings=findings)), [watch])

        end = moments[-1].after
        spans = spans_of(resolve(end).of_chat.fitter, end.ceiling)
        can_ask = material.live is not None and len(spans) <= MOST_CUTS
        has_curve = bool(fact) and (can_ask or not scheduler.busy(watching(end)))
        # The window's curve has an answer at each point. A saved chat's has only the figures.
        tried = (resolve(Drag(s.high).apply(watching(end) if has_curve else end)) for s in spans)
        records = can_ask or all(display.answer for display in tried)
        if not records and (has_cut or fact):
            self.remarks.append(
                _TOO_MANY_CUTS(most=MOST_CUTS) if material.live else _NO_MODEL_FOR_CUTS()
            )
        if records:
            self.spare += answers_at_cuts(end, spans, material.spare_calls)
        if not has_curve:
            moments[at] = replace(moments[at], record_cuts=records and (has_cut or is_last))
            return
        at = next((i for i in range(at, len(moments)) if moments[i].kind in ("cut", "why")), -1)
        if at < 0:
            at = len(moments)
            moments.append(Moment((moments[-1].key[0], "curve"), "curve", (), (), end, end))
        for index in range(first, len(moments)):
            moment = replace(moments[index], fact=moments[index].fact or fact)
            if index >= at and moment.kind != "verdict":
                # Its `prepare` may have stopped the watching that an earlier step began.
                begins = index == at or bool(moment.prepare)
                before = moment.before if begins else watching(moment.before)
                moment = replace(moment, before=before, after=watching(moment.after))
                do = (*moment.do, watch) if begins else moment.do
                moment = replace(moment, do=do, record_cuts=records)
            moments[index] = moment
        self._explaining = True

    def _remark_on_replies(self, parts: list[Written | Question]) -> None:
        nodes = (self._chat_had.nodes[node] for part in parts for node in part.nodes)
        if unplayed := sum(node.call is not None for node in nodes):
            self.remarks.append(
                tr_count(
                    "The lesson has only the text of {count:,} call: one that was stopped or"
                    " edited, or made by another model or for another app, can't be played.",
                    "The lesson has only the text of {count:,} calls: one that was stopped or"
                    " edited, or made by another model or for another app, can't be played.",
                    unplayed,
                )
            )
        told = {node for part in parts for node in part.nodes}
        told.update(n for p in parts if isinstance(p, Question) for a in p.answers for n in a.nodes)
        if withheld := sum(map(self._material.withholds, set(self._chat_had.path) - told)):
            self.remarks.append(
                tr_count(
                    "The lesson leaves out {count:,} block that the model wrote after it was"
                    " sent your private notes, and that can't be asked for again.",
                    "The lesson leaves out {count:,} blocks that the model wrote after it was"
                    " sent your private notes, and that can't be asked for again.",
                    withheld,
                )
            )
        if self._asked_again:
            caution = tr("So a reply may differ from the one that you saw.")
            self.remarks.append(
                sentences(_answered_again(self._material, self._asked_again), caution)
            )


def _answered_again(material: Material, questions: int) -> str:
    if material.anew:
        return tr_count(
            "{count:,} question had to be answered again by this model.",
            "{count:,} questions had to be answered again by this model.",
            questions,
        )
    if material.withholds_notes:
        return tr_count(
            "{count:,} question had to be answered again without your private notes.",
            "{count:,} questions had to be answered again without your private notes.",
            questions,
        )
    return tr_count(
        "{count:,} question had to be answered again for the lesson.",
        "{count:,} questions had to be answered again for the lesson.",
        questions,
    )


def _against(asked: Verdict, found: Verdict | None) -> str:
    """Says why the lesson's verdict can't stand for the teacher's, if it can't."""
    if found is None:
        return tr("A verdict is left out: it couldn't be measured.")
    if asked.fact and found.outcome != asked.outcome:
        return tr(
            "A verdict is left out: a lesson looks only for a fact's very words, and finds"
            " otherwise."
        )
    return ""


def _watch(fact: str, stem: str, curve: bool) -> Act:
    return act("watch", {"fact": fact, "stem": stem, "curve": curve})


def _proved(moments: list[Moment]) -> tuple[str, str]:
    """The fact and stem whose curve the newest verdict began."""
    for moment in reversed(moments):
        if moment.fact:
            found = resolve(moment.after).verdict
            proof = found.sent if found and not found.fact else None
            return moment.fact, proof.stem.rstrip(" ") if proof else moment.after.why.stem or ""
    return "", ""
