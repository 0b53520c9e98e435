from pathlib import Path

import pytest

from willviz.engine.llama.model import model_name

HASH = "a10cc1512eabd3dde888204e902eca88bddb4951"


@pytest.mark.parametrize(
    ("stated", "path", "shown"),
    [
        ("SmolLM2 135M", "a/file.gguf", "SmolLM2 135M"),
        ("", "a/granite-q8.gguf", "granite-q8"),
        (HASH.title(), "a/granite-q8.gguf", "granite-q8"),
        (HASH, f"models--ibm--granite-4.0/snapshots/{HASH}/out.gguf", "granite-4.0"),
        (HASH, f"a/{HASH}-350M-F16.gguf", "granite 350M"),
        (" ", f"blobs/sha256-{'1' * 64}", "granite 350M"),
    ],
)
def test_a_model_is_never_shown_under_a_hash(stated, path, shown):
    assert model_name(stated, Path(path), "granite", "350M") == shown
