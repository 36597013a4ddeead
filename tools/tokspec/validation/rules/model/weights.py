"""Compare the tokenizer's ids with the row counts of the weights."""

import re
from collections.abc import Iterator

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.targets import ModelDirectory
from tokspec.formatting import format_count, quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.validation.outcomes import group_readers_by_outcome
from tokspec.validation.rule import Context, Diagnostic, Rule, Severity, Unchecked, format_total
from tokspec.validation.rules.model.rows import describe_token_uses, read_layers

TOKEN_WITHOUT_EMBEDDING_ROW = Rule(
    "token-without-embedding-row",
    """The tokenizer gives an id for which the weights have no row.

    Tokens were added and the embedding was not resized, or the tokenizer is another model's. The
    model fails on such an id with an index error, or with a device-side assert on a GPU. It is an
    error if ordinary text, the post-processor, a role or the chat template gives the id, and a
    warning for a special token that appears only if a text contains it literally. Spare rows are
    normal.

    Call `model.resize_token_embeddings(len(tokenizer))`, train the new rows and save the model
    again, or go back to the tokenizer that the weights were trained with.""",
    Severity.WARNING,
)
TOKEN_WITHOUT_OUTPUT_ROW = Rule(
    "token-without-output-row",
    """The output layer has no row for a token that the model should be able to generate.

    The embedding was resized and the output layer was not. The model never generates the token, and
    training fails on it as a label. A special token that is only ever read needs no such row.

    Call `model.resize_token_embeddings(len(tokenizer))`, which resizes both, and save again.""",
    Severity.ERROR,
)

_WEIGHTS = re.compile(r".*\.safetensors(?:\.index\.json)?|pytorch_model.*\.bin")


def check_weights(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Report token ids that have no row in the embedding or output layer of model.safetensors."""
    target = context.target
    names = sorted(n for n in target.names if _WEIGHTS.fullmatch(n) and "adapter" not in n)
    if not isinstance(target, ModelDirectory) or not names:
        return
    outcome = max(group_readers_by_outcome(context), key=lambda candidate: candidate.size or 0)
    try:
        layers = read_layers(target)
        if outcome.size is None:
            raise TokspecError("the tokenizer's ids are not known")
    except IncompleteCheckError:
        raise
    except TokspecError as error:
        yield Unchecked(names[0], f"the weights were not compared with the token ids: {error}")
        return
    embedding, output = layers.embedding, layers.output
    if outcome.size > embedding.shape[0]:
        yield _report_token_without_embedding_row(
            outcome, embedding.file, embedding.name, embedding.shape[0]
        )
    elif output and outcome.size > output.shape[0]:
        yield from _check_token_without_output_row(
            outcome, output.file, output.name, output.shape[0]
        )


def _report_token_without_embedding_row(
    outcome: LoadOutcome, file: str, tensor: str, row_count: int
) -> Diagnostic:
    out_of_range = outcome.get_tokens_from(row_count)
    uses = describe_token_uses(outcome, out_of_range)
    token = next(iter(uses or out_of_range))
    return Diagnostic(
        TOKEN_WITHOUT_EMBEDDING_ROW,
        file,
        None,
        f"{uses.get(token, 'a text can contain')} {quote_text(token)}, id {out_of_range[token]}, "
        f"but the rows of {tensor} end at id "
        f"{row_count - 1}{format_total(len(out_of_range), 'token')}",
        f"resize the embedding to {format_count(outcome.size or 0, 'row')} and save the model "
        "again, or use the tokenizer that the model was trained with",
        count=len(out_of_range),
        severity=Severity.ERROR if uses else None,
    )


def _check_token_without_output_row(
    outcome: LoadOutcome, file: str, tensor: str, row_count: int
) -> Iterator[Diagnostic]:
    out_of_range, eos = outcome.get_tokens_from(row_count), outcome.get_role_id("eos_token")
    is_special = {content for content, token in outcome.added.items() if token.special}
    if unreachable := [
        t for t, token_id in out_of_range.items() if t not in is_special or token_id == eos
    ]:
        yield Diagnostic(
            TOKEN_WITHOUT_OUTPUT_ROW,
            file,
            None,
            f"the model can never generate {quote_text(unreachable[0])}, "
            f"id {out_of_range[unreachable[0]]}: the rows of "
            f"{tensor} end at id {row_count - 1}{format_total(len(unreachable), 'token')}",
            f"resize the output layer to {format_count(outcome.size or 0, 'row')}, and save again",
            count=len(unreachable),
        )
