"""The model's own probabilities, in the form that both of OpenAI's protocols use."""

import math

from willviz.core.calls import Call, Choice, whole_characters
from willviz.server.client_request import Json
from willviz.server.reply import ClientReply

_NEVER = -9999.0  # the log probability that OpenAI gives for a probability of 0


def logprobs(call: Call, reply: ClientReply, most: int, skipped: int = 0) -> list[Json]:
    """For the tokens that begin within the words, but the first so many."""
    steps = [step for step in call.steps if not step.ends]
    texts = whole_characters([step.chosen.piece for step in steps])
    position = len(call.reply) - sum(map(len, texts)) - reply.start  # below 0 before the words
    within = []
    for step, text in zip(steps, texts, strict=True):
        within += [step] if 0 <= position < len(reply.words) else []
        position += len(text)
    return [
        {**_score(step.chosen), "top_logprobs": list(map(_score, step.top[:most]))}
        for step in within[skipped:]
    ]


def _score(choice: Choice) -> Json:
    return {
        "token": choice.piece.decode(errors="replace"),
        "logprob": math.log(choice.p) if choice.p else _NEVER,
        "bytes": list(choice.piece),
    }
