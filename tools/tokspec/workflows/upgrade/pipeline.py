"""Write the pipeline that the old release built into the files."""

import json
from typing import Any

import msgspec

from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG
from tokspec.tokenizer.scores import format_exact_score, parse_score
from tokspec.workflows.upgrade.candidate import RepairCandidate

_STAGES = ("added_tokens", "normalizer", "pre_tokenizer", "post_processor", "decoder")
_TABLES = ("vocab", "merges")


class EffectivePipeline:
    """The tokenizer.json that the old release built in memory, after class overrides."""

    def __init__(self, tokenizer_json: str) -> None:
        self._effective: dict[str, Any] = json.loads(tokenizer_json)
        model = self._effective["model"]
        if "merges" in model:
            model["merges"] = _convert_to_string_merges(model["merges"])

    @property
    def has_scores(self) -> bool:
        """Whether the vocabulary is a list of tokens with scores, as in a Unigram model."""
        return isinstance(self._effective["model"]["vocab"], list)

    def write_differences(
        self, candidate: RepairCandidate, *, keeps_added_tokens: bool = False
    ) -> RepairCandidate:
        """Return `candidate` with only the differing parts of tokenizer.json replaced."""
        file, model = candidate.get_values(TOKENIZER), self._effective["model"]
        if not isinstance(file_model := file.get("model"), dict):
            return self.write_file(candidate)
        stale = {
            f"/{stage}": self._effective[stage]
            for stage in _STAGES
            if not _is_equivalent(file.get(stage), self._effective[stage])
            and not (keeps_added_tokens and stage == "added_tokens")
        }
        if self.has_scores:
            if _parse_scores(file_model.pop("vocab", None)) != model["vocab"]:
                return self.write_file(candidate)
        elif "merges" in file_model:
            file_model["merges"] = _convert_to_string_merges(file_model["merges"])
        for key in model.keys() & file_model.keys():
            if file_model[key] != model[key] and (key in _TABLES or file_model[key] or model[key]):
                stale[f"/model/{key}"] = model[key]
        return candidate.with_values(TOKENIZER, dict(sorted(stale.items())))

    def write_file(self, candidate: RepairCandidate) -> RepairCandidate:
        """Return `candidate` with tokenizer.json replaced by the effective pipeline."""
        model = dict(self._effective["model"])
        if self.has_scores:  # the last bit of a score breaks ties between segmentations
            model["vocab"] = [(p, msgspec.Raw(format_exact_score(s))) for p, s in model["vocab"]]
        data = msgspec.json.format(msgspec.json.encode(self._effective | {"model": model}))
        verb = "replace it with" if TOKENIZER in candidate.files else "create it, with"
        return candidate.with_file(TOKENIZER, data, f"{verb} the effective pipeline")

    def write_prefix_space(self, candidate: RepairCandidate) -> RepairCandidate:
        """Return `candidate` with `add_prefix_space` set in the config.

        Some releases overwrite the pre-tokenizer's option with the config's, or its default.
        """
        effective = (self._effective["pre_tokenizer"] or {}).get("add_prefix_space")
        if effective is None:
            return candidate
        return candidate.with_keys(TOKENIZER_CONFIG, {"add_prefix_space": effective})


def _parse_scores(pieces: Any) -> list[list[Any]] | None:
    """Return Unigram `pieces` with scores as tokenizers parses them, or None if not a list."""
    if not isinstance(pieces, list):
        return None
    return [[piece, parse_score(repr(score))] for piece, score in pieces]


def _convert_to_string_merges(merges: list[Any]) -> list[Any]:
    """Return `merges` as strings, which every release reads, unless a token contains a space."""
    if any(isinstance(merge, str) or " " in "".join(merge) for merge in merges):
        return merges
    return [" ".join(merge) for merge in merges]


def _is_equivalent(written: Any, effective: Any) -> bool:
    """Return whether `written` equals `effective`, ignoring keys that the library adds or drops."""
    if isinstance(written, dict) and isinstance(effective, dict):
        return all(
            _is_equivalent(written[key], effective[key])
            for key in written.keys() & effective.keys()
        )
    if isinstance(written, list) and isinstance(effective, list):
        return len(written) == len(effective) and all(map(_is_equivalent, written, effective))
    return bool(written == effective)
