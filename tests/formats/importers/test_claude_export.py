"""What Claude's export has had since August 2026."""

import pytest

from willviz.core.errors import Refusal
from willviz.formats.importers import read_chat


def injected(source, prompt):
    return {"type": "injected_prompt_block", "injection_source": source, "prompt": prompt}


def test_a_manifest_names_the_zip_to_download_and_not_its_private_link(saved):
    files = [
        {"category": kind, "filename": f"{kind}-000.zip", "export_url": "secret-link"}
        for kind in ("memories", "conversations")
    ]
    with pytest.raises(
        Refusal, match=r"Download conversations-000\.zip in your browser"
    ) as refusal:
        read_chat(saved({"data_files": files}, "manifest-1.json"))
    assert "secret-link" not in str(refusal.value)


@pytest.mark.parametrize("parts", [[{"type": "text", "text": "Hi"}], []])
def test_what_the_app_added_is_hidden_context_above_the_message(saved, parts):
    content = [
        injected("memory_block_head", "Ann likes tea."),
        *parts,
        injected("date_note", "May"),
    ]
    chat = read_chat(
        saved({"chat_messages": [{"sender": "human", "text": "Hi", "content": content}]})
    )
    assert [(block.role, block.kind, block.text) for block in chat.blocks] == [
        ("system", "memory", "Ann likes tea."),
        ("system", "instructions", "May"),
        ("user", "message", "Hi"),
    ]
    assert chat.skipped == ()
