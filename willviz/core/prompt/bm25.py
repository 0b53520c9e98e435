"""Finds the texts that best match a message, by BM25. The index lives only in memory."""

import sqlite3

from willviz.core.caching import cached_on_first
from willviz.core.chat_language import language_of
from willviz.core.lexicon import Lexicon, is_ideographic, plain_words

_MOST_WORDS = 64
_MOST_READ = 5  # texts, to tell their language


def _terms(text: str, lexicon: Lexicon) -> list[str]:
    """Where words touch, each character is a term, and so is each pair that may be a word."""
    words = plain_words(text)
    if lexicon.spaced:
        return lexicon.roots(words)
    return words + [t for t in lexicon.telling(text) if is_ideographic(t) and len(t) > 1]


def _wanted(message: str, lexicon: Lexicon) -> list[str]:
    words = lexicon.telling(message)
    if lexicon.spaced:
        return lexicon.roots(words)
    return list(dict.fromkeys(t for word in words for t in (word, *plain_words(word))))


class TextIndex:
    """It is built when it is first searched in a language, which the message and the texts tell."""

    def __init__(self, texts: tuple[str, ...]) -> None:
        self._texts = texts
        self._tables: dict[str, sqlite3.Connection] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return TextIndex, (self._texts,)  # a database can't cross to the engine's process

    def _built(self, lexicon: Lexicon) -> sqlite3.Connection:
        table = sqlite3.connect(":memory:", check_same_thread=False)
        table.execute(
            "CREATE VIRTUAL TABLE t USING fts5(body, content='', tokenize='porter unicode61')"
        )
        rows = [_terms(text, lexicon) for text in self._texts]
        # FTS5 scores a word that is in half of the rows as nothing, which with two notes is every
        # word. As many rows again, of average length and matching nothing, keep scores positive.
        blank = ["a"] * (sum(map(len, rows)) // len(rows))
        bodies = map(" ".join, rows + [blank] * (len(rows) + 1))
        table.executemany("INSERT INTO t(rowid, body) VALUES (?, ?)", enumerate(bodies))
        return table

    @cached_on_first
    def rank(self, message: str) -> tuple[tuple[int, float], ...]:
        """The place and score of each text that shares a word with the message, best first."""
        if not (message and self._texts):
            return ()
        lexicon = language_of(message, *self._texts[:_MOST_READ])
        if not (words := _wanted(message, lexicon)):
            return ()
        if lexicon.code not in self._tables:
            self._tables[lexicon.code] = self._built(lexicon)
        query = " OR ".join(f'"{word}"' for word in words[-_MOST_WORDS:])
        sql = "SELECT rowid, -rank FROM t WHERE t MATCH ? AND rowid < ? ORDER BY rank, rowid DESC"
        return tuple(self._tables[lexicon.code].execute(sql, (query, len(self._texts))))
