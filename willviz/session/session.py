"""A chat with a model, as Python calls. docs/reference/python.md is its manual."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, Unpack

from willviz.core.blocks import Block, Role, encodable
from willviz.core.calls import Call, Event
from willviz.core.conversation.costs import read_prices
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.prompt.fitter import Full, TooLong
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.formats import documents
from willviz.session import files, results
from willviz.session.blocking import BlockingConnection
from willviz.session.files import remarks
from willviz.session.options import AnyPath, Keywords, Options, checked
from willviz.session.questions import Notes, at_the_question, named_fact
from willviz.session.turns import TurnInProgress, answer_of, as_sent, dropped, progress_of, showable
from willviz.storage import filler, originals
from willviz.storage.models.catalog import NotDownloaded
from willviz.why.elsewhere import look_beyond_the_chat, needs_a_look
from willviz.worker import protocol as m
from willviz.worker.engine_start import Opener, open_llama
from willviz.worker.jobs import sparingly
from willviz.worker.mailbox import Post


class Session(BlockingConnection):
    """One chat, and the process that runs its model.

    A keyword given here is the default for every method. `notes` are the session's own, in place
    of the user's store; with "store", the model may also write to that store, as in a command.
    The window and the server give a `post`, and submit their orders without waiting.
    """

    def __init__(
        self,
        *,
        notes: Sequence[str] | Literal["store"] | None = None,
        post: Post | None = None,
        opener: Opener = open_llama,
        **defaults: Unpack[Keywords],
    ) -> None:
        super().__init__(post, opener)
        self._defaults, self._notes = Options().including(defaults), Notes(notes)
        self.last_reply: results.Reply | None = None  # even of a turn that was interrupted
        self._writer: Options | None = None  # of the last turn, whose blocks aren't all counted
        self.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the model. The chat stays, and a later call loads the model again."""
        self._end_any_turn()
        self.stop(wait=True)

    # The chat

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": block.role, "content": block.text} for block in self.document.chat.history]

    def clear(self) -> None:
        """Starts an empty chat."""
        self._take_up(Document(), None, "")

    def load(self, file: AnyPath, chat: int = 1) -> None:
        """Takes up any file that the commands take. `chat` picks one of its several."""
        opened = files.open_chat(path := Path(checked("file", file)), checked("chat", chat))
        self._take_up(opened.document, path, opened.digest)

    def adopt(self, document: Document) -> None:
        """Takes up a chat that this session's model wrote elsewhere, as the server's does."""
        self._take_up(document, None, "")
        self._writer = self._defaults

    def _take_up(self, document: Document, path: Path | None, digest: str) -> None:
        self._end_any_turn()
        own = document.settings
        self.document, self._path, self._digest = document, path, digest
        self._is_import = path is not None and not digest
        self._writer = None
        day = own.date or date.today().isoformat()
        self._brought = Settings(
            system=own.system, date=day, client=own.client, attachment=own.attachment
        )

    def add(self, text: str, role: Role = "user") -> None:
        """Adds a message without asking the model."""
        self._extend([Block(checked("role", role), checked("text", text))])

    def grow(self, turns: int = 8) -> None:
        """Adds prepared filler turns without asking the model."""
        self._extend(filler.following(self.document.chat.history, checked("turns", turns)))

    def _extend(self, blocks: Sequence[Block]) -> None:
        self._end_any_turn()
        self.document = replace(self.document, chat=self.document.chat.extend(blocks))

    def _chosen(self, keywords: Keywords) -> tuple[Options, Document]:
        """The options, and the chat under them: a file brings its prompt, date and document."""
        self._end_any_turn()
        options = self._defaults.including(keywords)
        return options, replace(self.document, settings=options.adjust(self._brought))

    def _request(self, document: Document, **more: Any) -> TurnRequest:
        chat, settings = document.chat, document.settings
        extra_inputs = chat.extra_inputs(self._notes.for_a_call(settings))
        return TurnRequest(chat.history, settings, extra_inputs=extra_inputs, **more)

    # The commands

    def inspect(self, **keywords: Unpack[Keywords]) -> results.Inspection:
        """What the model would be given next. It loads only the tokenizer."""
        options, document = self._chosen(keywords)
        request = self._request(document)
        self._need_tokenizer(options, self._is_import)
        try:
            [prompt] = self._news_of(m.Fit(request))
        except TooLong as too_long:
            if options.budget or not document.log or isinstance(too_long, Full):
                raise
            # An agent's last step is often a long file, and nobody chose the default for it.
            remarks.info(
                f"The log's last turn needs {too_long.needed:,} tokens, more than the default"
                f" budget of {document.settings.budget:,}, so that is the budget here."
            )
            settings = replace(document.settings, budget=too_long.needed)
            request = self._request(document := replace(document, settings=settings))
            [prompt] = self._news_of(m.Fit(request))
        if prompt.summary_due:
            remarks.info(
                "A summary of the dropped turns is due. Writing it takes the model, as `willviz"
                " ask` does, so this prompt only keeps room for it."
            )
        document = self._counted(
            document, dropped(prompt, as_sent(request.history, request.settings))
        )
        return results.Inspection(document, request.extra_inputs.notes, prompt)

    def ask(
        self,
        text: str | None = None,
        *,
        start: str = "",
        watch: Callable[[Call, Event], object] | None = None,
        **keywords: Unpack[Keywords],
    ) -> results.Reply:
        """Takes a turn, and the chat goes on from it. Without text, it answers the last message.

        `start` is the reply's first words. `watch` is given each event, with its call so far.
        """
        for _ in self._turn(text, start, watch, keywords):
            pass
        assert self.last_reply
        return self.last_reply

    def stream(
        self, text: str | None = None, *, start: str = "", **keywords: Unpack[Keywords]
    ) -> Iterator[str]:
        """Like `ask`, but yields the answer as it is written. `last_reply` is then its result."""

        def show_until_it_writes(call: Call, _: Event) -> None:
            if not written:
                self.status.set(progress_of(call))

        written = 0
        for turn in self._turn(text, start, show_until_it_writes, keywords):
            if turn.call and (new := answer_of(turn.call)[written:]):
                written += len(new)
                self.status.clear()
                yield new

    def _turn(
        self,
        text: str | None,
        start: str,
        watch: Callable[[Call, Event], object] | None,
        keywords: Keywords,
    ) -> Iterator[TurnInProgress]:
        self._end_any_turn()
        self.last_reply = None
        options, document = self._chosen(keywords)
        chat, cause = at_the_question(document.chat, text, self._path)
        asked = replace(document, chat=chat)
        request = self._request(asked, cause=cause, start=encodable(checked("start", start)))
        self._need_model(options, document.settings.budget, self._is_import)
        watch = watch or (lambda call, _: self.status.set(progress_of(call)))
        turn = TurnInProgress(chat, request, self._notes.keep, watch)
        operation = self.submit(m.Ask(request, self._notes.saves), turn.hear)

        def keep() -> None:
            if turn.calls:
                # An older reply stays in view if this one never began.
                unchanged = turn.chat is chat and cause == "again"
                kept = document if unchanged else replace(asked, chat=turn.chat)
                self.document, self._writer = kept, options
                if self.engine.status == "ready":
                    counted = self._counted(replace(asked, chat=turn.chat), turn.blocks_to_count())
                    self.last_reply = results.Reply(counted, request.extra_inputs.notes, turn.calls)

        with closing(self._steps(operation, keep)) as steps:  # leaving a stream ends its turn
            for _ in steps:
                yield turn

    def wipe(self) -> None:
        """Empties the KV cache, so that the next call reads everything."""
        self._end_any_turn()
        if self.engine.last:
            self._news_of(m.Wipe())

    def explain(
        self,
        expect: str | None = None,
        stem: str | None = None,
        *,
        other_model: AnyPath | None = None,
        **keywords: Unpack[Keywords],
    ) -> results.Explained:
        """Answers the last question, and says what that answer rests on. The chat doesn't change.

        With `expect`, it says why the answer has that fact, or lacks it. `other_model` is asked the
        same question under the same budget.
        """
        from willviz.session.explaining import answer_and_explain

        if expect is None and stem is not None:
            raise Refusal("A stem needs a fact to expect.")
        options, asked, request = self._last_question(keywords)
        fact, stem = ("", None) if expect is None else named_fact(expect, stem, request)
        other = None
        if other_model is not None:
            request = _with_one_seed(request)
            other = self._answer_of(checked("other_model", other_model), options, request)
        self._need_model(options, request.settings.budget)
        [found] = self._news_of(m.Conduct(partial(answer_and_explain, request, fact, stem)))
        held = self.document.chat.history[len(request.history) :][-1:]
        imported = next(
            (block.text for block in held if block.origin == "imported" and not fact), None
        )
        chat = asked.chat.extend(found.history[len(request.history) :]).answered(found.call)
        asked = self._counted(replace(asked, chat=chat), dropped(found.call.prompt, found.history))
        elsewhere = None
        if needs_a_look(found.verdict, self.document):
            elsewhere = look_beyond_the_chat(self.document, fact)
        notes = request.extra_inputs.notes
        return results.Explained(asked, notes, found, imported, elsewhere, other)

    def _answer_of(self, model: str, options: Options, request: TurnRequest) -> Call:
        """Only one model is in memory at a time. A template that was given is the first's."""
        from willviz.session.explaining import answer_alone
        from willviz.storage.models.footprint import require_memory

        files.locate(options.model)  # a mistake in that name shouldn't wait for this answer
        path, budget = files.locate(model), request.settings.budget
        self.close()
        require_memory(path, budget)
        try:
            self._need_model(replace(options, model=model, template=None), budget)
            [call] = self._news_of(m.Conduct(partial(answer_alone, request)))
        finally:
            self.close()
        assert isinstance(call, Call)
        return call

    def compare(
        self, expect: str, stem: str | None = None, **keywords: Unpack[Keywords]
    ) -> results.Comparison:
        """Asks the last question under each overflow policy. The chat doesn't change."""
        from willviz.experiments.experiment import Subject
        from willviz.experiments.policies import Policies

        options, _, request = self._last_question(keywords)
        request = _with_one_seed(request)
        policies = Policies(Subject(request, *named_fact(expect, stem, request)))
        model = self._need_model(options, policies.context)
        return results.Comparison(model.name, policies, self._news_of(m.Conduct(policies.run)))

    def curve(
        self,
        expect: str,
        stem: str | None = None,
        *,
        whole: bool = False,
        **keywords: Unpack[Keywords],
    ) -> results.RecallCurve:
        """The fact's probability, and the answer, at the cuts that decide the curve's shape.

        With `whole`, it is measured under every way of cutting the last question.
        """
        from willviz.exports.notebook import measure_curve

        options, asked, request = self._last_question(keywords)
        fact, stem = named_fact(expect, stem, request)
        self._need_model(options, request.settings.budget)
        notes = request.extra_inputs.notes
        return measure_curve(self, asked, notes, fact, stem, checked("whole", whole))

    def _last_question(self, keywords: Keywords) -> tuple[Options, Document, TurnRequest]:
        options, document = self._chosen(keywords)
        asked = replace(document, chat=at_the_question(document.chat, None, self._path)[0])
        return options, asked, self._request(asked)

    def calls(self, price: str | Sequence[float] | None = None) -> results.CallList:
        """The recorded calls and compactions, and what filled each call. It needs no model.

        `price` is your own for a million input tokens, fresh and cached: (3, 0.3) or "3,0.3".
        """
        prices = None if price is None else read_prices(price)
        return results.CallList(self.document.call_log, prices)

    def trace(self, expect: str) -> results.Traced:
        """Where a phrase was said, when it was last sent, and where it stands now."""
        from willviz.why import facts, trace

        phrase = facts.checked(checked("expect", expect))
        return results.Traced(trace.trace(self.document, phrase))

    # Files

    def check_destination(self, out: AnyPath, force: bool = False) -> None:
        """Refuses now what `save` would, before the model has spent any time."""
        path = Path(checked("out", out))
        if self._came_from(path) and self._is_import:
            raise Refusal(
                f"Saving would overwrite {path.name}, the file being imported. Choose another name,"
                " ending in .willviz."
            )
        originals.check(path, checked("force", force) or self._came_from(path))

    def _came_from(self, path: Path) -> bool:
        return self._path is not None and originals.same_file(self._path, path)

    def save(self, out: AnyPath, force: bool = False) -> str:
        """Writes the whole chat, which opens with no model. Returns what the user should know."""
        self._end_any_turn()
        self.check_destination(out, force)
        path, document = Path(out), self.document
        is_own = self._came_from(path)
        try:
            document = self._all_counted(document, self._writer) if self._writer else document
        finally:  # a chat without its counts is still whole
            digest = documents.save(document, path, self._digest if is_own else "")
        if is_own or self._path is None:
            self._path, self._digest = path, digest
        return documents.saved_as(document, str(path))

    def _all_counted(
        self, document: Document, options: Options, says_whose: bool = False
    ) -> Document:
        self._need_tokenizer(options, says_whose)
        return self._counted(document, showable(document))

    def export(
        self,
        out: AnyPath,
        *,
        with_notes: bool = False,
        force: bool = False,
        **keywords: Unpack[Keywords],
    ) -> results.Exported:
        """Writes the chat as .json, .md, .csv or .html. The chat keeps its own settings."""
        from willviz import exports

        options, path = self._chosen(keywords)[0], Path(checked("out", out))
        suffix = exports.suffix_of(path)
        if self._came_from(path):
            raise Refusal(f"Exporting would overwrite {path.name} itself. Choose another name.")
        originals.check(path, checked("force", force) or suffix != ".json")
        document = replace(self.document, settings=options.adjust(self.document.settings))
        recount = options.model or options.template or options.system or document.model is None
        if suffix == ".html" and (counting := self._writer or (options if recount else None)):
            try:
                document = self._all_counted(document, counting, says_whose=True)
            except NotDownloaded as missing:
                remarks.info(str(missing))
        shows_notes, tell = checked("with_notes", with_notes), sparingly(self.status.set)
        with self.status:
            note = exports.export(
                document, path, shows_notes, progress=lambda share: tell(f"Exporting: {share:.0%}")
            )
        return results.Exported(str(path), exports.FORMATS[suffix], note)


def _with_one_seed(request: TurnRequest) -> TurnRequest:
    """Answers that are compared roll the same dice, and one seed repeats them all."""
    sampling = request.settings.sampling
    if sampling.seed is None and not sampling.greedy:
        return request.with_settings(sampling=replace(sampling, seed=secrets.randbits(31)))
    return request
