"""Measures each model's recall: how many facts that are in its prompt it gives when asked.

Run: python -m tests.evaluation.recall LOCOMO.json ERRORS.json [MODEL...]. It prints each reply on
standard error, and the `recall` line of models/catalog.toml on standard output.
"""

import sys
from collections import defaultdict
from time import process_time

from tests.evaluation.locomo import locomo
from willviz.chat.turn import dry_run
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET, SYSTEM_PROMPT, Settings
from willviz.engine.llama.model import load
from willviz.storage.models import catalog

QUESTIONS = 40
SETTINGS = Settings(system=SYSTEM_PROMPT, max_tokens=48, date="2026-01-01")


def chosen(path, audit):
    """From the stretches with the most questions, since each stretch is read only once."""
    by_stretch = defaultdict(list)
    for question in locomo(path, audit):
        is_fair = question.is_right(question.chat[question.source].text)  # quoting it would do
        if is_fair and question.half == "development":
            by_stretch[question.chat].append(question)
    fullest = sorted(by_stretch.values(), key=len, reverse=True)
    return [question for questions in fullest for question in questions][:QUESTIONS]


def recall(model, questions):
    right = 0
    with load(catalog.locate(model), DEFAULT_BUDGET) as engine:
        for question in questions:
            call = dry_run(engine, TurnRequest(question.history, SETTINGS))
            assert question.source in call.prompt.parts
            right += (is_right := question.is_right(call.reply))
            sizes = call.prompt.tokens, call.cache.computed, len(call.steps)
            said = question.text, question.answer, call.reply
            print(question.name, is_right, sizes, f"{process_time():.1f} s", said, file=sys.stderr)
    return right


def main(path, audit, *models):
    questions = chosen(path, audit)
    for model in models or [entry.name for entry in catalog.entries()]:
        right = recall(model, questions)
        print(f"{model}: recall = {{ right = {right}, asked = {len(questions)} }}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
