"""Fingerprints of everything but the vocabulary that affects how a library runs a tokenizer."""

import hashlib

import msgspec

from tokspec.comparison.features import get_used_features
from tokspec.comparison.source_features import iter_syntax_features
from tokspec.tokenizer import components as c
from tokspec.tokenizer import get_parse_result
from tokspec.tokenizer.model_files import MODEL_CONFIG, TOKENIZER, TOKENIZER_CONFIG
from tokspec.workflows.compat.assessments import InputKind
from tokspec.workflows.compat.target import CompatTarget

# The keys of tokenizer_config.json that can change ids, and that only some libraries read.
_SETTINGS = (
    *("add_bos_token", "add_eos_token", "add_prefix_space", "legacy", "split_special_tokens"),
    *("do_lower_case", "do_lowercase_and_remove_accent", "remove_space", "strip_accents"),
    *("tokenize_chinese_chars", "do_basic_tokenize", "fix_mistral_regex", "from_slow"),
)
_STEP_PREFIXES = ("normalizer.", "pre_tokenizer.", "model.")


class TokenizerFingerprint(msgspec.Struct, frozen=True):
    """Only digests and names, so that a record contains no content of a published model."""

    model: str
    steps: str  # the normalizer, the pre-tokenizer and the model's options
    decoder: str
    features: list[str]


def compute_fingerprint(target: CompatTarget, input_kind: InputKind) -> TokenizerFingerprint | None:
    """Return the pipeline digests and features of `target`, or None if it has no pipeline."""
    if (file := target.file) is None:
        return None
    features = get_used_features(file)
    if target.model_files.tokenizer:
        parsed = get_parse_result(target.model_files.target.documents[TOKENIZER])
        features.update(iter_syntax_features(parsed, file))
    options = sorted(
        name for name in features if name.startswith("model.") and "merges" not in name
    )
    steps: list[object] = [
        file.version,
        _get_canonical_steps(file.normalizer),
        _get_canonical_steps(file.pre_tokenizer),
        options,
    ]
    decoder: list[object] = [_get_canonical_steps(file.decoder)]
    if input_kind == "folder":
        steps += [(target.outcome.class_name or "").removesuffix("Fast"), target.vocabulary_files]
        steps.append(target.model_files.has_file(TOKENIZER))
        decoder.append(target.outcome.cleans_up_spaces)
        features.update(_get_config_features(target))
    return TokenizerFingerprint(
        file.model.type, _compute_digest(steps), _compute_digest(decoder), sorted(features)
    )


def has_extra_steps(features: set[str], target_features: set[str]) -> bool:
    """Return whether `features` has a step that is not in `target_features`.

    A mismatch that was recorded with `features` may then be caused by that step.
    """
    return any(name.startswith(_STEP_PREFIXES) for name in features - target_features)


def _get_canonical_steps(slot: c.Component | None) -> list[object]:
    """Return the steps of `slot` with `trim_offsets` reset, since it changes only offsets."""
    return [
        msgspec.structs.replace(step, trim_offsets=True) if isinstance(step, c.ByteLevel) else step
        for step in c.flatten_steps(slot)
    ]


def _get_config_features(target: CompatTarget) -> set[str]:
    """Return labels for boolean config options, missing configs and config-only added tokens."""
    model_files = target.model_files
    values = model_files.get_json_object(TOKENIZER_CONFIG) or {}
    features = {f"{key}={values[key]}" for key in _SETTINGS if isinstance(values.get(key), bool)}
    features.update(
        f"no {n}" for n in (TOKENIZER_CONFIG, MODEL_CONFIG) if not model_files.has_file(n)
    )
    if model_files.tokenizer:
        file_tokens = {token.content for token in model_files.tokenizer.added_tokens}
        features.update(
            ["tokens beyond tokenizer.json"] * bool(target.outcome.added.keys() - file_tokens)
        )
    return features


def _compute_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:12]
