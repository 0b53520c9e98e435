"""willviz ask"""

from pathlib import Path
from typing import Any

import click

from willviz.cli import options, terminal
from willviz.cli.narration import Narration, describe_sampling
from willviz.core.errors import Refusal
from willviz.core.units import plural
from willviz.session.results import Reply
from willviz.session.session import Session
from willviz.storage import originals

_STOPS = {
    "max_tokens": "The reply reached its limit; --max-tokens raises it.",
    "budget": "The reply ran out of budget; --reserve keeps more room for it.",
    "stopped": "The reply was stopped.",
}


@click.command()
@click.argument("text", type=options.typed, required=False)
@click.option("--from", "file", metavar="FILE", type=options.PATH, help="The chat to go on from.")
@click.option("--save", metavar="OUT", type=options.PATH, help="Save the chat as a .willviz file.")
@options.force
@click.option(
    "--start", metavar="TEXT", type=options.typed, default="", help="The reply's first words."
)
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
    if text is None and file is None:
        raise click.UsageError("Give a message, a chat to answer with --from FILE, or both.")
    if text is not None and not text.strip():
        raise click.UsageError("The message is empty.")
    if given["chat"] and file is None:
        raise click.UsageError("--chat picks a chat from a file, so it needs --from FILE.")
    session, ending = options.session_for(file, **given), None
    if save:
        session.check_destination(save, force)
    narration = Narration(session, quiet=as_json)
    try:
        session.ask(text, start=start, watch=narration.follow)
    except (Refusal, KeyboardInterrupt) as error:
        if session.last_reply is None:
            raise
        ending = error  # a reply that was cut short is still printed and saved
    finally:
        narration.end_line()
    assert session.last_reply
    try:
        saved = save and save_chat(session, save, force)
    finally:  # the reply is printed even if saving fails, and saved even if printing does
        if as_json and not isinstance(ending, Refusal):
            terminal.show_json(session.last_reply.to_dict())
        elif not isinstance(narration.unheard, terminal.PipeClosed):
            terminal.tell(_summary(session.last_reply))
    if saved:
        terminal.tell(saved)
    if problem := ending or narration.unheard:
        raise problem


def save_chat(session: Session, path: Path, force: bool) -> str:
    """If a file has appeared under the name since it was checked, neither is lost."""
    try:
        session.check_destination(path, force)
    except originals.AlreadyThere:
        terminal.tell(
            f"Another program has written {path} in the meantime, so it is left as it is."
        )
        path = originals.free_beside(path)
    return session.save(path, force)


def _summary(reply: Reply) -> str:
    calls = [made.call for made in reply.calls]
    dropped = sum(block.dropped for block in reply.blocks(reply.calls[-1]))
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
