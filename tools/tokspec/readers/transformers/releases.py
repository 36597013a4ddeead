"""The recorded data of each transformers release. A script derives it from the real library."""

import functools
from pathlib import Path
from typing import Any

import msgspec

from tokspec.readers.transformers.traits import Traits

GENERIC_NAME = "PreTrainedTokenizerFast"
DATA = Path(__file__).with_name("data")
CLASSES = DATA / "classes.json"
COMPONENTS = DATA / "components.json"


class VocabularyLayout(msgspec.Struct, frozen=True):
    """The positions of a SentencePiece model's pieces in the converted vocabulary."""

    head: tuple[str, ...]
    replaced: int  # the number of leading pieces that `head` replaces
    tail: tuple[str, ...]
    sentinels: bool
    scores: dict[str, float]  # of the head and the tail, where not zero
    number_comma_penalty: float  # subtracted from the score of a piece such as "1,"


class Recipe(msgspec.Struct, frozen=True):
    """What a class builds from one kind of vocabulary file."""

    # tokenizer.json's slots, as templates: see `pipeline_templates`.
    pipeline: dict[str, Any]
    refused_states: dict[str, tuple[str, ...]]
    required_roles: tuple[str, ...]  # null is a load error
    roles_in_vocabulary: tuple[str, ...]  # a token that would have to be added is a load error
    looks_up_roles: bool  # looks up the roles' ids while loading
    fixed_options: dict[str, tuple[Any, ...]]  # modelled only if absent, or with such a value
    role_flags: dict[str, tuple[str, ...]]  # of a role that is given as a bare string
    # with its default token, the role's flags override declared ones
    overriding_roles: tuple[str, ...]
    resets_special_flags: bool
    cleans_up_spaces: bool = False  # unless the config sets it
    layout: VocabularyLayout | None = None


class MergeLines(msgspec.Struct, frozen=True):
    """Which lines of merges.txt a class reads."""

    drops_first: bool
    drops_unterminated: bool
    allows_blank: bool
    allows_blank_end: bool
    limit: int | None


class TokenizerClass(msgspec.Struct, frozen=True):
    files: tuple[str, ...]  # what it reads in the absence of tokenizer.json
    roles: dict[str, str | None]
    extras: tuple[str, ...]  # unless the config lists its own
    forced_extras: tuple[str, ...]
    sentinels: int | None  # the default of `extra_ids`, for a class that has it
    methods: frozenset[str]
    loads_without_vocabulary: bool
    model_input_names: tuple[str, ...]  # this and the two sides are defaults
    padding_side: str
    truncation_side: str
    own_methods: tuple[str, ...]  # the public ones that the generic class lacks
    own_options: tuple[str, ...]  # the same for constructor options, including the slow class's
    forced_extras_lead: bool = False  # they get their ids before the config's list
    own_vocabulary: dict[str, int] = {}  # of a class that reads no file
    max_length: int | None = None  # the default of `model_max_length`
    recipes: dict[str, Recipe] = {}  # empty for a class that is written in Python
    required_roles: tuple[str, ...] = ()  # where no recipe applies: null is a load error
    rebuilds: bool = False  # takes only the vocabulary from tokenizer.json
    needs_sequence: bool = False  # as tokenizer.json's pre-tokenizer
    needs_normalizer: bool = False
    converted_by: tuple[str, ...] = ()  # options that make it discard tokenizer.json
    converting_roles: tuple[str, ...] = ()  # roles that do so with a non-default token
    converts_generically: bool = False  # a SentencePiece model: see `generic_conversion`
    ignores_declared_tokens: bool = False
    required_options: tuple[str, ...] = ()
    needs_layout: bool = False  # takes words with bounding boxes, and no plain text
    merge_lines: MergeLines | None = None
    # For a class that looks its unknown token up among Unigram pieces:
    missing_unk_id: int | None = None
    unk_needs_zero_score: bool = False


class Release(msgspec.Struct, frozen=True):
    reader: str
    class_names: dict[str, str]  # every real name, with the class that it resolves to
    model_types: frozenset[str]
    registered_classes: dict[str, str]  # by model type
    declared_classes: dict[str, str]  # model types whose config names a class by default
    registered_class_wins: frozenset[str]
    methods: frozenset[str]
    traits: Traits
    classes: dict[str, str]  # those that were probed, each with its key in classes.json
    # the classes of which nothing is predicted, each with the reason
    unmodeled: dict[str, str] = msgspec.field(name="unmodelled")
    # By class and kind of vocabulary: states of config keys for which the data is not valid.
    unmodeled_cases: dict[str, dict[str, tuple[dict[str, str], ...]]] = msgspec.field(
        name="gaps", default={}
    )

    @property
    def generic_class(self) -> str:
        """The class that `PreTrainedTokenizerFast` resolves to in this release."""
        return self.class_names[GENERIC_NAME]

    def get_modeled_class(self, name: str | None) -> TokenizerClass | None:
        """Return the recorded behaviour of the tokenizer class `name`, or None if unmodelled."""
        key = self.classes.get(name or "")
        return None if key is None or name in self.unmodeled else _load_class(key)


class _Store(msgspec.Struct):
    """Entries by a digest of their content. Only those in use are decoded."""

    classes: dict[str, msgspec.Raw] = {}
    components: dict[str, msgspec.Raw] = {}


@functools.cache
def _load_store(path: Path) -> _Store:
    return msgspec.json.decode(path.read_bytes(), type=_Store)


@functools.cache
def _load_class(key: str) -> TokenizerClass:
    """Return the tokenizer class stored under `key` in classes.json, with its components."""
    cls = msgspec.json.decode(_load_store(CLASSES).classes[key], type=TokenizerClass)
    components = _load_store(COMPONENTS).components
    for recipe in cls.recipes.values():
        for slot, component_key in recipe.pipeline.items():
            recipe.pipeline[slot] = msgspec.json.decode(components[component_key])
    return cls


def get_release_path(reader: str) -> Path:
    return DATA / f"{reader.replace('@', '-')}.json"


@functools.cache
def load_release(reader: str) -> Release:
    """Return the recorded classes and behaviour of `reader`, such as `transformers@4.57.6`."""
    return msgspec.json.decode(get_release_path(reader).read_bytes(), type=Release)
