"""The name that a model is shown under."""

import re
from pathlib import Path

# llama.cpp's converter names a model after its folder, and in Hugging Face's cache that is a
# commit's hash. Ollama names its files by their checksums.
_HASH = re.compile(r"[0-9a-f]{40}", re.IGNORECASE)
_CACHE_FOLDER = re.compile(r"models--.+?--(.+)")


def model_name(stated: str, path: Path, architecture: str, size: str) -> str:
    """The first that is no hash: the stated name, its repository's, its file's, or its kind."""
    repositories = (match[1] for part in path.parts if (match := _CACHE_FOLDER.fullmatch(part)))
    names = (stated, *(repositories if stated else ()), path.stem)
    usable = (name for name in names if name.strip() and not _HASH.search(name))
    return next(usable, f"{architecture} {size}".strip())
