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
from willviz.core.units import plural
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
    return f"“{question}” in the sample chat" if sampled else f"“{question}”"


class PoliciesForm(ChatForm):
    title = "Policies compared"
    asks = "The chat no longer fits. Which way of making room keeps the fact, and at what cost?"
    method = (
        "Each policy answers from an empty cache. The probability is that of the fact, in an answer"
        " that begins with the stem. ✓ marks an answer that holds it."
    )
    example = Policies(sample())
    draw = staticmethod(plots.draw_policies)

    def __init__(self) -> None:
        super().__init__()
        self.budget = self._tokens(
            "Budget", 1, 1, "Less than the chat needs, or nothing is dropped"
        )
        self.fact = self._add("Fact", QLineEdit(maxLength=LONGEST), "What the answer should hold")
        self.stem = self._add("Stem", QLineEdit(maxLength=LONGEST), "The answer's words before it")
        self.fact.setPlaceholderText("such as your name")
        self.stem.setPlaceholderText("found for you")

    def _suits(self, subject: Subject) -> bool:
        return bool(subject.fact) and super()._suits(subject)

    def _fill(self, subject: Subject, state: State) -> None:
        self.budget.setValue(tight_budget(state) if self.chat.currentData() else SAMPLE_BUDGET)
        self.fact.setText(subject.fact)
        self.stem.setText(subject.stem or "")

    def experiment(self, state: State) -> Policies:
        subject = self._subject(state).under(budget=self.budget.value())
        if not self.fact.text().strip():
            raise Refusal("Type the fact that the answer should hold, such as a name.")
        fact, stem = checked(encodable(self.fact.text())), encodable(self.stem.text())
        return Policies(replace(subject, fact=fact, stem=stem or None))

    def setting(self, experiment: Policies, results: Sequence[PolicyTrial]) -> str:
        subject, settings = experiment.subject, experiment.subject.request.settings
        if results and results[0].stem:
            measured = f"probability of “{subject.fact}” after “{results[0].stem}”"
        else:
            measured = f"probability of “{subject.fact}”"
        budget = f"budget {settings.budget:,}"
        return " · ".join([_asked(subject), budget, settings.sampling.describe(), measured])


class MiddleForm(Form):
    title = "Lost in the middle"
    asks = "The fact is in the window all along. Does it matter where in the chat it was told?"
    method = (
        "Each fact is told at five places in the same small talk, and asked for at the end. The"
        " probability is that of the right answer. Nothing is dropped."
    )
    example = Middle()
    draw = staticmethod(plots.draw_middle)

    def __init__(self) -> None:
        super().__init__()
        self.tokens = self._tokens("Length", Middle.tokens, 384, "How long the small talk runs")
        self.facts = self._number(
            "Facts", Middle.facts, 2, len(FACTS), "More narrow the error bars"
        )

    def experiment(self, state: State) -> Middle:
        return Middle(self.tokens.value(), self.facts.value(), state.settings.date)

    def setting(self, experiment: Middle, results: Sequence[Any]) -> str:
        tokens = max((result.tokens for result in results), default=experiment.tokens)
        return (
            f"{plural(experiment.facts, 'fact')} in up to {tokens:,} tokens of prepared small talk"
        )


class LengthForm(Form):
    title = "The cost of length"
    asks = "Every turn sends the whole chat again. What does a longer chat cost in time and memory?"
    method = (
        "With the cache off, a turn reads the whole prompt. With it on, only the new tokens. The"
        " quadratic part is attention: each token looks at all before it."
    )
    example = Length()
    draw = staticmethod(plots.draw_length)

    def __init__(self) -> None:
        super().__init__()
        self.tokens = self._tokens("Up to", Length.tokens, 4 * TURN, "The longest prompt")
        self.rounds = self._number("Rounds", Length.rounds, 1, 10, "Times that each length is read")

    def suggest(self, state: State) -> None:
        self.tokens.setValue(min(Length.tokens, state.ceiling))

    def experiment(self, state: State) -> Length:
        return Length(self.tokens.value(), self.rounds.value(), state.settings.date)

    def setting(self, experiment: Length, results: Sequence[Any]) -> str:
        return f"{len(experiment.lengths)} lengths, {plural(experiment.rounds, 'round')}"


class WipingForm(ChatForm):
    title = "The cache isn't memory"
    asks = "Does wiping the KV cache make the model forget? And what if cells are cut out of it?"
    method = (
        "The question is asked with the cache, and without. Then the oldest turn is dropped, by a"
        " shift and by reading again. The ten highest probabilities are compared at each step."
    )
    example = Wiping(sample())
    draw = staticmethod(plots.draw_wiping)

    def __init__(self) -> None:
        super().__init__()
        self.rounds = self._number("Rounds", Wiping.rounds, 1, 10, "Times that each way is timed")

    def _fill(self, subject: Subject, state: State) -> None:
        long = self.chat.currentData() and resolve(state).of_chat.prompt.tokens > _QUICK
        self.rounds.setValue(1 if long else Wiping.rounds)

    def experiment(self, state: State) -> Wiping:
        return Wiping(self._subject(state), self.rounds.value())

    def setting(self, experiment: Wiping, results: Sequence[Any]) -> str:
        facts = [_asked(experiment.subject), "greedy"]
        if experiment.rounds > 1:
            facts.append(f"median of {experiment.rounds} rounds")
        return " · ".join(facts)


class RepeatsForm(ChatForm):
    title = "Same question, same answer"
    asks = "Ask one question again and again. When does the answer change?"
    method = (
        "Every trial gets the same prompt, so the first token's probabilities never change."
        " Sampling rolls dice on them, with a new seed each time. ✓ marks an answer with the fact."
    )
    example = Repeats(sample())
    draw = staticmethod(plots.draw_repeats)

    def __init__(self) -> None:
        super().__init__()
        self.question = self._add("Question", QLineEdit(), "It takes the place of the chat's last")
        self.times = self._number("Times", Repeats.times, 2, 100, "Greedily, and again with dice")
        box = QDoubleSpinBox(minimum=0.05, maximum=5, singleStep=0.1)
        self.temperature = self._add("Temperature", box, "For the trials with sampling")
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
                raise Refusal("Type a question to ask.")
            *earlier, last = subject.request.history
            history = (*earlier, replace(last, text=text))
            subject = Subject(replace(subject.request, history=history))
        return Repeats(subject, self.times.value(), self.temperature.value())

    def setting(self, experiment: Repeats, results: Sequence[Any]) -> str:
        most = experiment.subject.request.settings.max_tokens
        return f"{_asked(experiment.subject)} · answers of up to {plural(most, 'token')}"


ALL: tuple[type[Form], ...] = (PoliciesForm, MiddleForm, LengthForm, WipingForm, RepeatsForm)
