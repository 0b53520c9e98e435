import re
from pathlib import Path

import pytest

from tests.engine import tiny
from tests.engine.chats import chat, tokenize_blocks
from tests.engine.turns import run
from willviz.core.errors import Refusal
from willviz.core.prompt.source import TOOLS
from willviz.core.prompt.tools import DESCRIPTION
from willviz.engine.llama import native
from willviz.engine.llama.model import load, load_tokenizer
from willviz.engine.template.chat_template import CHATML


@pytest.fixture
def path(tmp_path):
    return tmp_path / "módel 你.gguf"


def weights(path):
    return load(path, 64)


def tokenizer(path):
    return load_tokenizer(path, None)


@pytest.mark.parametrize("opening", [weights, tokenizer])
class TestRefusals:
    @pytest.mark.parametrize("share", [0.0001, 0.01, 0.5, 0.99])
    def test_truncated(self, path, opening, share):
        data = tiny.make(path).read_bytes()
        path.write_bytes(data[: int(len(data) * share)])
        with pytest.raises(Refusal, match=f"{path.name} is truncated"), opening(path):
            pass

    @pytest.mark.parametrize(
        ("data", "cause"),
        [(None, "No such file"), (b"", "truncated"), (b"<html>Not found</html>", "magic")],
    )
    def test_not_a_model(self, path, opening, data, cause):
        if data is not None:
            path.write_bytes(data)
        with pytest.raises(Refusal, match=f"{path.name} .*{cause}"), opening(path):
            pass

    @pytest.mark.parametrize("settings", [{"pooling_type": 1}, {"attention.causal": False}])
    def test_embedding_model(self, path, opening, settings):
        tiny.make(path, settings=settings)
        with pytest.raises(Refusal, match="is an embedding model"), opening(path):
            pass

    def test_no_tokenizer(self, path, opening):
        tiny.make(path, tokenizer="none")
        with pytest.raises(Refusal, match="has no tokenizer"), opening(path):
            pass

    def test_unknown_architecture(self, path, opening):
        path.write_bytes(tiny.make(path).read_bytes().replace(b"llama", b"camel"))
        with pytest.raises(Refusal, match=r"unknown.*camel"), opening(path):
            pass


@pytest.mark.parametrize(
    ("template", "warning"),
    [
        (None, "has no chat template"),
        ("{% for %}", "broken.*line 1"),
        ("Nothing but this", "leaves out the messages"),
        ("{{ raise_exception('No.') }}", "broken.*No"),
    ],
)
def test_a_bad_template_falls_back_to_chatml_and_says_so(path, template, warning):
    with load(tiny.make(path, template=template), 64) as engine:
        assert re.search(f"{warning}.*ChatML", *engine.info.warnings)
        prompt = run(engine, chat("user:Hi")).prompt
    assert prompt.text == "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"


TOOL_USE = (Path(__file__).parent / "templates/tool_use.jinja").read_text("utf-8")
PLAIN = "{{ '<|im_start|>system\nNo tools.<|im_end|>\n' }}" + CHATML


def with_templates(path, **sources):
    return tiny.make(path, template=[{"name": n, "template": s} for n, s in sources.items()])


def test_a_tool_use_template_writes_only_the_chats_that_offer_tools(path):
    with weights(with_templates(path, default=PLAIN, tool_use=TOOL_USE)) as engine:
        template = engine.template
        offered = dict(
            template.tokenize_blocks([(TOOLS, DESCRIPTION), *enumerate(chat("user:Hi"))])
        )
        assert engine.info.native_tools and template.call_format[0].startswith("<use>")
        assert offered[TOOLS].opener == "<|im_start|>system\nYou may use:\n"
        assert "No tools." in tokenize_blocks(template, chat("user:Hi")).text


@pytest.mark.parametrize("default", [{}, {"default": "chatml"}])
def test_a_tool_use_template_serves_when_there_is_no_other(path, default):
    with tokenizer(with_templates(path, **default, tool_use=TOOL_USE)) as (template, info, _):
        assert template.native_calls and not info.warnings


@pytest.mark.parametrize(
    ("tool_use", "override", "warned"),
    [(TOOL_USE, PLAIN, False), (CHATML, None, False), ("{% for %}", None, True)],
    ids=["replaced", "describes no tools", "broken"],
)
def test_a_tool_use_template_can_be_passed_over(path, tool_use, override, warned):
    with_templates(path, default=PLAIN, tool_use=tool_use)
    with load_tokenizer(path, override) as (template, info, _):
        assert template.native_calls is None
        assert any("template for tools is broken" in warning for warning in info.warnings) == warned
        assert "No tools." in tokenize_blocks(template, chat("user:Hi")).text


def test_a_template_can_be_replaced(path):
    source = "{% for m in messages %}[{{ m.content }}]{% endfor %}"
    with load(tiny.make(path), 64, source) as engine:
        assert run(engine, chat("user:Hi")).prompt.text == "[Hi]"
        assert engine.info.warnings == ()


def test_the_context_stops_at_what_was_trained(path):
    with load(tiny.make(path), 2048) as engine:
        assert engine.context == engine.info.trained_context == 512


@pytest.mark.parametrize("works", [True, False])
def test_a_failing_accelerator_falls_back_to_the_cpu(path, monkeypatch, works):
    open_model = native.open_model

    def fussy(path, *, gpu):
        if gpu and not works:
            raise Refusal("No memory.")
        return open_model(path)

    monkeypatch.setattr(native, "gpu_backend", lambda: "Metal")
    monkeypatch.setattr(native, "open_model", fussy)
    monkeypatch.setenv("WILLVIZ_DEVICE", "metal")
    with load(tiny.make(path), 64) as engine:
        model = run(engine, chat("user:Hi")).model
        assert engine.probe_engine().restore(engine.save())
    assert model.backend == ("Metal" if works else native.cpu_name())
    failed = "Metal failed, so the model runs on the CPU. No memory."
    assert model.warnings == (() if works else (failed,))
    with load(path, 64, gpu=False) as engine:
        assert (engine.info.backend, engine.info.warnings) == (native.cpu_name(), ())
    with load(path, 64, crashed=True) as engine:
        assert engine.info.backend == native.cpu_name()
        assert engine.info.warnings[0].startswith("The engine crashed on Metal")


def test_a_fingerprint_follows_the_bytes_not_the_name(tmp_path):
    prints = []
    for name, architecture in ("a", "llama"), ("b", "llama"), ("a", "gemma3"):
        with weights(tiny.make(tmp_path / name, architecture)) as engine:
            prints.append(engine.info.fingerprint)
    assert prints[0] == prints[1] != prints[2]


def test_a_bad_read_is_refused_and_the_engine_goes_on(path):
    with weights(tiny.make(path)) as engine:
        with pytest.raises(Refusal, match="Token 999 isn't in"):
            engine.read([1, 999])
        with pytest.raises(Refusal, match="cache is full"):
            engine.read([1] * 400)
        assert run(engine, chat("user:Hi")).steps
