"""Write small GGUF files. tokspec itself never writes one."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tokspec.files.gguf import NUMBER_FORMATS, VALUE_TYPES, GgufValue, Tensor, ValueType
from tokspec.tokenizer.byte_alphabet import BYTE_TO_CHAR

Keys = dict[str, GgufValue]
ALPHABET = [BYTE_TO_CHAR[byte] for byte in range(256)]
_ALIGNMENT = 32
_DEFAULT_TYPES = {str: "string", bool: "bool", int: "u32", float: "f32"}


def create_value(type_name: str, content: Any) -> GgufValue:
    """Return `content` as a GGUF value of `type_name`, such as `u32` or `string[]`."""
    return GgufValue(ValueType(type_name.removesuffix("[]")), type_name.endswith("[]"), content)


def build_keys(values: Mapping[str, Any]) -> Keys:
    """Return `values` as GGUF keys, omitting None. A name without a dot gets `tokenizer.ggml.`."""
    return {
        name if "." in name else f"tokenizer.ggml.{name}": _to_value(content)
        for name, content in values.items()
        if content is not None
    }


def build_vocabulary_keys(
    added: Sequence[str] = (), added_type: int = 3, base: Sequence[str] = ALPHABET, **values: Any
) -> Keys:
    """Return the keys of a byte-level BPE without merges, with the tokens `base` then `added`."""
    defaults = {
        "general.architecture": "llama",
        "model": "gpt2",
        "pre": "gpt-2",
        "tokens": [*base, *added],
        "token_type": [1] * len(base) + [added_type] * len(added),
        "merges": [],
    }
    return build_keys(defaults | values)


def encode_gguf(keys: Keys, tensors: Sequence[Tensor] = (), weights: int = 0) -> bytes:
    """Return a GGUF file with `keys` and `tensors`, and `weights` zero bytes after the header."""
    parts = [b"GGUF", struct.pack("<IQQ", 3, len(tensors), len(keys))]
    for key, value in keys.items():
        parts += [_encode_strings([key]), _encode_value(value)]
    for tensor in tensors:
        shape = tensor.shape
        layout = f"<I{len(shape)}qIQ"
        parts.append(_encode_strings([tensor.name]))
        parts.append(struct.pack(layout, len(shape), *shape, tensor.type_code, tensor.offset))
    data = b"".join(parts)
    return data + bytes(-len(data) % _ALIGNMENT + weights) if tensors else data


def write_gguf(path: Path, keys: Keys, tensors: Sequence[Tensor] = (), weights: int = 0) -> Path:
    path.write_bytes(encode_gguf(keys, tensors, weights))
    return path


def _to_value(content: Any) -> GgufValue:
    """Return `content` as a GGUF value whose type is inferred from its Python type."""
    if isinstance(content, GgufValue):
        return content
    if not isinstance(content, list):
        return create_value(_DEFAULT_TYPES[type(content)], content)
    members = _DEFAULT_TYPES[type(content[0])] if content else "string"
    return create_value(f"{members.replace('u32', 'i32')}[]", content)


def _encode_value(value: GgufValue) -> bytes:
    members = value.content if value.is_array else [value.content]
    head = struct.pack("<I", VALUE_TYPES.index(value.kind))
    if value.is_array:
        head = struct.pack("<I4sQ", VALUE_TYPES.index(ValueType.ARRAY), head, len(members))
    if value.kind is ValueType.STRING:
        return head + _encode_strings(members)
    return head + struct.pack(f"<{len(members)}{NUMBER_FORMATS[value.kind]}", *members)


def _encode_strings(texts: Iterable[str]) -> bytes:
    encoded = (text.encode("utf-8", "surrogateescape") for text in texts)
    return b"".join(struct.pack("<Q", len(data)) + data for data in encoded)
