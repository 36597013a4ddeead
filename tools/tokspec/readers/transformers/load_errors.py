"""The exceptions that end a simulated load early."""

import enum

import msgspec

from tokspec.tokenizer.declared_tokens import Location


class LoadErrorCause(enum.StrEnum):
    """Why transformers fails to load a directory. Each value names the rule that reports it."""

    BROKEN_FILE = "file-refused"
    NO_CLASS = "no-tokenizer-class"
    UNKNOWN_CLASS = "unknown-tokenizer-class"
    MISSING_VOCABULARY = "missing-vocabulary"
    CLASS_MISMATCH = "class-cannot-read-file"
    BAD_VALUE = "config-value-refused"
    EXTRAS_LIST = "extra-special-tokens-list"
    METHOD_KEY = "key-shadows-method"
    STALE_PATH = "stale-file-path"
    DISCARDED_FILE = "tokenizer-json-discarded"
    SENTINEL_COUNT = "extra-ids-mismatch"
    EMPTY_TOKEN = "empty-special-token"
    MODEL_CONFIG = "model-config-refused"


class LoadIssue(msgspec.Struct, frozen=True):
    rule: LoadErrorCause
    location: Location
    reason: str


class LoadError(Exception):
    def __init__(self, rule: LoadErrorCause, location: Location, reason: str) -> None:
        super().__init__(reason)
        self.issue = LoadIssue(rule, location, reason)


class NotModeledError(Exception):
    """tokspec cannot predict the reader's behaviour. The argument is the reason."""
