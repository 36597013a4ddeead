"""Random mutations of a GGUF file, based on its layout and not on the meaning of its keys."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scripts.support.gguf_files.writing import Keys, create_value, encode_gguf
from tokspec.files.gguf import NUMBER_FORMATS, GgufHeader, GgufValue, ValueType, read_header
from tokspec.files.ranges import LocalFile

_NUMBERS = (0, 1, 2, 3, 5, 6, 7, 11, 64, 100, 127)
_TEXTS = ("", " ", "a", "a b", "\0", "é", "\udcff", "<s>", "x" * 300)


class GgufMutator:
    def __init__(self, paths: Sequence[Path], seed: int) -> None:
        """Read the headers of the GGUF files `paths`, which are the inputs to mutate."""
        self._rng = random.Random(seed)
        self._headers = {path: read_header(LocalFile(path)) for path in paths}

    def generate_mutant(self) -> tuple[str, bytes]:
        """Return a mutation's description and the mutated file. Small files are preferred, for
        speed.
        """
        rng, paths = self._rng, list(self._headers)
        (path,) = rng.choices(paths, [self._headers[p].end ** -0.5 for p in paths])
        header, data = self._headers[path], path.read_bytes()
        if rng.random() < 0.3:
            description, data = self._mutate_bytes(header, data)
        else:
            keys = dict(header.values)
            description = self._mutate_keys(keys)
            weights = len(data) - header.end - -header.end % 32
            data = encode_gguf(keys, header.tensors, max(weights, 0))
        return f"{path.name}: {description}", data

    def _mutate_bytes(self, header: GgufHeader, data: bytes) -> tuple[str, bytes]:
        """Mutate one offset of `data`, preferring the ends of `header` because most bytes are
        tokens.
        """
        rng, near = self._rng, min(600, header.end)
        start, stop = rng.choice([(0, near), (header.end - near, header.end), (0, header.end)])
        index, byte = rng.randrange(start, stop), bytes([rng.randrange(256)])
        edits = {
            "replace": data[:index] + byte + data[index + 1 :],
            "flip a bit": data[:index]
            + bytes([data[index] ^ 1 << byte[0] % 8])
            + data[index + 1 :],
            "insert": data[:index] + byte + data[index:],
            "delete": data[:index] + data[index + 1 :],
            "cut": data[:index],
        }
        (name,) = rng.choices(list(edits), [4, 4, 1, 1, 1])
        return f"{name} at byte {index} ({byte.hex()})", edits[name]

    def _mutate_keys(self, keys: Keys) -> str:
        """Apply one random mutation to the metadata `keys` in place, and return its description."""
        rng = self._rng
        (key,) = rng.choices(list(keys), [self._get_weight(key, keys[key]) for key in keys])
        value = keys[key]
        action = rng.choice(["remove", "rename", "retype", "borrow", "change", "change", "change"])
        if action == "remove":
            del keys[key]
        elif action == "rename":
            keys[self._mutate_text(key)] = keys.pop(key)
        elif action == "retype":
            keys[key] = self._change_type(value)
            action += f" as {keys[key].type_name}"
        elif action == "borrow":
            other = rng.choice(list(self._headers.values()))
            key = key if key in other.values else rng.choice(list(other.values))
            keys[key] = other.values[key]
            action += f" from {other.name}"
        elif value.is_array:
            action, members = self._mutate_array(value)
            keys[key] = create_value(value.type_name, members)
        else:
            keys[key] = create_value(
                value.type_name, self._mutate_member(value.kind, value.content)
            )
            action += f" to {keys[key].content!r:.40}"
        return f"{key}: {action}"

    @staticmethod
    def _get_weight(key: str, value: GgufValue) -> int:
        """Return the sampling weight of `key` for mutation: highest for tokenizer arrays."""
        return 1 if not key.startswith("tokenizer.") else 12 if value.is_array else 4

    def _change_type(self, value: GgufValue) -> GgufValue:
        """Return `value` converted to a random GGUF type, sometimes between scalar and array."""
        kind = self._rng.choice([*NUMBER_FORMATS, ValueType.STRING])
        is_array = value.is_array != (self._rng.random() < 0.2)
        old = value.content if value.is_array else [value.content]
        if kind is ValueType.STRING:
            members: list[Any] = list(map(str, old))
        else:
            members = [len(m) % 128 if isinstance(m, str) else int(m) % 128 for m in old]
        return GgufValue(kind, is_array, members if is_array else next(iter(members), 0))

    def _mutate_array(self, value: GgufValue) -> tuple[str, list[Any]]:
        """Return the description of one random edit of the array `value`, and the new elements."""
        rng, members = self._rng, list(value.content)
        if not members:
            return "keep", members
        index, other = (rng.randrange(len(members)) for _ in range(2))
        new = self._mutate_member(value.kind, members[index])
        edits = {
            f"drop {index}": members[:index] + members[index + 1 :],
            f"cut at {index}": members[:index],
            "empty": [],
            f"append {new!r:.40}": [*members, new],
            f"copy {other} to {index}": [*members[:index], members[other], *members[index + 1 :]],
            f"set {index} to {new!r:.40}": [*members[:index], new, *members[index + 1 :]],
        }
        name = rng.choice(list(edits))
        return name, edits[name]

    def _mutate_member(self, kind: ValueType, old: Any) -> Any:
        """Return a random replacement for the scalar `old` of GGUF type `kind`."""
        if kind is ValueType.STRING:
            return self._mutate_text(old)
        if kind is ValueType.BOOL:
            return not old
        large = (2**31, 2**32 - 1, 10**6) if kind is ValueType.U32 else ()
        return self._rng.choice((*_NUMBERS, *large))

    def _mutate_text(self, old: str) -> str:
        changed = (old[:-1], old[1:], old.upper(), old + "2", old.replace("-", "_"))
        return self._rng.choice((*changed, *changed, *_TEXTS))
