"""A model file for llama.cpp whose weights are set, not trained, so that it always gives the same answer.

Its one layer does nothing, and each token of the answer predicts the next. It says "On it.", and calls `sh` to run `ls`.
"""

import gguf
import numpy as np

ANSWER = ["On", " it.", "\n<tool_call>", '\n{"name": "sh", "arguments": {"comm', 'and": "ls"}}', "\n</tool_call>"]
_WIDTH = 32
_END = "<|im_end|>"
_TEMPLATE = """\
{%- if tools %}{{ '<|im_start|>system\\n<tools>' + tools | tojson + '</tools><|im_end|>\\n' }}{% endif %}
{%- for message in messages %}
    {{- '<|im_start|>' + message.role + '\\n' + (message.content or '') }}
    {%- for call in message.tool_calls or [] %}
        {{- '\\n<tool_call>\\n{"name": "' + call.function.name + '", "arguments": ' }}
        {{- call.function.arguments | tojson + '}\\n</tool_call>' }}
    {%- endfor %}
    {{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"""


def write_tiny_model(path):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(2048)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_chat_template(_TEMPLATE)
    _add_weights(writer, _add_vocabulary(writer))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_vocabulary(writer):
    """Add the tokens, and return how many there are. Those of the answer come first, and then its end."""
    kinds = {piece.replace(" ", "▁"): gguf.TokenType.NORMAL for piece in ANSWER}
    kinds |= {_END: gguf.TokenType.CONTROL, "<|im_start|>": gguf.TokenType.CONTROL, "<unk>": gguf.TokenType.UNKNOWN}
    kinds |= {f"<0x{byte:02X}>": gguf.TokenType.BYTE for byte in range(256)}
    tokens = list(kinds)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types(list(kinds.values()))
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_eos_token_id(tokens.index(_END))
    writer.add_bos_token_id(tokens.index("<|im_start|>"))
    writer.add_unk_token_id(tokens.index("<unk>"))
    writer.add_add_bos_token(False)
    return len(tokens)


def _add_weights(writer, size):
    """Token N of the answer lights dimension N + 1, and any other token dimension 0. Dimension N predicts token N."""
    embedding = np.zeros((size, _WIDTH), np.float32)
    embedding[: len(ANSWER)] = np.eye(len(ANSWER), _WIDTH, k=1)
    embedding[len(ANSWER) :, 0] = 1
    writer.add_tensor("token_embd.weight", embedding)
    writer.add_tensor("output.weight", 10 * np.eye(size, _WIDTH, dtype=np.float32))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(_WIDTH, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((_WIDTH, _WIDTH), np.float32))
