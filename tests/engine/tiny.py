"""Real GGUFs of several architectures, with random weights and a vocabulary of bytes."""

import gguf
import numpy as np
from gguf.vocab import bytes_to_unicode

from willviz.engine.template.chat_template import CHATML

WIDTH, HEADS, HEAD, WINDOW = 32, 2, 16, 8
TOKENS = [*bytes_to_unicode().values(), "ab", "<|im_start|>", "<|im_end|>"]

_SQUARE, _ROW = (WIDTH, WIDTH), (WIDTH,)
_FEED = {"ffn_norm": _ROW, "ffn_gate": _SQUARE, "ffn_up": _SQUARE, "ffn_down": _SQUARE}
_PLAIN = _FEED | {f"attn_{name}": _SQUARE for name in ("q", "k", "v", "output")}
_NORMED = _PLAIN | {"attn_q_norm": (HEAD,), "attn_k_norm": (HEAD,)}
_GEMMA = _NORMED | {"post_attention_norm": _ROW, "post_ffw_norm": _ROW}
_CONVOLUTION = _FEED | {
    "shortconv.conv": (WIDTH, 3),
    "shortconv.in_proj": (3 * WIDTH, WIDTH),
    "shortconv.out_proj": _SQUARE,
}
_MAMBA = {
    "ssm_in": (128, WIDTH),
    "ssm_conv1d": (64, 4),
    "ssm_conv1d.bias": (64,),
    "ssm_x": (2 + 2 * 16, 64),
    "ssm_dt": (64, 2),
    "ssm_dt.bias": (64,),
    "ssm_a": (64, 16),
    "ssm_d": (64,),
    "ssm_out": (WIDTH, 64),
}
_SSM = {"ssm.conv_kernel": 4, "ssm.inner_size": 64, "ssm.state_size": 16, "ssm.time_step_rank": 2}
# Each architecture's two layers, and its own settings.
_KINDS = {
    "llama": ([_PLAIN, _PLAIN], {}),
    "mamba": ([_MAMBA, _MAMBA], _SSM),
    "lfm2": ([_CONVOLUTION, _NORMED], {"shortconv.l_cache": 3, "attention.head_count_kv": [0, 2]}),
    "gemma3": ([_GEMMA, _GEMMA], {"attention.sliding_window": WINDOW}),
}


def make(path, architecture="llama", template=CHATML, settings=None, bos=False, tokenizer="gpt2"):
    layers, own = _KINDS[architecture]
    writer = gguf.GGUFWriter(path, architecture)
    usual = {
        "block_count": len(layers),
        "context_length": 512,
        "vocab_size": len(TOKENS),
        "embedding_length": WIDTH,
        "feed_forward_length": WIDTH,
        "attention.head_count": HEADS,
        "attention.layer_norm_rms_epsilon": 1e-5,
    }
    for key, value in (usual | own | (settings or {})).items():
        add = {int: writer.add_uint32, float: writer.add_float32, bool: writer.add_bool}
        add.get(type(value), writer.add_array)(f"{architecture}.{key}", value)
    writer.add_tokenizer_model(tokenizer)
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(TOKENS)
    writer.add_token_types([gguf.TokenType.NORMAL] * 257 + [gguf.TokenType.CONTROL] * 2)
    writer.add_token_merges(["a b"])
    writer.add_bos_token_id(257)
    writer.add_eos_token_id(258)
    writer.add_add_bos_token(bos)
    if template:
        writer.add_chat_template(template)

    last = "token_embd_norm" if architecture == "lfm2" else "output_norm"
    shapes = {"token_embd": (len(TOKENS), WIDTH), last: _ROW}
    for index, layer in enumerate(layers):
        shapes |= {f"blk.{index}.{n}": s for n, s in (layer | {"attn_norm": _ROW}).items()}
    dice = np.random.default_rng(0)
    for name, shape in shapes.items():
        values = np.ones(shape) if name.endswith("norm") else dice.normal(0, 0.3, shape)
        values = -np.abs(values) if name.endswith("ssm_a") else values  # so that the state decays
        ending = "" if name.endswith(("bias", "ssm_a", "ssm_d")) else ".weight"
        writer.add_tensor(name + ending, values.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
