"""willviz ask"""

from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import click

from willviz.cli import chat_input, destination, json_output, options, terminal
from willviz.cli.narration import answer_of, describe_sampling
from willviz.cli.stream import Stream
from willviz.core.blocks import Block, encodable
from willviz.core.calls import Call, Cause
from willviz.core.conversation.chat import Chat
from willviz.core.errors import Refusal
from willviz.core.units import plural
from willviz.formats import documents

_STOPS = {
    "max_tokens": "The reply reached its limit; --max-tokens raises it.",
    "budget": "The reply ran out of budget; --reserve keeps more room for it.",
    "stopped": "The reply was stopped.",
}


@click.command()
@click.argument("text", required=False)
@click.option("--from", "file", metavar="FILE", type=options.PATH, help="The chat to go on from.")
@click.option("--save", metavar="OUT", type=options.PATH, help="Save the chat as a .willviz file.")
@destination.force
@click.option("--start", metavar="TEXT", default="", help="The reply's first words.")
@options.for_prompt
@options.for_stack
@options.for_reply
@options.as_json
def ask(
    text: str | None,
    file: Path | None,
    save: Path | None,
    force: bool,
    start: str,
    as_json: bool,
    **given: Any,
) -> None:
    """Run one turn, and print the reply.

    Without TEXT, it answers the last message of the chat in FILE.
    """
    chosen = options.Options(**given)
    if text is None and file is None:
        raise click.UsageError("Give a message, a chat to answer with --from FILE, or both.")
    if text is not None and not text.strip():
        raise click.UsageError("The message is empty.")
    if chosen.chat and file is None:
        raise click.UsageError("--chat picks a chat from a file, so it needs --from FILE.")
    opened = chat_input.for_a_call(file, chosen)
    in_place = bool(file and save and destination.same_file(file, save))
    if save and in_place and not opened.digest:
        raise Refusal(
            f"Saving would overwrite {save.name}, the file being imported. Choose another name,"
            " ending in .willviz."
        )
    if save:
        destination.check(save, force or in_place)
    chat, cause = at_the_question(opened.document.chat, text, file)
    document = replace(opened.document, chat=chat)
    inputs = chat_input.job_input(document, chosen, whole=save is not None)
    inputs = replace(inputs, start=encodable(options.typed(start)))
    if file and not opened.digest:
        chat_input.tell_whose_counts(inputs.model)

    stream = Stream(quiet=as_json)
    made, token_counts, refusal = stream.run(inputs, cause)
    last = made[-1].call

    try:
        if save:
            kept = reduce(lambda chat, one: chat.answered(one.call, one.result), made, chat)
            if kept is chat and cause == "again":
                kept = opened.document.chat  # an older reply stays in view if this one never began
            document = replace(document, chat=kept, token_counts=token_counts, model=last.model)
            save = destination.still_free(save, force or in_place)
            documents.save(document, save, opened.digest if in_place else "")
    finally:
        # The reply is printed even if saving fails, and saved even if printing does.
        rows = [json_output.rows(call.prompt, history, token_counts) for call, history, _ in made]
        if as_json and not refusal:
            calls = [json_output.call_record(m.call, r) for m, r in zip(made, rows, strict=True)]
            terminal.show_json({"reply": answer_of(last), "calls": calls})
        elif not isinstance(stream.cut_short, terminal.PipeClosed):
            terminal.tell(_summary([m.call for m in made], sum(row.dropped for row in rows[-1])))
    if save:
        destination.tell_saved(document, save)
    if refusal:
        raise refusal
    if stream.cut_short:
        raise stream.cut_short


def at_the_question(chat: Chat, text: str | None, file: Path | None) -> tuple[Chat, Cause]:
    if text is not None:
        return chat.add(chat.head, Block("user", options.typed(text))), "send"
    assert file is not None
    history = chat.history
    if not any(block.role in ("user", "tool") for block in history):
        raise Refusal(f"{file.name} has no message to answer. Give one as TEXT.")
    if history[-1].role != "assistant":
        return chat, "send"
    terminal.tell(f"{file.name} ends with a reply, so its last question is asked again.")
    # A result that willviz's own tool gave is part of the reply, unless it is all there is.
    asked = (i for i, block in enumerate(history) if block.role != "assistant")
    question = max(asked, key=lambda i: (history[i].origin != "tool", i))
    return chat.at(chat.path[question]), "again"


def _summary(calls: list[Call], dropped: int) -> str:
    call, read = calls[-1], sum(each.prompt.tokens for each in calls)
    facts = [
        call.model.name,
        *([plural(len(calls), "call")] if len(calls) > 1 else []),
        f"{plural(read, 'token')} in, {sum(len(each.steps) for each in calls):,} out",
        describe_sampling(call.settings),
    ]
    facts += [f"{plural(dropped, 'block')} dropped"] if dropped else []
    facts += dict.fromkeys(filter(None, (each.cache.caveat for each in calls)))
    return f"[{' · '.join(facts)}] {_STOPS.get(call.stop or '', '')}".rstrip()
