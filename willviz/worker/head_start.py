"""Lets the engine's process import llama.cpp while a command is still importing its own modules."""

from importlib import import_module

from willviz.worker import process


def give() -> None:
    process.start_spare(_import_the_engine)


def _import_the_engine() -> None:
    from willviz.worker import engine_build

    if not engine_build.is_due():
        import_module("willviz.engine.llama.model")
