"""Generate the requests that exercise each aspect of a tokenizer, from its own vocabulary."""

import random
import string
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TypeVar

from msgspec.structs import replace

from tokspec.comparison.chats import TOOL_RESULT, TOOLS, generate_chat_requests
from tokspec.comparison.edge_cases import (
    EDGE_CASE_CHATS,
    EDGE_CASE_TEXTS,
    OVERLONG_TEXT,
    WINDOW_LENGTH,
    WINDOW_STRIDE,
)
from tokspec.comparison.texts import generate_token_contexts, sample_evenly
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import DescribeResponse, Ok
from tokspec.engines.requests import (
    Chat,
    Decode,
    DecodeEach,
    Describe,
    Encode,
    EncodeBatch,
    EncodeWindows,
    EncodeWords,
    Messages,
    RoundTrip,
)

T = TypeVar("T")

_MAX_TOKENS_IN_CONTEXT = 10
_TOKENS_PER_TEXT = 100
_IDS_PER_SEQUENCE = 2000
_MAX_ENCODED_SEQUENCES = 4
_MAX_SINGLE_IDS = 500
_MAX_REUSED_TEXTS = 200  # for aspects other than `ids`, which gets all of the caller's texts
_MAX_TESTED_LENGTH_LIMIT = 4096
_MAX_SHORT_TEXT_LENGTH = 100
# Controls, Latin, marks, Greek, Cyrillic, punctuation, signs, kana and the fullwidth forms.
_UNICODE_BLOCKS = (
    range(0x460),
    range(0x2000, 0x2190),
    range(0x3000, 0x3100),
    range(0xFF00, 0xFFF0),
)
_ENGLISH_TEXTS = ("Hello", "world", "one two three four five six seven eight nine ten 1 2 3 4 5 6")
_MIN_LONG_TEXT_IDS = 16
_PAIRS = ((" a ", " b "), ("", "a"), ("a", ""), ("é\n", "你好"), ("It's  12", "3.45 , OK ?"))


class RequestGenerator:
    """Deterministic for the same arguments. It queries `engine` lazily.

    `probe_texts` are texts that the caller derived from the tokenizer's files. With them, each
    aspect starts with requests that take one text and need neither `describe` nor `batches`, so
    that any library is covered and a counterexample is a text.
    """

    def __init__(
        self,
        engine: Engine,
        texts: Sequence[str] = (),
        chats: Sequence[Messages] = (),
        probe_texts: Sequence[str] = (),
    ) -> None:
        self._probe_texts = [*probe_texts, *texts] if probe_texts else []
        self._engine = engine
        self._caller_texts = texts
        self._caller_chats = chats

    def iter_text_requests(self) -> Iterator[Encode]:
        """Yield a request to encode each test text, and a few without special tokens."""
        texts = (*self._probe_texts, *self._generated_texts, *self._caller_texts)
        yield from map(Encode, dict.fromkeys(texts))
        for text in (self._ordinary_texts[0], " a", "", *self._added_tokens[:2]):
            yield Encode(text, add_special_tokens=False)

    def iter_pair_requests(self) -> Iterator[Encode]:
        reused, (short, other, long) = self._reused_texts, self._ordinary_texts
        token_pairs = [(token, token) for token in self._added_tokens[:2]]
        reused_pairs = zip(reused[::2], reused[1::2], strict=False)
        for first, second in ((short, other), (long, short), *_PAIRS, *token_pairs, *reused_pairs):
            yield Encode(first, second)
        yield Encode(short, other, add_special_tokens=False)

    def iter_batch_requests(self) -> Iterator[Encode | EncodeBatch]:
        """Yield requests that show model inputs such as `token_type_ids` and `attention_mask`."""
        short, other, long = self._ordinary_texts
        if self._probe_texts:
            yield Encode(short, other)
        yield EncodeBatch([short])
        yield EncodeBatch([short], [other])
        yield EncodeBatch([short], [other], add_special_tokens=False)
        yield EncodeBatch([short], as_targets=True)
        yield EncodeBatch([short, long, "", *self._added_tokens[:2]], pad=True)
        yield EncodeBatch([short, long], [other, short], pad=True)

    def iter_word_requests(self) -> Iterator[EncodeWords]:
        """Yield requests to encode texts that are already split into words."""
        short, other, long = self._ordinary_texts
        yield EncodeWords([short, other])
        yield EncodeWords([short, other], long.split())
        yield EncodeWords([short, other], add_special_tokens=False)
        yield from (EncodeWords(words) for text in self._short_texts if (words := text.split()))

    def iter_offset_requests(self) -> Iterator[EncodeWindows]:
        short, other, _ = self._ordinary_texts
        yield EncodeWindows(f"{short} {other}")
        yield EncodeWindows(short, f"{other} {short}")
        yield from map(EncodeWindows, self._short_texts)

    def iter_overflow_requests(self) -> Iterator[EncodeWindows]:
        """Yield requests to split a text, and the context of a question, into windows."""
        short, _, long = self._ordinary_texts
        # The library panics unless a window has room for more than `stride` tokens of the text.
        for text, pair in ((long, None), (short, long)):
            empty = Encode("") if pair is None else Encode(short, "")
            if isinstance(reply := self._engine.send_request(empty), Ok):
                max_length = len(reply.value.ids) + WINDOW_LENGTH
                yield EncodeWindows(text, pair, max_length)
                yield EncodeWindows(text, pair, max_length, WINDOW_STRIDE)

    def iter_settings_requests(self) -> Iterator[Describe]:
        yield Describe()

    def iter_length_requests(self) -> Iterator[Describe | Encode | EncodeBatch]:
        """Yield requests that test truncation, padding and `model_max_length`."""
        yield Describe()
        short, other, long = self._ordinary_texts
        if self._probe_texts:
            yield Encode(OVERLONG_TEXT, truncate=True)
            yield Encode(short, pad=True)
        yield EncodeBatch([short, long], pad=True)
        yield EncodeBatch([long], truncate=True, max_length=8)
        yield EncodeBatch([long], [short], truncate=True, max_length=9)
        yield EncodeBatch([long], [long], truncate=True, max_length=12)
        limit = self._settings.model_max_length
        if isinstance(limit, int) and 0 < limit <= _MAX_TESTED_LENGTH_LIMIT:
            yield EncodeBatch([f"{short} {f'{other} ' * limit}{short}"], truncate=True)

    def iter_decode_requests(self) -> Iterator[Decode | DecodeEach | RoundTrip]:
        """Yield requests to decode ids, with and without skipping special tokens.

        Except in round trips, both engines decode the same ids, as they would a model's output.
        """
        for skip in (False, True):
            yield from (RoundTrip(text, skip) for text in dict.fromkeys(self._probe_texts))
        for skip in (False, True):
            for text in (*self._generated_texts, *self._reused_texts):
                if isinstance(reply := self._engine.send_request(Encode(text)), Ok):
                    yield Decode(reply.value.ids, skip)
            if self._single_ids:
                yield DecodeEach(self._single_ids, skip)
            yield from (Decode(ids, skip) for ids in self._id_sequences)

    def iter_chat_requests(self) -> Iterator[Chat]:
        """Yield requests to render sample chats and the caller's chats with the templates."""
        templates = self._settings.chat_templates
        # The other engine may have a template, and `describe` may be unsupported.
        has_chats = templates or (self._probe_texts and self._caller_chats)
        for messages in (
            (*EDGE_CASE_CHATS, *self._caller_chats) if has_chats else EDGE_CASE_CHATS[:1]
        ):
            if not has_null_value(messages):
                yield Chat(messages)
                yield Chat(messages, add_generation_prompt=True)
        yield Chat(EDGE_CASE_CHATS[0], TOOLS, add_generation_prompt=True)
        yield from (chat for chat in self._sample_chats if not has_null_value(chat.messages))
        for name in sorted(templates.keys() - {"default"}):
            yield Chat(EDGE_CASE_CHATS[0], TOOLS, variables={"chat_template": name})

    def iter_null_content_requests(self) -> Iterator[Chat]:
        """Yield chats with a null value, even for a template that does not read tool calls."""
        for chat in (TOOL_RESULT.full_request, *self._sample_chats):
            # OpenAI's API sends a tool call with null content.
            messages = [m | {"content": None} if "tool_calls" in m else m for m in chat.messages]
            if has_null_value(messages):
                yield replace(chat, messages=messages)
        yield from map(Chat, filter(has_null_value, self._caller_chats))

    @cached_property
    def _sample_chats(self) -> list[Chat]:
        """The sample chats that the engine's templates may support."""
        templates = self._settings.chat_templates
        return generate_chat_requests(*map(str, templates.values())) if templates else []

    @cached_property
    def _short_texts(self) -> list[str]:
        """Short edge-case texts, a few added tokens in context, and some of the caller's texts."""
        texts = (*EDGE_CASE_TEXTS, *generate_token_contexts(self._added_tokens[:2]))
        return [*(t for t in texts if len(t) <= _MAX_SHORT_TEXT_LENGTH), *self._reused_texts]

    @cached_property
    def _settings(self) -> DescribeResponse:
        """The engine's special tokens, size and options, or empty values if it reports none."""
        reply = self._engine.send_request(Describe())
        return reply.value if isinstance(reply, Ok) else DescribeResponse("", 0)

    @cached_property
    def _ordinary_texts(self) -> tuple[str, str, str]:
        """Two short texts and a long one. Built from tokens if English does not encode."""
        lengths = [len(self._encode_text(text)) for text in _ENGLISH_TEXTS]
        if all(lengths) and lengths[-1] >= _MIN_LONG_TEXT_IDS:
            return _ENGLISH_TEXTS
        replies = (self._engine.send_request(Decode([n])) for n in self._single_ids[::-1][:50])
        decoded = [reply.value.text for reply in replies if isinstance(reply, Ok)]
        words = [word for word in decoded if self._encode_text(word)]
        for separator in (" ", "") if words else ():
            long = separator.join((words * _MIN_LONG_TEXT_IDS)[:_MIN_LONG_TEXT_IDS])
            if self._encode_text(long):
                return words[0], words[-1], long
        return _ENGLISH_TEXTS

    def _encode_text(self, text: str) -> Sequence[int]:
        """Return the ids of `text` without special tokens, or no ids if encoding fails."""
        reply = self._engine.send_request(Encode(text, add_special_tokens=False))
        return reply.value.ids if isinstance(reply, Ok) else ()

    @cached_property
    def _reused_texts(self) -> list[str]:
        """A sample of the caller's texts, for the pair and decode requests."""
        return sample_evenly(self._caller_texts, _MAX_REUSED_TEXTS)

    @cached_property
    def _added_tokens(self) -> list[str]:
        """The contents of special and added tokens. Those with a role come first."""
        settings = self._settings
        special = [token.content for token in (*settings.roles.values(), *settings.special_tokens)]
        return list(dict.fromkeys([*special, *(token.content for token in settings.added_tokens)]))

    @cached_property
    def _generated_texts(self) -> list[str]:
        """Edge-case texts, Unicode ranges, added tokens in context and decoded vocabulary."""
        tokens = self._added_tokens
        role_tokens = [token.content for token in self._settings.roles.values()]
        texts = [*EDGE_CASE_TEXTS]
        texts += generate_token_contexts(
            [*role_tokens, *sample_evenly(tokens, _MAX_TOKENS_IN_CONTEXT)]
        )
        # A repeated character has segmentations with equal scores, so rounding decides among them.
        texts.append(" ".join(char * n for char in string.printable[:94] for n in (3, 4, 5, 7, 10)))
        for block in _UNICODE_BLOCKS:
            texts.append(" ".join(f"a{chr(code)}b" for code in block))
        for chunk in _split_chunks(tokens, _TOKENS_PER_TEXT):
            texts.append("".join(f"a {token} b{token}c {token.swapcase()}\n" for token in chunk))
        for ids in self._id_sequences[:_MAX_ENCODED_SEQUENCES]:
            if isinstance(reply := self._engine.send_request(Decode(ids)), Ok):
                texts.append(reply.value.text)
        return list(dict.fromkeys(texts))

    @cached_property
    def _id_sequences(self) -> list[list[int]]:
        return _build_id_sequences(self._settings.size)

    @cached_property
    def _single_ids(self) -> list[int]:
        """The ids to decode one at a time: special, added, lowest and randomly chosen ones."""
        settings = self._settings
        special = [token.id for token in settings.special_tokens if token.id is not None]
        added = [token.id for token in settings.added_tokens]
        shuffled = self._id_sequences[0] if self._id_sequences else []
        groups = (special, added, range(min(settings.size, 300)), shuffled)
        return list(dict.fromkeys(n for group in groups for n in group[:_MAX_SINGLE_IDS]))


def has_null_value(messages: Messages) -> bool:
    """Return whether a message has a key whose value is null, such as its `content`."""
    return any(None in message.values() for message in messages)


@lru_cache(maxsize=1)  # the readers of one tokenizer report the same size
def _build_id_sequences(vocabulary_size: int) -> list[list[int]]:
    """Return every id once, shuffled so that unrelated tokens are adjacent."""
    ids = list(range(vocabulary_size))
    random.Random(0).shuffle(ids)
    return list(_split_chunks(ids, _IDS_PER_SEQUENCE))


def _split_chunks(items: Sequence[T], size: int) -> Iterator[list[T]]:
    return (list(items[start : start + size]) for start in range(0, len(items), size))
