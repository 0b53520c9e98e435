"""What willviz remarks of a model or of a log. Chats and recordings store it in English."""

from willviz.core.language import Later
from willviz.core.restating import restated

_ALL: list[Later] = []


def _stored(message: Later) -> str:
    _ALL.append(message)
    return message.message


# Why a model's cache has no plain shape.
UNEVEN = _stored(Later("This model's layers don't all keep keys and values of one size."))
RECURRENT = _stored(Later("A recurrent model folds every token into one state of fixed size."))
HYBRID = _stored(Later("In a hybrid model only some layers keep a cell for each token."))
SLIDING = _stored(Later("Some layers look back only {tokens:,} tokens: a sliding window."))
NOT_RUN = _stored(Later("The model wasn't run, so its cache wasn't measured."))

# A model's warnings.
CRASHED = _stored(Later("The engine crashed on {backend}, so the model runs on the CPU."))
FAILED = _stored(Later("{backend} failed, so the model runs on the CPU. {refusal}"))
NO_METAL = _stored(Later("Metal isn't available on this computer, so the model runs on the CPU."))
NO_TEMPLATE = _stored(Later("This model has no chat template, so ChatML is used instead."))
BAD_TEMPLATE = _stored(Later("The chat template is broken ({reason}), so ChatML is used instead."))
BAD_TOOL_TEMPLATE = _stored(
    Later("The model's template for tools is broken ({reason}), so it isn't used.")
)

# Gaps in a log.
AIDER_SUMMARISED = _stored(Later("Aider summarises older turns without recording it."))
COMPACTED = _stored(
    Later("{app} compacted the conversation, and this file doesn't say what it kept.")
)
TRUNCATED = _stored(
    Later("{app} truncated the conversation, and its file doesn't say what it left out.")
)
RELINKED = _stored(
    Later("A broken link between two lines of the log was repaired by taking the line above.")
)
BROKEN_LINK = _stored(
    Later(
        "A line's link to the one before it is broken, so what came before may not have been sent."
    )
)

# What an import calls a block that its file gives no name.
SHELL_COMMAND = _stored(Later("shell command"))
NOTIFICATION = _stored(Later("notification", "the name of an imported block"))
OTHER_AGENT = _stored(Later("another agent"))
OTHER_BRANCH = _stored(Later("summary of another branch"))


def shown(stored: str) -> str:
    """One of these in the current language. Any other text comes back as it is."""
    return restated(stored, _ALL)
