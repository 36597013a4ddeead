"""Check that a file's content matches its name, and that tokspec supports its format."""

from collections.abc import Iterator

from tokspec.files.cache import cached
from tokspec.files.documents import Document
from tokspec.files.families import (
    FILE_NAMES,
    FileFamily,
    detect_family_by_content,
    is_gguf,
    is_keras_tokenizer,
)
from tokspec.files.opening import format_gguf_hint
from tokspec.files.targets import ModelDirectory
from tokspec.readers.registry import RECORDED, RECORDED_TRANSFORMERS
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Severity,
    Unchecked,
    build_reject_effects,
)

KERAS_TOKENIZER = Rule(
    "keras-tokenizer",
    """The file was written by Keras's `Tokenizer.to_json()`, which shares only its name with this
    format.

    No Hugging Face library reads it.

    Load it with Keras's `tokenizer_from_json`, or build a `WordLevel` tokenizer from its
    `word_index`.""",
    Severity.WARNING,
)
WRONG_FAMILY = Rule(
    "wrong-family",
    """The file has the content of another kind of tokenizer file.

    Readers identify files by name. A vocabulary or a config saved as `tokenizer.json` is rejected,
    and a `tokenizer.json` saved as `tokenizer_config.json` is read as a list of settings.

    Give the file the name that the message suggests.""",
    Severity.WARNING,
)

# For each family, the detected content that is invalid for it. A config may contain only role
# tokens, and an id table may be a vocabulary or added tokens, so those are not distinguished.
_CONFIGS = {FileFamily.TOKENIZER_CONFIG, FileFamily.SPECIAL_TOKENS_MAP, FileFamily.MODEL_CONFIG}
_ID_TABLES = {FileFamily.VOCAB, FileFamily.ADDED_TOKENS}
_CONFLICTING_FAMILIES = {
    FileFamily.TOKENIZER: _CONFIGS | _ID_TABLES | {FileFamily.NOT_COVERED},
    FileFamily.TOKENIZER_CONFIG: {FileFamily.TOKENIZER, FileFamily.VOCAB},
    FileFamily.SPECIAL_TOKENS_MAP: {FileFamily.TOKENIZER, FileFamily.VOCAB},
    FileFamily.ADDED_TOKENS: {FileFamily.TOKENIZER, FileFamily.SPECIAL_TOKENS_MAP},
    FileFamily.VOCAB: {FileFamily.TOKENIZER},
    FileFamily.MODEL_CONFIG: {FileFamily.TOKENIZER},
}


def get_readable_document(context: Context, name: str) -> Document | None:
    """Return the file `name` if it is to be checked, parses, and is of the expected type."""
    document = context.documents.get(name)
    if document is None or document.problem:
        return None
    if document.is_json and (document.strict_problem or has_wrong_family(document)):
        return None
    return document


def has_wrong_family(document: Document) -> bool:
    """Return whether `document` is a Keras tokenizer, or another file type than its name implies.

    An example is a vocab.json that was saved as tokenizer.json.
    """
    return is_keras_tokenizer(document.outline) or _detect_conflicting_family(document) is not None


def check_families(context: Context) -> Iterator[Diagnostic]:
    """Report each file that is a Keras tokenizer, or another file type than its name implies."""
    for document in context.documents.values():
        if document.family not in _CONFLICTING_FAMILIES:
            continue
        effects = build_reject_effects(*RECORDED) if document.family is FileFamily.TOKENIZER else {}
        if is_keras_tokenizer(document.outline):
            message = "this is a Keras tokenizer, which no Hugging Face library reads"
            help_text = "load it with Keras's tokenizer_from_json, or convert its word_index"
            yield Diagnostic(KERAS_TOKENIZER, document.name, "", message, help_text, effects)
        elif family := _detect_conflicting_family(document):
            actual, expected = FILE_NAMES[family][0], FILE_NAMES[document.family][0]
            message = f"the file has the content of {actual}, not of {expected}"
            help_text = f"rename the file to {actual}"
            yield Diagnostic(WRONG_FAMILY, document.name, "", message, help_text, effects)


def check_format_support(context: Context) -> Iterator[Unchecked]:
    """Yield what is not checked: GGUF, tiktoken and tekken files, and a single file's siblings."""
    target = context.target
    if hint := format_gguf_hint(target.label, target.names):
        yield Unchecked(None, hint)
    for document in target.documents.values():
        if document.family is FileFamily.NOT_COVERED and not is_gguf(document.name):
            readers = RECORDED_TRANSFORMERS if not isinstance(target, ModelDirectory) else ()
            yield Unchecked(
                document.name, "tokspec does not check tiktoken or tekken files", readers
            )
        elif not isinstance(target, ModelDirectory) and document.family is not FileFamily.TOKENIZER:
            reason = (
                "validated in isolation: the result in transformers depends on the whole directory"
            )
            yield Unchecked(document.name, reason, RECORDED_TRANSFORMERS)


@cached()
def _detect_conflicting_family(document: Document) -> FileFamily | None:
    """Return the file type that the content of `document` has, if its name implies another."""
    value = document.outline
    if document.family not in _CONFLICTING_FAMILIES or not isinstance(value, dict):
        return None
    family = detect_family_by_content(value)
    if family is FileFamily.TOKENIZER and not isinstance(value.get("model"), dict):
        return None
    return family if family in _CONFLICTING_FAMILIES[document.family] else None
