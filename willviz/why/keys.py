"""What identifies a question, a prompt and a reply, and the key of each finding about them.

A key is its finding's kind, what the finding is about, and a hash of all else that decides it.
Files store findings by these keys, so changing how one is made changes their format.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence

from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.calls import Call
from willviz.core.model import ModelInfo
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import OPEN, TEMPLATE, Source
from willviz.core.prompt.source_names import spell
from willviz.core.settings import Settings
from willviz.why.findings import Stem

FROM_A_NOTE = "unsent "  # begins the key of whatever draws on a note that was never sent


def digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=10).hexdigest()


def question_id(history: Sequence[Block], model: ModelInfo | None) -> str:
    said = [(block.role, block.text) for block in history]
    return digest([model.fingerprint if model else "", said])


def blocks_id(blocks: Iterable[tuple[Source, Block]], covers: int = 0) -> str:
    """The id of the prompt that sends these blocks. What the template adds makes no difference."""
    sent = {str(spell(s)): block.text for s, block in blocks if s not in (TEMPLATE, OPEN)}
    return digest([sorted(sent.items()), covers])


@cached_on_first
def prompt_id(prompt: Prompt) -> str:
    return blocks_id(((source, part.block) for source, part in prompt.stack), prompt.covers)


@cached_on_first
def reply_id(call: Call) -> str:
    prompt = call.prompt
    sent = (prompt_id(prompt), prompt.why, prompt.marks, call.cache.shifted > 0)
    written = (call.settings.sampling.greedy, call.stop, [step.forced for step in call.steps])
    unsent = [prompt.attachment.text] if prompt.attachment else []  # its other passages
    return digest([call.model.fingerprint, call.ids, sent, written, *unsent])


def stem_key(question: str, fact: str) -> str:
    return f"stem {question} {digest(fact)}"


def point_key(question: str, stem: Stem, prompt: Prompt, settings: Settings) -> str:
    """The key covers the settings, because a point also holds a generated answer."""
    answer = (settings.max_tokens, settings.think, drawn(settings))
    return f"point {question} {digest([stem.word, stem.text, prompt_id(prompt), answer])}"


def untold_key(question: str, stem: Stem, prompt: Prompt) -> str:
    return f"untold {question} {digest([stem.word, stem.text, prompt_id(prompt)])}"


def changed_key(untold: str, changed: Iterable[Source], passage: str = "") -> str:
    """Of the score with blocks taken out, put back or quoted, given that prompt's `untold_key`."""
    start, _, rest = untold.rpartition(" ")
    quoted = [passage] if passage else []
    return f"{start} {digest([rest, [spell(source) for source in changed], *quoted])}"


def prepared_key(question: str, prompt: Prompt, settings: Settings, start: str) -> str:
    answer = (settings.max_tokens, settings.think, drawn(settings), start)
    return f"prepared {question} {digest([prompt_id(prompt), answer])}"


def verdicts_on(history: Sequence[Block], call: Call) -> str:
    """How the key of every verdict on a reply begins."""
    return f"verdict {digest([question_id(history, None), reply_id(call)])}"


def ranking_key(call: Call) -> str:
    return f"blame {reply_id(call)}"


def drawn(settings: Settings) -> list[object] | None:
    """How a reply's tokens are drawn, unless it is greedily."""
    how = settings.sampling
    return None if how.greedy else [float(how.temperature), how.top_k, float(how.top_p), how.seed]
