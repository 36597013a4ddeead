"""Rules for library behaviour that `--run` observes and no other rule explains."""

from tokspec.validation.rule import Rule, Severity

LIBRARY_REFUSES = Rule(
    "library-refuses",
    """A real library did not load the files, and no other rule accounts for it.

    Only `validate --run` reports this. The message quotes the library's own error. If other
    releases load the same files, this may be a bug in that release: use another one.""",
    Severity.WARNING,
)
LIBRARY_FAILS = Rule(
    "library-fails",
    """A real library loaded the files and then raised on a text, and no other rule accounts for it.

    Only `validate --run` reports this. The counterexample (`witness`) is the shortest such text
    that was found, and the message quotes the library's own error.""",
    Severity.WARNING,
)
LIBRARY_DIFFERS = Rule(
    "library-differs",
    """A real library silently gave token ids that differ from its oracle's, and no other rule
    explains it.

    Only `validate --run` reports this. The ids are compared with those that the `tokenizers` oracle
    gets from `tokenizer.json` or, without that file, with those of the `transformers` oracles.

    The right ids are those of the release that the model was trained with, which may be either.""",
    Severity.WARNING,
)
