"""A client of willviz's own server, for the self-test and the benchmark."""

import json
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from willviz.core.errors import Refusal


def stream(url: str, body: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields each chunk of a completion as it comes. The last one holds the usage."""
    address = urlsplit(url)
    body = {**body, "stream": True, "stream_options": {"include_usage": True}}
    with closing(HTTPConnection(address.netloc)) as connection:
        headers = {"Content-Type": "application/json"}
        connection.request("POST", f"{address.path}/chat/completions", json.dumps(body), headers)
        for line in connection.getresponse():
            if (data := line.removeprefix(b"data: ")).startswith(b"{"):
                if "error" in (chunk := json.loads(data)):
                    raise Refusal(chunk["error"]["message"])
                yield chunk
