"""A template is stopped within its limits, whichever way it spends time or memory."""

import io
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.engine import tiny
from tests.engine.chats import chat, tokenize_blocks
from tests.fakes import ByteVocabulary
from willviz.engine.llama.model import load, load_tokenizer
from willviz.engine.template import renderer, sandbox
from willviz.engine.template.chat_template import CHATML, Template
from willviz.engine.template.renderer import TemplateFailed, TemplateOverLimit

LOOPS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
DOUBLES = "{% set n = namespace(v='ab') %}{% for _ in range(60) %}{% set n.v = STEP %}{% endfor %}"
SLOW = {
    "loops": LOOPS,
    "recursion": "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}"
    "{{ f(50) }}",
    "filters": "{% set s = ('ab ' * 3000000) | wordwrap(1) | wordwrap(1) | urlize | urlize %}",
    "one operator": "{% set n = 9 ** (9 ** 9) %}",
    "compiling": "{% if a %}{{ b }}{% endif %}" * 30_000,
}
LARGE = {
    "one filter": "{% set s = 'x' | center(3000000000) %}",
    "a format": "{% set s = '%3000000000s' % 'x' %}",
    "doubling": DOUBLES.replace("STEP", "n.v ~ n.v"),
}


def render(source, **variables):
    return sandbox.run(renderer.render, source, variables)


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS_ALLOWED", 0.3)


@pytest.mark.parametrize("way", SLOW)
def test_a_slow_template_is_stopped(hurried, way):
    with pytest.raises(TemplateOverLimit, match=r"timed out after 0\.3 seconds"):
        render(SLOW[way])


def test_the_clock_stops_a_template_whose_processor_time_is_unknown(hurried, monkeypatch):
    monkeypatch.setattr(psutil.Process, "cpu_times", lambda _: SimpleNamespace(user=0, system=0))
    monkeypatch.setattr(sandbox, "_GRACE_SECONDS", 0)
    with pytest.raises(TemplateOverLimit, match="timed out after 3 seconds"):
        render(LOOPS)


@pytest.mark.parametrize("way", LARGE)
def test_a_greedy_template_is_stopped(monkeypatch, way):
    monkeypatch.setattr(sandbox, "SECONDS_ALLOWED", 30)
    with pytest.raises(TemplateOverLimit, match="more than 500 MB"):
        render(LARGE[way])


def test_memory_is_watched_where_the_system_would_grant_it(monkeypatch):
    monkeypatch.setattr(sandbox, "MOST_BYTES", 100_000_000)
    with pytest.raises(TemplateOverLimit, match="more than 100 MB"):
        render("{% set s = 'x' * (150000000 + messages | length) %}" + LOOPS, messages=[])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{{ 'x' * 60000 }}", "writes more than 5.,... characters"),
        ("x" * 1_000_001, "over 1,000,000"),
    ],
    ids=["text", "source"],
)
def test_too_much_text_is_refused(source, cause):
    with pytest.raises(TemplateOverLimit, match=cause):
        Template(source + CHATML, ByteVocabulary())


def test_a_long_chat_is_within_the_limits():
    blocks = chat(*["user:" + "word " * 20, "assistant:🦙"] * 1000)
    assert len(tokenize_blocks(Template(CHATML, ByteVocabulary()), blocks).stack) == 2001


def test_renderings_share_one_allowance(hurried):
    brief = "{% for a in range(99999) %}{% endfor %}"
    with pytest.raises(TemplateOverLimit), sandbox.one_allowance():
        for _ in range(10_000):
            render(brief)
    assert render(brief) == ""


@pytest.mark.parametrize(
    "trap",
    [LOOPS, "{{ '<>' * 20000 }}{{ messages[0].content | length }}"],
    ids=["hangs", "is slow to align with its marked rendering"],
)
def test_a_template_can_be_stopped_on_one_chat_and_go_on(hurried, trap):
    source = "{% if messages | length == 7 %}" + trap + "{% endif %}" + CHATML
    template = Template(source, ByteVocabulary())
    with pytest.raises(TemplateFailed, match="can't render this chat: it timed out"):
        tokenize_blocks(template, chat(*["user:Hi"] * 7))
    assert tokenize_blocks(template, chat("user:Hi")).parts[0].body == "Hi"


def test_a_stopped_process_is_gone_and_a_dead_one_is_replaced(hurried):
    stopped = sandbox.run(os.getpid)
    with pytest.raises(TemplateOverLimit):
        render(LOOPS)
    assert not psutil.pid_exists(stopped)
    with pytest.raises(TemplateOverLimit, match="ended"):
        sandbox.run(os._exit, 1)
    assert render("{{ 1 + 1 }}") == "2"


@pytest.mark.parametrize(
    "opening", [lambda path: load(path, 64), lambda p: load_tokenizer(p, None)]
)
@pytest.mark.parametrize("name", ["default", "tool_use"])
def test_a_model_whose_template_is_over_a_limit_is_refused(tmp_path, opening, name):
    templates = {"default": CHATML, name: LARGE["one filter"] + CHATML}
    named = [{"name": name, "template": source} for name, source in templates.items()]
    path = tiny.make(tmp_path / "greedy.gguf", template=named)
    with pytest.raises(TemplateOverLimit, match=r"was stopped: .*--template"), opening(path):
        pass


@pytest.mark.parametrize("source", [SLOW["filters"], LARGE["one filter"]], ids=["clock", "memory"])
def test_the_command_exits_with_the_cause(tmp_path, source):
    (tmp_path / "t.jinja").write_text(source + CHATML)
    (tmp_path / "c.json").write_text(json.dumps([{"role": "user", "content": "Hi"}]))
    options = ["--model", tiny.make(tmp_path / "m.gguf"), "--template", tmp_path / "t.jinja"]
    command = [sys.executable, "-m", "willviz", "inspect", tmp_path / "c.json", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "The chat template was stopped: it " in done.stderr
    assert "MemoryError" not in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{{ messages.__class__.__name__ }}", "unsafe"),
        ("{{ namespace().__class__.__name__ }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{% include 'other.jinja' %}", "no loader"),
        ("{{ raise_exception('') }}", "^it gives no reason$"),
        ("{{ raise_exception('No' * 99999) }}", "^(No){150}$"),
    ],
)
def test_a_template_gets_nothing_but_its_chat(source, cause):
    with pytest.raises(TemplateFailed, match=cause):
        render(source, messages=[])


def test_the_installed_app_can_be_its_own_sandbox():
    entry = Path(__file__).parents[2] / "packaging/frozen.py"
    job = pickle.dumps((renderer.render, ("{{ 6 * 7 }}", {}), 40.0))
    command = [sys.executable, "-P", entry, "--template-sandbox"]
    done = subprocess.run(command, input=job, capture_output=True, check=True)
    answers = io.BytesIO(done.stdout)
    pickle.load(answers)  # its process id
    assert pickle.load(answers)[0] == "42"


def test_json_is_neither_sorted_nor_escaped():
    source = "{% generation %}{{ value | tojson }}{% endgeneration %}"
    assert render(source, value={"b": "<é>", "a": 1}) == '{"b": "<é>", "a": 1}'
