"""The keys under which a recording keeps its answers. They are part of its format.

A key is a hash of plain values in a fixed order, so it holds none of the code's names. A new
setting that changes a reply joins the key only when it is in use, so that old keys stay right.
"""

import hashlib
import json
from collections.abc import Sequence

from willviz.core.blocks import Block
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.request import TurnRequest
from willviz.formats.sources import spell
from willviz.worker.replay import keys_v1


def _digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=10).hexdigest()


def cache_key(ids: Sequence[int]) -> str:
    return _digest(ids)


def saved_cache_key(fingerprint: str, ids: Sequence[int]) -> str:
    return _digest([fingerprint, ids])


def request_keys(request: TurnRequest, token_counts: TokenCounts) -> tuple[str, str]:
    """A request's key, and the one that version 1 gave it.

    Both are the same for every budget that sends the same blocks, unless it steers the reply.
    """
    settings, extra_inputs = request.settings, request.extra_inputs
    fitter = PromptFitter(request.history, settings, token_counts.tokenize_blocks, extra_inputs)
    prompt, refusal = fitter.at(settings.budget)
    if not (refusal or prompt.covers or settings.tools or settings.think or settings.client):
        request = request.with_settings(budget=0)
    sent = [source for source, _ in prompt.stack]
    return (
        _digest([_request(request), [spell(source) for source in sent]]),
        _digest([keys_v1.spell_request(request), [keys_v1.number(source) for source in sent]]),
    )


def _block(block: Block) -> list[str]:
    return [block.role, block.text, block.origin, block.kind, block.name, block.call_id]


def _request(request: TurnRequest) -> list[object]:
    """Without what makes no difference to a reply: its cause, the date and the notes' ages."""
    settings, extra_inputs = request.settings, request.extra_inputs
    sampling = settings.sampling
    drawn = [float(sampling.temperature), sampling.top_k, float(sampling.top_p), sampling.seed]
    return [
        [_block(block) for block in request.history],
        _block(settings.system) if settings.system else None,
        sorted(extra_inputs.marks.items()),
        [[note.text, note.author] for note in extra_inputs.notes],
        [[place, block.text] for place, block in sorted(extra_inputs.summaries.items())],
        [settings.budget, settings.reserve, settings.max_tokens],
        [settings.history, settings.policy, settings.memory, settings.cache],
        [settings.tools, settings.think, settings.keep_reasoning],
        None if sampling.greedy else drawn,
        [[step.chosen.id, step.forced] for step in request.inherited],
        [request.forced, request.start],
        *([[c.tools, c.tool_choice, c.schema, c.strict, c.stop]] if (c := settings.client) else []),
    ]
