"""What explain and compare both take: a chat, and a fact that its answer should hold."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from willviz.cli import chat_input, engine_work, options
from willviz.cli.ask import at_the_question
from willviz.core.blocks import Block, encodable
from willviz.core.errors import Refusal
from willviz.why import facts


def _arguments(required: bool) -> Callable[[options.Command], options.Command]:
    return options.together(
        click.argument("file", type=options.PATH),
        click.option(
            "--expect", metavar="TEXT", required=required, help="The fact that the answer needs."
        ),
        click.option(
            "--stem", metavar="TEXT", help="The answer's words before it. Default: found for you."
        ),
        options.for_prompt,
        options.for_stack,
        options.for_reply,
        options.as_json,
    )


arguments, optional_arguments = _arguments(required=True), _arguments(required=False)


def read_chat(file: Path, chosen: options.Options) -> tuple[engine_work.JobInput, Block | None]:
    """The chat at its last question, and the reply to that which the file holds, if any."""
    document = chat_input.for_a_call(file, chosen).document
    chat, cause = at_the_question(document.chat, None, file)
    inputs = chat_input.job_input(replace(document, chat=chat), chosen)
    return inputs, document.chat.history[-1] if cause == "again" else None


def read(
    file: Path, expect: str, stem: str | None, **given: Any
) -> tuple[engine_work.JobInput, str, str | None]:
    """The chat at its last question, the fact as the chat spells it, and the stem."""
    chosen = options.Options(**given)
    if not expect.strip():
        raise click.UsageError("The expected text is empty.")
    fact = facts.checked(encodable(options.typed(expect)))
    stem = stem and encodable(options.typed(stem))
    if stem and len(stem) > facts.LONGEST:
        raise Refusal(
            f"A stem is a few words: at most {facts.LONGEST} characters, not {len(stem):,}."
        )
    inputs, _ = read_chat(file, chosen)
    texts = [block.text for block in inputs.history]
    texts += [note.text for note in inputs.extra_inputs.notes]
    return inputs, facts.as_spelt(fact, texts), stem
