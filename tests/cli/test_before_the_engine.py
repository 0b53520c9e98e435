"""Which commands wait for an engine that is still due."""

from pathlib import Path

import psutil
import pytest

from tests.cli.shell import ctrl_c, refusal, started, willviz

LOG = Path(__file__).parents[1] / "formats/importers/fixtures/claude_code.jsonl"


def test_a_command_that_needs_it_waits_and_then_answers(engine_order, model):
    engine_order.end()
    done = willviz("ask", "Hello", "--max-tokens", 1, *model)
    assert "Compiling llama.cpp: 40%" in done.stderr and done.stdout.strip()
    assert not engine_order.path.exists()


@pytest.mark.parametrize("command", ["serve", "selftest", "bench", "lessons check 1"])
def test_a_failed_set_up_is_a_refusal(engine_order, model, command):
    engine_order.end("The disk is full.")
    assert refusal(*command.split(), *model).endswith("Error: The disk is full.\n")


def test_ctrl_c_ends_the_set_up_too(engine_order, model):
    with started("ask", "Hello", *model) as process:
        next(line for line in process.stderr if b"40%" in line)
        ctrl_c(process)
        assert process.wait() == 130
    assert engine_order.path.exists() and not psutil.pid_exists(engine_order.pid)


def test_the_others_never_start_it(engine_order, model_path, chat, tmp_path):
    engine_order.end("It was started.")
    willviz("lessons", "export", 1, tmp_path / "lesson.html")
    willviz("export", chat, tmp_path / "chat.md")
    willviz("models", "path", "smollm2-135m")
    willviz("calls", LOG)
    willviz("trace", LOG, "--expect", "the")
    assert engine_order.pid is None
