"""Finds the texts that best match a message, by BM25. The index lives only in memory."""

import re
import sqlite3
from functools import cached_property

from willviz.core.caching import cached_on_first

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


class TextIndex:
    """It is built when it is first searched."""

    def __init__(self, texts: tuple[str, ...]) -> None:
        self._texts = texts

    def __reduce__(self) -> tuple[object, ...]:
        return TextIndex, (self._texts,)  # a database can't cross to the engine's process

    @cached_property
    def _table(self) -> sqlite3.Connection:
        table = sqlite3.connect(":memory:", check_same_thread=False)
        table.execute(
            "CREATE VIRTUAL TABLE t USING fts5(body, content='', tokenize='porter unicode61')"
        )
        rows = [_words(text) for text in self._texts]
        # FTS5 scores a word that is in half of the rows as nothing, which with two notes is every
        # word. As many rows again, of average length and matching nothing, keep scores positive.
        blank = ["a"] * (sum(map(len, rows)) // len(rows))
        bodies = map(" ".join, rows + [blank] * (len(rows) + 1))
        table.executemany("INSERT INTO t(rowid, body) VALUES (?, ?)", enumerate(bodies))
        return table

    @cached_on_first
    def rank(self, message: str) -> tuple[tuple[int, float], ...]:
        """The place and score of each text that shares a word with the message, best first."""
        words = telling_words(message)
        if not words or not self._texts:
            return ()
        query = " OR ".join(f'"{word}"' for word in words[-_MOST_WORDS:])
        sql = "SELECT rowid, -rank FROM t WHERE t MATCH ? AND rowid < ? ORDER BY rank, rowid DESC"
        return tuple(self._table.execute(sql, (query, len(self._texts))))
