"""Finds the texts that best match a message, by BM25. The index lives only in memory."""

import re
import sqlite3
from functools import lru_cache

_MOST_WORDS = 64
# They match everything, so a question made of them would recall notes at random.
_COMMON_WORDS = (
    "a about am an and are as at be but by can could d did do does for from had has have how i if"
    " in is it ll m me my of on or please re s so t tell that the their there they this to user ve"
    " was we were what when where which who why will with would you your"
)
_COMMON = frozenset(_COMMON_WORDS.split())
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


def _words(text: str) -> list[str]:
    """Chinese and Japanese put no spaces between words, so there each character is one."""
    return _WORD.findall(text.casefold())


def telling_words(text: str) -> list[str]:
    return list(dict.fromkeys(word for word in _words(text) if word not in _COMMON))


@lru_cache(maxsize=3)
def _index(texts: tuple[str, ...]) -> sqlite3.Connection:
    index = sqlite3.connect(":memory:", check_same_thread=False)
    index.execute(
        "CREATE VIRTUAL TABLE t USING fts5(body, content='', tokenize='porter unicode61')"
    )
    rows = [_words(text) for text in texts]
    # FTS5 scores a word that is in half of the rows as nothing, which with two notes is every
    # word. As many rows again, of average length and matching nothing, keep scores positive.
    blank = ["a"] * (sum(map(len, rows)) // len(rows))
    bodies = map(" ".join, rows + [blank] * (len(rows) + 1))
    index.executemany("INSERT INTO t(rowid, body) VALUES (?, ?)", enumerate(bodies))
    return index


@lru_cache(maxsize=8)
def rank(texts: tuple[str, ...], message: str) -> tuple[tuple[int, float], ...]:
    """The index and score of each text that shares a word with the message, best first."""
    words = telling_words(message)
    if not words or not texts:
        return ()
    query = " OR ".join(f'"{word}"' for word in words[-_MOST_WORDS:])
    sql = "SELECT rowid, -rank FROM t WHERE t MATCH ? AND rowid < ? ORDER BY rank, rowid DESC"
    return tuple(_index(texts).execute(sql, (query, len(texts))))
