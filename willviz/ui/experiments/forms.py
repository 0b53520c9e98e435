"""The five experiments as the dialog offers them: a question in plain words, and a few inputs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit

from willviz.app.panes import phrases
from willviz.app.services.experiment_runner import SAMPLE_BUDGET, sample_subject, tight_budget
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import Later, clauses, tr, tr_as, tr_count
from willviz.core.settings import Sampling
from willviz.experiments.experiment import Subject, sample
from willviz.experiments.length import TURN, Length
from willviz.experiments.middle import FACTS, Middle
from willviz.experiments.policies import Policies, PolicyTrial
from willviz.experiments.repeats import Repeats
from willviz.experiments.wipe import Wiping
from willviz.ui.experiments import plots
from willviz.ui.experiments.form import ChatForm, Form
from willviz.why.facts import LONGEST, checked

_QUICK = 1000  # tokens: a longer chat gets a single round


def _asked(subject: Subject) -> str:
    question = phrases.shortened(" ".join(subject.request.history[-1].text.split()), 48)
    sampled = subject.request.history == sample_subject().request.history
    if sampled:
        return tr("“{question}” in the sample chat", question=question)
    return tr("“{text}”", text=question)


class PoliciesForm(ChatForm):
    title = Later("Policies compared")
    asks = Later(
        "The chat no longer fits. Which way of making room keeps the fact, and at what cost?"
    )
    method = Later(
        "Each policy answers from an empty cache. The probability is that of the fact, in an answer"
        " that begins with the stem. ✓ marks an answer that holds it."
    )
    example = Policies(sample())
    draw = staticmethod(plots.draw_policies)

    def __init__(self) -> None:
        super().__init__()
        self.budget = self._tokens(
            tr_as("an experiment's input", "Budget"),
            1,
            1,
            tr("Less than the chat needs, or nothing is dropped"),
        )
        self.fact = self._add(
            tr_as("an experiment's input", "Fact"),
            QLineEdit(maxLength=LONGEST),
            tr("What the answer should hold"),
        )
        self.stem = self._add(
            tr_as("the words of an answer that lead up to the fact", "Stem"),
            QLineEdit(maxLength=LONGEST),
            tr("The answer's words before it"),
        )
        self.fact.setPlaceholderText(tr("such as your name"))
        self.stem.setPlaceholderText(tr_as("the stem is", "found for you"))

    def _suits(self, subject: Subject) -> bool:
        return bool(subject.fact) and super()._suits(subject)

    def _fill(self, subject: Subject, state: State) -> None:
        self.budget.setValue(tight_budget(state) if self.chat.currentData() else SAMPLE_BUDGET)
        self.fact.setText(subject.fact)
        self.stem.setText(subject.stem or "")

    def experiment(self, state: State) -> Policies:
        subject = self._subject(state).under(budget=self.budget.value())
        if not self.fact.text().strip():
            raise Refusal(tr("Type the fact that the answer should hold, such as a name."))
        fact, stem = checked(encodable(self.fact.text())), encodable(self.stem.text())
        return Policies(replace(subject, fact=fact, stem=stem or None))

    def setting(self, experiment: Policies, results: Sequence[PolicyTrial]) -> str:
        subject, settings = experiment.subject, experiment.subject.request.settings
        if results and results[0].stem:
            measured = tr(
                "probability of “{fact}” after “{stem}”", fact=subject.fact, stem=results[0].stem
            )
        else:
            measured = tr("probability of “{fact}”", fact=subject.fact)
        budget = tr("budget {budget:,}", budget=settings.budget)
        return " · ".join([_asked(subject), budget, settings.sampling.describe(), measured])


class MiddleForm(Form):
    title = Later("Lost in the middle")
    asks = Later(
        "The fact is in the window all along. Does it matter where in the chat it was told?"
    )
    method = Later(
        "Each fact is told at five places in the same small talk, and asked for at the end. The"
        " probability is that of the right answer. Nothing is dropped."
    )
    example = Middle()
    draw = staticmethod(plots.draw_middle)

    def __init__(self) -> None:
        super().__init__()
        self.tokens = self._tokens(
            tr_as("an experiment's input", "Length"),
            Middle.tokens,
            384,
            tr("How long the small talk runs"),
        )
        self.facts = self._number(
            tr_as("an experiment's input", "Facts"),
            Middle.facts,
            2,
            len(FACTS),
            tr("More narrow the error bars"),
        )

    def experiment(self, state: State) -> Middle:
        return Middle(self.tokens.value(), self.facts.value(), state.settings.date)

    def setting(self, experiment: Middle, results: Sequence[Any]) -> str:
        tokens = max((result.tokens for result in results), default=experiment.tokens)
        return tr_count(
            "{count:,} fact in up to {tokens:,} tokens of prepared small talk",
            "{count:,} facts in up to {tokens:,} tokens of prepared small talk",
            experiment.facts,
            tokens=tokens,
        )


class LengthForm(Form):
    title = Later("The cost of length")
    asks = Later(
        "Every turn sends the whole chat again. What does a longer chat cost in time and memory?"
    )
    method = Later(
        "With the cache off, a turn reads the whole prompt. With it on, only the new tokens. The"
        " quadratic part is attention: each token looks at all before it."
    )
    example = Length()
    draw = staticmethod(plots.draw_length)

    def __init__(self) -> None:
        super().__init__()
        self.tokens = self._tokens(
            tr_as("an experiment's input", "Up to"),
            Length.tokens,
            4 * TURN,
            tr("The longest prompt"),
        )
        self.rounds = self._number(
            tr_as("an experiment's input", "Rounds"),
            Length.rounds,
            1,
            10,
            tr("Times that each length is read"),
        )

    def suggest(self, state: State) -> None:
        self.tokens.setValue(min(Length.tokens, state.ceiling))

    def experiment(self, state: State) -> Length:
        return Length(self.tokens.value(), self.rounds.value(), state.settings.date)

    def setting(self, experiment: Length, results: Sequence[Any]) -> str:
        lengths = tr_count("{count:,} length", "{count:,} lengths", len(experiment.lengths))
        return clauses(
            [lengths, tr_count("{count:,} round", "{count:,} rounds", experiment.rounds)]
        )


class WipingForm(ChatForm):
    title = Later("The cache isn't memory")
    asks = Later(
        "Does wiping the KV cache make the model forget? And what if cells are cut out of it?"
    )
    method = Later(
        "The question is asked with the cache, and without. Then the oldest turn is dropped, by a"
        " shift and by reading again. The ten highest probabilities are compared at each step."
    )
    example = Wiping(sample())
    draw = staticmethod(plots.draw_wiping)

    def __init__(self) -> None:
        super().__init__()
        self.rounds = self._number(
            tr_as("an experiment's input", "Rounds"),
            Wiping.rounds,
            1,
            10,
            tr("Times that each way is timed"),
        )

    def _fill(self, subject: Subject, state: State) -> None:
        long = self.chat.currentData() and resolve(state).of_chat.prompt.tokens > _QUICK
        self.rounds.setValue(1 if long else Wiping.rounds)

    def experiment(self, state: State) -> Wiping:
        return Wiping(self._subject(state), self.rounds.value())

    def setting(self, experiment: Wiping, results: Sequence[Any]) -> str:
        facts = [_asked(experiment.subject), Sampling().describe()]
        if experiment.rounds > 1:
            facts.append(
                tr_count("median of {count} round", "median of {count} rounds", experiment.rounds)
            )
        return " · ".join(facts)


class RepeatsForm(ChatForm):
    title = Later("Same question, same answer")
    asks = Later("Ask one question again and again. When does the answer change?")
    method = Later(
        "Every trial gets the same prompt, so the first token's probabilities never change."
        " Sampling rolls dice on them, with a new seed each time. ✓ marks an answer with the fact."
    )
    example = Repeats(sample())
    draw = staticmethod(plots.draw_repeats)

    def __init__(self) -> None:
        super().__init__()
        self.question = self._add(
            tr_as("an experiment's input", "Question"),
            QLineEdit(),
            tr("It takes the place of the chat's last"),
        )
        self.times = self._number(
            tr_as("how many times to ask", "Times"),
            Repeats.times,
            2,
            100,
            tr("Greedily, and again with dice"),
        )
        box = QDoubleSpinBox(minimum=0.05, maximum=5, singleStep=0.1)
        self.temperature = self._add(
            tr_as("an experiment's input", "Temperature"), box, tr("For the trials with sampling")
        )
        self._offered = ""

    def _suits(self, subject: Subject) -> bool:
        return True

    def _fill(self, subject: Subject, state: State) -> None:
        self.question.setText(subject.request.history[-1].text)
        self.question.setCursorPosition(0)
        self._offered = self.question.text()  # a line can't hold every question as it is
        self.temperature.setValue(state.settings.sampling.temperature or Repeats.temperature)

    def experiment(self, state: State) -> Repeats:
        subject, text = self._subject(state), self.question.text()
        if text != self._offered:
            if not text.strip():
                raise Refusal(tr("Type a question to ask."))
            *earlier, last = subject.request.history
            history = (*earlier, replace(last, text=text))
            subject = Subject(replace(subject.request, history=history))
        return Repeats(subject, self.times.value(), self.temperature.value())

    def setting(self, experiment: Repeats, results: Sequence[Any]) -> str:
        most = experiment.subject.request.settings.max_tokens
        answers = tr_count(
            "answers of up to {count:,} token", "answers of up to {count:,} tokens", most
        )
        return f"{_asked(experiment.subject)} · {answers}"


ALL: tuple[type[Form], ...] = (PoliciesForm, MiddleForm, LengthForm, WipingForm, RepeatsForm)
