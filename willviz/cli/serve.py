"""willviz serve"""

import signal
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from willviz.cli import options, terminal
from willviz.cli.ask import save_chat
from willviz.core.errors import Refusal
from willviz.server.config import Overflow
from willviz.session.engine_wait import wait_for_engine
from willviz.session.files import locate
from willviz.session.options import Options
from willviz.storage.models import catalog
from willviz.worker.protocol import Setup

if TYPE_CHECKING:
    from willviz.server.request_log import RequestLog
    from willviz.session.session import Session


@click.command()
@options.for_server
@click.option("--save", metavar="OUT", type=options.PATH, help="Save the chat as a .willviz file.")
@options.force
@options.for_engine
def serve(
    port: int | None, overflow: Overflow | None, save: Path | None, force: bool, **given: Any
) -> None:
    """Answer other apps, as OpenAI's and Anthropic's servers do.

    It listens on this computer only, and prints its base URL when it is ready. Ctrl+C, or closing
    the terminal, ends it, after saving the conversation last answered.
    """
    from willviz.server.listener import Listener

    chosen, saver = Options().including(given), options.session_for(None, **given)
    if save:
        saver.check_destination(save, force)
    locate(chosen.model)
    wait_for_engine()
    config = options.server_config(port, overflow, chosen.budget)
    budget = config.budget
    setup = Setup(chosen.model or catalog.default(), config.context, chosen.template_source())
    for ending in (signal.SIGINT, signal.SIGTERM):  # even where a shell has them ignored
        signal.signal(ending, signal.default_int_handler)
    listener = Listener(config, setup, observe=_report)
    try:
        with closing(listener):
            loaded = listener.wait_until_loaded()
            assert loaded.info
            if budget > loaded.context:
                raise Refusal(
                    f"A budget of {budget:,} is more than the {loaded.context:,} tokens"
                    f" that {loaded.info.name} can hold."
                )
            terminal.show(listener.url)
            for warning in loaded.info.warnings:
                terminal.tell(f"Warning: {warning}")
            terminal.tell(
                f"Serving {loaded.info.name} with a budget of {budget:,}. Ctrl+C ends it."
            )
            while True:
                time.sleep(3600)
    except KeyboardInterrupt:
        if save:
            _save(listener.queue.log, save, force, saver)
        raise


def _report(log: "RequestLog") -> None:
    from willviz.server.request_log import TurnedAway
    from willviz.server.wording import one_line, turned_away_line

    if isinstance(log.newest, TurnedAway):
        terminal.tell(turned_away_line(log.newest))
    elif log.newest and not log.newest.running:
        terminal.tell(one_line(log.newest))


def _save(log: "RequestLog", path: Path, force: bool, saver: "Session") -> None:
    if (entry := log.last_answered()) is None:
        terminal.tell(f"No request was answered, so {path} was not written.")
        return
    saver.adopt(log.document(entry))
    terminal.tell(save_chat(saver, path, force))
