"""The reasons why a build rejects a GGUF vocabulary or aborts on it."""

import enum
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from tokspec.files.cache import cached
from tokspec.files.gguf import SPLIT_COUNT, SPLIT_NUMBER, SPLIT_TENSORS, Gguf, GgufHeader, Tensor
from tokspec.files.problems import ProblemKind
from tokspec.formatting import format_count, quote_text
from tokspec.readers.llama_cpp.builds import Build, GgufModelTraits, NameEffect
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.tokenizer.byte_alphabet import format_byte_token
from tokspec.tokenizer.gguf_vocabulary import GgufVocabulary, TokenType

_ALIGNMENT, _DEFAULT_ALIGNMENT = "general.alignment", 32
_MAX_TENSOR_NAME_BYTES = 63
# A four-byte UTF-8 sequence above U+10FFFF: the only invalid text that llama.cpp rejects.
_BEYOND_UNICODE = re.compile(
    "(\udcf4[\udc90-\udcbf]|[\udcf5-\udcf7][\udc80-\udcbf])[\udc80-\udcbf]{2}"
)


class HeaderCause(enum.StrEnum):
    SPLIT = enum.auto()
    MISSING_KEY = enum.auto()
    WRONG_TYPE = enum.auto()
    UNKNOWN_MODEL = enum.auto()
    UNKNOWN_PRE = enum.auto()
    SHORT_ARRAY = enum.auto()
    REPEATED_TOKEN = enum.auto()
    BAD_TOKEN = enum.auto()
    NO_BYTE_TOKENS = enum.auto()
    BAD_CHARSMAP = enum.auto()
    DEFAULT_ID = enum.auto()
    NAME_NEEDS_TOKEN = enum.auto()


class GgufLoadIssue(msgspec.Struct, frozen=True):
    cause: HeaderCause | ProblemKind
    detail: str
    key: str | None = None
    index: int | None = None  # in the key's array
    count: int = 1
    file: str | None = None  # if not the first part
    is_big_endian: bool = False


def iter_file_issues(gguf: Gguf, build: Build) -> Iterator[GgufLoadIssue]:
    """Yield the issues of `gguf` that do not depend on its vocabulary."""
    for name, header in {gguf.header.name: gguf.header, **gguf.other_parts}.items():
        if header is None:
            yield GgufLoadIssue(HeaderCause.SPLIT, f"the part {name} is missing", SPLIT_COUNT)
        elif problem := header.problem:
            yield GgufLoadIssue(
                problem.cause, problem.detail, file=name, is_big_endian=problem.is_big_endian
            )
        elif issue := _find_layout_issue(header, build):
            yield msgspec.structs.replace(issue, file=name)
    if detail := _describe_split_defect(gguf):
        yield GgufLoadIssue(HeaderCause.SPLIT, detail, SPLIT_COUNT)


def _find_layout_issue(header: GgufHeader, build: Build) -> GgufLoadIssue | None:
    """Return the first defect in the key names, alignment, tensors or size of a GGUF file."""
    if "" in header.values and "empty-key" in build.refuses:
        return GgufLoadIssue(ProblemKind.INVALID_GGUF, "a key has no name")
    alignment = header.get(_ALIGNMENT, "u32")
    alignment = _DEFAULT_ALIGNMENT if alignment is None else alignment
    if alignment.bit_count() != 1:
        detail = f"{_ALIGNMENT} is {alignment}, which is not a power of 2"
        return GgufLoadIssue(ProblemKind.INVALID_GGUF, detail, _ALIGNMENT)
    names = Counter(tensor.name for tensor in header.tensors)
    offset = end = 0
    for tensor in header.tensors:
        defect = (
            "occurs twice"
            if names[tensor.name] > 1
            else _describe_tensor_defect(tensor, offset, build)
        )
        if defect:
            return GgufLoadIssue(
                ProblemKind.INVALID_GGUF, f"the tensor {quote_text(tensor.name)} {defect}"
            )
        block, size = build.tensor_types[tensor.type_code]
        end = offset + math.prod(tensor.shape) // block * size
        offset = end + -end % alignment
    required_size = header.end + -header.end % alignment + end
    if header.tensors and required_size > header.file_size:
        detail = (
            f"the file has {header.file_size:,} bytes, and its tensors end at {required_size:,}"
        )
        return GgufLoadIssue(ProblemKind.CUT_OFF, detail)
    return None


def _describe_tensor_defect(tensor: Tensor, offset: int, build: Build) -> str | None:
    """Return why `build` rejects `tensor`, which should start at `offset`, or None."""
    if len(tensor.name.encode(errors="surrogateescape")) > _MAX_TENSOR_NAME_BYTES:
        return f"has a name of over {_MAX_TENSOR_NAME_BYTES} bytes"
    if tensor.type_code not in build.tensor_types:
        return f"has the type {tensor.type_code}, which this build does not support"
    row = tensor.shape[0] if tensor.shape else 1
    if min(tensor.shape, default=0) < 0 or row % build.tensor_types[tensor.type_code][0]:
        return f"has the invalid shape {list(tensor.shape)}"
    return f"starts at {tensor.offset:,}, not at {offset:,}" if tensor.offset != offset else None


def _describe_split_defect(gguf: Gguf) -> str | None:
    """Return why the files of a multi-file GGUF model are inconsistent, or None."""
    header, parts = gguf.header, list(gguf.other_parts.values())
    if (count := header.get(SPLIT_COUNT, "u16") or 1) == 1:
        return None
    if number := header.get(SPLIT_NUMBER, "u16"):
        return (
            f"this is part {number + 1} of {count}, and the first part is not in the same directory"
        )
    if not parts:
        return f"this is the first of {count} parts, and is not named *-00001-of-{count:05}.gguf"
    valid_parts = [part for part in (header, *parts) if part and not part.problem]
    if len(valid_parts) < count:
        return None  # reported as a separate issue
    for number, part in enumerate(valid_parts):
        if part.get(SPLIT_NUMBER, "u16") != number:
            return f"{SPLIT_NUMBER} of {part.name} is not {number}"
    tensor_names = [tensor.name for part in valid_parts for tensor in part.tensors]
    if (
        not (declared_count := header.get(SPLIT_TENSORS, "i32"))
        == len(tensor_names)
        == len(set(tensor_names))
    ):
        actual = format_count(len(set(tensor_names)), "tensor")
        return f"{SPLIT_TENSORS} is {declared_count}, but the parts contain {actual}"
    return None


def iter_vocabulary_issues(vocabulary: GgufVocabulary, build: Build) -> Iterator[GgufLoadIssue]:
    """Yield the reasons why the llama.cpp `build` fails to load the GGUF `vocabulary`."""
    model = build.models.get(vocabulary.model or "")
    yield from _iter_key_issues(vocabulary, build, model)
    yield from _iter_name_issues(vocabulary, build, model)
    if (
        model
        and model.algorithm != "none"
        and vocabulary.header.get(g.TOKENS, "string[]") is not None
    ):
        yield from _iter_array_issues(vocabulary, build, model)
        yield from _iter_token_issues(vocabulary, build, model)
        yield from _iter_role_issues(vocabulary, build, model)


def is_key_read(key: str, model: GgufModelTraits | None) -> bool:
    """Return whether llama.cpp reads the GGUF metadata `key` for the tokenizer type `model`."""
    if model is None or model.algorithm == "none":
        return not key.startswith("tokenizer.") or key in (g.MODEL, g.PRE)
    return {g.MERGES: model.needs_merges, g.CHARSMAP: model.algorithm == "UGM"}.get(key, True)


def _iter_key_issues(
    vocabulary: GgufVocabulary, build: Build, model: GgufModelTraits | None
) -> Iterator[GgufLoadIssue]:
    """Yield an issue for each GGUF metadata key that is missing or has the wrong type."""
    pre = build.pres.get(vocabulary.pre or "")
    needed = [g.ARCHITECTURE, g.MODEL, g.TOKENS] + [g.MERGES] * (pre is None or pre.needs_merges)
    for key in needed:
        if is_key_read(key, model) and not vocabulary.has_key(key):
            yield GgufLoadIssue(HeaderCause.MISSING_KEY, f"the key {key} is missing", key)
    for key, value in vocabulary.header.values.items():
        accepted_types = build.key_types.get(key)
        if accepted_types and value.type_name not in accepted_types and is_key_read(key, model):
            yield GgufLoadIssue(
                HeaderCause.WRONG_TYPE, f"{key} has the type {value.type_name}", key
            )


def _iter_name_issues(
    vocabulary: GgufVocabulary, build: Build, model: GgufModelTraits | None
) -> Iterator[GgufLoadIssue]:
    """Yield an issue for an architecture, model or pre-tokenizer name unknown to `build`."""
    for key, known in ((g.ARCHITECTURE, build.architectures), (g.MODEL, build.models)):
        if (name := vocabulary.get_string(key)) is not None and name not in known:
            yield GgufLoadIssue(
                HeaderCause.UNKNOWN_MODEL, f"{key} is {quote_text(name)}, an unknown name", key
            )
    if model and model.reads_pre and vocabulary.pre and vocabulary.pre not in build.pres:
        detail = f"{g.PRE} is {quote_text(vocabulary.pre)}, an unknown name"
        yield GgufLoadIssue(HeaderCause.UNKNOWN_PRE, detail, g.PRE)


def _iter_array_issues(
    vocabulary: GgufVocabulary, build: Build, model: GgufModelTraits
) -> Iterator[GgufLoadIssue]:
    """Yield an issue for too few scores or token types, and for a truncated character map."""
    values, size = vocabulary.header.values, len(vocabulary.tokens)
    for key, defect in ((g.SCORES, "short-scores"), (g.TYPES, "short-types")):
        value = values.get(key)
        if value and value.is_array and len(value.content) < size and defect in build.refuses:
            detail = f"{key} has {format_count(len(value.content), 'member')}, for {size:,} tokens"
            yield GgufLoadIssue(HeaderCause.SHORT_ARRAY, detail, key)
    if model.algorithm == "UGM" and (charsmap := vocabulary.charsmap) is not None:
        is_complete = int.from_bytes(charsmap[:4], "little") + 4 < len(charsmap)
        if not is_complete and ("bad-charsmap" if charsmap else "empty-charsmap") in build.refuses:
            detail = f"{g.CHARSMAP} is truncated at {format_count(len(charsmap), 'byte')}"
            yield GgufLoadIssue(HeaderCause.BAD_CHARSMAP, detail, g.CHARSMAP)


@cached()
def get_loaded_tokens(vocabulary: GgufVocabulary) -> tuple[Sequence[str], dict[str, int]]:
    """Return the tokens of `vocabulary` as llama.cpp loads them, and their ids.

    A token ends at its first NUL, and an empty one gets a generated name.
    """
    tokens = vocabulary.tokens
    if "" not in vocabulary.ids and "\0" not in "".join(tokens):
        return tokens, vocabulary.ids
    tokens = [token.partition("\0")[0] or f"[EMPTY_{n}]" for n, token in enumerate(tokens)]
    return tokens, dict(zip(tokens, range(len(tokens)), strict=True))


def _iter_token_issues(
    vocabulary: GgufVocabulary, build: Build, model: GgufModelTraits
) -> Iterator[GgufLoadIssue]:
    """Yield issues for duplicate tokens, invalid tokens and missing byte tokens."""
    tokens, ids = get_loaded_tokens(vocabulary)
    if len(ids) < len(tokens) and "repeated-token" in build.refuses:
        first = next(number for number, token in enumerate(tokens) if ids[token] != number)
        detail = (
            f"{g.TOKENS} has {quote_text(tokens[first])} at both {first} and {ids[tokens[first]]}"
        )
        yield GgufLoadIssue(
            HeaderCause.REPEATED_TOKEN, detail, g.TOKENS, first, len(tokens) - len(ids)
        )
    byte_ids = vocabulary.get_ids_of_type(TokenType.BYTE)
    for number in byte_ids if model.algorithm in ("SPM", "UGM", "BPE", "WPM") else ():
        if model.algorithm == "WPM" or len(tokens[number].encode(errors="surrogateescape")) < 3:
            detail = f"{g.TYPES} makes {quote_text(tokens[number])} (id {number}) a byte token"
            yield GgufLoadIssue(HeaderCause.BAD_TOKEN, detail, g.TYPES, number)
            break
    if model.reads_pre and (invalid_id := _find_invalid_code_point(vocabulary)) is not None:
        detail = f"{g.TOKENS} has an invalid code point at id {invalid_id}"
        yield GgufLoadIssue(HeaderCause.BAD_TOKEN, detail, g.TOKENS, invalid_id)
    if model.needs_byte_tokens:
        byte_tokens = {tokens[number] for number in byte_ids}
        if missing := [
            token for token in map(format_byte_token, range(256)) if token not in byte_tokens
        ]:
            detail = f"{g.TOKENS} has no byte token {missing[0]}"
            yield GgufLoadIssue(HeaderCause.NO_BYTE_TOKENS, detail, g.TOKENS, count=len(missing))


@cached()
def _find_invalid_code_point(vocabulary: GgufVocabulary) -> int | None:
    """Return the id of the first normal token with a code point above U+10FFFF, or None."""
    if not _BEYOND_UNICODE.search(" ".join(vocabulary.tokens)):
        return None
    normal = vocabulary.get_ids_of_type(TokenType.NORMAL)
    return next((n for n in normal if _BEYOND_UNICODE.search(vocabulary.tokens[n])), None)


def _iter_role_issues(
    vocabulary: GgufVocabulary, build: Build, model: GgufModelTraits
) -> Iterator[GgufLoadIssue]:
    """Yield issues for special tokens that `build` needs and `vocabulary` lacks."""
    size = len(vocabulary.tokens)
    if not size and "pad" in model.default_ids:  # it substitutes for the line feed
        yield GgufLoadIssue(HeaderCause.MISSING_KEY, f"{g.TOKENS} is empty", g.TOKENS)
        return
    for role, default in model.default_ids.items():
        _, declared_id = vocabulary.get_declared_id(role) or (None, size)
        if min(default, declared_id) >= size and "default-id-out-of-range" in build.refuses:
            key = g.ID_KEYS[role][0]
            detail = f"neither {key} nor its default, {default}, is a valid token id"
            yield GgufLoadIssue(HeaderCause.DEFAULT_ID, detail, key)
    if effect := find_name_effect(vocabulary, build):
        for token in (t for t in effect.needs if t not in vocabulary.ids):
            detail = (
                f"{effect.key} contains {quote_text(effect.part)}, "
                f"but the token {quote_text(token)} is missing"
            )
            yield GgufLoadIssue(HeaderCause.NAME_NEEDS_TOKEN, detail, effect.key)
            break


def find_name_effect(vocabulary: GgufVocabulary, build: Build) -> NameEffect | None:
    """Return the special case that `build` applies by a substring of a metadata value."""
    effects = build.name_effects
    return next(
        (e for e in effects if e.part in (vocabulary.get_string(e.key) or "").lower()), None
    )
