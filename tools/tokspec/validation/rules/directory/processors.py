"""The tokens that a processor class reads from its tokenizer, and its image processor's class."""

from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.readers.transformers.model_requirements import (
    get_model_requirements,
    strip_backend_suffix,
)
from tokspec.readers.transformers.releases import load_release
from tokspec.readers.transformers.token_lists import EXTRA
from tokspec.tokenizer.declared_tokens import ROLES, Location
from tokspec.tokenizer.model_files import PROCESSOR_CONFIG, TOKENIZER, TOKENIZER_CONFIG, ModelFiles
from tokspec.validation.outcomes import attribute_to_readers, group_readers_by_outcome
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Severity,
    Unchecked,
    Verdict,
    format_total,
)
from tokspec.validation.rules.directory.id_keys import iter_declared_ids
from tokspec.validation.rules.directory.messages import create_diagnostic
from tokspec.validation.rules.directory.processor_settings import (
    LoadedProcessor,
    find_processor,
    get_image_setting,
)

PROCESSOR_TOKEN_NOT_NAMED = Rule(
    "processor-token-not-named",
    """The processor class reads a token such as `image_token` that the tokenizer is not given.

    The tokenizer loads, but `AutoProcessor` raises, usually an `AttributeError`. The names are lost
    when a tokenizer is rebuilt or saved by another release, and a later release may read more of
    them. transformers 4 takes them only from `extra_special_tokens`, and 5 from keys of their own
    too.

    Name each token in `extra_special_tokens` of `tokenizer_config.json`.""",
    Severity.WARNING,
)
PROCESSOR_TOKEN_NOT_IN_VOCAB = Rule(
    "processor-token-not-in-vocab",
    """The placeholder that the processor writes for an image or audio is not a token.

    It loads, but the placeholder is split into pieces, and the model finds no position for the
    image or audio. The tokenizer is usually that of the text-only model. This is a note if only a
    video's placeholder is missing and `config.json` gives it no id.

    Restore the tokenizer of the multimodal model, or name its token in `extra_special_tokens`.""",
    Severity.WARNING,
)
IMAGE_PROCESSOR_CLASS_MISSING = Rule(
    "image-processor-class-missing",
    """`image_processor_type` names a class that a release with this model type does not have.

    The tokenizer loads, but `AutoImageProcessor` raises, and so does `AutoProcessor` for most
    models. The class was renamed or removed after the model was saved, or is misspelt. Custom code
    and a model type that the release lacks are not reported.

    Remove the key, so that the model type selects the class, or name its replacement.""",
    Severity.WARNING,
)
_EXTRA_TOKENS_LOCATION = Location(TOKENIZER_CONFIG).join_path(EXTRA)


def check_image_processor(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Report the releases that know the model type, but not the class of its image processor."""
    model_files = ModelFiles(context.target)
    name, location = get_image_setting(model_files, "image_processor_type")
    if not isinstance(name, str) or get_image_setting(model_files, "auto_map").value:
        return
    if (config := model_files.model_config) is None:
        return
    readers = [
        reader
        for reader in context.transformers
        if config.model_type in load_release(reader).model_types
        and strip_backend_suffix(name)
        not in get_model_requirements(reader).image_processors.split()
    ]
    diagnostic = create_diagnostic(
        location,
        IMAGE_PROCESSOR_CLASS_MISSING,
        f"there is no class {quote_text(name)}, so AutoImageProcessor raises",
        "remove the key, so that the model type selects the class, or name an existing class",
        effect=Verdict.OK,
    )
    yield from attribute_to_readers(readers, [diagnostic])


def check_processor(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Report tokens, such as `image_token`, that the `AutoProcessor` class needs but lacks.

    Each release is checked separately: those with equal outcomes may differ in processors.
    """
    for outcome, readers in group_readers_by_outcome(context).items():
        for reader in readers:
            if outcome.has_ids and (processor := find_processor(outcome, reader)):
                yield from attribute_to_readers([reader], _check_processor_tokens(processor))


def _check_processor_tokens(processor: LoadedProcessor) -> Iterator[Diagnostic]:
    """Report tokens that the processor class needs and the tokenizer does not name or have."""
    name, traits, outcome = processor
    if (cls := outcome.settings.cls) is None:
        return
    defined_roles = {*outcome.roles, *cls.own_options}
    if unnamed := sorted(set(traits.required) - defined_roles):
        roles = ", ".join(map(quote_text, unnamed))
        yield create_diagnostic(
            _EXTRA_TOKENS_LOCATION,
            PROCESSOR_TOKEN_NOT_NAMED,
            f"{name} raises on loading, because the tokenizer is given no {roles}",
            f'name {roles} in "{EXTRA}", an object of roles and their tokens',
            count=len(unnamed),
            effect=Verdict.OK,
        )
    default_location = (
        Location(TOKENIZER, "/added_tokens")
        if outcome.source == TOKENIZER
        else _EXTRA_TOKENS_LOCATION
    )
    configured = outcome.model_files.get_json_object(PROCESSOR_CONFIG) or {}
    config = outcome.model_files.model_config
    ids = {entry.subject: entry.value for entry in iter_declared_ids(config)} if config else {}
    # A token that an argument names matters if the model looks for its id.
    used_roles = [*traits.defaults, *(r for r in traits.arguments if r in ids and r not in ROLES)]
    missing = {
        role: tokens[-1]
        for role in (() if traits.adds_tokens else used_roles)
        if role not in defined_roles and (tokens := processor.list_placeholders(role))
        if all(outcome.get_token_id(token.value) is None for token in tokens)
    }
    if missing:
        role, (token, location) = next(iter(missing.items()))
        is_used = "video_token" in ids or not all(r.startswith("video") for r in missing)
        help_text = f'restore the multimodal model\'s tokenizer, or name its {role} in "{EXTRA}"'
        if owner := next((t for t, n in outcome.added_ids.items() if n == ids.get(role)), None):
            help_text = (
                f"the model looks for id {ids[role]}, which is {quote_text(owner)}: rename that "
                f"token to {quote_text(token)} in {TOKENIZER} and {TOKENIZER_CONFIG}"
            )
        yield create_diagnostic(
            location if role in configured else default_location,
            PROCESSOR_TOKEN_NOT_IN_VOCAB,
            f"{name} uses {quote_text(token)} as its {role}, which is not in the vocabulary"
            + format_total(len(missing), "token"),
            help_text,
            subject=role,
            counterexample=Encode(token),
            count=len(missing),
            effect=Verdict.OK,
            severity=None if is_used else Severity.NOTE,
        )
