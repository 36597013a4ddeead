"""Encode and decode a corpus in a real library, a batch at a time."""

from collections.abc import Sequence

from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure, Ok, RoundTripResult
from tokspec.engines.requests import Decode, Encode, RoundTripBatch
from tokspec.readers.families import TRANSFORMERS_FAMILY, find_family
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.transformers import predict_outcome
from tokspec.tokenizer.components import Unigram
from tokspec.tokenizer.model_files import ModelFiles


def run_round_trips(
    engine: Engine, texts: Sequence[str], unknown_ids: Sequence[int] = ()
) -> list[RoundTripResult | None]:
    """Return the round trip of each text, or None where the library raises.

    An IncompleteRequestError propagates: it is not retried, and is not a failed text.
    """
    reply = engine.send_request(RoundTripBatch(texts, unknown_ids))
    if isinstance(reply, Ok):
        return [*reply.value.trips]
    if reply.kind == "unsupported":
        return [_run_single_round_trip(engine, text, unknown_ids) for text in texts]
    if len(texts) == 1:
        return [None]
    # Where one text raises many do, so bisection would cost more than it saves.
    return [trip for text in texts for trip in run_round_trips(engine, [text], unknown_ids)]


def _run_single_round_trip(
    engine: Engine, text: str, unknown_ids: Sequence[int]
) -> RoundTripResult | None:
    """Encode `text` and decode its ids except `unknown_ids`. Return None if encoding fails."""
    encoded = engine.send_request(Encode(text, add_special_tokens=False))
    if isinstance(encoded, Failure):
        return None
    ids = encoded.value.ids
    known_ids = [token_id for token_id in ids if token_id not in unknown_ids]
    reply = engine.send_request(Decode(known_ids))
    decoded = "" if isinstance(reply, Failure) else reply.value.text
    digest = hash(tuple(ids))
    return RoundTripResult(
        len(ids), len(ids) - len(known_ids), digest, None if decoded == text else decoded
    )


def get_unknown_ids(model_files: ModelFiles, reader: str) -> list[int] | None:
    """Return the ids for text that the model cannot encode, or None if they are not known."""
    file, family = model_files.tokenizer, TRANSFORMERS_FAMILY
    if find_family(ReaderId.parse(reader)) is family:
        is_recorded = reader in family.recorded_readers
        modeled_reader = reader if is_recorded else family.get_oracle(model_files.target)
        file = predict_outcome(model_files, modeled_reader).tokenizer or file
    if file is None:
        return None
    model = file.model
    unk_id = model.unk_id if isinstance(model, Unigram) else model.vocab.get(model.unk_token or "")
    return [] if unk_id is None else [unk_id]
