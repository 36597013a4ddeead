"""A common description of a model directory and of a GGUF file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tokspec.comparison.gguf_losses import compute_piece_lengths, select_gguf_algorithm
from tokspec.errors import TokspecError
from tokspec.files.targets import GgufFile, ModelDirectory, Target
from tokspec.readers.llama_cpp.builds import load_build
from tokspec.readers.llama_cpp.outcome import GENERIC_PRE, GgufLoadSuccess, predict_gguf_load
from tokspec.readers.registry import LLAMA_CPP, TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE
from tokspec.readers.transformers import select_best_outcome
from tokspec.readers.transformers.stop_tokens import get_stop_ids
from tokspec.reference import Tokenizer
from tokspec.tokenizer import components as c
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.tokenizer.added_token_ids import get_added_token_ids
from tokspec.tokenizer.affixes import SpecialTokenAffixes, compute_affixes
from tokspec.tokenizer.gguf_vocabulary import TokenType
from tokspec.tokenizer.model_files import ModelFiles

_PLACEHOLDER_TOKEN = re.compile(r"\[PAD\d+\]")
_ROLES = ("bos", "eos", "unk", "pad", "mask")


@dataclass(frozen=True, kw_only=True)
class DiffSide:
    """One side of the comparison. A field that is None is unknown, and is not compared."""

    target: Target
    algorithm: str | None
    tokens: Mapping[int, str]  # without the converter's placeholder tokens
    row_count: int
    matched: Mapping[int, bool]  # whether each token that is matched whole is special
    merges: Sequence[str] | None
    scores: Sequence[float] | None
    affixes: SpecialTokenAffixes
    pieces: Mapping[str, list[int]] | None  # its splits of llama.cpp's recorded texts
    settings: Mapping[str, bool | bytes] = field(default_factory=dict)
    roles: Mapping[str, int] | None = None
    stop_ids: frozenset[int] | None = None
    templates: Mapping[str, str] | None = None
    # Only for a directory or tokenizer.json:
    file: c.TokenizerFile | None = None
    reader: str | None = None  # the library whose behavior is described
    # Only for a GGUF file:
    loaded: GgufLoadSuccess | None = None
    load_error: str | None = None


def load_side(target: Target) -> DiffSide:
    """Read the vocabulary and settings of `target`: a GGUF file, directory or tokenizer.json."""
    return (
        _load_gguf_side(target)
        if isinstance(target, GgufFile)
        else _load_source_side(ModelFiles(target))
    )


def _load_gguf_side(target: Target) -> DiffSide:
    """Return the vocabulary and settings that llama.cpp would read from the GGUF `target`."""
    outcome = predict_gguf_load(target, LLAMA_CPP[-1])
    causes = [issue.detail for issue in outcome.issues]
    if (loaded := outcome.success) is None:
        detail = "".join(f": {cause}" for cause in causes[:1])
        raise TokspecError(f"{target.label} has no readable vocabulary{detail}")
    vocabulary, roles, algorithm = loaded.vocabulary, loaded.roles, loaded.model.algorithm
    tokens = dict(enumerate(loaded.tokens))
    for token_id in vocabulary.get_ids_of_type(TokenType.UNUSED):
        if _PLACEHOLDER_TOKEN.fullmatch(tokens[token_id]):
            del tokens[token_id]
    scores = vocabulary.header.get(g.SCORES, "f32[]") or vocabulary.header.get(g.SCORES, "i32[]")
    affix_ids = ([roles[r]] if r in roles else [] for r in (loaded.first_role, loaded.last_role))
    return DiffSide(
        target=target,
        algorithm=algorithm,
        tokens=tokens,
        row_count=len(loaded.tokens),
        matched={
            n: loaded.get_token_type(n) != TokenType.USER_DEFINED
            for n in loaded.matched_tokens.values()
        },
        merges=vocabulary.merges if loaded.model.needs_merges else None,
        scores=scores if algorithm in ("SPM", "UGM") else None,
        affixes=SpecialTokenAffixes(*affix_ids),
        pieces=(loaded.pre and loaded.build.get_piece_lengths(loaded.pre)) or None,
        settings=_get_gguf_settings(loaded),
        roles={role: roles[role] for role in _ROLES if role in roles},
        stop_ids=loaded.stop_ids,
        templates={
            key.removeprefix(g.TEMPLATE)[1:] or "default": source
            for key, source in vocabulary.templates.items()
        },
        loaded=loaded,
        load_error=causes[0] if causes else None,
    )


def _get_gguf_settings(loaded: GgufLoadSuccess) -> dict[str, bool | bytes]:
    """Return the options that llama.cpp applies to this model type, such as `lowercase`."""
    vocabulary = loaded.vocabulary
    if loaded.pre:
        pre = loaded.pre
        return {"ignore_merges": pre.ignores_merges, "clean_up_spaces": pre.cleans_spaces}
    if loaded.model.algorithm == "WPM":
        lowercase = vocabulary.get_bool(g.format_gguf_key("normalizer.lowercase")) is not False
        accents = vocabulary.get_bool(g.format_gguf_key("normalizer.strip_accents"))
        return {"lowercase": lowercase, "strip_accents": lowercase if accents is None else accents}
    if loaded.model.algorithm == "UGM":
        return {"add_space_prefix": loaded.adds_space, "charsmap": vocabulary.charsmap or b""}
    return {"add_space_prefix": loaded.adds_space} if loaded.model.algorithm == "SPM" else {}


def get_pre_name(loaded: GgufLoadSuccess) -> str:
    """Return the GGUF file's `tokenizer.ggml.pre`, or llama.cpp's fallback if it has none."""
    return loaded.vocabulary.pre or GENERIC_PRE


def _load_source_side(model_files: ModelFiles) -> DiffSide:
    """Return the vocabulary and settings of a Hugging Face directory or tokenizer.json."""
    outcome = (
        None
        if not isinstance(model_files.target, ModelDirectory)
        else select_best_outcome(model_files)
    )
    outcome = outcome if outcome and outcome.tokenizer else None
    if (file := outcome.tokenizer if outcome else model_files.tokenizer) is None:
        documents = model_files.target.documents.values()
        causes = (f"{doc.name}: {doc.problem.detail}" for doc in documents if doc.problem)
        raise TokspecError(
            f"{model_files.target.label} has no tokenizer that can be compared with a GGUF file: "
            + next(causes, "run `tokspec validate` for the cause")
        )
    model, algorithm = file.model, select_gguf_algorithm(file)
    added = outcome.added_ids if outcome else get_added_token_ids(file)
    special = {token.content: token.special for token in file.added_tokens}
    tokens = {token_id: token for token, token_id in (*model.vocab.items(), *added.items())}
    split_texts = load_build(LLAMA_CPP[-1]).split_texts
    file_reader = TOKENIZERS_V2_ORACLE if file.version == "2.0" else TOKENIZERS_ORACLE
    roles = {role: outcome.get_role_id(f"{role}_token") for role in _ROLES} if outcome else {}
    return DiffSide(
        target=model_files.target,
        algorithm=algorithm,
        tokens=tokens,
        row_count=max(tokens, default=-1) + 1,
        matched={token_id: special.get(token, False) for token, token_id in added.items()},
        merges=list(map(g.format_merge, model.merges)) if isinstance(model, c.BPE) else None,
        scores=model.scores if isinstance(model, c.Unigram) else None,
        affixes=compute_affixes(file),
        pieces=compute_piece_lengths(file, split_texts) if algorithm == "BPE" else None,
        settings=_get_source_settings(file, bool(outcome and outcome.cleans_up_spaces)),
        roles={role: n for role, n in roles.items() if n is not None} if outcome else None,
        stop_ids=frozenset(get_stop_ids(outcome)[0]) if outcome else None,
        templates={t.name: t.source for t in outcome.chat_templates} if outcome else None,
        file=file,
        reader=outcome.reader if outcome else file_reader,
    )


def _get_source_settings(file: c.TokenizerFile, cleans_spaces: bool) -> dict[str, bool | bytes]:
    """Return the options of `file`, under the keys that `_get_gguf_settings` uses."""
    steps = [*c.flatten_steps(file.normalizer), *c.flatten_steps(file.pre_tokenizer)]
    settings: dict[str, bool | bytes] = {
        "clean_up_spaces": cleans_spaces,
        "ignore_merges": getattr(file.model, "ignore_merges", False),
        "add_space_prefix": any(
            isinstance(step, c.Prepend) or getattr(step, "prepend_scheme", "never") != "never"
            for step in steps
        ),
        "charsmap": b"".join(s.precompiled_charsmap for s in steps if isinstance(s, c.Precompiled)),
    }
    if isinstance(file.model, c.WordPiece):
        normalize = Tokenizer(file).normalize
        settings |= {"lowercase": normalize("A") == "a", "strip_accents": normalize("é") == "e"}
    return settings
