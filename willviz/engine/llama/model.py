"""A GGUF model, run through llama.cpp's low-level bindings."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp

from willviz.core import caveats
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, Later, speaking, tr
from willviz.core.model import Q8_BLOCK, CacheShape, KeyType, ModelInfo
from willviz.core.restating import restated
from willviz.core.settings import DEFAULT_BUDGET
from willviz.engine.llama import hardware, native
from willviz.engine.llama.context import Context, ContextOptions, open_context
from willviz.engine.llama.probe_context import ProbeContext
from willviz.engine.llama.vocabulary import LlamaVocabulary
from willviz.engine.template import sandbox
from willviz.engine.template.chat_template import CHATML, Template
from willviz.engine.template.renderer import TemplateFailed, TemplateOverLimit
from willviz.storage import processor
from willviz.storage.models.catalog import fingerprint, published_as

# llama.cpp's converter names a model after its folder, and in Hugging Face's cache that is a
# commit's hash. Ollama names its files by their checksums.
_HASH = re.compile(r"[0-9a-f]{40}", re.IGNORECASE)
_CACHE_FOLDER = re.compile(r"models--.+?--(.+)")
_STOPPED = Later("The chat template was stopped: {reason}.")
_OWN_STOPPED = Later("The chat template was stopped: {reason}. Give another with --template FILE.")


class LlamaEngine(Context, AbstractContextManager["LlamaEngine"]):
    """Use as a context manager: Metal aborts at exit unless the context is freed first."""

    def __init__(
        self, path: Path, context: int, template: str | None, gpu: str | None, threads: int
    ) -> None:
        self.file = path
        with ExitStack() as opened:
            self.model = model = native.open_model(path, gpu=gpu is not None)
            opened.callback(llama_cpp.llama_model_free, model)
            _require_chat_model(model, path)
            self.vocabulary = LlamaVocabulary(model)
            self.template, warnings = _choose_template(model, self.vocabulary, template)
            trained = llama_cpp.llama_model_n_ctx_train(model) or context
            self._probe_engine: ProbeContext | None = None
            self.options = ContextOptions(min(context, trained), threads)
            shape, cache_note = _stated_shape(model)
            # llama.cpp aborts on heads that don't divide into blocks. Metal is unmeasured.
            eight_bits = shape and not gpu and shape.head_size % Q8_BLOCK == 0
            if shape and eight_bits and self._opens_with(quick := replace(shape, key_type="Q8_0")):
                shape = quick
            else:
                growth = self._open("F16", path.name)
                if shape and not _costs(shape, growth):
                    shape, cache_note = None, caveats.UNEVEN
            opened.callback(self.free)
            self._can_remove = shape is not None
            self.info = replace(
                _described(model, path, self.template, warnings),
                backend=gpu or native.cpu_name(),
                trained_context=trained,
                shape=shape,
                cache_note=cache_note,
            )
            self.close = opened.pop_all().close

    def __exit__(self, *_: object) -> None:
        self.close()

    def probe_engine(self) -> ProbeContext:
        if self._probe_engine is None:
            self._probe_engine = ProbeContext(self.model, self, self.options, self.vocabulary.size)
        return self._probe_engine

    def free(self) -> None:
        if self._probe_engine:
            self._probe_engine.free()
        super().free()

    def _open(self, key_type: KeyType, name: str) -> int:
        """Makes the cache and tries the back end. Returns the bytes that one more token takes."""
        self.options = options = self.options._replace(key_type=key_type)
        super().__init__(open_context(self.model, options), options.cells, self.vocabulary.size)
        with ExitStack() as failing:
            failing.callback(self.free)
            if not self._memory:
                raise Refusal(
                    tr("{name} can't chat: it doesn't write one token at a time.", name=name)
                )
            self.read([0])
            before = self.cache_bytes
            self.read([0])
            growth = self.cache_bytes - before
            self.keep(0)
            failing.pop_all()
        return growth

    def _opens_with(self, shape: CacheShape) -> bool:
        """False, with nothing left open, unless the model can keep a cache of just this shape."""
        try:
            if _costs(shape, self._open(shape.key_type, "")):
                return True
            self.free()
        except Refusal:
            pass  # if the model is at fault, the usual cache says so too
        return False


def _stated_shape(model: Any) -> tuple[CacheShape | None, str]:
    """The plain shape that the model's metadata implies, or why it has none."""
    if llama_cpp.llama_model_is_recurrent(model):
        return None, caveats.RECURRENT
    if llama_cpp.llama_model_is_hybrid(model):
        return None, caveats.HYBRID
    if window := llama_cpp.llama_model_n_swa(model):
        return None, caveats.SLIDING.format(tokens=window)
    architecture = native.metadata(model, "general.architecture")
    head_size = native.metadata(model, f"{architecture}.attention.key_length")
    heads = max(1, llama_cpp.llama_model_n_head(model))
    shape = CacheShape(
        layers=llama_cpp.llama_model_n_layer(model),
        heads=llama_cpp.llama_model_n_head_kv(model),
        head_size=int(head_size or llama_cpp.llama_model_n_embd(model) // heads),
    )
    return shape, ""


def _costs(shape: CacheShape, growth: int) -> bool:
    return 0 <= growth - shape.bytes_per_token <= 32  # a saved cell also records its position


def load(
    path: Path, context: int, template: str | None = None, gpu: bool = True, crashed: bool = False
) -> LlamaEngine:
    """Opens a model on the processor that the user chose, or else on the CPU with a warning.

    `crashed` means that an earlier process died, and that the accelerator isn't to be tried again.
    """
    device, threads = processor.chosen()
    threads = threads or hardware.default_threads()
    backend, problem = hardware.accelerator(device) if gpu else None, ""
    if backend and crashed:
        problem = caveats.CRASHED.format(backend=backend)
    elif backend:
        try:
            with speaking(ENGLISH):  # a warning is stored, with the refusal that it quotes
                return LlamaEngine(path, context, template, backend, threads)
        except TemplateOverLimit as stopped:
            raise TemplateOverLimit(restated(str(stopped), (_OWN_STOPPED, _STOPPED))) from stopped
        except Refusal as refusal:  # if the file is at fault, the CPU says so too
            problem = caveats.FAILED.format(backend=backend, refusal=refusal)
    elif gpu and device == "metal":
        problem = caveats.NO_METAL
    engine = LlamaEngine(path, context, template, None, threads)
    if problem:
        engine.info = replace(engine.info, warnings=(*engine.info.warnings, problem))
    return engine


class TokenizerAlone(NamedTuple):
    """Enough of an engine to build prompts and count them. It has no cache."""

    template: Template
    info: ModelInfo
    context: int = 0


@contextmanager
def load_tokenizer(path: Path, source: str | None) -> Iterator[TokenizerAlone]:
    """It doesn't read the model's weights."""
    model = native.open_model(path, vocab_only=True)
    try:
        _require_chat_model(model, path)
        template, warnings = _choose_template(model, LlamaVocabulary(model), source)
        yield TokenizerAlone(template, _described(model, path, template, warnings))
    finally:
        llama_cpp.llama_model_free(model)


def _described(model: Any, path: Path, template: Template, warnings: tuple[str, ...]) -> ModelInfo:
    """As far as the file's header tells."""
    keys = "general.name", "general.architecture", "general.size_label"
    stated, architecture, size = (native.metadata(model, key) for key in keys)
    trained = native.metadata(model, f"{architecture}.context_length")
    entry = published_as(path)
    return ModelInfo(
        name=entry.title if entry else model_name(stated, path, architecture, size),
        quantization=_quantization(model),
        fingerprint=fingerprint(path),
        backend="CPU",
        trained_context=max(1, int(trained)) if trained.isdecimal() else DEFAULT_BUDGET,
        shape=None,
        cache_note=caveats.NOT_RUN,
        warnings=warnings,
        native_tools=template.native_calls is not None,
    )


def _require_chat_model(model: Any, path: Path) -> None:
    architecture = native.metadata(model, "general.architecture")
    pooled = native.metadata(model, f"{architecture}.pooling_type") not in ("", "0")
    if pooled or native.metadata(model, f"{architecture}.attention.causal") == "false":
        raise Refusal(
            tr(
                "{file} is an embedding model: it turns text into numbers, not replies.",
                file=path.name,
            )
        )
    if llama_cpp.llama_model_has_encoder(model):
        raise Refusal(
            tr(
                "{file} is an encoder model ({architecture}), not a chat model.",
                file=path.name,
                architecture=architecture,
            )
        )
    vocabulary = llama_cpp.llama_model_get_vocab(model)
    if not vocabulary or llama_cpp.llama_vocab_type(vocabulary) == llama_cpp.LLAMA_VOCAB_TYPE_NONE:
        raise Refusal(tr("{file} has no tokenizer, so it can't read text.", file=path.name))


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
    problem = caveats.NO_TEMPLATE
    if source or override is not None:
        try:
            with sandbox.one_allowance(), speaking(ENGLISH):  # a warning is stored
                return _with_tool_use(source, tool_use, vocabulary)
        except TemplateOverLimit as error:
            stopped = _OWN_STOPPED if override is None else _STOPPED
            raise TemplateOverLimit(stopped(reason=error)) from error
        except TemplateFailed as error:
            problem = caveats.BAD_TEMPLATE.format(reason=error)
    return Template(CHATML, vocabulary), (problem,)


def _with_tool_use(
    source: str, tool_use: str, vocabulary: LlamaVocabulary
) -> tuple[Template, tuple[str, ...]]:
    for_tools, warnings = None, []
    try:
        for_tools = Template(tool_use, vocabulary) if tool_use else None
    except TemplateOverLimit:
        raise
    except TemplateFailed as error:
        warnings.append(caveats.BAD_TOOL_TEMPLATE.format(reason=error))
    return Template(source, vocabulary, for_tools), tuple(warnings)


def model_name(stated: str, path: Path, architecture: str, size: str) -> str:
    """The first that is no hash: the stated name, its repository's, its file's, or its kind."""
    repositories = (match[1] for part in path.parts if (match := _CACHE_FOLDER.fullmatch(part)))
    names = (stated, *(repositories if stated else ()), path.stem)
    usable = (name for name in names if name.strip() and not _HASH.search(name))
    return next(usable, f"{architecture} {size}".strip())


def _quantization(model: Any) -> str:
    """llama.cpp works it out from the weights, so without them only the header can tell."""
    stated, has_weights = (
        native.metadata(model, "general.file_type"),
        llama_cpp.llama_model_size(model),
    )
    kind = int(stated) if stated.isdecimal() else None
    if has_weights and kind is None:
        kind = llama_cpp.llama_model_ftype(model)
    for name in dir(llama_cpp):
        if name.startswith("LLAMA_FTYPE_") and getattr(llama_cpp, name) == kind:
            return name.split("_", 3)[-1]
    return ""
