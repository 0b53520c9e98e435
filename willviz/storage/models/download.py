"""Downloads from Hugging Face: willviz's only use of the network."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from huggingface_hub import constants, get_session, hf_hub_url
from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from willviz.core.errors import Refusal
from willviz.storage.files import explained, publish
from willviz.storage.models.catalog import RemoteFile


@contextmanager
def _online(what: str) -> Iterator[None]:
    host = urlsplit(constants.ENDPOINT).netloc
    try:
        yield
    except OfflineModeIsEnabled as error:
        raise Refusal(f"Can't download {what}: HF_HUB_OFFLINE turns the network off.") from error
    except HFValidationError as error:
        raise Refusal(f"Can't download {what}: no repository can have that name.") from error
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        cause = {
            401: "has no such repository, or wants you to log in for it",
            403: "doesn't allow it",
            404: "has no such file",
        }.get(status, "had an error")
        raise Refusal(f"Can't download {what}: {host} {cause} (HTTP {status}).") from error
    except httpx2.HTTPError as error:
        raise Refusal(
            f"Can't download {what}: no network connection to {host}"
            f" ({str(error) or type(error).__name__}). Check the connection and try again."
        ) from error


def describe(repository: str, name: str) -> RemoteFile:
    """The size and, where the hub states one, the checksum of a file on the main branch."""
    with _online(f"{repository}/{name}"):
        response = get_session().head(
            hf_hub_url(repository, name),
            headers=_headers(),
            follow_redirects=True,
            timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
        )
        response.raise_for_status()
    # The hub puts a large file's checksum on the redirect to its storage.
    tags = [hop.headers.get("X-Linked-Etag", "") for hop in [*response.history, response]]
    sha256 = next((tag.strip('"') for tag in tags if len(tag.strip('"')) == 64), "")
    return RemoteFile(name, int(response.headers.get("Content-Length", 0)), sha256)


def download(
    repository: str, revision: str, file: RemoteFile, path: Path, progress: Callable[[int], None]
) -> None:
    """Fetches a file, going on from where an earlier try ended. `path` appears only when whole."""
    if path.is_file():
        return
    partial = path.with_name(path.name + ".part")
    with explained("write", partial):
        have = partial.stat().st_size if partial.exists() else 0
        if have < file.size:
            with _online(f"{repository}/{file.name}"):
                url = hf_hub_url(repository, file.name, revision=revision)
                _stream(url, partial, have, file.size, progress)
        with partial.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        if partial.stat().st_size != file.size or file.sha256 not in ("", sha256):
            partial.unlink()
            raise Refusal(f"{file.name} arrived damaged: its checksum is wrong. Try again.")
        publish(partial, path)


def _headers() -> dict[str, str]:
    return {**build_hf_headers(library_name="willviz"), "Accept-Encoding": "identity"}


def _stream(url: str, partial: Path, have: int, size: int, progress: Callable[[int], None]) -> None:
    # hf_hub_download would start a cancelled download again from nothing.
    headers = _headers() | ({"Range": f"bytes={have}-"} if have else {})
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=timeout
    ) as response:
        response.raise_for_status()
        with partial.open("ab" if response.status_code == 206 else "wb") as stream:
            for chunk in response.iter_bytes():
                stream.write(chunk)
                if stream.tell() > size:
                    return  # the wrong file, which might otherwise fill the disk
                progress(stream.tell())
