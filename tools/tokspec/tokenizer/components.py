"""A tokenizer.json as tokenizers 0.23.3 understands it, with legacy forms and accidents resolved.

Fields keep their names and defaults from the file. `component.type` is the name that the file
gives the component, and is the class name unless two slots use one name for different things.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, count
from operator import eq
from typing import ClassVar, Literal

from msgspec import Struct

from tokspec.files.cache import cached_across_targets

Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
PrependScheme = Literal["always", "first", "never"]
Direction = Literal["Left", "Right"]
TruncationStrategy = Literal["LongestFirst", "OnlyFirst", "OnlySecond"]


class Component(Struct, frozen=True):
    type: ClassVar[str]

    def __init_subclass__(cls) -> None:
        """Default the component's tokenizer.json `type` to its class name."""
        if "type" not in vars(cls):
            cls.type = cls.__name__


class Pattern(Struct, frozen=True):
    kind: Literal["String", "Regex"]
    text: str


# Components that fit more than one slot


class Replace(Component, frozen=True):
    pattern: Pattern
    content: str


class Metaspace(Component, frozen=True):
    replacement: str
    prepend_scheme: PrependScheme = "always"
    split: bool = True


class ByteLevel(Component, frozen=True):
    add_prefix_space: bool
    trim_offsets: bool
    use_regex: bool = True


# Normalizers


class NFC(Component, frozen=True): ...


class NFD(Component, frozen=True): ...


class NFKC(Component, frozen=True): ...


class NFKD(Component, frozen=True): ...


class Lowercase(Component, frozen=True): ...


class StripAccents(Component, frozen=True): ...


class Nmt(Component, frozen=True): ...


class ByteLevelNormalizer(Component, frozen=True):
    type: ClassVar[str] = "ByteLevel"


class BertNormalizer(Component, frozen=True):
    clean_text: bool
    handle_chinese_chars: bool
    lowercase: bool
    strip_accents: bool | None = None


class Strip(Component, frozen=True):
    strip_left: bool
    strip_right: bool


class Prepend(Component, frozen=True):
    prepend: str


class Precompiled(Component, frozen=True):
    precompiled_charsmap: bytes  # no longer base64


class NormalizerSequence(Component, frozen=True):
    type: ClassVar[str] = "Sequence"
    normalizers: tuple[Normalizer, ...]


# Pre-tokenizers


class BertPreTokenizer(Component, frozen=True): ...


class Whitespace(Component, frozen=True): ...


class WhitespaceSplit(Component, frozen=True): ...


class UnicodeScripts(Component, frozen=True): ...


class Split(Component, frozen=True):
    pattern: Pattern
    behavior: Behavior
    invert: bool


class Punctuation(Component, frozen=True):
    behavior: Behavior = "Isolated"


class Digits(Component, frozen=True):
    individual_digits: bool


class FixedLength(Component, frozen=True):
    length: int = 5


class CharDelimiterSplit(Component, frozen=True):
    delimiter: str


class PreTokenizerSequence(Component, frozen=True):
    type: ClassVar[str] = "Sequence"
    pretokenizers: tuple[PreTokenizer, ...]


# Models


class VocabMapModel(Component, frozen=True, dict=True):
    """A model whose vocabulary gives each token's id."""

    vocab: Mapping[str, int]

    @cached_property
    def sequential_tokens(self) -> list[str] | None:
        """The tokens, if their ids are 0, 1, 2, ... in file order, as the library writes them."""
        return _list_sequential_tokens(self.vocab)


@cached_across_targets
def _list_sequential_tokens(vocab: Mapping[str, int]) -> list[str] | None:
    return list(vocab) if all(map(eq, vocab.values(), count())) else None


class BPE(VocabMapModel, frozen=True):
    merges: Sequence[tuple[str, str]]  # in rank order, without "#version" lines
    dropout: float | None = None
    unk_token: str | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False


class WordPiece(VocabMapModel, frozen=True):
    unk_token: str
    continuing_subword_prefix: str
    max_input_chars_per_word: int


class WordLevel(VocabMapModel, frozen=True):
    unk_token: str


class Unigram(Component, frozen=True, dict=True):
    pieces: Sequence[str]  # a piece's position is its id
    scores: Sequence[float]  # as the library parses them; a parsed file reads them on first use
    unk_id: int | None = None
    byte_fallback: bool = False

    @cached_property
    def vocab(self) -> Mapping[str, int]:
        """The id of each piece. A repeated piece takes its last id."""
        return dict(zip(self.pieces, range(len(self.pieces)), strict=True))


# Post-processors


class BertProcessing(Component, frozen=True):
    sep: tuple[str, int]
    cls: tuple[str, int]


class RobertaProcessing(Component, frozen=True):
    sep: tuple[str, int]
    cls: tuple[str, int]
    trim_offsets: bool
    add_prefix_space: bool


class SequencePiece(Struct, frozen=True):
    id: Literal["A", "B"]
    type_id: int


class SpecialTokenPiece(Struct, frozen=True):
    id: str
    type_id: int


class SpecialToken(Struct, frozen=True):
    id: str
    ids: tuple[int, ...]
    tokens: tuple[str, ...]


class TemplateProcessing(Component, frozen=True):
    single: tuple[SequencePiece | SpecialTokenPiece, ...]
    pair: tuple[SequencePiece | SpecialTokenPiece, ...]
    special_tokens: Mapping[str, SpecialToken]


class PostProcessorSequence(Component, frozen=True):
    type: ClassVar[str] = "Sequence"
    processors: tuple[PostProcessor, ...]


# Decoders


class BPEDecoder(Component, frozen=True):
    suffix: str


class WordPieceDecoder(Component, frozen=True):
    type: ClassVar[str] = "WordPiece"
    prefix: str
    cleanup: bool


class CTC(Component, frozen=True):
    pad_token: str
    word_delimiter_token: str
    cleanup: bool


class StripDecoder(Component, frozen=True):
    type: ClassVar[str] = "Strip"
    content: str
    start: int
    stop: int


class Fuse(Component, frozen=True): ...


class ByteFallback(Component, frozen=True): ...


class DecoderSequence(Component, frozen=True):
    type: ClassVar[str] = "Sequence"
    decoders: tuple[Decoder, ...]


Normalizer = (
    NFC | NFD | NFKC | NFKD | Lowercase | StripAccents | Nmt | ByteLevelNormalizer
    | BertNormalizer | Strip | Prepend | Precompiled | Replace | NormalizerSequence
)  # fmt: skip
PreTokenizer = (
    BertPreTokenizer | Whitespace | WhitespaceSplit | UnicodeScripts | Split | Punctuation | Digits
    | FixedLength | CharDelimiterSplit | Metaspace | ByteLevel | PreTokenizerSequence
)  # fmt: skip
Model = BPE | WordPiece | WordLevel | Unigram
ModelTokens = Mapping[str, int] | Sequence[str]  # a table of ids, or a Unigram's pieces
PostProcessor = (
    BertProcessing | RobertaProcessing | TemplateProcessing | ByteLevel | PostProcessorSequence
)
Decoder = (
    BPEDecoder | WordPieceDecoder | CTC | StripDecoder | Fuse | ByteFallback | Replace | Metaspace
    | ByteLevel | DecoderSequence
)  # fmt: skip
AnySequence = NormalizerSequence | PreTokenizerSequence | PostProcessorSequence | DecoderSequence


class AddedToken(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    id: int  # as written: the library ignores it, and numbers the tokens itself
    content: str
    single_word: bool
    lstrip: bool
    rstrip: bool
    normalized: bool
    special: bool


class Truncation(Struct, frozen=True):
    max_length: int
    strategy: TruncationStrategy
    stride: int
    direction: Direction = "Right"


class Padding(Struct, frozen=True):
    strategy: Literal["BatchLongest"] | int  # an int is {"Fixed": n}
    direction: Direction
    pad_id: int
    pad_type_id: int
    pad_token: str
    pad_to_multiple_of: int | None = None


class TokenizerFile(Struct, frozen=True):
    """A parsed tokenizer.json. A "2.0" file held as its closest 1.0 pipeline keeps `version`."""

    model: Model
    added_tokens: tuple[AddedToken, ...] = ()
    normalizer: Normalizer | None = None
    pre_tokenizer: PreTokenizer | None = None
    post_processor: PostProcessor | None = None
    decoder: Decoder | None = None
    truncation: Truncation | None = None
    padding: Padding | None = None
    version: Literal["1.0", "2.0"] = "1.0"


def get_vocab_size(model: Model) -> int:
    """Return the entry count of `model`, ignoring id gaps. Added tokens are numbered from it."""
    return len(model.pieces) if isinstance(model, Unigram) else len(model.vocab)


def iter_steps_with_pointers(
    component: Component | None, pointer: str
) -> Iterator[tuple[str, Component]]:
    """Yield the JSON pointer and value of each step of `component`, flattening Sequences."""
    if isinstance(component, AnySequence):
        (key,) = component.__struct_fields__
        for index, member in enumerate(getattr(component, key)):
            yield from iter_steps_with_pointers(member, f"{pointer}/{key}/{index}")
    elif component is not None:
        yield pointer, component


def flatten_steps(component: Component | None) -> list[Component]:
    """Return the steps of `component` in execution order, flattening Sequences."""
    return [step for _, step in iter_steps_with_pointers(component, "")]


def get_model_tokens(model: Model) -> ModelTokens:
    """Return the vocabulary of `model` in file order, without building a Unigram's id table."""
    return model.pieces if isinstance(model, Unigram) else model.vocab


def get_tokens_by_id(model: Model, ids: range) -> list[str]:
    """Return the tokens of `model` whose id is in `ids`, sorted by id."""
    sequential_tokens = model.pieces if isinstance(model, Unigram) else model.sequential_tokens
    if sequential_tokens is not None:
        return list(sequential_tokens[ids.start : ids.stop : ids.step])
    ids = range(ids.start, min(ids.stop, max(model.vocab.values(), default=0) + 1), ids.step)
    requested_ids = set(ids) if len(ids) < len(model.vocab) else ids  # a set lookup is faster
    tokens = compress(model.vocab, map(requested_ids.__contains__, model.vocab.values()))
    return sorted(tokens, key=model.vocab.__getitem__)
