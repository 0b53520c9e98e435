"""The keys under which a recording keeps its answers. They are part of its format.

A key is a hash of plain values in a fixed order, so it holds none of the code's names. A new
setting that changes a reply joins the key only when it is in use, so that old keys stay right.
"""

from collections.abc import Sequence

from willviz.core.blocks import Block
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.source import Source
from willviz.core.prompt.source_names import spell
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.request import TurnRequest
from willviz.why.keys import digest, drawn


def cache_key(ids: Sequence[int]) -> str:
    return digest(ids)


def saved_cache_key(fingerprint: str, ids: Sequence[int]) -> str:
    return digest([fingerprint, ids])


def as_keyed(request: TurnRequest, token_counts: TokenCounts) -> tuple[TurnRequest, list[Source]]:
    """What a request's key is made of: the request, and the sources of the blocks that it sends.

    That is the same for every budget that sends the same blocks, unless it steers the reply.
    """
    settings, extra_inputs = request.settings, request.extra_inputs
    fitter = PromptFitter(request.history, settings, token_counts.tokenize_blocks, extra_inputs)
    prompt, refusal = fitter.at(settings.budget)
    if not (refusal or prompt.covers or settings.tools or settings.think or settings.client):
        request = request.with_settings(budget=0)
    return request, [source for source, _ in prompt.stack]


def request_key(request: TurnRequest, sent: Sequence[Source]) -> str:
    return digest([spell_request(request), [spell(source) for source in sent]])


def _block(block: Block) -> list[str]:
    return [block.role, block.text, block.origin, block.kind, block.name, block.call_id]


def spell_request(request: TurnRequest) -> list[object]:
    """Without what makes no difference to a reply: its cause, the date and the notes' ages."""
    settings, extra_inputs = request.settings, request.extra_inputs
    return [
        [_block(block) for block in request.history],
        _block(settings.system) if settings.system else None,
        sorted(extra_inputs.marks.items()),
        [[note.text, note.author] for note in extra_inputs.notes],
        [[place, block.text] for place, block in sorted(extra_inputs.summaries.items())],
        [settings.budget, settings.reserve, settings.max_tokens],
        [settings.history, settings.policy, settings.memory, settings.cache],
        [settings.tools, settings.think, settings.keep_reasoning],
        drawn(settings),
        [[step.chosen.id, step.forced] for step in request.inherited],
        [request.forced, request.start],
        *([[c.tools, c.tool_choice, c.schema, c.strict, c.stop]] if (c := settings.client) else []),
        *([[a.name, a.text, a.in_passages]] if (a := settings.attachment) else []),
    ]
