"""Downloads a SmolLM2 model and writes it as GGUF, without PyTorch: `python to_gguf.py MODEL OUTPUT`.

.ci/local-model runs this in an environment of its own, with gguf and huggingface_hub.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download


def tensors(file):
    """Reads a safetensors file: a length, a JSON header, then the data."""
    raw = np.memmap(file, mode="r")
    start = 8 + int(raw[:8].view("<u8")[0])
    header = json.loads(raw[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, facts in header.items():
        assert facts["dtype"] == "BF16", facts
        first, last = facts["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        widened = raw[start + first : start + last].view("<u2").astype("<u4") << 16
        yield name, widened.view("<f4").reshape(facts["shape"])


def pair_up(weights, heads):
    """Transformers keeps the halves of each rotary pair apart; llama.cpp wants them side by side."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)


def add_weights(writer, config, file):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in tensors(file):
        if heads := rotated.get(name.split(".")[-2]):
            weights = pair_up(weights, heads)
        # Eight bits make the test about twice as quick as sixteen. Norms must stay whole.
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        target = names.get_name(name, try_suffixes=(".weight",))
        writer.add_tensor(target, gguf.quants.quantize(weights, kind), raw_dtype=kind)


def convert(model, output):
    def settings(name):
        return json.loads(Path(hf_hub_download(model, name)).read_bytes())

    config = settings("config.json")
    writer = gguf.GGUFWriter(output, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, settings("tokenizer.json"))
    writer.add_chat_template(settings("tokenizer_config.json")["chat_template"])
    add_weights(writer, config, hf_hub_download(model, "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
