"""Names for single GGUF files on Hugging Face."""

import re
from pathlib import Path

from willviz.storage import paths

_SEGMENT = r"\w[\w.+-]*"
_FILE = re.compile(rf"({_SEGMENT}/{_SEGMENT})/((?:{_SEGMENT}/)*{_SEGMENT}\.(?i:gguf))", re.ASCII)
_ADDRESS = re.compile(
    r"^(?:https://)?(?:huggingface|hf)\.co/([^/]+/[^/]+)(?:/(?:blob|resolve)/main(?=/))?"
)
_LONGEST = 240  # file systems allow 255 bytes, and a name gains an ending while it is made


def hub_file(name: str) -> tuple[str, str] | None:
    """The repository and file in `owner/repo/file.gguf`, or in that file's web address."""
    plain = _ADDRESS.sub(r"\1", name.strip().partition("?")[0])
    match = _FILE.fullmatch(plain) if len(plain) + plain.count("/") <= _LONGEST else None
    return (match[1], match[2]) if match else None


def hub_path(name: str) -> Path | None:
    """Where that file is kept once it is downloaded."""
    found = hub_file(name)
    return paths.models() / "--".join(found).replace("/", "--") if found else None
