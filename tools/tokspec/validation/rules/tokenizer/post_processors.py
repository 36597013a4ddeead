"""Rules for post-processor templates that cannot be applied, and for wrong inserted ids."""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from tokspec.engines.requests import Encode
from tokspec.files.edits import SetValue
from tokspec.files.pointers import build_pointer
from tokspec.files.targets import ModelDirectory
from tokspec.formatting import format_count, quote_text
from tokspec.reference import Encoding, UndefinedBehaviorError, errors
from tokspec.reference.post_processors import post_process
from tokspec.tokenizer import components as c
from tokspec.tokenizer.added_token_ids import look_up_token_ids
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Fix,
    Rule,
    Severity,
    Unchecked,
    format_total,
)
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile, run_on_loaded_file
from tokspec.validation.rules.tokenizer.parse_rules import TEMPLATE_TOKEN_UNDECLARED

TEMPLATE_SINGLE_USES_B = Rule(
    errors.TemplateMissingTextError.cause,
    """The template for a single text uses the second text, `B`.

    tokenizers 0.x loads the file and panics on every single text. 1.0.0 rejects it.

    Use `A` in `single`.""",
)
TEMPLATE_AFTER_TEMPLATE = Rule(
    errors.ChainedTemplateError.cause,
    """A `Sequence` of post-processors contains a template after another that adds tokens.

    The first passes on each of its items as a separate text. The second accepts one or two texts,
    and tokenizers 0.x panics on more. 1.0.0 rejects the file.

    Join the two into one template.""",
)
TEMPLATE_DROPS_TEXT = Rule(
    "template-drops-text",
    """A post-processor's template leaves out a text.

    Without `A` in `single`, every text is encoded as the special tokens alone. Without `A` or `B`
    in `pair`, that half is lost. tokenizers 1.0.0 rejects the file.

    Add the missing `Sequence` item.""",
    Severity.WARNING,
)
SPECIAL_ID_MISMATCH = Rule(
    "special-id-mismatch",
    """The post-processor or the padding inserts an id that is not the id of the token it names.

    These ids are used as written, and never checked against the vocabulary. They go stale when a
    post-processor is copied from another tokenizer or the vocabulary is trained again, and the
    model then gets a different token instead of the special token. It is an error if every
    encoding gets an id that no token has.

    Write the id that the token has. But a model trained with the wrong id expects that one.""",
    Severity.WARNING,
)


@run_on_loaded_file
def check_templates(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report `TemplateProcessing` post-processors that panic or omit an input text."""
    templates = [
        (path, step)
        for path, step in loaded.iter_steps("post_processor")
        if isinstance(step, c.TemplateProcessing)
    ]
    for text_count, key in ((1, "single"), (2, "pair")) if templates else ():
        try:
            post_process(loaded.file.post_processor, [Encoding()] * text_count, True)
        except UndefinedBehaviorError as failure:
            yield _diagnose_template_panic(loaded, failure, templates, key)
            return
    for path, template in templates:
        for key, required in (("single", "A"), ("pair", "AB")):
            used = {item.id for item in getattr(template, key) if type(item) is c.SequencePiece}
            if missing := sorted(set(required) - used):
                yield loaded.build_diagnostic(
                    TEMPLATE_DROPS_TEXT,
                    f"{path}/{key}",
                    f"the {key} template does not use {' or '.join(missing)}, so that text is lost",
                    f'add {{"Sequence": {{"id": "{missing[0]}", "type_id": 0}}}}',
                    effects=loaded.parsed.get_conversion_effects(f"{path}/{key}"),
                )


def _diagnose_template_panic(
    loaded: LoadedFile,
    failure: UndefinedBehaviorError,
    templates: list[tuple[str, c.TemplateProcessing]],
    key: str,
) -> Diagnostic:
    """Return the diagnostic for the panic `failure` of the `key` ("single" or "pair") template."""
    rule, path = TEMPLATE_AFTER_TEMPLATE, templates[-1][0]
    message, help_text = failure.reason, "join the templates into one"
    for item_path, template, item in _iter_template_items(templates, key):
        if isinstance(failure, errors.TemplateMissingTextError):
            if item.id == "B" and type(item) is c.SequencePiece and "/single/" in item_path:
                rule, path, help_text = TEMPLATE_SINGLE_USES_B, item_path, 'replace "B" with "A"'
                break
        elif isinstance(failure, errors.UndeclaredTemplateTokenError) and (
            type(item) is c.SpecialTokenPiece and item.id not in template.special_tokens
        ):
            rule, path = TEMPLATE_TOKEN_UNDECLARED, item_path
            message = f"the template uses {quote_text(item.id)}, which it does not declare"
            help_text = f'add {quote_text(item.id)} to the post-processor\'s "special_tokens"'
            break
    is_single = key == "single"
    effects = loaded.get_effects(failure.cause) if is_single else {}
    return loaded.build_diagnostic(
        rule,
        path,
        f"{message}, so encoding any {'text' if is_single else 'pair of texts'} panics",
        help_text,
        effects=effects | loaded.parsed.get_conversion_effects("/post_processor"),
        counterexample=Encode(
            loaded.sample_words[0], None if is_single else loaded.sample_words[0]
        ),
        reports_counterexample=is_single,
        severity=Severity.WARNING,
    )


def _iter_template_items(
    templates: list[tuple[str, c.TemplateProcessing]], first_key: str
) -> Iterator[tuple[str, c.TemplateProcessing, c.SequencePiece | c.SpecialTokenPiece]]:
    """Yield (pointer, template, item) for `templates`, starting with the layout `first_key`.

    A template that follows another may run either of its layouts.
    """
    for key in dict.fromkeys((first_key, "single", "pair")):
        for path, template in templates:
            for index, item in enumerate(getattr(template, key)):
                yield f"{path}/{key}/{index}", template, item


def check_special_id_mismatch(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Report ids that the post-processor or padding inserts for a token that has another id."""
    for result in _check_inserted_ids(context):
        if isinstance(result, Diagnostic) and result.subject and _has_token_id(context, result):
            yield replace(result, severity=None)
        else:
            yield result


def _has_token_id(context: Context, diagnostic: Diagnostic) -> bool:
    """Return whether the directory's configs add a token with the id that `diagnostic` reports."""
    if not isinstance(context.target, ModelDirectory):
        return False
    from tokspec.validation.outcomes import group_readers_by_outcome

    ids = (n for outcome in group_readers_by_outcome(context) for n in outcome.added_ids.values())
    return any(str(token_id) == diagnostic.subject for token_id in ids)


@run_on_loaded_file
def _check_inserted_ids(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report wrong inserted ids. The `subject` of an error is the id that no token has."""
    if loaded.file.version == "2.0":
        return  # its templates contain only ids
    inserted, added = list(_iter_inserted_tokens(loaded)), loaded.tokenizer.added_ids
    model_tokens = {token for _, token, _ in inserted} - added.keys()
    actual_ids = {
        **(look_up_token_ids(loaded.file.model, model_tokens) if model_tokens else {}),
        **added,
    }
    mismatches = [
        (path, token, id_) for path, token, id_ in inserted if actual_ids.get(token) != id_
    ]
    if not mismatches:
        return
    path, token, id_ = mismatches[0]
    owners = (
        text
        for text, other_id in (*added.items(), *loaded.file.model.vocab.items())
        if other_id == id_
    )
    owner = next(owners, None)
    meaning = "which no token has" if owner is None else f"which is {quote_text(owner)}"
    affix_ids = chain(*compute_affixes(loaded.file))
    is_error = owner is None and path.startswith("/post_processor") and id_ in affix_ids
    fix, help_text = None, f"name a token that exists: {quote_text(token)} is not in the vocabulary"
    if token in actual_ids:
        help_text = f"write {actual_ids[token]}, the id of {quote_text(token)}"
        name = loaded.parsed.name
        edits = tuple(
            SetValue(name, id_path, actual_ids[text])
            for id_path, text, _ in mismatches
            if text in actual_ids
        )
        fix = Fix(f"correct {format_count(len(edits), 'id')}", edits)
    yield loaded.build_diagnostic(
        SPECIAL_ID_MISMATCH,
        path,
        f"{quote_text(token)} is inserted as id {id_}, {meaning}"
        + format_total(len(mismatches), "id"),
        help_text,
        count=len(mismatches),
        fix=fix,
        severity=Severity.ERROR if is_error else None,
        subject=str(id_) if is_error else None,
    )


def _iter_inserted_tokens(loaded: LoadedFile) -> Iterator[tuple[str, str, int]]:
    """Yield (pointer, token, id) for each token that the post-processor or padding inserts."""
    for path, step in loaded.iter_steps("post_processor"):
        if isinstance(step, c.BertProcessing | c.RobertaProcessing):
            yield f"{path}/cls/1", *step.cls
            yield f"{path}/sep/1", *step.sep
        elif isinstance(step, c.TemplateProcessing):
            used = {
                item.id for item in step.single + step.pair if type(item) is not c.SequencePiece
            }
            for name, special in step.special_tokens.items():
                entries = zip(special.tokens, special.ids, strict=False) if name in used else ()
                for index, (token, id_) in enumerate(entries):
                    yield path + build_pointer("special_tokens", name, "ids", index), token, id_
    if padding := loaded.file.padding:
        yield "/padding/pad_id", padding.pad_token, padding.pad_id
