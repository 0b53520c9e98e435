"""Questions about chats that other people wrote, each labelled with the turn that answers it.

LoCoMo is by Maharana et al., 2024 (snap-research/LoCoMo, data/locomo10.json; CC BY-NC 4.0), and
FriendsQA by Yang and Choi, 2019 (emorynlp/FriendsQA, dat/friendsqa_tst.json; Apache-2.0). Neither
is part of this project, so each reader takes the file's path.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path

from willviz.core.blocks import Block
from willviz.core.chat_language import english
from willviz.why.forms import forms

OPEN = ("conv-26", "conv-30", "conv-41", "conv-42", "conv-43")  # the other five are never read
SINGLE_HOP = 4  # LoCoMo's category
STRETCH = 2700  # characters, which are about 700 tokens with their markers


@dataclass(frozen=True)
class Question:
    name: str
    chat: tuple[Block, ...]  # a stretch of the conversation; the one who told the fact is the user
    source: int  # of the block that tells it
    text: str
    answer: str
    half: str  # "development" or "held_out"; no text is in both

    @property
    def history(self):
        return (*self.chat, Block("user", self.text))

    @property
    def verbatim(self):
        """Whether the answer stands word for word in its turn."""
        return self.answer.casefold().strip('". ') in self.chat[self.source].text.casefold()

    def is_right(self, reply):
        """Whether it has most of the answer's words, apart from those that the question gives."""
        words = english().telling(self.answer) or self.answer.split()
        words = [word for word in words if not forms(self.text, word)] or words
        return 2 * sum(bool(forms(reply, word)) for word in words) > len(words)


def _digest(text):
    return hashlib.sha256(text.encode()).digest()


def _question(name, scene, turns, at, text, answer):
    """`turns` are each a speaker and their words. None if the turn has no exchange of its own."""
    user, blocks, source = turns[at][0], [], None
    for own, run in groupby(enumerate(turns), lambda turn: turn[1][0] == user):
        places, said = zip(*((place, words) for place, (_, words) in run), strict=True)
        source = len(blocks) if at in places else source
        if own:
            blocks.append(Block("user", " ".join(said)))
        elif blocks:
            blocks.append(Block("assistant", " ".join(said), "generated"))
    pairs = list(zip(blocks[::2], blocks[1::2], strict=False))
    sizes = [len(asked.text) + len(reply.text) for asked, reply in pairs]
    # From the start or to the end if possible, so that questions share a stretch and its cache.
    last = sum(size <= STRETCH for size in accumulate(reversed(sizes)))
    for start in (0, len(pairs) - last, max(0, source // 2 - 3)):
        stop = start + sum(size <= STRETCH for size in accumulate(sizes[start:]))
        if start <= source // 2 < stop and stop - start >= 4:
            chat = tuple(block for pair in pairs[start:stop] for block in pair)
            half = "held_out" if _digest(scene)[0] % 2 else "development"
            return Question(name, chat, source - 2 * start, text, answer, half)
    return None


def _shuffled(questions):
    """In a fixed order, with those about one stretch together."""
    return sorted(filter(None, questions), key=lambda each: _digest(repr(each.chat[0].text)))


def locomo(path, audit=None):
    """Those that one turn answers. `audit` is dial481/locomo-audit's errors.json, to leave out."""
    errors = json.loads(Path(audit).read_bytes()) if audit else []
    mislabelled, found = {error["question_id"] for error in errors}, []
    for number, sample in enumerate(json.loads(Path(path).read_bytes())):
        for index, qa in enumerate(sample["qa"] if sample["sample_id"] in OPEN else []):
            name, place = f"locomo_{number}_qa{index}", " ".join(qa["evidence"])
            match = re.fullmatch(r"D(\d+):(\d+)", place)
            if match and qa["category"] == SINGLE_HOP and name not in mislabelled:
                session = sample["conversation"][f"session_{match[1]}"]
                turns = [(turn["speaker"], turn["text"].strip()) for turn in session]
                scene, at = f"{sample['sample_id']} {match[1]}", int(match[2]) - 1
                found.append(_question(name, scene, turns, at, qa["question"], str(qa["answer"])))
    return _shuffled(found)


def _spaced(text):
    """FriendsQA has spaces around punctuation and inside contractions."""
    return re.sub(r" (?=[.,!?;:)]|n't|'(?:s|m|d|ll|re|ve)\b)|(?<=\() ", "", text).strip()


def friends(path):
    """Those with one answer, which is in someone's words. Each line begins with its speaker."""
    found = []
    for scene in json.loads(Path(path).read_bytes())["data"]:
        (paragraph,) = scene["paragraphs"]
        turns = [
            (who := " and ".join(line["speakers"]), f"{who}: {_spaced(line['utterance'])}")
            for line in paragraph["utterances:"]
        ]
        for qa in paragraph["qas"]:
            first, places = qa["answers"][0], {each["utterance_id"] for each in qa["answers"]}
            if len(places) == 1 and not first["is_speaker"] and "Paraphrased" not in qa["id"]:
                asked = _spaced(qa["question"]), _spaced(first["answer_text"])
                found.append(_question(qa["id"], scene["title"], turns, min(places), *asked))
    return _shuffled(found)
