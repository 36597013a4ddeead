"""An option that a library does not support fails only the features that test that option."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from tokspec.certification.grading import Grade

# Each option that an adapter may report as `switch`, with the features that test it.
FEATURES_BY_OPTION = {
    "add_special_tokens": ("post_processor.*",),
    "skip_special_tokens": ("added_tokens.special",),
    "truncation": ("*truncat*",),
    "padding": ("*pad*", "calls.batches"),
    "batch_padding": ("calls.*batches",),
    "pairs": (),  # in a batch or with another option; simple pairs have their own table
    "prompt": ("calls.stream_prompt",),
    "variables": ("chat_template.variables",),
    "empty_lists": ("calls.batches",),
    "vocabulary_files": ("files.vocabulary_files",),
    "tokenizer_json": ("files.tokenizer_json",),
    "generic_class": ("config.tokenizer_class",),
}


def find_unsupported_options(feature: str, grades: Sequence[Grade]) -> list[str]:
    """Return the options that the library lacks, if `feature` conforms apart from them.

    Returns [] if one of `grades` fails for another reason, none passes, or `feature` tests one of
    those options.
    """
    options = {grade.switch for grade in grades if grade.outcome != "pass"}
    if not options <= FEATURES_BY_OPTION.keys() or all(grade.switch for grade in grades):
        return []
    globs = (glob for option in options for glob in FEATURES_BY_OPTION[option])
    return [] if any(fnmatchcase(feature, glob) for glob in globs) else sorted(options)
