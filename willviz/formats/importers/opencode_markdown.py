"""The session-….md that OpenCode's /export writes. It has no sizes."""

import re

from willviz.core import caveats
from willviz.core.language import tr
from willviz.formats.importers.draft import ABOVE
from willviz.formats.importers.log_draft import LogDraft

HEADER = re.compile(r"# ([^\r\n]*+)\s++\*\*Session ID:\*\* ses_")

_TURN = re.compile(r"^---\n\n## (User|Assistant)(?: \((.*)\))?$", re.MULTILINE)
_TOOL = re.compile(r"^(?:\*\*Tool: (\S+)\*\*|```\nTool: (\S+))$", re.MULTILINE)
_OUTPUT = re.compile(r"^\*\*(?:Output|Error):\*\*\n```\n", re.MULTILINE)


def read(text: str) -> LogDraft:
    draft = LogDraft("OpenCode", tr("OpenCode transcript"))
    draft.assumption = tr(
        "It has no sizes, and doesn't mark where reasoning ends. `opencode export` does."
    )
    top, *turns = _TURN.split(re.sub("\r+\n", "\n", text).rstrip().removesuffix("\n---"))
    draft.title = top.partition("\n")[0].removeprefix("# ")
    draft.skip(ABOVE(), sum(line.startswith("**") for line in top.split("\n")))
    draft.starts_late = turns[:1] == ["Assistant"]  # the export holds only the newest messages
    for speaker, details, body in zip(turns[::3], turns[1::3], turns[2::3], strict=True):
        if speaker == "Assistant" and (details or "").startswith("Compaction"):
            draft.doubt(caveats.COMPACTED.format(app=draft.app))
        if not body.strip():
            draft.skip(tr("empty messages"))
        elif speaker == "User":
            draft.add("user", body.strip())
        else:
            _add_reply(draft, body)
    return draft


def _add_reply(draft: LogDraft, body: str) -> None:
    said, *tools = _TOOL.split(body)
    if said.strip():
        draft.add("assistant", said.strip())
    for new, old, details in zip(tools[::3], tools[1::3], tools[2::3], strict=True):
        fenced, fence, after = details.rpartition("\n```")
        if old:  # older versions put a fence around the whole call
            fenced = fenced.rstrip().removesuffix("\n```")
        given, *output = _OUTPUT.split(fenced, 1)
        arguments = given.partition("```json\n")[2].rstrip().removesuffix("```").strip()
        draft.call(new or old, arguments or None)
        if output:
            draft.result(output[0])
        if after := (after if fence else details).strip():
            draft.add("assistant", after)
