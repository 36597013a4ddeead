"""One rule for each cause of a transformers load error."""

from tokspec.readers.transformers.load_errors import LoadErrorCause
from tokspec.validation.rule import Rule, Severity, Verdict, is_same_rule_with_effects

FILE_REFUSED = Rule(
    LoadErrorCause.BROKEN_FILE.value,
    """transformers cannot read one of the directory's files.

    This is reported only where no rule about that file has named the cause.

    Restore the file from its source.""",
    is_superseded_by=lambda diagnostic, other: (
        other.file == diagnostic.file
        and any(
            other.has_effect_in_all(v, diagnostic.effects)
            for v in (Verdict.REFUSES, Verdict.UNKNOWN)
        )
    ),
)
NO_TOKENIZER_CLASS = Rule(
    LoadErrorCause.NO_CLASS.value,
    """No file tells `AutoTokenizer` which class to build.

    transformers 4 needs `tokenizer_class` in `tokenizer_config.json`, or a `config.json` whose
    `model_type` it knows. transformers 5 falls back to its generic class, which runs
    `tokenizer.json` as written and sets no role tokens.

    If there is a `tokenizer.json`, write `"tokenizer_class": "PreTrainedTokenizerFast"`, which both
    versions know.""",
)
UNKNOWN_TOKENIZER_CLASS = Rule(
    LoadErrorCause.UNKNOWN_CLASS.value,
    """`tokenizer_class` names a class that a transformers release does not have.

    The name is misspelled, belongs to code that is not in the directory, or exists in one major
    version only, as `TokenizersBackend` does. transformers 4 fails to load the directory.
    transformers 5 silently uses its generic class.

    Correct the name. The generic class that both versions know is `PreTrainedTokenizerFast`.""",
)
MISSING_VOCABULARY = Rule(
    LoadErrorCause.MISSING_VOCABULARY.value,
    """The class needs a vocabulary, and the directory has none.

    transformers 4 fails to load such a directory. transformers 5 often loads it silently, with only
    the special tokens: every text then becomes unknown tokens, or no ids at all.

    Copy `tokenizer.json`, or the class's own vocabulary files, from the base model.""",
    Severity.ERROR,
    is_superseded_by=lambda diagnostic, other: (
        other.rule.name == "vocabulary-displaced"
        and other.effects.keys() <= diagnostic.effects.keys()
    ),
)
CLASS_CANNOT_READ_FILE = Rule(
    LoadErrorCause.CLASS_MISMATCH.value,
    """The chosen class cannot build its tokenizer from the directory's vocabulary file.

    A named class expects one kind of model and one kind of file. The class name has usually been
    copied from another model, or follows from `model_type` in `config.json`.

    Name the class that wrote the files, or `PreTrainedTokenizerFast` if there is a
    `tokenizer.json`.""",
)
CONFIG_VALUE_REFUSED = Rule(
    LoadErrorCause.BAD_VALUE.value,
    """A value in a config file makes transformers raise while it loads the directory.

    The files are constructor arguments, and nothing checks them before they are used. The error
    that transformers gives rarely names the key.

    Give the value the form that the message asks for, or remove the key.""",
)
EXTRA_SPECIAL_TOKENS_LIST = Rule(
    LoadErrorCause.EXTRAS_LIST.value,
    """`extra_special_tokens` is an array, which transformers 5 writes and 4 rejects.

    transformers 4 expects an object of names and tokens, and stops with `'list' object has no
    attribute 'keys'`, even if the array is empty.

    Rename the key to `additional_special_tokens`, which both versions read.""",
)
KEY_SHADOWS_METHOD = Rule(
    LoadErrorCause.METHOD_KEY.value,
    """A key of the config has the name of one of the tokenizer's methods.

    An argument such as `add_special_tokens`, meant for encoding, was given to `from_pretrained`
    and saved. Old releases ignored it, and current ones fail to load the directory.

    Remove the key.""",
)
STALE_FILE_PATH = Rule(
    LoadErrorCause.STALE_PATH.value,
    """The config contains the path of a vocabulary file, and transformers 4 opens that path.

    The path takes precedence over the directory's own file, so the directory loads only on the
    machine that saved it.

    Remove the key.""",
)
TOKENIZER_JSON_DISCARDED = Rule(
    LoadErrorCause.DISCARDED_FILE.value,
    """A key in the config makes transformers 4 discard `tokenizer.json` and convert another file.

    Any `add_prefix_space` but null does this for T5 and Llama, and `from_slow` for every class.
    Loading fails if the SentencePiece model is missing. If it is present, edits to
    `tokenizer.json` have no effect in transformers 4.

    Remove the key, after `tokspec diff` has shown what that changes.""",
)
EXTRA_IDS_MISMATCH = Rule(
    LoadErrorCause.SENTINEL_COUNT.value,
    """`extra_ids` is not the number of `<extra_id_N>` sentinels that the config lists.

    transformers 4 fails to load the directory. transformers 5 uses the list.

    Set `extra_ids` to the number of sentinels in the list.""",
)
EMPTY_SPECIAL_TOKEN = Rule(
    LoadErrorCause.EMPTY_TOKEN.value,
    """A role token is the empty string.

    A web page or a converter has usually stripped `<s>`, `</s>` and `<unk>` as if they were HTML
    tags. An empty token has no id. If the unknown token is empty too, looking up that id raises a
    `RecursionError`, and some classes do so while they load.

    Restore the token string, or set the role to null.""",
    is_superseded_by=is_same_rule_with_effects,
)
MODEL_CONFIG_REFUSED = Rule(
    LoadErrorCause.MODEL_CONFIG.value,
    """A value in `config.json` stops `AutoTokenizer`, although the tokenizer files are valid.

    `AutoTokenizer` builds the model's config first, to learn its type. Later releases of
    transformers 5 check the type of every value in it, so `4` for a boolean, or `1` where `1.0` is
    expected, is an error. They also check the sizes, the labels, the layer types and the RoPE
    parameters.

    Give the value the form that the message asks for.""",
)

RULES_BY_CAUSE = {
    LoadErrorCause.BROKEN_FILE: FILE_REFUSED,
    LoadErrorCause.NO_CLASS: NO_TOKENIZER_CLASS,
    LoadErrorCause.UNKNOWN_CLASS: UNKNOWN_TOKENIZER_CLASS,
    LoadErrorCause.MISSING_VOCABULARY: MISSING_VOCABULARY,
    LoadErrorCause.CLASS_MISMATCH: CLASS_CANNOT_READ_FILE,
    LoadErrorCause.BAD_VALUE: CONFIG_VALUE_REFUSED,
    LoadErrorCause.EXTRAS_LIST: EXTRA_SPECIAL_TOKENS_LIST,
    LoadErrorCause.METHOD_KEY: KEY_SHADOWS_METHOD,
    LoadErrorCause.STALE_PATH: STALE_FILE_PATH,
    LoadErrorCause.DISCARDED_FILE: TOKENIZER_JSON_DISCARDED,
    LoadErrorCause.SENTINEL_COUNT: EXTRA_IDS_MISMATCH,
    LoadErrorCause.EMPTY_TOKEN: EMPTY_SPECIAL_TOKEN,
    LoadErrorCause.MODEL_CONFIG: MODEL_CONFIG_REFUSED,
}
