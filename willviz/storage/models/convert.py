"""Turns a catalog model's weights into a 16-bit GGUF, a tensor at a time, without torch."""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

_VALUES_AT_ONCE = 2**22
# By the publisher's model type: llama.cpp's architecture, and its name for the pre-tokenizer.
# The Granite in the catalog has no Mamba layers and no experts, so it is a plain Granite.
_FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "granitemoehybrid": (gguf.MODEL_ARCH.GRANITE, "dbrx"),
}


def convert(folder: Path, target: Path, title: str, progress: Callable[[float], None]) -> None:
    config = _read_json(folder / "config.json")
    architecture, pre_tokenizer = _FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        _describe_model(writer, config, title)
        _describe_tokenizer(writer, folder, config, pre_tokenizer)
        _copy_tensors(writer, folder / "model.safetensors", config, progress)
    finally:
        writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def _describe_model(writer: gguf.GGUFWriter, config: Any, title: str) -> None:
    writer.add_name(title)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if "logits_scaling" in config:
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: Any, pre: str) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    kinds = {
        token["content"]: gguf.TokenType.CONTROL
        if token["special"]
        else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if (template := folder / "chat_template.jinja").exists():
        writer.add_chat_template(template.read_text("utf-8"))
    else:
        writer.add_chat_template(_read_json(folder / "tokenizer_config.json")["chat_template"])


def _copy_tensors(
    writer: gguf.GGUFWriter, weights: Path, config: Any, progress: Callable[[float], None]
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    # Read, not mapped: mapped pages would count towards this process's memory.
    with weights.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        header = dict(_as_in_llama(header))
        data_start = file.tell()
        total, done = sum(math.prod(tensor["shape"]) for tensor in header.values()), 0
        for name, tensor in header.items():
            dtype = _stored_as(tensor["shape"])
            size = math.prod(tensor["shape"]) * dtype.itemsize
            writer.add_tensor_info(
                str(names.get_name(name, (".weight",))), tensor["shape"], dtype, size
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, tensor in header.items():
            file.seek(data_start + tensor["data_offsets"][0])
            values = np.empty(math.prod(tensor["shape"]), _stored_as(tensor["shape"]))
            for start in range(0, len(values), _VALUES_AT_ONCE):
                run = values[start : start + _VALUES_AT_ONCE]
                # A bfloat16 is the upper half of a float32.
                halves = np.frombuffer(file.read(2 * len(run)), "<u2")
                run[:] = (halves.astype(np.uint32) << 16).view(np.float32)
            shaped = values.reshape(tensor["shape"])
            if heads := rotated.get(name.split(".")[-2]):
                shaped = _interleave(shaped, heads)
            writer.write_tensor_data(shaped)
            done += len(values)
            progress(done / total)


def _as_in_llama(header: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Granite keeps a layer's gate and up projections as the two halves of one tensor."""
    for name, tensor in header.items():
        if "shared_mlp.input_linear" in name:
            (rows, columns), (start, stop) = tensor["shape"], tensor["data_offsets"]
            for half, at in (("gate", start), ("up", (start + stop) // 2)):
                part = {"shape": [rows // 2, columns], "data_offsets": [at]}
                yield name.replace("shared_mlp.input_linear", f"mlp.{half}_proj"), part
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), tensor


def _stored_as(shape: list[int]) -> np.dtype[Any]:
    return np.dtype(np.float32 if len(shape) == 1 else np.float16)


def _interleave(rows: NDArray[Any], heads: int) -> NDArray[Any]:
    """RoPE pairs a head's two halves in the published weights, and neighbours in llama.cpp."""
    halves = rows.reshape(heads, 2, -1, rows.shape[1])  # [head, half, row, column]
    return halves.swapaxes(1, 2).reshape(rows.shape)
