"""Read the row counts of the embedding and output layer, and find the tokens that need a row."""

from collections.abc import Iterable

from msgspec import Struct

from tokspec.errors import TokspecError
from tokspec.files.safetensors import TensorHeader, read_tensors
from tokspec.files.targets import Target
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.architectures import TokenTensors, find_token_tensors
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.model_files import MODEL_CONFIG, ModelFiles
from tokspec.validation.rules.directory.id_keys import find_placeholder_ids

_ROLES_IN_ANY_CALL = ("bos_token", "eos_token", "unk_token", "pad_token", "sep_token", "cls_token")


class TokenLayers(Struct, frozen=True):
    embedding: TensorHeader
    output: TensorHeader | None  # None too where it is tied to the embedding


def get_token_tensors(target: Target) -> TokenTensors:
    """Return the recorded tensor names of the model `target`. Raise `TokspecError` if unknown."""
    config = ModelFiles(target).model_config
    if names := find_token_tensors(config):
        return names
    name = config and next(iter(config.architectures), config.model_type)
    raise TokspecError(
        f"the tensors of the architecture {quote_text(name)} are not recorded"
        if name
        else f"no {MODEL_CONFIG} names the model's architecture"
    )


def read_layers(target: Target) -> TokenLayers:
    """Return the embedding and output layer in model.safetensors or its shards.

    Raise `TokspecError` if the embedding cannot be identified.
    """
    names = get_token_tensors(target)
    tensors = read_tensors(target, "model", (names.embedding | names.output).__contains__)
    if tensors is None:
        raise TokspecError("only model.safetensors and its shards are read, and never a pickle")
    matrices = list(filter(is_matrix, tensors))
    outputs = [tensor for tensor in matrices if tensor.name in names.output]
    # Of tied tensors, a checkpoint may keep any one.
    embeddings = [t for t in matrices if t not in outputs] or (outputs if names.is_tied else [])
    if not embeddings:
        raise TokspecError("no tensor has a name that the architecture gives its embedding")
    if (embedding := _select_if_same_rows(embeddings)) is None:
        smallest, largest = min(embeddings, key=count_rows), max(embeddings, key=count_rows)
        raise TokspecError(
            f"{smallest.name} and {largest.name} differ in row count, "
            "and either could be the embedding"
        )
    return TokenLayers(embedding, _select_if_same_rows(outputs))


def is_matrix(tensor: TensorHeader) -> bool:
    """Return whether `tensor` has rows to count. Some quantisers flatten it into one column."""
    return len(tensor.shape) == 2 and tensor.shape[1] > 1


def count_rows(tensor: TensorHeader) -> int:
    return tensor.shape[0]


def _select_if_same_rows(tensors: Iterable[TensorHeader]) -> TensorHeader | None:
    """Return one of `tensors` if they all have the same row count, else None."""
    by_rows = {count_rows(tensor): tensor for tensor in tensors}
    return by_rows.popitem()[1] if len(by_rows) == 1 else None


def describe_token_uses(outcome: LoadOutcome, tokens: dict[str, int]) -> dict[str, str]:
    """Map each of `tokens` to a phrase for how it is produced. Omit unused special tokens."""
    affixes = compute_affixes(outcome.tokenizer) if outcome.tokenizer else None
    affix_ids = {*affixes.before, *affixes.after} if affixes else set()
    roles = {outcome.roles[r].content: r for r in _ROLES_IN_ANY_CALL if r in outcome.roles}
    placeholders = find_placeholder_ids(outcome.model_files.model_config)
    templates = "\0".join(template.source for template in outcome.chat_templates)
    uses = {}
    for token, token_id in tokens.items():
        if token_id in affix_ids:
            uses[token] = "every encoded text contains"
        elif token not in outcome.added or not outcome.added[token].special:
            uses[token] = "ordinary text is encoded as"
        elif token in templates and token_id not in placeholders:
            uses[token] = "the chat template prints"
        elif token in roles:
            uses[token] = f"the {roles[token]} is"
    return uses
