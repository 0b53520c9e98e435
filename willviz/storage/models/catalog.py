"""The models that willviz knows by name, and the file behind a name or a path."""

import hashlib
import os.path
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from willviz.core.errors import Refusal
from willviz.core.language import Later, series, tr, tr_as
from willviz.core.units import megabytes
from willviz.storage import paths
from willviz.storage.files import CANT_OPEN_MODEL, read_bytes
from willviz.storage.models.hub import hub_path

NOT_MEASURED = Later("not measured")
ABOUT_THE_FIGURES = Later(
    "Recall counts right answers to questions about a chat that the model was sent. Speed is in"
    " tokens a second, on one core of a test computer: it compares the models, and yours will"
    " differ."
)


@dataclass(frozen=True)
class RemoteFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class PublishedGguf:
    """The publisher's own conversion of a model's weights, at the same quantization."""

    source: str
    revision: str
    file: RemoteFile
    stands_for: str  # the fingerprint of willviz's conversion, which recordings and chats hold


@dataclass(frozen=True)
class MeasuredRecall:
    """Of questions whose answer was in the prompt."""

    right: int
    asked: int

    def __str__(self) -> str:
        return tr("{right} of {asked}", right=self.right, asked=self.asked)


@dataclass(frozen=True)
class MeasuredSpeed:
    """In tokens a second, on one core of the computer that the catalog was measured on."""

    reads: int
    writes: int

    def __str__(self) -> str:
        # Translators: a model's two speeds, in tokens a second.
        return tr("reads {reads}, writes {writes}", reads=self.reads, writes=self.writes)


@dataclass(frozen=True)
class CatalogModel:
    name: str
    title: str
    about: str
    source: str
    revision: str
    licence: str
    quantization: str
    size: int  # of the finished GGUF, to the nearest megabyte
    files: tuple[RemoteFile, ...]
    gguf: PublishedGguf | None = None
    recall: MeasuredRecall | None = None
    speed: MeasuredSpeed | None = None
    languages: tuple[str, ...] = ()  # that its publisher made it for; none, if that isn't known

    def is_made_for(self, language: str) -> bool:
        """A region, as in "pt_BR", makes no difference."""
        return language.partition("_")[0] in self.languages

    @property
    def weights_size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def download_size(self) -> int:
        return self.gguf.file.size if self.gguf else self.weights_size

    @property
    def download_words(self) -> str:
        """A range, where the hub decides whether the GGUF comes or the larger weights."""
        if not self.gguf:
            return megabytes(self.weights_size)
        least, most = megabytes(self.download_size), megabytes(self.weights_size)
        return tr_as("a range of sizes", "{least} to {most}", least=least, most=most)

    @property
    def file_name(self) -> str:
        return f"{self.name}-{self.quantization.lower()}.gguf"

    @property
    def built_in(self) -> bool:
        """It came with the installer, and is read where it lies."""
        return paths.bundled(f"models/{self.file_name}").is_file()

    @property
    def path(self) -> Path:
        if self.built_in and not self.removable:
            return paths.bundled(f"models/{self.file_name}")
        return paths.models() / self.file_name

    @property
    def removable(self) -> bool:
        return (paths.models() / self.file_name).is_file()

    @property
    def installed(self) -> bool:
        return self.path.is_file()


class NotDownloaded(Refusal):
    pass


@cache
def _catalog() -> dict[str, Any]:
    return tomllib.loads(paths.bundled("models/catalog.toml").read_text("utf-8"))


def default() -> str:
    return str(_catalog()["default"])


def entries() -> list[CatalogModel]:
    return [_entry(**model) for model in _catalog()["models"]]


def _entry(
    files: list[Any],
    gguf: Any = None,
    recall: Any = None,
    speed: Any = None,
    languages: Any = (),
    **plain: Any,
) -> CatalogModel:
    return CatalogModel(
        files=tuple(RemoteFile(**file) for file in files),
        gguf=gguf and PublishedGguf(**{**gguf, "file": RemoteFile(**gguf["file"])}),
        recall=recall and MeasuredRecall(**recall),
        speed=speed and MeasuredSpeed(**speed),
        languages=tuple(languages),
        **plain,
    )


def find(name: str) -> CatalogModel | None:
    return next((entry for entry in entries() if entry.name == name.lower()), None)


def has(model: str) -> bool:
    """False only for a catalog model that is still to be downloaded."""
    entry = find(model)
    return entry is None or entry.installed


def published_as(path: Path) -> CatalogModel | None:
    """The model whose publisher's GGUF this is. Its checksum was right when it got this name."""
    named = (entry for entry in entries() if entry.gguf and entry.file_name == path.name)
    return next((entry for entry in named if entry.download_size == path.stat().st_size), None)


def unknown(name: str) -> Refusal:
    names = series(entry.name for entry in entries())
    return Refusal(
        tr(
            "There is no model called {name}. Use one of {names}, or a GGUF file.",
            name=name,
            names=names,
        )
    )


def as_path(text: str) -> Path:
    if "\0" in text:
        raise unknown(repr(text))
    return paths.expanded(text)


def locate(model: str) -> Path:
    """The file behind a catalog name, a path or `owner/repo/file.gguf`, seen to be a GGUF."""
    path = as_path(model)
    if entry := find(model):
        if not entry.installed:
            raise NotDownloaded(
                tr(
                    "{model} isn't downloaded yet ({size}). Get it with: {command}",
                    model=entry.title,
                    size=entry.download_words,
                    command=f"willviz models get {entry.name}",
                )
            )
        path = entry.path
    elif not os.path.lexists(path):
        if (downloaded := hub_path(model)) and downloaded.is_file():
            path = downloaded
        elif path.name == model and path.suffix.lower() != ".gguf":
            raise unknown(model)
    check_gguf(path)
    return path


def check_gguf(path: Path) -> None:
    magic = read_bytes(path, CANT_OPEN_MODEL, 4)
    if not magic:
        raise Refusal(tr("{name} is empty, so it isn't a model.", name=path.name))
    if magic != b"GGUF":
        raise Refusal(tr("{name} is not a GGUF model file.", name=path.name))


def fingerprint(path: Path) -> str:
    """A hash of the file's size and its first and last mebibyte: quick, and enough to tell.

    A catalog model has one fingerprint, whether it came ready-made or was converted here. That
    says that both files are of the same weights, and not that their probabilities are equal.
    """
    if (entry := published_as(path)) and entry.gguf:
        return entry.gguf.stands_for
    size = path.stat().st_size
    with path.open("rb") as file:
        digest = hashlib.sha256(str(size).encode() + file.read(2**20))
        file.seek(max(0, size - 2**20))
        digest.update(file.read())
    return digest.hexdigest()[:16]
