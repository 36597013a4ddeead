"""Compute the effective ids of added tokens. The library ignores the ids in the file."""

from collections.abc import Collection, Mapping
from itertools import compress, count

from tokspec.files.cache import cached
from tokspec.tokenizer.components import (
    AddedToken,
    Model,
    ModelTokens,
    TokenizerFile,
    get_model_tokens,
)


def get_added_token_ids(file: TokenizerFile) -> Mapping[str, int]:
    """Return the id that tokenizers assigns to each added token of `file`, by content."""
    return _compute_added_token_ids(file.added_tokens, get_model_tokens(file.model))


@cached()
def _compute_added_token_ids(
    tokens: tuple[AddedToken, ...], vocabulary: ModelTokens
) -> Mapping[str, int]:
    return assign_added_token_ids([token.content for token in tokens], vocabulary)


def assign_added_token_ids(contents: Collection[str], vocabulary: ModelTokens) -> dict[str, int]:
    """Return the id of each token in `contents`.

    A token in `vocabulary` keeps its id. New tokens are numbered from the vocabulary size.
    """
    existing_ids, new_ids = _look_up_ids(vocabulary, contents), count(len(vocabulary))
    return {
        content: existing_ids[content] if content in existing_ids else next(new_ids)
        for content in dict.fromkeys(filter(None, contents))
    }


def look_up_token_ids(model: Model, tokens: Collection[str]) -> Mapping[str, int]:
    """Return the ids of `tokens` in `model`, without building a Unigram's full id table."""
    return _look_up_ids(get_model_tokens(model), tokens)


def _look_up_ids(vocabulary: ModelTokens, tokens: Collection[str]) -> Mapping[str, int]:
    """Return the id of each of `tokens` that is in `vocabulary`."""
    if isinstance(vocabulary, Mapping):
        return {token: vocabulary[token] for token in filter(vocabulary.__contains__, tokens)}
    is_requested = map(set(tokens).__contains__, vocabulary if tokens else ())
    return {vocabulary[id_]: id_ for id_ in compress(count(), is_requested)}
