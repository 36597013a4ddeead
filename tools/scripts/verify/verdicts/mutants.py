"""Generated tokenizer.json files, each with up to three random mutations."""

import copy
import json
import random
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from scripts.verify.verdicts.corpora import CorpusTarget, write_single_file_target
from tokspec.fuzzing import families
from tokspec.tokenizer import models, slots

_PER_SAMPLE = 25
_SLOTS = (slots.NORMALIZER, slots.PRE_TOKENIZER, slots.POST_PROCESSOR, slots.DECODER)
_RECORDS = [record for slot in _SLOTS for record in slot.records] + list(
    models.MODEL_PARSERS.values()
)
_TYPES = sorted({record.name for record in _RECORDS} | {"Bert", "Bogus"})
_KEYS = sorted({key for record in _RECORDS for key in record.fields} | {"type", "byte_level", "x"})
_WORDS = ("", " ", "a", "ab", "a b", "##", "é", "A", "B", "never", "first", "Left", "(", "^", "2.0")
_NUMBERS = ("0", "1", "2", "7", "300", "-1", "-0", "0.0", "1.0", "0.5", "1e2", "1e400", "NaN")
_WIDE_NUMBERS = (str(2**32), str(2**64))  # the largest that load would exhaust memory


class Members(list[tuple[str, Any]]):
    """A JSON object that may contain duplicate keys."""


class Literal(str):
    """JSON text to write as it is."""


def iter_file_mutants(scratch: Path, seed: int) -> Iterator[CorpusTarget]:
    """Yield randomly mutated tokenizer.json files without end, each written under `scratch`."""
    rng = random.Random(seed)
    classic, latest = (
        families.iter_samples(families.build_sample_strategy(f"tokenizer/{version}"), seed)
        for version in ("1.0", "2.0")
    )
    for number in count():
        if number % _PER_SAMPLE == 0:
            sample = next(latest if number // _PER_SAMPLE % 10 == 9 else classic)
        document = json.loads(json.dumps(sample.document), object_pairs_hook=Members)
        for _ in range(rng.choice((1, 1, 1, 1, 1, 2, 3))):
            _mutate(rng, document)
        data = _serialize(document).encode()
        if rng.random() < 0.03:
            index = rng.randrange(len(data))
            data = (
                data[:index]
                + rng.choice((b"", b"\xff", b'"', b",", b"\\", b"0"))
                + data[index + 1 :]
            )
        yield write_single_file_target(scratch, f"mutants/{number}", data, sample.texts[:4])


def _iter_containers(value: Any, weight: float) -> Iterator[tuple[list[Any], float]]:
    """Yield each container in `value` with its weight.

    A long list divides `weight` among its members, or vocabularies would get every mutation.
    """
    if isinstance(value, list):
        yield value, weight
        for member in _get_values(value):
            yield from _iter_containers(member, weight / len(value) if len(value) > 9 else weight)


def _get_values(container: list[Any]) -> list[Any]:
    return [value for _, value in container] if isinstance(container, Members) else container


def _mutate(rng: random.Random, document: Members) -> None:
    """Add, remove, duplicate, rename or change one random member anywhere in `document`."""
    containers, weights = zip(*_iter_containers(document, 1), strict=True)
    (container,) = rng.choices(containers, weights)
    is_object = isinstance(container, Members)

    def generate_value() -> Any:
        borrowed = _get_values(rng.choice(containers)) or [None]
        makers: list[Callable[[], Any]] = [
            lambda: rng.choice((None, True, False, [], Members())),
            lambda: Literal(rng.choice(_NUMBERS + _WIDE_NUMBERS)),
            lambda: rng.choice(_WORDS),
            lambda: copy.deepcopy(rng.choice(borrowed)),
        ]
        return rng.choice(makers)()

    kind = rng.choice(("add", "add", "remove", "repeat", "rename", "replace", *["nudge"] * 4))
    index = rng.randrange(len(container)) if container else 0
    if kind == "add" or not container:
        container.insert(
            index, (rng.choice(_KEYS), generate_value()) if is_object else generate_value()
        )
    elif kind == "remove":
        del container[index]
    elif kind == "repeat":
        container.append(copy.deepcopy(container[index]))
    elif kind == "rename" and is_object:
        container[index] = (rng.choice(_KEYS), container[index][1])
    else:
        value = (
            _perturb(rng, _get_values(container)[index]) if kind == "nudge" else generate_value()
        )
        container[index] = (container[index][0], value) if is_object else value


def _perturb(rng: random.Random, value: Any) -> Any:
    """Return a value close to `value`, or the same value in another serde representation."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return rng.choice((0, value + 1, value - 1, float(value)))
    if isinstance(value, list):
        return list(_get_values(value)) if isinstance(value, Members) else value[::-1]
    if value in _TYPES and rng.random() < 0.7:
        return rng.choice(_TYPES)
    if isinstance(value, str):
        return rng.choice((value[:-1], value[1:], value + "a", Members([(value, None)])))
    return rng.choice(_WORDS)


def _serialize(value: Any) -> str:
    """Return `value` as JSON text, keeping duplicate keys and writing a `Literal` verbatim."""
    if isinstance(value, Members):
        return (
            "{"
            + ", ".join(f"{_serialize(key)}: {_serialize(member)}" for key, member in value)
            + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_serialize, value)) + "]"
    return value if isinstance(value, Literal) else json.dumps(value, ensure_ascii=False)
