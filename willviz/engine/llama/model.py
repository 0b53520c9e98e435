"""A GGUF model, run through llama.cpp's low-level bindings."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import llama_cpp

from willviz.core.errors import Refusal
from willviz.core.model import CacheShape, ModelInfo
from willviz.engine.llama import native
from willviz.engine.llama.context import Context, open_context
from willviz.engine.llama.probe_context import ProbeContext
from willviz.engine.llama.vocabulary import LlamaVocabulary
from willviz.engine.template import sandbox
from willviz.engine.template.chat_template import CHATML, Template
from willviz.engine.template.renderer import TemplateFailed, TemplateOverLimit
from willviz.storage.models.catalog import fingerprint

# llama.cpp's converter names a model after its folder, and in Hugging Face's cache that is a
# commit's hash. Ollama names its files by their checksums.
_HASH = re.compile(r"[0-9a-f]{40}", re.IGNORECASE)
_CACHE_FOLDER = re.compile(r"models--.+?--(.+)")


class LlamaEngine(Context, AbstractContextManager["LlamaEngine"]):
    """Use as a context manager: Metal aborts at exit unless the context is freed first."""

    def __init__(self, path: Path, context: int, template: str | None, gpu: str | None) -> None:
        with ExitStack() as opened:
            self.model = model = native.open_model(path, gpu=gpu is not None)
            opened.callback(llama_cpp.llama_model_free, model)
            _require_chat_model(model, path)
            self.vocabulary = LlamaVocabulary(model)
            self.template, warnings = _choose_template(model, self.vocabulary, template)
            trained = llama_cpp.llama_model_n_ctx_train(model) or context
            self._probe_engine: ProbeContext | None = None
            cells = min(context, trained)
            # On a CPU, a full window is faster without flash attention.
            flash = None if gpu else False
            super().__init__(open_context(model, cells, flash), cells, self.vocabulary.size)
            opened.callback(self.free)
            if not self._memory:
                raise Refusal(f"{path.name} can't chat: it doesn't write one token at a time.")
            shape, cache_note = self._measure_cache()
            self._can_remove = shape is not None
            keys = "general.name", "general.architecture", "general.size_label"
            stated, architecture, size = (native.metadata(model, key) for key in keys)
            self.info = ModelInfo(
                name=model_name(stated, path, architecture, size),
                quantization=_quantization(model),
                fingerprint=fingerprint(path),
                backend=gpu or native.cpu_name(),
                trained_context=trained,
                shape=shape,
                cache_note=cache_note,
                warnings=warnings,
                native_tools=self.template.native_calls is not None,
            )
            self.close = opened.pop_all().close

    def __exit__(self, *_: object) -> None:
        self.close()

    def probe_engine(self) -> ProbeContext:
        if self._probe_engine is None:
            self._probe_engine = ProbeContext(self.model, self, self.vocabulary.size)
        return self._probe_engine

    def free(self) -> None:
        if self._probe_engine:
            self._probe_engine.free()
        super().free()

    def _measure_cache(self) -> tuple[CacheShape | None, str]:
        """The plain shape, if one more token really costs what it says. Also tries the back end."""
        model = self.model
        self.read([0])
        before = self.cache_bytes
        self.read([0])
        growth = self.cache_bytes - before
        self.keep(0)
        if llama_cpp.llama_model_is_recurrent(model):
            return None, "A recurrent model folds every token into one state of fixed size."
        if llama_cpp.llama_model_is_hybrid(model):
            return None, "In a hybrid model only some layers keep a cell for each token."
        if window := llama_cpp.llama_model_n_swa(model):
            return None, f"Some layers look back only {window:,} tokens: a sliding window."
        architecture = native.metadata(model, "general.architecture")
        head_size = native.metadata(model, f"{architecture}.attention.key_length")
        heads = max(1, llama_cpp.llama_model_n_head(model))
        shape = CacheShape(
            layers=llama_cpp.llama_model_n_layer(model),
            heads=llama_cpp.llama_model_n_head_kv(model),
            head_size=int(head_size or llama_cpp.llama_model_n_embd(model) // heads),
        )
        if 0 <= growth - shape.bytes_per_token <= 32:  # a saved cell also records its position
            return shape, ""
        return None, "This model's layers don't all keep keys and values of one size."


def load(path: Path, context: int, template: str | None = None, gpu: bool = True) -> LlamaEngine:
    """Opens a model on the accelerator if there is one and it works, and otherwise on the CPU."""
    backend = native.gpu_backend() if gpu else None
    if backend:
        try:
            return LlamaEngine(path, context, template, backend)
        except TemplateOverLimit:
            raise
        except Refusal:
            pass  # if the file is at fault, the CPU says so too
    return LlamaEngine(path, context, template, None)


@contextmanager
def load_template(path: Path, source: str | None) -> Iterator[tuple[Template, tuple[str, ...]]]:
    """A model's template and tokenizer, and any warnings, without reading its weights."""
    model = native.open_model(path, vocab_only=True)
    try:
        _require_chat_model(model, path)
        yield _choose_template(model, LlamaVocabulary(model), source)
    finally:
        llama_cpp.llama_model_free(model)


def _require_chat_model(model: Any, path: Path) -> None:
    architecture = native.metadata(model, "general.architecture")
    pooled = native.metadata(model, f"{architecture}.pooling_type") not in ("", "0")
    if pooled or native.metadata(model, f"{architecture}.attention.causal") == "false":
        raise Refusal(
            f"{path.name} is an embedding model: it turns text into numbers, not replies."
        )
    if llama_cpp.llama_model_has_encoder(model):
        raise Refusal(f"{path.name} is an encoder model ({architecture}), not a chat model.")
    vocabulary = llama_cpp.llama_model_get_vocab(model)
    if not vocabulary or llama_cpp.llama_vocab_type(vocabulary) == llama_cpp.LLAMA_VOCAB_TYPE_NONE:
        raise Refusal(f"{path.name} has no tokenizer, so it can't read text.")


def _choose_template(
    model: Any, vocabulary: LlamaVocabulary, override: str | None
) -> tuple[Template, tuple[str, ...]]:
    """The template, and any warnings. A broken one is replaced; one over a limit is refused."""
    source, tool_use = (
        (llama_cpp.llama_model_chat_template(model, name) or b"").decode("utf-8", "replace")
        for name in (None, b"tool_use")
    )
    if override is not None:
        source, tool_use = override, ""
    elif source in ("", "chatml"):  # llama.cpp takes that word for the template of that name
        source, tool_use = tool_use or (source and CHATML), ""
    problem = "This model has no chat template"
    if source or override is not None:
        try:
            with sandbox.one_allowance():
                return _with_tool_use(source, tool_use, vocabulary)
        except TemplateOverLimit as error:
            advice = " Give another with --template FILE." if override is None else ""
            raise TemplateOverLimit(f"The chat template was stopped: {error}.{advice}") from error
        except TemplateFailed as error:
            problem = f"The chat template is broken ({error})"
    return Template(CHATML, vocabulary), (f"{problem}, so ChatML is used instead.",)


def _with_tool_use(
    source: str, tool_use: str, vocabulary: LlamaVocabulary
) -> tuple[Template, tuple[str, ...]]:
    for_tools, warnings = None, []
    try:
        for_tools = Template(tool_use, vocabulary) if tool_use else None
    except TemplateOverLimit:
        raise
    except TemplateFailed as error:
        warnings.append(f"The model's template for tools is broken ({error}), so it isn't used.")
    return Template(source, vocabulary, for_tools), tuple(warnings)


def model_name(stated: str, path: Path, architecture: str, size: str) -> str:
    """The first that is no hash: the stated name, its repository's, its file's, or its kind."""
    repositories = (match[1] for part in path.parts if (match := _CACHE_FOLDER.fullmatch(part)))
    names = (stated, *(repositories if stated else ()), path.stem)
    usable = (name for name in names if name.strip() and not _HASH.search(name))
    return next(usable, f"{architecture} {size}".strip())


def _quantization(model: Any) -> str:
    kind = llama_cpp.llama_model_ftype(model)
    for name in dir(llama_cpp):
        if name.startswith("LLAMA_FTYPE_") and getattr(llama_cpp, name) == kind:
            return name.split("_", 3)[-1]
    return ""
