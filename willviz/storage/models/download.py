"""Downloads from Hugging Face: once it is set up, willviz's only use of the network."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import httpx2
from huggingface_hub import constants, get_session, hf_hub_url
from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled
from huggingface_hub.utils import get_token_to_send  # type: ignore[attr-defined]
from socksio import SOCKSError

from willviz import __version__
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.storage.files import CANT_WRITE, explained, patiently
from willviz.storage.models.catalog import RemoteFile
from willviz.storage.writing import publish

T = TypeVar("T")

_RETRIES = 5
_BUSY = (408, 429, 500, 502, 503, 504)
_TRANSIENT = (httpx2.NetworkError, httpx2.TimeoutException, httpx2.RemoteProtocolError)
_LONGEST_WAIT = 60  # seconds
_PIECE = 2**24  # bytes


class Unavailable(Refusal):
    """The hub answered, but not with the file that was asked for."""


@contextmanager
def _online(what: str) -> Iterator[None]:
    host = urlsplit(constants.ENDPOINT).netloc
    try:
        yield
    except OfflineModeIsEnabled as error:
        raise Refusal(
            tr("Can't download {file}: HF_HUB_OFFLINE turns the network off.", file=what)
        ) from error
    except HFValidationError as error:
        raise Refusal(
            tr("Can't download {file}: no repository can have that name.", file=what)
        ) from error
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        reason = {
            401: tr("{host} has no such repository, or wants you to log in for it", host=host),
            403: tr("{host} doesn't allow it", host=host),
            404: tr("{host} has no such file", host=host),
        }.get(status, tr("{host} had an error", host=host))
        kind = Refusal if status in _BUSY else Unavailable
        raise kind(
            tr(
                "Can't download {file}: {reason} (HTTP {status}).",
                file=what,
                reason=reason,
                status=status,
            )
        ) from error
    except (httpx2.ProxyError, SOCKSError) as error:
        raise Refusal(
            tr("Can't download {file}: the proxy failed ({reason}).", file=what, reason=error)
        ) from error
    except httpx2.HTTPError as error:
        raise Refusal(
            tr(
                "Can't download the model: no network connection to {host} ({reason})."
                " Check the connection and try again.",
                host=host,
                reason=str(error) or type(error).__name__,
            )
        ) from error


def _session() -> httpx2.Client:
    try:
        return get_session()
    except (ValueError, httpx2.InvalidURL):  # their words can hold the proxy's password
        raise httpx2.ProxyError(
            tr(
                "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must be addresses that start with http://,"
                " https://, socks5:// or socks5h://, and NO_PROXY a list of hosts"
            )
        ) from None


def _timeout() -> int:
    """Seconds of silence. The library's own 10 is too few for a slow or crowded connection."""
    return constants.HF_HUB_DOWNLOAD_TIMEOUT if "HF_HUB_DOWNLOAD_TIMEOUT" in os.environ else 30


def _retried(attempt: Callable[[], T], reached: Callable[[], int] = lambda: 0) -> T:
    """Tries again after a fault that may pass. Getting further than before starts the count anew.

    The library's own retries don't cover a body that breaks off, and log to standard error.
    """
    failures, furthest = 0, reached()
    while True:
        try:
            return attempt()
        except (*_TRANSIENT, httpx2.HTTPStatusError) as error:
            failures = 1 if reached() > furthest else failures + 1
            furthest = max(furthest, reached())
            answer = error.response if isinstance(error, httpx2.HTTPStatusError) else None
            if failures > _RETRIES or (answer is not None and answer.status_code not in _BUSY):
                raise
            time.sleep(1 if answer is None else _wait_after(answer, failures))


def _wait_after(answer: httpx2.Response, failures: int) -> float:
    asked = answer.headers.get("Retry-After", "")
    return min(float(asked) if asked.isdecimal() else 2.0 ** (failures - 1), _LONGEST_WAIT)


def describe(repository: str, name: str) -> RemoteFile:
    """The size and, where the hub states one, the checksum of a file on the main branch."""

    def ask() -> httpx2.Response:
        url = hf_hub_url(repository, name)
        answer = _session().head(url, headers=_headers(), follow_redirects=True, timeout=_timeout())
        return answer.raise_for_status()

    with _online(f"{repository}/{name}"):
        response = _retried(ask)
    # The hub puts a large file's checksum on the redirect to its storage.
    tags = [hop.headers.get("X-Linked-Etag", "") for hop in [*response.history, response]]
    sha256 = next((tag.strip('"') for tag in tags if len(tag.strip('"')) == 64), "")
    return RemoteFile(name, int(response.headers.get("Content-Length", 0)), sha256)


def download(
    repository: str,
    revision: str,
    file: RemoteFile,
    path: Path,
    progress: Callable[[int], None],
    checked: Callable[[int], None],
) -> None:
    """Fetches a file, going on from where an earlier try ended. `path` appears only when whole.

    `progress` hears the bytes that have arrived, and `checked` those of a large file's checksum.
    """
    if path.is_file():
        return
    partial = path.with_name(path.name + ".part")

    def have() -> int:
        return partial.stat().st_size if partial.exists() else 0

    def fetch() -> None:
        if have() < file.size:
            url = hf_hub_url(repository, file.name, revision=revision)
            _stream(url, partial, have(), file.size, progress)

    with explained(CANT_WRITE, partial):
        with _online(f"{repository}/{file.name}"):
            _retried(fetch, have)
        if have() != file.size or (file.sha256 and file.sha256 != _sha256(partial, checked)):
            patiently(partial.unlink)
            raise Unavailable(
                tr("{name} arrived damaged: its checksum is wrong. Try again.", name=file.name)
            )
        publish(partial, path)


def _sha256(path: Path, checked: Callable[[int], None]) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while piece := stream.read(_PIECE):
            digest.update(piece)
            if len(piece) == _PIECE:
                checked(stream.tell())
    return digest.hexdigest()


def _headers() -> dict[str, str]:
    """The library's own would tell the hub which coding agent, if any, started this process."""
    headers = {"User-Agent": f"willviz/{__version__}", "Accept-Encoding": "identity"}
    if token := get_token_to_send(None):
        headers["Authorization"] = f"Bearer {token}"
    return headers


def _stream(url: str, partial: Path, have: int, size: int, progress: Callable[[int], None]) -> None:
    # hf_hub_download would start a cancelled download again from nothing.
    headers = _headers() | ({"Range": f"bytes={have}-"} if have else {})
    with _session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=_timeout()
    ) as response:
        response.raise_for_status()
        with partial.open("ab" if response.status_code == 206 else "wb") as stream:
            for chunk in response.iter_bytes():
                stream.write(chunk)
                if stream.tell() > size:
                    return  # the wrong file, which might otherwise fill the disk
                progress(stream.tell())
