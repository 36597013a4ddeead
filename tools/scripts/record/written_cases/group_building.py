"""Build a golden group's files and requests from a written group, without expected outputs."""

import json
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from scripts.record.written_cases.documents import (
    CaseFile,
    Decode,
    Encode,
    HostModel,
    Patch,
    WrittenGroup,
)
from scripts.record.written_cases.generators import apply_generator
from scripts.record.written_cases.patching import TOKENIZER, build_files
from scripts.record.written_cases.shorthands import get_token_ids
from tokspec.certification.vectors import (
    BatchCase,
    Case,
    ChatCase,
    DecodeCase,
    DescribeCase,
    EncodeCase,
    ExpectedOutput,
    IdToTokenCase,
    LoadCase,
    SizeCase,
    StreamCase,
    TokenToIdCase,
    VectorFiles,
    VectorGroup,
    WordsCase,
    to_file_bytes,
)
from tokspec.errors import TokspecError

LOAD_CASE_NAME = "refused"


def iter_groups(file: CaseFile) -> Iterator[tuple[str, CaseFile]]:
    """Yield the id of each group in `file` and of each `also` copy, with a file that defines it
    fully.
    """
    for group_id, written in file.groups.items():
        expanded = apply_generator(written)
        yield group_id, replace(file, groups={group_id: expanded})
        for name in written.also:
            _get_host_model_patches(name, file)  # raises if the host model is not defined
            swapped = dict.fromkeys(file.carriers[name].replaces, HostModel({}, name))
            copy = f"{group_id}-{name}"
            yield copy, replace(file, groups={copy: expanded}, carriers=file.carriers | swapped)


def build_group(group_id: str, file: CaseFile) -> VectorGroup:
    """Return the files and cases of the group `group_id` in `file`, with empty expected outputs."""
    written = file.groups[group_id]
    encodes = _build_encode_cases(written, file)
    texts = [text for case in encodes for text in (case.text, case.pair) if text]
    texts += get_round_trip_texts(written).values()
    texts += (text for batch in written.batch.values() for text in batch.texts)
    texts += (word for words in written.words.values() for word in words.words)
    patches = [*_get_host_model_patches(written.carrier, file), written.set]
    files = build_files([*patches, written.fault or {}], texts)
    control = written.control or written.twin or {}
    has_control = bool(control) or written.fault is not None
    cases: list[Case] = [
        *encodes,
        *_build_decode_cases(written, files),
        *_build_chat_cases(written),
    ]
    cases += _iter_other_cases(written)
    if written.fault is not None:
        cases.append(LoadCase(name=LOAD_CASE_NAME, expected=ExpectedOutput()))
    names = [case.name for case in cases]
    if not names or len(set(names)) < len(names):
        raise TokspecError("a group needs cases, each with a name of its own")
    if unknown_names := {*written.fails, *written.quirks} - set(names):
        raise TokspecError(f"no case is named {', '.join(sorted(unknown_names))}")
    feature, name = group_id.split("/")
    return VectorGroup(
        feature=feature,
        name=name,
        layer=file.layer,
        description=written.about,
        requirements=written.requires,
        files=files,
        control_files=build_files([*patches, control], texts) if has_control else None,
        cases=cases,
    )


def get_round_trip_texts(written: WrittenGroup) -> dict[str, str]:
    """Return, by case name, the texts that the oracle encodes to get the ids to decode."""
    return {
        name: decode.text
        for name, decode in (written.decode | written.stream).items()
        if isinstance(decode, Decode) and decode.text is not None
    }


def _get_host_model_patches(name: str | None, file: CaseFile) -> list[Patch]:
    """Return the patches that build the base tokenizer `name`, those of its own base first."""
    if name is None:
        return []
    if name not in file.carriers:
        raise TokspecError(f"no carrier is named {name}")
    host_model = file.carriers[name]
    return [*_get_host_model_patches(host_model.carrier, file), host_model.set]


def _build_encode_cases(written: WrittenGroup, file: CaseFile) -> list[EncodeCase]:
    if unknown := set(written.texts) - set(file.texts):
        raise TokspecError(f"no text set is named {', '.join(sorted(unknown))}")
    text_sets = [*(file.texts[name] for name in written.texts), written.encode]
    return [
        _build_encode_case(name, Encode(entry) if isinstance(entry, str) else entry, written)
        for text_set in text_sets
        for name, entry in text_set.items()
    ]


def _build_encode_case(name: str, encode: Encode, written: WrittenGroup) -> EncodeCase:
    specials = encode.add_special_tokens
    return EncodeCase(
        name=name,
        text=encode.text * encode.repeat,
        pair=encode.pair,
        add_special_tokens=written.add_special_tokens if specials is None else specials,
        truncate=encode.truncate,
        pad=encode.pad,
        split_special_tokens=encode.split_special_tokens,
        expected=ExpectedOutput(),
    )


def _build_decode_cases(written: WrittenGroup, files: VectorFiles) -> list[DecodeCase | StreamCase]:
    decodes = {
        name: Decode(entry) if isinstance(entry, list) else entry
        for name, entry in (written.decode | written.stream).items()
    }
    named = {token for case in decodes.values() for token in case.tokens if isinstance(token, str)}
    ids = get_token_ids(json.loads(to_file_bytes(files[TOKENIZER]))) if named else {}
    if unknown := named - set(ids):
        raise TokspecError(f"tokenizer.json lacks the tokens {sorted(unknown)}")
    return [
        (StreamCase if name in written.stream else DecodeCase)(
            name=name,
            ids=[ids[token] if isinstance(token, str) else token for token in decode.tokens],
            skip_special_tokens=decode.skip_special_tokens,
            expected=ExpectedOutput(),
        )
        for name, decode in decodes.items()
    ]


def _build_chat_cases(written: WrittenGroup) -> list[ChatCase]:
    return [
        ChatCase(name=n, expected=ExpectedOutput(), **asdict(c)) for n, c in written.chat.items()
    ]


def _iter_other_cases(written: WrittenGroup) -> Iterator[Case]:
    """Yield the word list, batch, token lookup, vocabulary size and describe cases of `written`."""
    empty_output, specials = ExpectedOutput(), written.add_special_tokens
    for name, words in written.words.items():
        yield WordsCase(
            name=name, expected=empty_output, add_special_tokens=specials, **asdict(words)
        )
    for name, batch in written.batch.items():
        yield BatchCase(
            name=name, expected=empty_output, add_special_tokens=specials, **asdict(batch)
        )
    for name, tokens in written.token_to_id.items():
        yield TokenToIdCase(name=name, expected=empty_output, tokens=tokens)
    for name, ids in written.id_to_token.items():
        yield IdToTokenCase(name=name, expected=empty_output, ids=ids)
    if written.vocab_size:
        yield SizeCase(name="size", expected=empty_output)
    for setting in written.describe:
        yield DescribeCase(name=setting.replace("_", "-"), expected=empty_output, setting=setting)
