"""Which file a class takes its vocabulary from, and what it reads there."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from tokspec.files.cache import cached
from tokspec.files.documents import Document
from tokspec.files.families import FileFamily
from tokspec.files.problems import ProblemKind
from tokspec.files.sentencepiece_pieces import derive_merges, read_pieces
from tokspec.formatting import quote_text
from tokspec.readers.transformers.arguments import (
    LoadSettings,
    build_sentinels,
    list_vocabulary_files,
)
from tokspec.readers.transformers.file_parts import iter_raw_added_tokens, parse_readable_part
from tokspec.readers.transformers.generic_conversion import convert_sentencepiece
from tokspec.readers.transformers.load_errors import LoadError, LoadErrorCause, NotModeledError
from tokspec.readers.transformers.pipeline_templates import KEEP, resolve_placeholder
from tokspec.readers.transformers.releases import (
    MergeLines,
    Recipe,
    TokenizerClass,
    VocabularyLayout,
)
from tokspec.readers.transformers.traits import Traits
from tokspec.tokenizer import components as c
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.merges import as_merges
from tokspec.tokenizer.model_files import TOKENIZER
from tokspec.tokenizer.vocabulary_files import parse_merges_txt, parse_vocab_json, parse_vocab_txt

T = TypeVar("T")
_ID_LIMIT = 2**32


class VocabularySource(msgspec.Struct, frozen=True):
    """A vocabulary, and the recipe by which the class builds a tokenizer from it."""

    name: str
    recipe: Recipe
    model: c.Model  # only its vocabulary, scores and merges count, unless the recipe keeps it
    file: c.TokenizerFile | None = None
    charsmap: bytes = b""
    unk_id: int = 0
    unk_piece: str = ""


def create_file_error(document: Document, reason: str) -> LoadError:
    return LoadError(LoadErrorCause.BROKEN_FILE, Location(document.name), reason)


def load_tokenizer_file(settings: LoadSettings, cls: TokenizerClass) -> VocabularySource:
    """Return the vocabulary that `cls` reads from tokenizer.json, or raise `LoadError`."""
    model_files = settings.model_files
    document = model_files.target.documents[TOKENIZER]
    file = model_files.tokenizer
    if file is None and cls.rebuilds and not settings.traits.parses_whole_tokenizer_file:
        file = parse_readable_part(
            document, cls.recipes[TOKENIZER].pipeline["model"]["type"] == "BPE"
        )
        if file and settings.reads_side_files and None in iter_raw_added_tokens(model_files):
            raise NotModeledError(
                "the class reads added tokens that the tokenizers library rejects"
            )
    if file is None or file.version != "1.0":
        raise create_file_error(document, "the tokenizers library does not load this file")
    steps = getattr(file.normalizer, "normalizers", [file.normalizer])
    charsmap = next((s.precompiled_charsmap for s in steps if isinstance(s, c.Precompiled)), b"")
    with_map = cls.recipes.get(f"{TOKENIZER} with a character map") if charsmap else None
    return VocabularySource(
        TOKENIZER, with_map or cls.recipes[TOKENIZER], file.model, file, charsmap
    )


def load_vocabulary_files(settings: LoadSettings, cls: TokenizerClass) -> VocabularySource:
    """Load the vocabulary files of `cls`, which must exist.

    A SentencePiece model needs no second file.
    """
    documents, names = settings.model_files.target.documents, list_vocabulary_files(settings, cls)
    first = documents[names[0]]
    if first.family is FileFamily.NOT_COVERED:
        raise NotModeledError("the vocabulary is a tiktoken file, which is not covered")
    if first.family is FileFamily.SENTENCEPIECE:
        return _load_sentencepiece(settings, cls, first)
    if "vocabulary" not in cls.recipes:
        reason = f"the class cannot convert {first.name}, and there is no {TOKENIZER}"
        raise LoadError(LoadErrorCause.CLASS_MISMATCH, Location(first.name), reason)
    traits = settings.traits
    if first.family is FileFamily.VOCAB_LINES:
        model: c.Model = c.WordLevel(_read_vocab_lines(first, traits), "")
    else:
        in_python = traits.converts_python_tokenizer
        vocab = read_vocab_table(first, strict=not in_python)
        line_rules = cls.merge_lines if in_python else None
        model = c.BPE(vocab, _read_merges(documents[names[1]], first, line_rules))
    return VocabularySource(first.name, cls.recipes["vocabulary"], model)


def read_vocab_table(document: Document, strict: bool = False) -> Mapping[str, int]:
    """Return the token ids in vocab.json. `strict` rejects JSON that only Python accepts."""
    vocab = None if document.problem else parse_vocab_json(document)
    if not isinstance(document.value, dict) or (strict and document.strict_problem):
        raise create_file_error(document, "the file is not a map from tokens to ids")
    ids = vocab.values() if vocab else ()
    if vocab is None or min(ids, default=0) < 0 or max(ids, default=0) >= _ID_LIMIT:
        raise NotModeledError("vocab.json is not a flat map from tokens to ids")
    return vocab


def require_text(document: Document) -> None:
    """Raise `LoadError` unless `document` is valid UTF-8."""
    try:
        document.data.decode("utf-8")
    except UnicodeDecodeError:
        raise create_file_error(document, "the file is not UTF-8") from None


def _read_vocab_lines(document: Document, traits: Traits) -> dict[str, int]:
    """Return the id of each token in vocab.txt, with lines trimmed as the release does."""
    require_text(document)
    if traits.converts_python_tokenizer:
        lines = document.text.removesuffix("\n").split("\n")
    else:
        lines = [
            line.rstrip(f"\r{traits.trimmed_from_vocab_lines}")
            for line in parse_vocab_txt(document)
        ]
    return {line: number for number, line in enumerate(lines if document.data else ())}


def _read_merges(
    document: Document, vocab_file: Document, line_rules: MergeLines | None
) -> Sequence[tuple[str, str]]:
    """Parse and check merges.txt as tokenizers does or, with `line_rules`, as a slow class."""
    require_text(document)
    if line_rules is None:
        read = parse_merges_txt(document)
        if read.malformed_lines and document.data:
            raise create_file_error(document, f"line {read.malformed_lines[0]} is not two tokens")
        merges: Sequence[tuple[str, str]] = read.pairs
    else:
        merges = _read_merges_in_python(document, line_rules)
    check_merges(
        read_vocab_table(vocab_file), merges, Location(document.name), LoadErrorCause.BROKEN_FILE
    )
    return merges


def _read_merges_in_python(document: Document, line_rules: MergeLines) -> list[tuple[str, str]]:
    """Return the distinct merges of merges.txt, as a slow tokenizer class parses them."""
    text = document.text.strip() if line_rules.allows_blank_end else document.text
    lines = text.split("\n")
    if line_rules.drops_first or lines[0].startswith("#version:"):
        del lines[0]
    if line_rules.drops_unterminated:
        del lines[-1:]
    parts = [
        line.split()
        for line in lines[: line_rules.limit]
        if line.strip() or not line_rules.allows_blank
    ]
    if any(len(merge) != 2 for merge in parts):
        raise create_file_error(document, "a line is not two tokens")
    return list(dict.fromkeys((left, right) for left, right in parts))


def check_merges(
    vocab: Mapping[str, int],
    merges: Sequence[tuple[str, str]],
    location: Location,
    cause: LoadErrorCause,
) -> None:
    """Raise `LoadError` with `cause` if a merge needs a token that is not in `vocab`."""
    if invalid_ranks := as_merges(merges).find_out_of_vocab_ranks(vocab):
        reason = (
            f"the merge {quote_text(' '.join(merges[invalid_ranks[0]]))} "
            "needs a token that is not in the vocabulary"
        )
        raise LoadError(cause, location, reason)


def _load_sentencepiece(
    settings: LoadSettings, cls: TokenizerClass, document: Document
) -> VocabularySource:
    """Return the vocabulary that `cls` converts from the SentencePiece model `document`."""
    in_python = settings.traits.converts_python_tokenizer
    if not any(name.startswith("SentencePiece") for name in cls.recipes):
        vocabulary_recipe = cls.recipes.get("vocabulary")
        if not in_python and not document.problem:
            if vocabulary_recipe is None:
                raise NotModeledError(f"how this class converts {document.name} is not modelled")
            # the pieces replace vocab.json and merges.txt
            if vocabulary_recipe.pipeline["model"]["type"] == "BPE":
                vocab = {text: number for number, text in enumerate(read_pieces(document).texts)}
                return VocabularySource(
                    document.name,
                    vocabulary_recipe,
                    c.BPE(vocab, _derive_piece_merges(document, False)),
                )
        reason = f"without {TOKENIZER} the class reads this file, but cannot convert it"
        raise LoadError(LoadErrorCause.CLASS_MISMATCH, Location(document.name), reason)
    if document.problem:
        if not in_python and document.problem.cause in (
            ProblemKind.EMPTY,
            ProblemKind.INVALID_SENTENCEPIECE,
        ):
            raise NotModeledError("the release may load part of a corrupt SentencePiece model")
        raise create_file_error(document, "the file is not a SentencePiece model")
    pieces = read_pieces(document)
    recipe = cls.recipes.get(f"SentencePiece {pieces.algorithm}")
    if recipe is None or recipe.layout is None:
        raise NotModeledError(
            "how the class converts this kind of SentencePiece model is not modelled"
        )
    kind = recipe.pipeline["model"]["type"]
    if cls.converts_generically:
        built, slots = convert_sentencepiece(settings, document.name, pieces, kind)
        converted_recipe = replace(
            recipe, pipeline={**recipe.pipeline, **slots, "model": {KEEP: {}}}
        )
        return VocabularySource(document.name, converted_recipe, built, charsmap=pieces.charsmap)
    texts, scores = _apply_vocabulary_layout(settings, recipe.layout, pieces.texts, pieces.scores)
    model: c.Model = c.Unigram(texts, scores)
    if kind == "BPE":
        model = c.BPE(
            model.vocab, _derive_piece_merges(document, settings.traits.ranks_merges_by_score)
        )
    return VocabularySource(
        document.name, recipe, model, None, pieces.charsmap, pieces.unk_id, pieces.unk_piece
    )


def _apply_vocabulary_layout(
    settings: LoadSettings, layout: VocabularyLayout, texts: list[str], scores: list[float]
) -> tuple[list[str], list[float]]:
    """Return piece `texts` and `scores` with the tokens that a class puts first and last."""
    sentinels_descending = reversed(
        build_sentinels(settings.sentinel_count if layout.sentinels else 0)
    )
    head, tail = layout.head, (*layout.tail, *sentinels_descending)
    if penalty := layout.number_comma_penalty:
        is_number = (text.endswith(",") and text[-2:-1].isdigit() for text in texts)
        scores = [
            score - penalty * applies for score, applies in zip(scores, is_number, strict=True)
        ]

    def add_head_and_tail(middle: list[T], convert_token: Callable[[str], T]) -> list[T]:
        return [*map(convert_token, head), *middle[layout.replaced :], *map(convert_token, tail)]

    return (
        add_head_and_tail(texts, lambda token: resolve_placeholder(token, settings.roles)),
        add_head_and_tail(scores, lambda token: layout.scores.get(token, 0.0)),
    )


@cached()
def _derive_piece_merges(document: Document, by_score: bool) -> list[tuple[str, str]]:
    """Return the BPE merges of a SentencePiece model, ranked by score or else by id."""
    pieces = read_pieces(document)
    vocab = {text: number for number, text in enumerate(pieces.texts)}
    scores = dict(zip(pieces.texts, pieces.scores, strict=True))
    return derive_merges(vocab, scores if by_score else None)
