"""Measures the verdict on public chats: python -m tests.evaluation.public_chats locomo10.json"""

import argparse
import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import median

from tests.evaluation.locomo import friends, locomo
from willviz.chat.turn import dry_run
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.request import TurnRequest
from willviz.core.settings import SYSTEM_PROMPT, Sampling, Settings
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.storage.models import install
from willviz.why.probes import FindVerdict
from willviz.why.search import search

SETTINGS = Settings(system=SYSTEM_PROMPT, max_tokens=48, reserve=48)
CHANGES = {
    "sampled": {"sampling": Sampling(temperature=0.8, seed=1)},
    "scratchpad": {"think": True, "max_tokens": 96, "reserve": 96},
}
TUNED_ON = 35  # of the held-out half's first questions, which therefore count as development
SIZES = {  # the most questions of each set
    "sent": 1000,
    "general": 40,
    "cut": 50,
    "unanswerable": 12,
    "paraphrased": 16,
    "friends": 16,
    "sampled": 12,
    "scratchpad": 12,
}


class Trials:
    def __init__(self, engine):
        self._engine, self._caches, self._calls = engine, {}, {}
        self.results = defaultdict(list)

    def ask(self, history, settings=SETTINGS):
        """Leaves the prompt in the cache, as a chat does."""
        key = history[:-1], settings.budget
        if key in self._caches:
            self._engine.restore(self._caches[key])
        if (history, settings) not in self._calls:
            self._calls[history, settings] = dry_run(self._engine, TurnRequest(history, settings))
            self._caches[key] = self._engine.save()
        return self._calls[history, settings]

    def judge(self, group, question, call, answerable=True):
        *_, found = search(self._engine, FindVerdict(question.history, call))
        if answerable:
            group += ", right" if question.is_right(call.reply) else ", missed"
        names = answerable and question.source in found.because
        self.results[group].append((found.outcome, names, found.tokens_read / call.prompt.tokens))
        print(
            f"{group} | {question.name} | {found.outcome} | {names} | {found.tokens_read}"
            f" | {call.prompt.tokens} | {question.text} | {question.answer} | {call.reply!r}"
            f" | {found.other_reply!r}",
            flush=True,
        )

    def cut(self, question):
        """Only where the model was right, and is wrong under a budget that just drops the turn."""
        if question.is_right(self.ask(question.history).reply):
            tokenize = self._engine.template.tokenize_blocks
            fitter = PromptFitter(question.history, SETTINGS, tokenize)
            budget = fitter.needs((len(question.chat) - question.source) // 2)
            call = self.ask(question.history, replace(SETTINGS, budget=budget))
            assert question.source not in call.prompt.parts
            if not question.is_right(call.reply):
                self.judge("cut", question, call)


def questions_of(name, options):
    every = locomo(options.locomo, options.audit)
    tuned_on = [each for each in every if each.verbatim and each.half == "held_out"][:TUNED_ON]
    every = [replace(each, half="development") if each in tuned_on else each for each in every]
    every = [each for each in every if each.half == options.half]
    exact = [each for each in every if each.verbatim]
    match name:
        case "paraphrased":
            return [each for each in every if not each.verbatim]
        case "friends":
            return friends(options.friends) if options.friends else []
        case "general":
            path = Path(__file__).with_name("general.toml")
            texts = tomllib.loads(path.read_text(encoding="utf-8"))[options.half]
            return [replace(q, text=t, answer="") for q, t in zip(exact, texts, strict=False)]
        case "unanswerable":  # each is about another conversation
            pairs = zip(exact[::3], reversed(exact), strict=False)
            others = ((q, other) for q, other in pairs if q.name[:8] != other.name[:8])
            return [replace(q, text=other.text, answer="") for q, other in others]
    return exact


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", help="LoCoMo's data/locomo10.json")
    parser.add_argument("--audit", help="locomo-audit's errors.json, whose questions are left out")
    parser.add_argument("--friends", help="FriendsQA's dat/friendsqa_tst.json")
    parser.add_argument("--half", choices=["development", "held_out"], default="development")
    parser.add_argument("--sets", nargs="*", choices=list(SIZES), default=list(SIZES))
    parser.add_argument("--most", type=int, default=1000, help="questions of each set")
    parser.add_argument("--model", default="smollm2-360m")
    options = parser.parse_args()
    with load(install.get(options.model, quantize, lambda progress: None), 2048) as engine:
        trials = Trials(engine)
        for name in options.sets:
            settings = replace(SETTINGS, **CHANGES.get(name, {}))
            for question in questions_of(name, options)[: min(options.most, SIZES[name])]:
                if name == "cut":
                    trials.cut(question)
                else:
                    call = trials.ask(question.history, settings)
                    trials.judge(name, question, call, answerable=bool(question.answer))
    for group, results in trials.results.items():
        overlooked = [names for outcome, names, _ in results if outcome == "overlooked"]
        print(
            f"{group}: {len(results)} cases, {sum(names for _, names, _ in results)} name the turn,"
            f" {len(overlooked)} are overlooked, and {sum(overlooked)} are both."
        )
        for label, wanted in (("overlooked", True), ("otherwise", False)):
            read = [each for outcome, _, each in results if (outcome == "overlooked") == wanted]
            if read:
                print(f"    Prompts read, {label}: a median of {median(read):.2f}")


if __name__ == "__main__":
    main()
