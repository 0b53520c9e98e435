"""What must be so if a surface says a thing. It reads only the words that are really shown."""

import re
from collections import Counter

from willviz.app.view.cache_cells import cells_at
from willviz.app.why.curve import curve_at
from willviz.core.blocks import exchange_starts
from willviz.core.units import odds, percent

N = r"(\d[\d,]*)"
P = r"(?:1 in 10[⁰¹²³⁴⁵⁶⁷⁸⁹]+|1 in [\d,.]+(?: [mb]illion)?|[<>]?[\d.]+%)"
RETIRED = re.compile(
    r"turns? (?:was |were )?cut|left out|turns? (?:isn't|aren't|not) sent|turns? do(?:es)?n't fit"
    r"|never told|zoomed|Measure why|Explain this|Ask why|Watch a fact|Stem\b|Start it\b|\d cuts"
)
RULES = []
SEEN = Counter()  # how often each rule met its sentence


def whenever(pattern):
    def add(holds):
        RULES.append((re.compile(pattern), holds))
        return holds

    return add


def check(text, display):
    text = " ".join(text.split())
    assert not (retired := RETIRED.search(text)), retired
    for pattern, holds in RULES:
        for found in pattern.finditer(text):
            said = [number(g) if re.fullmatch(N, g or "") else g for g in found.groups()]
            SEEN[holds.__name__] += 1
            assert holds(display, *said), f"{holds.__name__}: {found[0]} — in: {text}"
    openings = re.findall(r"Probability of “ ?(.{1,31}?) ?” (after “[^”]*”|as the reply's)", text)
    assert len(dict(openings)) == len(set(openings)), f"Two sets of opening words: {text}"


def number(text):
    return int(text.replace(",", ""))


def dropped_turns(history, prompt):
    return [n for n, start in enumerate(exchange_starts(history), 1) if start not in prompt.parts]


def prompts(display):
    """The one in view, and that of an answer beside it."""
    chat = display.of_chat
    return [chat.prompt, *([chat.beside.call.prompt] if chat.beside and chat.beside.call else [])]


@whenever(rf"{N} (sent|to send) \+ {N} kept for the reply(?: \+ {N} more [^=]*)? = {N} of {N}")
def the_sum(display, sent, verb, kept, more, total, budget):
    return (
        (sent, budget) == (len(display.prompt.ids), display.settings.budget)
        and sent + kept + (more or 0) == total
        and (verb == "sent") == (display.call is not None)
    )


@whenever(r"The prompt is (\d[^.]*)\. Its role")
def the_terms(display, terms):
    return sum(map(number, re.findall(N, terms))) == len(display.prompt.ids)


@whenever(rf"whole prompt: {N}")
def the_whole_prompt(display, tokens):
    return tokens == len(display.prompt.ids)


@whenever(rf"The {N} calls made so far were sent {N} tokens")
def all_calls(display, calls, tokens):
    return calls > 1 and tokens > (len(display.call.prompt.ids) if display.call else 0)


@whenever(rf"{N} turns? (?:is|are) dropped, so")
def the_dropped_turns(display, turns):
    return turns == len(dropped_turns(display.history, display.prompt))


@whenever(rf"(?<![\d–]){N} turns? dropped")
def an_answers_dropped_turns(display, turns):
    history = display.of_chat.history
    return turns in [len(dropped_turns(history, prompt)) for prompt in prompts(display)]


@whenever(rf"{N} blocks? (?:is |are )?dropped")
def the_dropped_blocks(display, blocks):
    sources = range(len(display.of_chat.history))
    return blocks in [sum(s not in prompt.parts for s in sources) for prompt in prompts(display)]


@whenever(rf"Of the document's passages, the model gets {N} of {N}\.")
def the_passages(display, sent, total):
    passages = display.settings.attachment.passages
    held = [part.block for _, part in display.prompt.stack if part.block in passages]
    return (sent, total) == (len(held), len(passages))


@whenever("the model gets none of the document")
def no_passage(display):
    return all(part.block.origin != "attached" for _, part in display.prompt.stack)


@whenever("Everything sent")
def everything_sent(display):
    return any(not dropped_turns(display.of_chat.history, each) for each in prompts(display))


@whenever("with all that came before it|It all fits|with all that stands above it")
def nothing_is_dropped(display):
    return all(source in display.prompt.parts for source in range(len(display.history)))


@whenever("The model sees nothing above this line")
def the_line(display):
    chat = display.of_chat
    unsent = [s for s in chat.dropped if chat.prompt.mark.get(s) != "left_out"]
    above = (s for s in range(max(unsent)) if chat.history[s].role != "system")
    return not any(source in chat.prompt.parts for source in above)


@whenever("The whole chat was sent to the model")
def the_whole_chat(display):
    return not dropped_turns(display.of_chat.history, display.of_chat.prompt)


@whenever(rf"Turn {N} was dropped\.")
def the_verdict(display, turn):
    chat = display.of_chat
    starts = [*exchange_starts(chat.history), len(chat.history)]
    return any(source not in chat.prompt.parts for source in range(*starts[turn - 1 : turn + 1]))


@whenever(rf"Turn {N} was sent, but the model didn't use it")
def the_overlooked_turn(display, turn):
    chat = display.of_chat
    start, word = exchange_starts(chat.history)[turn - 1], chat.verdict.sent.word
    was_told = chat.verdict.passage in chat.history[start].text and word in chat.verdict.passage
    return start in chat.prompt.parts and was_told and word not in chat.call.reply


@whenever(rf"Below {N}, turn {N} is dropped")
def the_cliff(display, budget, turn):
    chat, curve = display.of_chat, curve_at(display)
    start = exchange_starts(chat.history)[turn - 1]
    above, below = (chat.fitter.at(each)[0].parts for each in (budget, budget - 1))
    at = next(at for at, span in enumerate(curve.spans) if span.low == budget)
    falls = curve.points[at].score.p > 2 * curve.points[at - 1].score.p
    return falls and any(s in above and s not in below for s in (start, start + 1))


@whenever(rf"As sent ({P}) Budget {N} ({P})")
def the_proof(display, sent, budget, restored):
    curve = curve_at(display)
    [point] = (p for p, span in zip(curve.points, curve.spans, strict=True) if span.low == budget)
    return (sent, restored) == (odds(curve.here.p), odds(point.score.p))


@whenever(rf"({P}) · rank")
def the_fact_in_the_next_token_pane(display, figure):
    return figure == odds(curve_at(display).here.p)


@whenever(rf"If it had never been said: ({P})")
def never_said(display, figure):
    return figure == odds(curve_at(display).untold.p)


@whenever(rf"The model read all {N} tokens")
def the_reading(display, tokens):
    return tokens == cells_at(display).call.to_read


@whenever(rf"The (?:picked|forced) token had a probability of ({P})\.")
def the_token(display, figure):
    return figure == percent(display.steps[display.focus].chosen.p)
