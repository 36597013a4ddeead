"""Predict what a conversion to GGUF would lose, and which files the converter lacks."""

from collections.abc import Iterator

import msgspec

from tokspec.comparison.gguf_losses import (
    ConversionLoss,
    compute_piece_lengths,
    find_closest_pre_tokenizers,
    iter_conversion_losses,
    select_gguf_algorithm,
)
from tokspec.comparison.structure.messages import format_list
from tokspec.files.families import FILE_NAMES, FileFamily
from tokspec.files.sentencepiece_pieces import read_pieces
from tokspec.files.targets import ModelDirectory
from tokspec.formatting import quote_text
from tokspec.readers.llama_cpp.builds import Build, load_build
from tokspec.readers.llama_cpp.converter import load_converter
from tokspec.readers.registry import LLAMA_CPP
from tokspec.readers.transformers import LoadOutcome, select_best_outcome
from tokspec.readers.transformers.stop_tokens import get_stop_ids
from tokspec.tokenizer import components as c
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.model_files import MODEL_CONFIG, TOKENIZER_CONFIG, ModelFiles
from tokspec.validation.rules.fast_bpe import create_fast_tokenizer

SPACE_CLEANUP = "decoding drops the space before . , ! and ?"


class MissingFile(msgspec.Struct, frozen=True):
    file: str
    reason: str


class GgufConversion(msgspec.Struct, frozen=True):
    """The key `gguf` in the JSON output of `compat`."""

    converter: str
    missing_files: list[MissingFile]
    losses: list[ConversionLoss]
    pre: list[str]  # the pre-tokenizer names that split as this tokenizer does


def predict_conversion(model_files: ModelFiles) -> GgufConversion | None:
    """Predict the conversion without running the converter. None if there is no vocabulary."""
    outcome = (
        select_best_outcome(model_files) if isinstance(model_files.target, ModelDirectory) else None
    )
    if (file := (outcome and outcome.tokenizer) or model_files.tokenizer) is None:
        return None
    build = load_build(LLAMA_CPP[-1])
    names, pre_losses = _match_pre_names(file, build, bool(outcome and outcome.cleans_up_spaces))
    file_losses = iter_conversion_losses(file, create_tokenizer=create_fast_tokenizer)
    all_losses = [*file_losses, *pre_losses, *_iter_affix_losses(file)]
    if outcome:
        all_losses += _iter_architecture_losses(model_files)
        all_losses += _iter_token_losses(model_files, outcome, file, build)
        all_losses += _iter_config_losses(model_files, outcome, build)
    missing = list(_iter_missing_files(model_files, file)) if outcome else []
    return GgufConversion(load_converter().name, missing, all_losses, names)


def _get_architecture(model_files: ModelFiles) -> str | None:
    """Return the first of `architectures` in config.json, preferring that of `text_config`."""
    match model_files.get_json_object(MODEL_CONFIG):
        case {"text_config": {"architectures": [str(name), *_]}} | {
            "architectures": [str(name), *_]
        }:
            return name
    return None


def _get_sentencepiece_names(model_files: ModelFiles, file: c.TokenizerFile) -> list[str]:
    """Return the file names under which the converter looks for the SentencePiece model."""
    if (algorithm := select_gguf_algorithm(file)) not in ("SPM", "UGM"):
        return []
    default_names = FILE_NAMES[FileFamily.SENTENCEPIECE][: 1 if algorithm == "SPM" else 3]
    return load_converter().model_files.get(
        _get_architecture(model_files) or "", list(default_names)
    )


def _iter_missing_files(model_files: ModelFiles, file: c.TokenizerFile) -> Iterator[MissingFile]:
    """Yield the files that llama.cpp's converter needs and the model directory lacks."""
    if not model_files.has_file(MODEL_CONFIG):
        yield MissingFile(MODEL_CONFIG, "the converter reads the architecture from this file")
    names = _get_sentencepiece_names(model_files, file)
    if names and not model_files.target.names.intersection(names):
        reason = (
            "the converter reads the SentencePiece vocabulary from this file. Without it, "
            "conversion fails or changes token ids. Copy the file from the base model"
        )
        yield MissingFile(" or ".join(names), reason)


def _iter_architecture_losses(model_files: ModelFiles) -> Iterator[ConversionLoss]:
    """Yield a loss if config.json names no architecture that the GGUF converter supports."""
    if (name := _get_architecture(model_files)) is None and model_files.has_file(MODEL_CONFIG):
        yield ConversionLoss(
            "architectures", f"missing from {MODEL_CONFIG}, but the converter needs this key"
        )
    elif name and name not in load_converter().model_files:
        yield ConversionLoss("architectures", f"the converter does not support {quote_text(name)}")


def _match_pre_names(
    file: c.TokenizerFile, build: Build, cleans_spaces: bool
) -> tuple[list[str], list[ConversionLoss]]:
    """Return the pre-tokenizer names of `build` that split as `file` does, and the losses."""
    if select_gguf_algorithm(file) != "BPE":
        return [], []
    if (pieces := compute_piece_lengths(file, build.split_texts)) is None:
        return [], [
            ConversionLoss(
                "pre", "cannot tell whether any llama.cpp pre-tokenizer matches this tokenizer"
            )
        ]
    names, mismatch_count = find_closest_pre_tokenizers(
        build, pieces, getattr(file.model, "ignore_merges", False)
    )
    if mismatch_count:
        nearest = build.get_piece_lengths(build.pres[names[0]])
        message = (
            f"no llama.cpp pre-tokenizer matches this tokenizer. The closest, such as {names[0]}, "
            f"split {mismatch_count} of {len(pieces)} test texts differently"
        )
        return [], [
            ConversionLoss("pre", message, next(t for t in pieces if pieces[t] != nearest[t]))
        ]
    if cleans_spaces or select_cleaning_pres(names, build) != names:
        return names, []
    return names, [
        ConversionLoss("decoding", f"with every matching pre-tokenizer, {SPACE_CLEANUP}", "a != b")
    ]


def select_cleaning_pres(names: list[str], build: Build) -> list[str]:
    """Return the llama.cpp pre-tokenizer `names` that decode without spaces before punctuation."""
    return [name for name in names if build.pres[name].cleans_spaces]


def _iter_affix_losses(file: c.TokenizerFile) -> Iterator[ConversionLoss]:
    """Yield a loss if the post-processor adds several special tokens at one end of a text."""
    if max(map(len, compute_affixes(file))) > 1:
        yield ConversionLoss(
            "post_processor", "llama.cpp adds at most one token at each end of a text"
        )


def _iter_token_losses(
    model_files: ModelFiles, outcome: LoadOutcome, file: c.TokenizerFile, build: Build
) -> Iterator[ConversionLoss]:
    """Yield the losses of added tokens and of the unknown token.

    If there is a SentencePiece model, the converter takes no token from tokenizer.json.
    """
    config = model_files.tokenizer_config
    document = next(
        filter(None, map(model_files.target.get, _get_sentencepiece_names(model_files, file))), None
    )
    if document and not document.problem:
        declared = (*((config and config.added) or ()), *(model_files.added_tokens or ()))
        known = {*read_pieces(document).texts, *(token.content for token in declared)}
        # The converter adds XLM-R's <pad> itself.
        lost = [token for token in outcome.added_ids if token not in known and token != "<pad>"]
        if lost:
            message = (
                f"placeholder tokens replace {format_list(lost)} missing from both "
                f"{document.name} and added_tokens_decoder"
            )
            yield ConversionLoss("added tokens", message, lost[0])
    default_id = next(m for m in build.models.values() if m.algorithm == "UGM").default_ids["unk"]
    is_named = (config and config.roles.get("unk_token")) or "unk_token_id" in (
        model_files.get_json_object(MODEL_CONFIG) or {}
    )
    if isinstance(file.model, c.Unigram) and file.model.unk_id != default_id and not is_named:
        message = f"{TOKENIZER_CONFIG} does not set unk_token, so token {default_id} is used"
        yield ConversionLoss("unk_token", message, "ꙮ")


def _iter_config_losses(
    model_files: ModelFiles, outcome: LoadOutcome, build: Build
) -> Iterator[ConversionLoss]:
    """Yield the stop token ids and the chat template that conversion to GGUF would drop."""
    eos_id = outcome.get_role_id("eos_token")
    builtin_stop_ids = {
        outcome.get_token_id(text) for text, entry in build.spellings.items() if entry.stops
    }
    if eos_id is not None and (lost := set(get_stop_ids(outcome)[0]) - {eos_id, *builtin_stop_ids}):
        ids = ", ".join(map(str, sorted(lost)))
        yield ConversionLoss(
            "stop ids", f"only one EOS id is kept, so generation will not stop on {ids}"
        )
    shadowed = {template.source for template in model_files.shadowed_chat_templates}
    if shadowed and shadowed != {template.source for template in model_files.chat_templates}:
        message = (
            f"the converter uses the template in {TOKENIZER_CONFIG}, "
            f"not {model_files.template_files[0]}"
        )
        yield ConversionLoss("chat template", message)
