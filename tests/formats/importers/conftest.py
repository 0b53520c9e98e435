import io
import json
import zipfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def saved(tmp_path):
    """Writes bytes, text or a JSON value to a file."""

    def save(content, name="chat.json"):
        if not isinstance(content, bytes | str):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def zipped():
    """The bytes of a zip of {name: text or JSON value}."""

    def pack(members, method=zipfile.ZIP_DEFLATED):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in members.items():
                text = content if isinstance(content, str) else json.dumps(content)
                archive.writestr(zipfile.ZipInfo(name), text, method)
        return buffer.getvalue()

    return pack
