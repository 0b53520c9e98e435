"""Measures how often the right exchange is blamed: python -m tests.evaluation.causes"""

import argparse
import random

from willviz.chat.turn import dry_run
from willviz.core.blocks import Block
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.storage import filler
from willviz.storage.models import install
from willviz.why.ablation import rank_blocks
from willviz.why.facts import mentions
from willviz.why.probes import RankBlocks

SETTINGS = Settings(
    system=Block("system", "You are a helpful assistant. Answer briefly."), max_tokens=32
)
OTHER_EXCHANGES = 4
FACTS = [  # what is told, the fact in it, and the question
    ("My name is {}.", "Tomasz", "What did I say my name was?"),
    ("My dog is called {}.", "Biscuit", "What is my dog called?"),
    ("I live in {}.", "Porto", "Which city did I say I live in?"),
    ("The door code is {}.", "7305", "What is the door code?"),
    ("My sister's name is {}.", "Ingrid", "What is my sister's name?"),
    ("I work as a {}.", "locksmith", "What did I say my job is?"),
    ("My favourite colour is {}.", "turquoise", "What is my favourite colour?"),
    ("My train leaves from platform {}.", "14", "Which platform does my train leave from?"),
    ("I am allergic to {}.", "walnuts", "What am I allergic to?"),
    ("The meeting is on {}.", "Thursday", "Which day is the meeting on?"),
    ("I drive a green {}.", "Skoda", "What car do I drive?"),
    ("My hotel room is number {}.", "612", "What is my hotel room number?"),
    ("I am learning to play the {}.", "oboe", "Which instrument am I learning?"),
    ("The wifi password is {}.", "pelican", "What is the wifi password?"),
    ("I was born in {}.", "1987", "Which year was I born in?"),
    ("My boat is named {}.", "Kestrel", "What is my boat named?"),
    ("I left the spare key under the {}.", "flowerpot", "Where did I leave the spare key?"),
    ("Our project is called {}.", "Lantern", "What is our project called?"),
    ("I have {} cousins.", "eleven", "How many cousins do I have?"),
    ("My next holiday is in {}.", "Slovenia", "Where is my next holiday?"),
    ("My teacher is Mr {}.", "Okafor", "Who is my teacher?"),
    ("For dinner I am cooking {}.", "risotto", "What am I cooking for dinner?"),
    ("My bike lock opens with {}.", "9046", "Which number opens my bike lock?"),
    ("I am studying {} at university.", "geology", "What am I studying?"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--only", type=int, nargs="*", help="chats, from 0")
    options = parser.parse_args()
    path = install.get(options.model, quantize, lambda progress: None)
    chats, right = options.only or range(len(FACTS)), 0
    with load(path, 2048) as engine:
        for number in chats:
            (told, fact, question), dice = FACTS[number], random.Random(number)
            exchanges = dice.sample(filler.exchanges(), OTHER_EXCHANGES)
            place = number % (OTHER_EXCHANGES + 1)
            with_notice = Block("user", told.format(fact))
            exchanges.insert(
                place, (with_notice, dry_run(engine, TurnRequest((with_notice,), SETTINGS)).block)
            )
            history = (*(block for pair in exchanges for block in pair), Block("user", question))
            call = dry_run(engine, TurnRequest(history, SETTINGS))
            worst = list(rank_blocks(engine, RankBlocks(history, call)))[-1].worst
            good = worst.sources == (2 * place, 2 * place + 1)
            right += good
            said = "said" if mentions(call.reply, fact) else "missed"
            print(
                "right" if good else "WRONG",
                said,
                f"{worst.nats:.1f}",
                repr(call.reply),
                flush=True,
            )
    print(f"The planted exchange ranks first in {right} of {len(chats)} chats.")


if __name__ == "__main__":
    main()
