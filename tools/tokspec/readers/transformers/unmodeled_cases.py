"""The inputs on which a class is known to differ from its recorded data."""

from tokspec.files.families import FileFamily
from tokspec.files.sentencepiece_pieces import read_pieces
from tokspec.formatting import quote_text
from tokspec.readers.transformers.arguments import LoadSettings, list_vocabulary_files
from tokspec.readers.transformers.load_errors import NotModeledError
from tokspec.readers.transformers.releases import TokenizerClass
from tokspec.readers.transformers.token_lists import ADDITIONAL
from tokspec.tokenizer.added_token_ids import look_up_token_ids
from tokspec.tokenizer.declared_tokens import read_token
from tokspec.tokenizer.model_files import TOKENIZER


def require_modeled(settings: LoadSettings, name: str, cls: TokenizerClass) -> None:
    """Raise `NotModeledError` if predictions for `cls` are known to be wrong on these files."""
    cases = settings.release.unmodeled_cases.get(name, {})
    for source in list_vocabulary_sources(settings, cls) if cases else ():
        for case in cases.get(source, ()):
            if all(get_key_state(settings, cls, key) == state for key, state in case.items()):
                keys = " and ".join(map(quote_text, case))
                subject = f"this value of {keys} and {source}" if case else source
                raise NotModeledError(f"how {name} loads {subject} is not modelled")


def list_vocabulary_sources(settings: LoadSettings, cls: TokenizerClass) -> list[str]:
    """Return the kinds of vocabulary that `cls` may read, most likely first."""
    model_files = settings.model_files
    if not model_files.has_file(TOKENIZER):
        return [_describe_vocabulary_files(settings, cls)]
    requests_conversion = any(settings.get(key) is not None for key in cls.converted_by)
    requests_conversion |= bool(settings.get("from_slow"))
    sources = [_describe_vocabulary_files(settings, cls)] if requests_conversion else []
    if file := model_files.tokenizer:
        is_missing_tokens = len(look_up_token_ids(file.model, cls.forced_extras)) < len(
            set(cls.forced_extras)
        )
        suffix = " without the class's own tokens" if is_missing_tokens else ""
        sources.insert(0, f"a {file.model.type} {TOKENIZER}{suffix}")
    return sources


def _describe_vocabulary_files(settings: LoadSettings, cls: TokenizerClass) -> str:
    """Return the key in `Release.unmodeled_cases` for the vocabulary files that `cls` reads."""
    names = list_vocabulary_files(settings, cls)
    document = settings.model_files.target.get(names[0]) if names else None
    if document is None:
        return "a folder without a vocabulary"
    if document.family is FileFamily.SENTENCEPIECE and not document.problem:
        return f"a {read_pieces(document).algorithm} SentencePiece model"
    return document.name


def get_key_state(settings: LoadSettings, cls: TokenizerClass, key: str) -> str:
    """Return the option state of `key`, or "default" if it has the default tokens of `cls`."""
    state = settings.get_option_state(key)
    if key == ADDITIONAL and cls.extras and settings.get(key) == list(cls.extras):
        return "default"
    token = read_token(*settings.entries[key]) if state == "other" and key in cls.roles else None
    return "default" if token and token.content == cls.roles[key] else state
