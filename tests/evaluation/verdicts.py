"""Measures the verdict with no keyword: python -m tests.evaluation.verdicts development

The Spanish and Chinese sets need a model that knows them: es_held_out --model granite-4.0-350m
"""

import argparse
import hashlib
import shelve
from collections import Counter
from contextlib import nullcontext

from tests.evaluation.cases import SETS, cases, chats
from willviz.chat.turn import build_prompt, dry_run
from willviz.core.blocks import exchange_starts
from willviz.core.chat_language import language_of_chat
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.storage.models import install
from willviz.why.ablation import Ablation
from willviz.why.probes import FindVerdict
from willviz.why.search import CauseSearch


def grade(case, found):
    """Right takes the verdict, a true first cause, and every cause that the reply needs."""
    if found.outcome == "unclear":
        return "unclear"
    firsts = [cause.sources[0] for cause in found.causes]
    if found.outcome == "overlooked" and case.verdict == "independent":
        return "right" if firsts[0] in case.ignored else "wrong"
    if found.outcome != case.verdict or (firsts and firsts[0] not in case.causes):
        return "wrong"
    return "right" if case.either or set(case.causes) <= set(firsts) else "partial"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=SETS)
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--only", type=int, nargs="*", help="chats, from 0")
    parser.add_argument("--cache", help="a file that keeps replies and scores between runs")
    parser.add_argument("--labels", action="store_true", help="only print replies and labels")
    options = parser.parse_args()
    path = install.get(options.model, quantize, lambda progress: None)
    every, grades = chats(options.half), Counter()
    opened = shelve.open(options.cache) if options.cache else nullcontext({})  # noqa: SIM115
    with load(path, 2048) as engine, opened as cache:

        def ask(request):
            asked = options.model, build_prompt(engine, request), request.settings.max_tokens
            key = hashlib.sha256(repr(asked).encode()).hexdigest()
            if key not in cache:
                cache[key] = dry_run(engine, request)
            return cache[key]

        for number in options.only or range(len(every)):
            for case in cases(engine, every[number], number, ask):
                call, history = ask(case.request), case.request.history
                print(case.name, case.kind, case.verdict, case.causes, repr(call.reply), flush=True)
                if options.labels:
                    continue
                key = f"{options.model} {options.half} {case.name}"
                ablation = Ablation(engine, call, cache.get(key, {}), language_of_chat(history))
                probe = FindVerdict(history, call, case.request.extra_inputs.notes)
                *_, found = CauseSearch(ablation, probe).run()
                cache[key] = ablation.measured
                grades[result := grade(case, found)] += 1
                turns, readings = len(exchange_starts(history)), ablation.tokens_read
                print(
                    f"    {result.upper()} {found.outcome} {found.because} {found.proof}"
                    f" {found.quote and found.quote.text!r} {found.other_reply!r};"
                    f" {turns} turns, {readings} tokens read for {call.prompt.tokens}",
                    flush=True,
                )
    print(", ".join(f"{count} {result}" for result, count in grades.most_common()))


if __name__ == "__main__":
    main()
