"""The requests that are sent to a generated config."""

from dataclasses import dataclass, replace

from tokspec.certification.recording import CaseRequest, to_expected_output
from tokspec.engines.engine import Engine
from tokspec.engines.requests import Chat, Decode, Encode
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.schema_strategies import Json
from tokspec.fuzzing.vocabulary_edits import get_all_token_ids

DECODE = "decode"
PAIRS = "pairs"
# Overflow windows multiply in a pair.
_MAX_PAIR_TEXT_LENGTH = 12


@dataclass(frozen=True)
class FuzzProbe:
    """A request that is independent of token ids: a decode request contains a text or token
    strings.
    """

    text: str
    pair: str | None = None
    special_tokens: bool = False  # add them, or in decoding skip them
    decode: bool = False
    backwards: bool = False  # decode the ids in an order that no encoding gives
    tokens: tuple[str, ...] | None = None  # decode these, instead of the ids of `text`
    chat: bool = False  # the text is a user's message
    length_limits: bool = False  # truncate and pad as tokenizer_config.json specifies
    template_request: Chat | None = None  # of the chat-template layer, instead of all the above

    @property
    def capabilities(self) -> list[str]:
        """The capabilities that an adapter needs for this request."""
        requirements = {
            DECODE: self.decode,
            PAIRS: self.pair is not None,
            "chat": self.chat or self.template_request is not None,
            "length_limits": self.length_limits,
        }
        return [name for name, is_needed in requirements.items() if is_needed]


def build_probes(sample: Sample) -> list[FuzzProbe]:
    """Return encode, pair and decode requests for the texts of `sample`, or else its chats.

    A model directory also gets a chat request and one with truncation and padding.
    """
    if sample.chats:
        return [FuzzProbe("", template_request=Chat(**chat)) for chat in sample.chats]
    texts, is_directory = sample.texts, len(sample.files) > 1
    singles = [FuzzProbe(text, special_tokens=index % 3 > 0) for index, text in enumerate(texts)]
    pair_texts = [text[:_MAX_PAIR_TEXT_LENGTH] for text in texts]
    pairs = [
        FuzzProbe(pair_texts[0], pair_texts[-1], True),
        FuzzProbe(pair_texts[-1], pair_texts[1], False),
    ]
    decodings = [
        FuzzProbe(text, special_tokens=index % 2 > 0, decode=True, backwards=index % 3 > 1)
        for index, text in enumerate(texts[:6])
    ]
    # These detect a cache whose key omits the option.
    repeats = [replace(p, special_tokens=not p.special_tokens) for p in (singles[1], decodings[1])]
    directory_probes = (
        [FuzzProbe(texts[0], chat=True), replace(singles[1], length_limits=True)]
        if is_directory
        else []
    )
    return [*singles, *pairs, *decodings, *repeats, *directory_probes]


def build_request(oracle: Engine, document: Json, probe: FuzzProbe) -> CaseRequest | None:
    """Return the chat, encode or decode request for `probe`.

    Return None if a token to decode is not in `document`, or `oracle` cannot encode the text.
    """
    if probe.template_request:
        return probe.template_request
    if probe.chat:
        messages = [{"role": "user", "content": probe.text}]
        return Chat(messages, add_generation_prompt=True)
    encoding = Encode(
        probe.text, probe.pair, probe.special_tokens, probe.length_limits, probe.length_limits
    )
    if not probe.decode:
        return encoding
    if probe.tokens is not None:
        ids = get_all_token_ids(document)
        if not ids.keys() >= set(probe.tokens):
            return None
        return Decode([ids[token] for token in probe.tokens], probe.special_tokens)
    if (encoded := to_expected_output(oracle.send_request(encoding))) is None:
        return None
    return Decode((encoded.ids or [])[:: -1 if probe.backwards else 1], probe.special_tokens)
