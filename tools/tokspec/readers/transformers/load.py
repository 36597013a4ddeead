"""Simulate `AutoTokenizer.from_pretrained` on a model directory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from tokspec.files.cache import cached
from tokspec.files.families import FileFamily
from tokspec.files.problems import ProblemKind
from tokspec.files.targets import SingleFile
from tokspec.formatting import quote_text
from tokspec.readers.registry import TRANSFORMERS, TRANSFORMERS_5
from tokspec.readers.transformers import vocabulary_source as sources
from tokspec.readers.transformers.added_tokens import assign_python_class_ids, resolve_added_tokens
from tokspec.readers.transformers.arguments import (
    FALLBACK_MODEL,
    LoadSettings,
    find_overriding_files,
    list_vocabulary_files,
)
from tokspec.readers.transformers.class_choice import (
    ClassChoice,
    choose_class,
    create_no_class_error,
)
from tokspec.readers.transformers.invalid_values import (
    accepts_any_listed_value,
    find_listed_token_problem,
    iter_value_issues,
)
from tokspec.readers.transformers.load_errors import LoadError, LoadErrorCause, NotModeledError
from tokspec.readers.transformers.mistral_regex import apply_regex_flag
from tokspec.readers.transformers.outcome import LoadFailure, LoadOutcome, LoadSuccess, LoadUnknown
from tokspec.readers.transformers.pipeline import PipelineBuilder, check_arguments, require_roles
from tokspec.readers.transformers.pipeline_templates import resolve_placeholder
from tokspec.readers.transformers.releases import Recipe, TokenizerClass, load_release
from tokspec.readers.transformers.unmodeled_cases import require_modeled
from tokspec.tokenizer import get_parse_result
from tokspec.tokenizer.added_token_ids import get_added_token_ids
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import (
    ADDED_TOKENS,
    MODEL_CONFIG,
    SPECIAL_TOKENS_MAP,
    TOKENIZER,
    TOKENIZER_CONFIG,
    ModelFiles,
)

# Constructor arguments that replace whole parts of the tokenizer.
_UNMODELED_KEYS = ("fast_tokenizer_files", "init_inputs", "gguf_file", "tokenizer_object")
_PART_KEYS = ("vocab", "merges", "post_processor")
_PATH_KEYS = ("vocab_file", "merges_file")


@dataclass
class _LoadState:
    """The progress of a load. The outcome keeps it if loading ends early."""

    reader: str
    settings: LoadSettings
    choice: ClassChoice | None = None
    source: str | None = None
    discarded_by: str | None = None
    recipe: Recipe | None = None


@cached(max_entries=64)
def predict_outcome(model_files: ModelFiles, reader: str) -> LoadOutcome:
    """Predict the result of `AutoTokenizer.from_pretrained` in the release `reader`."""
    if model_files.target.inherited:  # AutoTokenizer does not read an adapter's base model
        model_files = ModelFiles(model_files.target, inherits=False)
    outcome = _attempt_load(model_files, reader)
    if isinstance(outcome, LoadFailure) and outcome.choice and outcome.choice.fallback:
        return _attempt_load(model_files, reader, outcome.choice.fallback)
    return outcome


def _attempt_load(
    model_files: ModelFiles, reader: str, choice: ClassChoice | None = None
) -> LoadOutcome:
    """Simulate one load in the release `reader`, with the class `choice` if it is given."""
    attempt = _LoadState(reader, LoadSettings(model_files, load_release(reader), None), choice)
    try:
        _select_class(attempt)
        loaded = _load_tokenizer(attempt)
    except LoadError as error:
        return LoadFailure(
            **vars(attempt), issues=(error.issue, *iter_value_issues(attempt.settings))
        )
    except NotModeledError as error:
        issues = tuple(iter_value_issues(attempt.settings))
        if issues and (attempt.settings.cls or isinstance(model_files.target, SingleFile)):
            return LoadFailure(**vars(attempt), issues=issues)
        return LoadUnknown(**vars(attempt), reason=str(error), possible_issues=issues)
    issues = tuple(iter_value_issues(attempt.settings))
    return LoadFailure(**vars(attempt), issues=issues) if issues else loaded


def select_best_outcome(
    model_files: ModelFiles, readers: Iterable[str] = TRANSFORMERS
) -> LoadOutcome:
    """Return the first outcome of `readers` with known ids, or else the first non-failure."""
    outcomes = [predict_outcome(model_files, reader) for reader in readers]
    return min(
        outcomes, key=lambda outcome: (not outcome.has_ids, isinstance(outcome, LoadFailure))
    )


def get_class_pipeline(model_files: ModelFiles) -> dict[str, Any] | None:
    """Return the class's pipeline template, from a release that rebuilds the whole pipeline."""
    cls = predict_outcome(model_files, TRANSFORMERS_5).settings.cls
    return cls.recipes[TOKENIZER].pipeline if cls and cls.recipes else None


def _select_class(attempt: _LoadState) -> None:
    """Choose the tokenizer class, and store it and its constructor arguments in `attempt`."""
    model_files, release = attempt.settings.model_files, attempt.settings.release
    _require_object(model_files, TOKENIZER_CONFIG)
    config = model_files.tokenizer_config
    is_named = config is not None and config.tokenizer_class is not None
    if isinstance(model_files.target, SingleFile) and not is_named:
        raise NotModeledError("the tokenizer class depends on the model's other files")
    if release.traits.always_reads_model_config or not is_named:
        _require_object(model_files, MODEL_CONFIG)
    attempt.choice = attempt.choice or choose_class(model_files, release)
    cls = release.get_modeled_class(attempt.choice.name)
    attempt.settings = LoadSettings(model_files, release, cls)


def _load_tokenizer(attempt: _LoadState) -> LoadSuccess:
    """Simulate the chosen class's constructor. Raise `LoadError` where it would fail."""
    settings = attempt.settings
    model_files, cls = settings.model_files, settings.cls
    _read_side_files(settings)
    name = attempt.choice.name if attempt.choice else ""
    if cls is None:
        raise NotModeledError(f"the class {name} is not modelled")
    if isinstance(model_files.target, SingleFile) and cls.files:
        raise NotModeledError("the vocabulary is in other files")
    for key in _UNMODELED_KEYS + (_PART_KEYS if settings.traits.takes_parts_as_arguments else ()):
        if settings.get(key):
            raise NotModeledError(f"the effect of {quote_text(key)} is not modelled")
    require_modeled(settings, name, cls)
    if (
        model_files.has_file(TOKENIZER)
        and cls.recipes
        and not _should_discard_tokenizer_file(attempt, cls)
    ):
        source = sources.load_tokenizer_file(settings, cls)
    elif not _has_vocabulary(attempt, cls):
        check_arguments(settings, cls.recipes[TOKENIZER])
        require_roles(settings, cls.required_roles)
        return LoadSuccess(**vars(attempt))
    elif cls.recipes:
        attempt.source = list_vocabulary_files(settings, cls)[0]
        source = sources.load_vocabulary_files(settings, cls)
    else:
        return _load_python_class(attempt, cls)
    attempt.source, attempt.recipe = source.name, source.recipe
    added = resolve_added_tokens(
        settings, source, keeps_file=source.file is not None and not cls.rebuilds
    )
    built = apply_regex_flag(settings, PipelineBuilder(settings, cls, source).build(added))
    return LoadSuccess(
        **vars(attempt), built=built, added=added, added_ids=get_added_token_ids(built)
    )


def _require_object(model_files: ModelFiles, name: str) -> None:
    """Raise if the file `name` exists and does not parse to a JSON object."""
    if (document := model_files.target.get(name)) and model_files.get_json_object(name) is None:
        if document.problem and document.problem.cause is ProblemKind.TOO_DEEP:
            raise NotModeledError(f"{name} is nested too deeply to parse")
        raise sources.create_file_error(document, "the file is not a JSON object")


def _read_side_files(settings: LoadSettings) -> None:
    """Raise if a chat template file or legacy token file that the release opens is invalid."""
    model_files = settings.model_files
    for name in settings.template_files:
        sources.require_text(model_files.target.documents[name])
    if not settings.reads_side_files:
        return
    for name in (SPECIAL_TOKENS_MAP, ADDED_TOKENS):
        _require_object(model_files, name)
    if document := model_files.target.get(TOKENIZER):
        if not get_parse_result(document).file:
            _require_object(model_files, TOKENIZER)
        elif "added_tokens" not in get_parse_result(document).raw_json:
            reason = 'the file has no "added_tokens", and no config has "added_tokens_decoder"'
            raise LoadError(LoadErrorCause.BAD_VALUE, Location(TOKENIZER, "/added_tokens"), reason)


def _should_discard_tokenizer_file(attempt: _LoadState, cls: TokenizerClass) -> bool:
    """Return whether the config names another file or requests a new conversion."""
    settings, traits = attempt.settings, attempt.settings.traits
    keys = []
    if traits.converts_python_tokenizer:
        keys = [key for key in cls.converted_by if settings.get(key) is not None]
        keys += ["from_slow"] if settings.get("from_slow") else []
        contents = {role: token.content for role, token in settings.roles.items()}
        keys += [role for role in cls.converting_roles if contents.get(role) != cls.roles[role]]
    if not keys and _is_file_overridden(settings, "tokenizer_file"):
        keys = ["tokenizer_file"]
    attempt.discarded_by = next(iter(keys), None)
    return bool(keys)


def _is_file_overridden(settings: LoadSettings, key: str) -> bool:
    """Return whether the saved path in `key`, assumed stale, replaces the directory's file."""
    saved_paths, path = settings.traits.saved_paths, settings.get(key)
    if saved_paths != "opened":
        return saved_paths == "hide the file" and path is not None
    if path is not None:
        reason = f"{quote_text(str(path))} is opened instead of the directory's own file"
        if not PureWindowsPath(str(path)).anchor:  # it parses POSIX paths too
            reason += ", and is resolved against the working directory"
        raise LoadError(LoadErrorCause.STALE_PATH, settings.get_location(key), reason)
    return key in settings.entries


def _has_vocabulary(attempt: _LoadState, cls: TokenizerClass) -> bool:
    """Return whether the vocabulary files exist. If not, raise unless `cls` loads without them."""
    settings = attempt.settings
    model_files, traits = settings.model_files, settings.traits
    overrides = find_overriding_files(model_files, traits)
    if any(model_files.has_file(name) for name in overrides.keys() - {FALLBACK_MODEL}):
        raise NotModeledError("the vocabulary is a tiktoken or tekken file, which is not covered")
    if len(overrides) > 1 and FALLBACK_MODEL in overrides.values():
        names = " and ".join(map(quote_text, overrides.values()))
        raise NotModeledError(f"transformers uses whichever of {names} is listed first")
    needed = list_vocabulary_files(settings, cls)
    hidden = {
        name: key
        for name, key in zip(needed, _PATH_KEYS, strict=False)
        if _is_file_overridden(settings, key)
    }
    if hidden and traits.saved_paths == "opened":
        path_key = next(iter(hidden.values()))
        reason = f"{quote_text(path_key)} is null, which hides the directory's own file"
        raise LoadError(LoadErrorCause.STALE_PATH, settings.get_location(path_key), reason)
    missing = [name for name in needed if name in hidden or not model_files.has_file(name)]
    if not missing and (needed or not cls.recipes):
        return True
    if not traits.converts_python_tokenizer and FALLBACK_MODEL in set(needed) - set(missing):
        return True
    if missing == needed and cls.loads_without_vocabulary:
        return False
    if attempt.choice and not (attempt.choice.location or attempt.choice.by_name):
        raise create_no_class_error(model_files)
    if key := attempt.discarded_by:
        required_file = next(iter(missing), "a vocabulary file")
        reason = (
            f"{quote_text(key)} makes transformers discard {TOKENIZER} "
            f"and read {required_file}, which is missing"
        )
        raise LoadError(LoadErrorCause.DISCARDED_FILE, settings.get_location(key), reason)
    location = attempt.choice and attempt.choice.location
    raise LoadError(
        LoadErrorCause.MISSING_VOCABULARY,
        location or create_no_class_error(model_files).issue.location,
        "no vocabulary",
    )


def _load_python_class(attempt: _LoadState, cls: TokenizerClass) -> LoadSuccess:
    """Simulate loading `cls`, a slow tokenizer class, as far as its vocabulary and ids."""
    settings = attempt.settings
    require_roles(settings, cls.required_roles)
    if accepts_any_listed_value(settings) and (problem := find_listed_token_problem(settings)):
        raise NotModeledError(problem[1])
    if cls.own_vocabulary:
        _require_unambiguous_flags(settings)
    vocab: Mapping[str, int] = {
        resolve_placeholder(token, settings.roles): number
        for token, number in cls.own_vocabulary.items()
    }
    if settings.get("separate_vocabs") or (settings.get("target_lang") and len(cls.files) == 1):
        raise NotModeledError("a vocabulary for each language is not modelled")
    for name in cls.files:
        document = settings.model_files.target.documents[name]
        if document.problem:
            raise sources.create_file_error(document, "the file cannot be read")
        if document.family is FileFamily.VOCAB:
            vocab, attempt.source = sources.read_vocab_table(document), name
    tokens = (*settings.extras, *settings.roles.values(), *settings.declared)
    added = {token.content: token for token in tokens if token.content}
    added_ids = assign_python_class_ids(settings, vocab)
    return LoadSuccess(**vars(attempt), python_vocab=vocab, added=added, added_ids=added_ids)


def _require_unambiguous_flags(settings: LoadSettings) -> None:
    """Raise if a role's token may get either its declared flags or those of the class.

    A class with its own vocabulary makes its roles strip spaces. The releases agree only on a token
    that the config both names and lists in `added_tokens_decoder`.
    """
    declared = {token.content for token in settings.declared}
    for token in settings.roles.values():
        if token.content in declared and (token.is_class_default or settings.reads_side_files):
            raise NotModeledError(
                f"whether {quote_text(token.content)} strips adjacent spaces is not modelled"
            )
