"""A fact is a few words, such as a name. This finds its copies in text, and takes them out."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

from willviz.core.calls import whole_characters
from willviz.core.chat_language import language_of
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.lexicon import IDEOGRAPHIC, Lexicon, is_ideographic
from willviz.core.prompt.bm25 import TextIndex

LONGEST = 200  # characters, of a fact or a stem

Spans = list[tuple[int, int]]
Finder = Callable[[str, str], Spans]  # finds a fact's copies in a text: `mentions`, or `forms`

UNSPACED = f"\u0e00-\u0e7f{IDEOGRAPHIC}\uac00-\ud7af"  # words touch in these scripts
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # accents, vowel signs
_LETTER = rf"(?:[^\W_{UNSPACED}]|[{_MARKS}])"
_SENTENCE_END = re.compile(
    r"[.!?…][\"'”’)]*\s+|[。！？][”’」』）]*\s*|\n\s*"
    r"|,\s+(?=¿)"  # a Spanish question can begin in the middle of a sentence
)
SPACED_WORD = rf"{_LETTER}+(?:(?:-|(?<=\d)[.,:/](?=\d)){_LETTER}+)*"
_WORD = rf"{SPACED_WORD}|[{UNSPACED}]+"  # slow to compile, so left to first use
_NOTE = re.compile(r"^You know this about the user: ")


def checked(fact: str) -> str:
    fact = " ".join(fact.split())
    if not fact:
        raise Refusal(tr("The fact to look for is empty."))
    if len(fact) > LONGEST:
        raise Refusal(
            tr(
                "A fact is a few words: at most {most} characters, not {length:,}.",
                most=LONGEST,
                length=len(fact),
            )
        )
    return fact


@lru_cache(maxsize=1024)
def _pattern(fact: str) -> re.Pattern[str]:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, fact[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, fact[-1]) else ""
    if fact[0].isdigit():
        before += r"(?<!\d[.,])"  # 500 is no part of 1,500
    if fact[-1].isdigit():
        after += r"(?![.,]\d)"
    return re.compile(before + r"\s+".join(map(re.escape, fact.split())) + after, re.IGNORECASE)


def mentions(text: str, fact: str) -> Spans:
    """Where each copy starts and stops: whole words, in any letter case."""
    return [found.span() for found in _pattern(fact).finditer(text)] if fact.strip() else []


def as_spelt(fact: str, texts: Iterable[str]) -> str:
    """A word's probability depends on its capitals, so it takes those that the chat gave it."""
    copies = [text[slice(*span)] for text in texts for span in mentions(text, fact)]
    return fact if fact in copies or not copies else " ".join(copies[0].split())


def token_mentions(
    pieces: Sequence[bytes], fact: str, skip: int = 0, find: Finder = mentions
) -> list[int]:
    """The tokens that hold part of a copy. The first `skip` tokens are markers."""
    texts = whole_characters(pieces[skip:])
    spans, found, at = find("".join(texts), fact), [], 0
    for index, text in enumerate(texts if spans else (), skip):
        if any(at < stop and at + max(1, len(text)) > start for start, stop in spans):
            found.append(index)
        at += len(text)
    return found


def sentence_around(text: str, start: int, stop: int) -> tuple[int, int]:
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    before = max((end for end in ends if end <= start), default=0)
    return before, min((end for end in ends if end >= stop), default=len(text))


def sentences(text: str) -> list[str]:
    ends = [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
    return [text[a:b].strip() for a, b in pairwise(ends) if text[a:b].strip()]


def without(text: str, fact: str, whole_sentences: bool = True, find: Finder = mentions) -> str:
    """The text with no copy left. "My name is ." would hint at one, so its sentence goes too."""
    while spans := find(text, fact):
        gaps = [sentence_around(text, *span) if whole_sentences else span for span in spans]
        edges = [0, *chain.from_iterable(gaps), len(text)]
        text = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)).strip()
    return text


def turned_around(told: str, fact: str) -> str:
    """The sentence that told a fact, up to the fact, as the listener would say it."""
    told = _NOTE.sub("", told)
    if not (spans := mentions(told, fact)):
        return ""
    start, stop = spans[0]
    words = told[max(sentence_around(told, start, stop)[0], start - LONGEST) : start].strip()
    words = language_of(told).turned_around(words).lstrip("¡")
    return words[:1].upper() + words[1:]


def words(text: str) -> list[str]:
    return re.findall(_WORD, text)


def words_beyond(text: str, question: str, lexicon: Lexicon) -> list[str]:
    """Its words. Where they touch, each run loses the ends that are common or the question's."""
    if lexicon.spaced:
        return words(text)
    runs = (
        _trimmed(w[:LONGEST], question, lexicon) if is_ideographic(w) else w for w in words(text)
    )
    return list(filter(None, runs))


def _trimmed(run: str, question: str, lexicon: Lexicon) -> str:
    """Of 我对花生过敏, the question 我对什么过敏 leaves 花生."""
    alone = {piece for word in words(question) for piece in lexicon.cut(word, "framing")}

    def asked(ends: Iterable[str]) -> str:
        """One character may be shared by chance, unless it is a word of the question."""
        return next((e for e in ends if e in alone or (len(e) > 1 and e in question)), "")

    while run:
        first, *_ = pieces = lexicon.cut(run, "framing")
        start = asked(run[:stop] for stop in range(len(run), 0, -1))
        if start := start or (first if first in lexicon.common else ""):
            run = run.removeprefix(start)
        elif end := asked(run[at:] for at in range(len(run))):
            run = run.removesuffix(end)
        elif pieces[-1] in lexicon.common:
            run = run.removesuffix(pieces[-1])
        else:
            break
    return run


def word_at(text: str, position: int) -> str:
    words = (found for found in re.finditer(_WORD, text) if found.end() >= position)
    found = next(words, None)
    return found[0][:LONGEST] if found and found.start() <= position else ""


def candidates(text: str) -> Iterator[str]:
    """Numbers, and capitalised words that don't begin a sentence."""
    starts = {0, *(found.end() for found in _SENTENCE_END.finditer(text))}
    starts |= {found.end() for found in re.finditer("[¿¡]", text)}
    for found in re.finditer(_WORD, text):
        word = found[0]
        named = word[0].isupper() and len(word) > 1 and found.start() not in starts
        if len(word) <= LONGEST and (named or any(map(str.isdigit, word))):
            yield word


def guess(told: Sequence[str], question: str) -> str:
    """The fact, in what was told earlier, that a question most likely asks for; or nothing."""
    said = tuple(sentence for text in told for sentence in sentences(text[:20_000]))
    lexicon = language_of(question, *reversed(told))
    asked = {word[:4] for word in lexicon.telling(question)}
    for index, _ in TextIndex(said).rank(question):
        in_order, named = words_beyond(said[index], question, lexicon), set(candidates(said[index]))
        # "My name is Ann and I live in Pune": the answer follows the words of the question.
        after = max((i for i, w in enumerate(in_order) if w.casefold()[:4] in asked), default=0)
        words = [w for w in (*in_order[after:], *in_order[:after]) if not mentions(question, w)]
        plain = [word for word in in_order if word in words and lexicon.telling(word)]
        for word in (*(word for word in words if word in named), *plain[-1:]):
            return str(word[:LONGEST])
    return ""
