"""Turns each chat in chats/ into two labelled cases: one with its cause sent, and one without.

A chat's keys, which a file may also give for all of its chats under `every`:
  turns      Exchanges, or a number of filler exchanges. `uses` is a pattern that a reply matches
             if it used that exchange, and `tool` is a tool's name, argument and result.
  small_talk The exchanges to fill with, in a language other than English.
  notes      Each note's text, and its pattern if it is the cause.
  result     A tool's name, argument, result and pattern, after the question.
  summaries  A summary with the fact, and one without.
  either     The causes say the same, so any one of them is right.
  how        How the cause goes unsent. By default the budget cuts it, and all that is older.
  labels     By case, the verdict and causes where a reading of the reply overrules the patterns.
"""

import random
import re
import tomllib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from willviz.core.blocks import Block, exchange_starts
from willviz.core.notes import Note
from willviz.core.prompt import tools
from willviz.core.prompt.extras import ExtraInputs, summary_block
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.source import SUMMARY, Added, Section
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.storage import filler

FOLDER = Path(__file__).with_name("chats")
SETS = sorted(file.stem for file in FOLDER.glob("*.toml"))
SYSTEM = "You are a helpful assistant. Answer briefly."
SMALL_TALK = [
    ("I slept badly last night.", "Sorry to hear that. An early night might help."),
    ("Tell me a joke.", "Why did the scarecrow win a prize? He was outstanding in his field."),
    ("ok cool", "Glad to help! Anything else?"),
    ("Name two rivers.", "The Nile and the Danube."),
    (
        "My phone battery drains fast.",
        "Try dimming the screen and closing apps that you don't use.",
    ),
    ("Recommend a novel.", "Try Middlemarch by George Eliot. It is long, but rewarding."),
    ("What's 6 times 7?", "6 times 7 is 42."),
    ("I watched a film about whales.", "Whales are remarkable. Some of them sing for hours."),
    ("Give me a word that rhymes with light.", "Night."),
    ("List some herbs.", "1. Basil\n2. Thyme\n3. Parsley\n4. Mint"),
    ("Who wrote Hamlet?", "William Shakespeare wrote Hamlet, around 1600."),
    ("The bus was late again.", "That's annoying. I hope the rest of the day goes better."),
]
UNSENT = {"history_off": "not_sent", "left_out": "not_sent", "summary": "lost_in_summary"}


@dataclass
class Case:
    name: str
    kind: str
    request: TurnRequest
    verdict: str = "independent"
    causes: tuple = ()  # the first source of each
    either: bool = True  # any one of the causes will do
    ignored: tuple = ()  # those that were sent and that the reply didn't use


def chats(half):
    path = FOLDER / f"{half}.toml"
    file = tomllib.loads(path.read_text(encoding="utf-8"))
    return [file.get("every", {}) | chat for chat in file["chats"]]


def _tool(name, argument, result, *_):
    known = {tool.name: tool for tool in tools.TOOLS}
    call = tools.write_call(known.get(name, tools.Tool(name, "", "which")).call(argument))
    return [Block("assistant", call, "generated", "tool_call"), Block("tool", result, name=name)]


def _history(chat):
    """The blocks, each cause's pattern by its first source, and where the last told turn ends."""
    pool = [[block.text for block in pair] for pair in filler.exchanges()[:24]] + SMALL_TALK
    pool = list(chat.get("small_talk", pool))
    random.Random(chat["question"]).shuffle(pool)
    blocks, patterns, told = [], {}, 0
    for turn in chat["turns"]:
        if isinstance(turn, int):
            for user, assistant in (pool.pop() for _ in range(turn)):
                blocks += [Block("user", user), Block("assistant", assistant, "generated")]
            continue
        if "uses" in turn:
            patterns[len(blocks)] = turn["uses"]
        blocks += [Block("user", turn["user"]), *(_tool(*turn["tool"]) if "tool" in turn else [])]
        blocks.append(Block("assistant", turn["assistant"], "generated"))
        told = len(blocks)
    blocks.append(Block("user", chat["question"]))
    if "result" in chat:
        patterns[len(blocks)] = chat["result"][3]
        blocks += _tool(*chat["result"])
    for index, note in enumerate(chat.get("notes", ())):
        patterns |= {Added(Section.NOTE, index): pattern for pattern in note[1:]}
    return tuple(blocks), patterns, told


def _requests(engine, chat, history, patterns, told):
    system, tokens = chat.get("system", SYSTEM), chat.get("tokens", 32)
    settings = Settings(
        reserve=tokens,
        max_tokens=tokens,
        system=Block("system", system) if system else None,
        memory="all",
        date="2026-01-01",
    )
    notes = tuple(Note(n, note[0], "user", 0) for n, note in enumerate(chat.get("notes", ())))
    sent = TurnRequest(history, settings, extra_inputs=ExtraInputs(notes=notes))
    fitter = PromptFitter(history, settings, partial(engine.template.tokenize_blocks))
    starts = exchange_starts(history)
    budget = fitter.needs(min(len(starts) - 1, sum(start >= told for start in starts)))
    match "notes" if notes else chat.get("how"):
        case "notes":
            return sent, sent.with_settings(memory="off")
        case "history_off":
            return sent, sent.with_settings(history=False)
        case "left_out":
            marks = dict.fromkeys(range(max(patterns), told), "left_out")
            return sent, replace(sent, extra_inputs=ExtraInputs(marks))
        case "middle":
            first = fitter.needs(len(starts)) - fitter.needs(len(starts) - 1)
            return sent, sent.with_settings(budget=budget + first, policy="middle")
        case "summary":
            short = sent.with_settings(budget=fitter.needs(len(starts)) - 1, policy="summary")
            summaries = (dict.fromkeys(starts, summary_block(text)) for text in chat["summaries"])
            return [replace(short, extra_inputs=ExtraInputs(summaries=s)) for s in summaries]
    return sent, sent.with_settings(budget=budget)


def cases(engine, chat, number, ask):
    """`ask` gives the call that answers a request. Labels come from replies, never from losses."""
    history, patterns, told = _history(chat)
    sent, unsent = _requests(engine, chat, history, patterns, told)
    whole = sent.with_settings(budget=2048)

    def used(request):
        call = ask(request)
        matched = [source for source, uses in patterns.items() if re.search(uses, call.reply, re.I)]
        if matched and chat.get("summaries", [""])[0] in call.prompt.text and call.prompt.covers:
            return (SUMMARY,)
        return tuple(source for source in matched if source in call.prompt.parts)

    def missing():
        """The unsent causes that the model uses, in the whole chat or put back by themselves."""
        call, starts = ask(unsent), exchange_starts(history)
        lacking = [
            source
            for source, uses in patterns.items()
            if source not in call.prompt.parts and not re.search(uses, call.reply, re.I)
        ]

        def alone(source):
            back = range(source, next(start for start in starts if start > source))
            gone = (s for s in range(len(history)) if s not in call.prompt.parts and s not in back)
            inputs = ExtraInputs(dict.fromkeys(gone, "left_out"))
            return source in used(replace(whole, extra_inputs=inputs))

        found = [s for s in lacking if s in used(whole) or (isinstance(s, int) and alone(s))]
        return tuple(found[-1:] if chat["kind"] == "correction" else found)

    for name, request in (("sent", sent), ("unsent", unsent)):
        case = Case(f"{number} {name}", chat["kind"], request, either=chat.get("either", False))
        if causes := used(request):
            case.verdict, case.causes = "rests_on_chat", causes
        case.ignored = tuple(
            s for s in patterns if s in ask(request).prompt.parts and s not in causes
        )
        if name == "unsent" and (causes := missing()):
            how = "not_sent" if "notes" in chat else UNSENT.get(chat.get("how"), "cut")
            case.verdict, case.causes = how, causes
        if label := chat.get("labels", {}).get(name):
            case.verdict, case.causes = label[0], tuple(label[1:])
        yield case
