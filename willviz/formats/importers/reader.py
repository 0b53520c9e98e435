"""Lists and reads the chats in a file or in pasted text."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

from willviz.core.conversation.original import FileParts, Original
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.core.restating import restated
from willviz.formats.importers import limits
from willviz.formats.importers.detect import FoundChat, find_chats
from willviz.formats.importers.draft import ABOVE, one_line
from willviz.formats.importers.files import ImportFile
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.results import (
    PASTED,
    UNTITLED,
    Imported,
    Listing,
    Unclear,
    named,
    sentence,
)

_PREVIEW = 400
# Reading this much takes no time, so damage after the chosen chat needn't go unnoticed.
_CHECK_WHOLE_BYTES = 2_000_000
_NO_CHATS = Later("it holds no chats")


class _Interrupted(Exception):
    """Carries the caller's own refusal past the readers, which would take it for the file's."""


@contextmanager
def _passing_interruptions() -> Iterator[None]:
    try:
        yield
    except _Interrupted as interrupted:
        raise interrupted.args[0] from None


def list_chats(path: Path, progress: Callable[[float], None] | None = None) -> list[Listing]:
    """Every chat, of which at least one can be read. What `progress` raises passes through."""
    return survey(path, progress)[0]


def survey(
    path: Path, progress: Callable[[float], None] | None = None
) -> tuple[list[Listing], Imported | None]:
    """The list of chats, and the chat itself if it is the only one, from a single reading."""
    report = progress or (lambda _: None)
    report(0.0)
    listings: list[Listing] = []
    chat = None
    with closing(_chats(ImportFile(path), _name(path), report)) as chats:
        for number, (source, found) in enumerate(chats, 1):
            listing, chat = _listing(number, source, found)
            listings.append(listing)
    if all(listing.problem for listing in listings):
        raise (Unclear if listings[0].unclear else Refusal)(listings[0].problem)
    report(1.0)
    return listings, _from_file(chat, path) if chat and len(listings) == 1 else None


def read_chat(
    path: Path, number: int = 1, progress: Callable[[float], None] = lambda _: None
) -> Imported:
    """A large file is parsed only as far as this chat. `progress` hears the share that is read."""
    file = ImportFile(path)
    count = 0
    with closing(_chats(file, _name(path), progress)) as chats:
        for count, (source, found) in enumerate(chats, 1):
            if count == number:
                if file.size <= _CHECK_WHOLE_BYTES:
                    for _ in chats:
                        pass
                return _from_file(_read(number, source, found), path)
    if count == 1:
        reason = tr("there is no chat {number}: it holds only one chat", number=number)
    else:
        reason = tr(
            "there is no chat {number}: it holds chats 1 to {last}", number=number, last=count
        )
    raise Refusal(sentence(_name(path), reason))


def read_text(text: str) -> Imported:
    """The first chat in the text. Any others are counted as skipped."""
    with named(PASTED()):
        chats = find_chats(iter([text]))
        if (first := next(chats, None)) is None:
            raise Refusal(_NO_CHATS())
        others = sum(1 for _ in chats)
    imported = _read(1, PASTED(), first)
    if others:
        imported = replace(imported, skipped=(*imported.skipped, (tr("other chats"), others)))
    return replace(imported, original=Original(bool(imported.skipped), partial(_pasted, text)))


def _pasted(text: str) -> FileParts:
    return [("", [text])]


def _from_file(imported: Imported, path: Path) -> Imported:
    original = Original(bool(imported.skipped), partial(_parts, path.absolute()))
    return replace(imported, original=original)


def _parts(path: Path) -> FileParts:
    return ImportFile(path).parts()


def read_file_text(path: Path) -> str:
    """The text of a file, or of the only chat file in a zip, without a byte-order mark."""
    pieces: list[str] = []
    size = 0
    with named(_name(path)), closing(ImportFile(path).parts()) as parts:
        for index, (_, chunks) in enumerate(parts):
            if index:
                raise Refusal(tr("the zip holds several files. Unpack it, and choose one"))
            for piece in chunks:
                pieces.append(piece)
                size += len(piece)
                limits.check(size, limits.TEXT_CHARACTERS, "text")
        if not (text := "".join(pieces).lstrip("\ufeff")).strip():
            raise Refusal(tr("it is empty"))
    return text


def _name(path: Path) -> str:
    return path.name or str(path)


def _chats(
    file: ImportFile, name: str, report: Callable[[float], None] = lambda _: None
) -> Generator[tuple[str, FoundChat]]:
    """At least one chat, each with the name of the file that it is in."""

    def reported(chunks: Iterator[str]) -> Iterator[str]:
        for chunk in chunks:
            try:
                if file.fraction_read < 1:
                    report(file.fraction_read)
            except Refusal as refusal:
                raise _Interrupted(refusal) from None
            yield chunk

    count = 0
    with _passing_interruptions(), named(name), closing(file.parts()) as parts:
        for member, chunks in parts:
            source = tr("{file} in {zip}", file=member, zip=name) if member else name
            for found in (_member_chats if member else find_chats)(reported(chunks)):
                count += 1
                limits.check(count, limits.CHATS, "chats")
                yield source, found
        if not count:
            raise Refusal(_NO_CHATS())


def _member_chats(chunks: Iterator[str]) -> Iterator[FoundChat]:
    """A bad file in a zip counts as one bad chat, so that it doesn't block the other files."""
    try:
        yield from find_chats(chunks)
    except limits.OverLimit:
        raise
    except Refusal as refusal:
        yield FoundChat(partial(_refuse, str(refusal)))


def _refuse(cause: str) -> NoReturn:
    raise Refusal(cause)


def _read(number: int, source: str, found: FoundChat) -> Imported:
    if number > 1 and found.line:
        source = tr(
            "chat {number} (line {line}) of {source}", number=number, line=found.line, source=source
        )
    with named(source):
        try:
            draft = found.read()
        except RecursionError:  # JSON that only just parsed can be too deep to write out again
            raise Refusal(tr("its JSON is nested too deeply")) from None
        if draft.question:
            from willviz.formats.importers.transcript import unclear  # which asked it

            raise unclear(tr("who said what can't be told: {reason}", reason=draft.question))
        # A file of another format would hardly give recorded calls.
        draft.refuse_if_mostly_unread(isinstance(draft, LogDraft) and bool(draft.calls))
        draft.title = draft.title or found.title
        draft.skip(ABOVE(), found.lines_above)
        return draft.finish()


def _listing(number: int, source: str, found: FoundChat) -> tuple[Listing, Imported | None]:
    try:
        chat = _read(number, source, found)
    except Refusal as refusal:
        title = one_line(found.title, 200) or tr("Chat {number}", number=number)
        is_unclear = isinstance(refusal, Unclear)
        return Listing(number, title, 0, "", found.updated, str(refusal), is_unclear), None
    # Custom instructions are the same in every chat, so they would make a search match them all.
    said = [b.text for b in chat.blocks if b.kind == "message" and b.role in ("user", "assistant")]
    preview = one_line(" ".join(text[:_PREVIEW] for text in said[:20]), _PREVIEW)
    title = restated(chat.title, [UNTITLED])
    return Listing(number, title, len(chat.blocks), preview, found.updated), chat
