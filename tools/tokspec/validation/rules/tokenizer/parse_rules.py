"""The rules for parse errors in tokenizer.json. A `ParseError` carries one of these names."""

from tokspec.validation.rule import Rule
from tokspec.validation.rules.files.syntax import INVALID_JSON

UNKNOWN_TOP_LEVEL_KEY = Rule(
    "unknown-top-level-key",
    """`tokenizer.json` has a top-level key that the format does not have.

    Every release rejects the file, even for `$schema` or a comment. Before 1.0.0 the message is
    "expected `,` or `}`", as if the JSON were broken.

    Remove the key. Settings such as `model_max_length` belong in `tokenizer_config.json`.""",
)
UNSUPPORTED_VERSION = Rule(
    "unsupported-version",
    """`version` is neither `"1.0"` nor `"2.0"`.

    The field names the format of the file, not the release of your tokenizer or of the library.
    Every release rejects any other value.

    Write `"1.0"`, unless tokenizers 1.0.0 saved the file.""",
)
MISSING_FIELD = Rule(
    "missing-field",
    """A part of `tokenizer.json` lacks a key that the library requires.

    The file has few defaults, even where the Python constructor has one: an added token needs all
    seven of its keys. tokenizers 1.0.0 also needs every `type` but the model's.

    Add the key. `tokspec export schemas` writes a schema that describes each one.""",
)
WRONG_VALUE = Rule(
    "wrong-value",
    """A value in `tokenizer.json` is of the wrong type or out of range.

    The library converts nothing: `"true"` is not a boolean and `1.0` is not an id. It often reports
    only "data did not match any variant of untagged enum", at the end of the enclosing object.

    Write the value in the form that the message names.""",
)
REPEATED_KEY = Rule(
    "repeated-key",
    """A key is written twice where the library allows it once.

    The library uses the last of two values in most objects, but rejects the file for a repeat in an
    added token, a post-processor, `truncation` or `padding`, and for some repeats of `type`.

    Remove one of the two.""",
)
UNKNOWN_TYPE = Rule(
    "unknown-type",
    """A component's `type` is not valid for its pipeline stage.

    Names are case-sensitive, and each stage has its own types. A component that was written in
    Python cannot be saved in the file.

    Correct the name. SPEC.md lists the types of each stage.""",
)
INVALID_REGEX = Rule(
    "invalid-regex",
    """The regex of a `Split` or `Replace` does not compile.

    The syntax is Oniguruma's, not Python's: it has no `(?P<name>...)` and no `(?s)`, and each
    backslash is doubled in JSON.

    Fix the regex, or write `{"String": ...}` to match text literally.""",
)
INVALID_CHARSMAP = Rule(
    "invalid-charsmap",
    """The `precompiled_charsmap` of a `Precompiled` normalizer cannot be read.

    It is the base64 of SentencePiece's compiled rules. A converter leaves it null or empty when the
    SentencePiece model has no rules, and tokenizers then panics while loading.

    Remove the normalizer if it has no rules. Otherwise convert the `.model` file again.""",
)
METASPACE_PREFIX_CONFLICT = Rule(
    "metaspace-prefix-conflict",
    """A `Metaspace` has `"add_prefix_space": false`, and its `prepend_scheme` is not `"never"`.

    Releases up to 0.15.2 wrote this form and add no prefix for it. From 0.19 it is rejected, also
    when `prepend_scheme` is absent.

    Set `"prepend_scheme": "never"`, which every release reads as no prefix.""",
)
UNK_ID_OUT_OF_RANGE = Rule(
    "unk-id-out-of-range",
    """A Unigram model's `unk_id` is past the end of its vocabulary.

    The id is a zero-based index into `vocab`. The usual cause is pruning `vocab` without updating
    `unk_id`. The library rejects the file.

    Set `unk_id` to the index of the unknown piece.""",
)
MALFORMED_MERGE = Rule(
    "malformed-merge",
    """A BPE merge is not two tokens.

    The merges are either all strings with exactly one space, or all arrays of two strings. A token
    that contains a space can be merged only in the second form.

    Write every merge in the same form.""",
)
MERGE_NOT_IN_VOCAB = Rule(
    "merge-not-in-vocab",
    """A BPE merge uses or produces a token that is not in the vocabulary.

    The vocabulary was pruned and the merges were not, or the two come from different tokenizers.
    Added tokens do not count. The library rejects the file, or panics if the missing token is
    longer than all others.

    Remove the merges of the missing tokens, or put the tokens back.""",
)
UNSUPPORTED_PIPELINE = Rule(
    "unsupported-pipeline",
    """tokenizers 1.0.0 has no equivalent for this part of the pipeline.

    It converts each file to version 2.0 on loading, and rejects what that cannot express: BPE
    dropout, most uses of `Metaspace` or `ByteLevel` among other pre-tokenizers, and templates that
    reorder, repeat or omit a text.

    Pin `tokenizers<1`, or rebuild the part and check the result with `tokspec diff`.""",
)
UNK_NOT_IN_VOCAB = Rule(
    "unk-not-in-vocab",
    """The model's `unk_token` is not in its vocabulary.

    The file loads, and encoding raises on the first text that needs the unknown token. An entry in
    `added_tokens` does not count. A model that can encode every text, as a complete byte-level BPE
    can, never needs it, and then this is not an error. tokenizers 1.0.0 rejects most BPE models
    with this fault while loading.

    Add the token to the vocabulary, or name a token that is in the vocabulary. When training, pass
    it in `special_tokens`.""",
)
TEMPLATE_TOKEN_UNDECLARED = Rule(
    "template-token-undeclared",
    """A post-processor's template uses a token that its `special_tokens` does not declare.

    tokenizers 0.x loads the file and panics whenever it applies that template. 1.0.0 rejects it.

    Declare the token in the post-processor's `special_tokens`, with its id.""",
)

_HELP = (
    (INVALID_JSON, "fix the JSON, or restore the file from its source"),
    (UNKNOWN_TOP_LEVEL_KEY, "remove the key"),
    (UNSUPPORTED_VERSION, 'write "1.0", unless tokenizers 1.0.0 saved the file'),
    (MISSING_FIELD, "add the key"),
    (WRONG_VALUE, "correct the value"),
    (REPEATED_KEY, "remove one of the two occurrences"),
    (UNKNOWN_TYPE, "correct the type: names are case-sensitive, and specific to a pipeline stage"),
    (INVALID_REGEX, "write the regex in Oniguruma syntax, and double each backslash in JSON"),
    (INVALID_CHARSMAP, "remove the normalizer if it has no rules, or convert the .model again"),
    (METASPACE_PREFIX_CONFLICT, 'set "prepend_scheme" to "never"'),
    (UNK_ID_OUT_OF_RANGE, 'set "unk_id" to the zero-based index of the unknown piece'),
    (MALFORMED_MERGE, 'write every merge as "a b", or every merge as ["a", "b"]'),
    (MERGE_NOT_IN_VOCAB, "remove the merges of the missing tokens, or put the tokens back"),
    (UNSUPPORTED_PIPELINE, "pin tokenizers<1, or rebuild this part"),
    (UNK_NOT_IN_VOCAB, "add the token to the vocabulary, or name an existing token"),
    (TEMPLATE_TOKEN_UNDECLARED, 'declare the token in the post-processor\'s "special_tokens"'),
)
RULE_AND_HELP = {rule.name: (rule, help_text) for rule, help_text in _HELP}
