"""Compare engines by the table of aspects."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from tokspec.comparison.aspect_table import ASPECTS, Aspect
from tokspec.comparison.comparator import (
    Difference,
    EngineComparison,
    RequestObserver,
    Search,
    compare_engines,
)
from tokspec.engines.engine import CachingEngine, Engine
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import (
    AnyRequest,
    Chat,
    Decode,
    DecodeEach,
    Describe,
    Encode,
    EncodeBatch,
    EncodeWindows,
    EncodeWords,
    Messages,
    Reply,
    RoundTrip,
)

ACTUAL_RAISES = "raises"  # the subject when only the actual engine raises
EXPECTED_RAISES = "answers"  # and when only the expected one does
MAX_SHRINK_ATTEMPTS = 120


class Mismatch(NamedTuple):
    """What differs. A shrunk request has the same mismatch."""

    aspect: Aspect
    subject: str  # such as "ids", "padding_side", ACTUAL_RAISES or EXPECTED_RAISES
    follows: Aspect | None = None  # the aspect whose difference alone explains this one


AspectDifference = Difference[Mismatch]


class MismatchDetector:
    """The `find_mismatches` of one aspect. What either engine does not support is skipped.

    With `engines`, it queries them to tell whether a simpler aspect explains a mismatch.
    """

    def __init__(self, aspect: Aspect, engines: tuple[Engine, Engine] | None = None) -> None:
        self._aspect = aspect
        self._engines = engines

    def __call__(self, request: AnyRequest, expected: Reply, actual: Reply) -> Iterator[Mismatch]:
        """Yield a mismatch for each output that differs, or if only one engine raises."""
        aspect = self._aspect
        if isinstance(expected, Failure) or isinstance(actual, Failure):
            kinds = [reply.kind for reply in (expected, actual) if isinstance(reply, Failure)]
            if len(kinds) == 1 and kinds != ["unsupported"]:
                subject = ACTUAL_RAISES if isinstance(actual, Failure) else EXPECTED_RAISES
                if subject == EXPECTED_RAISES and not ASPECTS[aspect].compares_expected_errors:
                    return
                follows = self._find_cause(request, expected, subject)
                if follows is None or not self._is_derived(request):
                    yield Mismatch(aspect, subject, follows)
            return
        extract_outputs = ASPECTS[aspect].extract_outputs
        actual_outputs = extract_outputs(request, actual.value)
        for subject, value in extract_outputs(request, expected.value).items():
            # A missing model input is reported under "names". A missing role has no such subject.
            is_missing_input = subject not in actual_outputs and aspect is Aspect.INPUTS
            is_gained = value is None and subject == "word_ids"  # a Python class has none
            if value != actual_outputs.get(subject) and not (is_missing_input or is_gained):
                follows = self._find_cause(request, expected, subject)
                if follows is None or not (
                    isinstance(request, EncodeBatch) or self._is_derived(request)
                ):
                    yield Mismatch(aspect, subject, follows)
                if isinstance(request, Chat | EncodeWords):
                    return  # the first output determines the others

    def _is_derived(self, request: AnyRequest) -> bool:
        """Return whether a mismatch on `request` is omitted if another aspect explains it."""
        is_variant = isinstance(request, EncodeWindows | RoundTrip)
        return is_variant or self._aspect is Aspect.NULL_CONTENT

    def _find_cause(self, request: AnyRequest, expected: Reply, subject: str) -> Aspect | None:
        """Return the simpler aspect that already differs on the texts of `request`."""
        match request:
            case Encode(text, str(pair), special):
                singles = [Encode(part, None, special) for part in (text, pair)]
                joined = [request] if self._aspect is Aspect.INPUTS else []
                return self._find_differing_aspect([*singles, *joined])
            case Encode(text, truncate=True) | Encode(text, pad=True) | RoundTrip(text):
                return self._find_differing_aspect([Encode(text)])
            case EncodeBatch(texts, pairs, special) if subject != "names":
                singles = [Encode(text, None, special) for text in (*texts, *(pairs or ()))]
                joined = [Encode(a, b, special) for a, b in zip(texts, pairs or (), strict=False)]
                if cause := self._find_differing_aspect([*singles, *joined]):
                    return cause
                is_padded_input = request.pad and self._aspect is Aspect.INPUTS
                return self._find_differing_setting("padding_side") if is_padded_input else None
            case EncodeWords(words, pair, special):
                parts = [words] if pair is None else [words, pair]
                texts = [" ".join(part) for part in parts]
                wholes = [Encode(text, None, special) for text in texts]
                singles = [Encode(word, None, special) for part in parts for word in part]
                joined = [] if pair is None else [Encode(texts[0], texts[1], special)]
                return self._find_differing_aspect([*wholes, *singles, *joined])
            case EncodeWindows(text, pair, max_length):
                joined = [] if pair is None else [Encode(pair), Encode(text, pair)]
                if cause := self._find_differing_aspect([Encode(text), *joined]):
                    return cause
                return self._find_differing_setting("truncation_side") if max_length else None
            case Chat() if subject == "ids" and isinstance(expected, Ok):
                return self._find_differing_aspect(
                    [Encode(expected.value.text, add_special_tokens=False)]
                )
            case Chat(messages) if self._aspect is Aspect.NULL_CONTENT and self._engines:
                filled = [{k: "" if v is None else v for k, v in m.items()} for m in messages]
                chat = replace(request, messages=filled)
                replies = (engine.send_request(chat) for engine in self._engines)
                prompts = {r.value.text if isinstance(r, Ok) else None for r in replies}
                return Aspect.CHAT if len(prompts) > 1 else None
        return None

    def _find_differing_aspect(self, requests: list[Encode]) -> Aspect | None:
        """Return IDS or PAIRS for the first of `requests` whose ids differ, or None."""
        for request in requests if self._engines else ():
            replies = (engine.send_request(request) for engine in self._engines or ())
            expected, actual = (r.value.ids if isinstance(r, Ok) else None for r in replies)
            if expected != actual:
                return Aspect.IDS if request.pair is None else Aspect.PAIRS
        return None

    def _find_differing_setting(self, key: str) -> Aspect | None:
        """Return LENGTHS if the two engines report different values of the setting `key`."""
        replies = (engine.send_request(Describe()) for engine in self._engines or ())
        values = {str(getattr(r.value, key)) for r in replies if isinstance(r, Ok)}
        return Aspect.LENGTHS if len(values) > 1 else None


class Baseline:
    """The expected behaviour. Its engine gets each request once, however many are compared."""

    def __init__(
        self,
        engine: Engine,
        texts: Sequence[str] = (),
        chats: Sequence[Messages] = (),
        *,
        probe_texts: Sequence[str] = (),
    ) -> None:
        """Generate requests from the vocabulary of `engine`, and from `texts` and `chats`."""
        from tokspec.comparison.request_generator import RequestGenerator

        self.engine = CachingEngine(engine)
        self._generator = RequestGenerator(self.engine, texts, chats, probe_texts)

    def compare_engine(
        self,
        actual: Engine,
        aspects: Collection[Aspect] = tuple(Aspect),
        *,
        max_per_mismatch: int = 1,
        max_crashes: int = 1,
        shrink: bool = True,
        stop_at: Callable[[AspectDifference], bool] = lambda _: False,
        targeted_requests: Iterable[tuple[Aspect, AnyRequest]] = (),
        should_send: Callable[[AnyRequest], bool] = lambda _: True,
        observer: RequestObserver | None = None,
    ) -> EngineComparison[Mismatch]:
        """Compare `actual` with the baseline on the generated requests of `aspects`.

        A difference that only follows from another is reported if its aspect has no other.
        `targeted_requests` are compared first. Each tests one suspected cause, so each difference
        among them is reported, and is not shrunk into another cause.
        """
        engines = self.engine, CachingEngine(actual)
        targeted_searches = (
            Search([request], MismatchDetector(aspect, engines), observer=observer)
            for aspect, request in targeted_requests
        )
        searches = (
            Search(
                filter(should_send, ASPECTS[aspect].generate_requests(self._generator)),
                MismatchDetector(aspect, engines),
                max_per_mismatch=max_per_mismatch,
                max_shrink_attempts=MAX_SHRINK_ATTEMPTS if shrink else 0,
                is_secondary=lambda mismatch: mismatch.follows is not None,
                max_crashes=max_crashes,
                observer=observer,
            )
            for aspect in aspects
        )
        return compare_engines(*engines, *targeted_searches, *searches, stop_at=stop_at)

    def replay_differences(
        self, differences: Iterable[AspectDifference], actual: Engine
    ) -> EngineComparison[Mismatch]:
        """Compare `actual` with the baseline on the requests of earlier `differences`."""
        engines = self.engine, CachingEngine(actual)
        searches = (
            Search([item.request], MismatchDetector(item.mismatch.aspect, engines), 1)
            for item in differences
        )
        return compare_engines(*engines, *searches)


def find_id_mismatches(request: AnyRequest, expected: Reply, actual: Reply) -> Iterator[Mismatch]:
    """Yield a mismatch if both engines encode the text, but to different token ids."""
    if isinstance(expected, Ok) and isinstance(actual, Ok):
        yield from MismatchDetector(Aspect.IDS)(request, expected, actual)


def get_outputs(difference: AspectDifference) -> tuple[Any, Any]:
    """Return the expected and the actual value of the subject, or the Failure of either engine."""
    aspect, subject, _ = difference.mismatch

    def get_output(reply: Reply) -> Any:
        if isinstance(reply, Failure):
            return reply
        outputs = ASPECTS[aspect].extract_outputs(difference.request, reply.value)
        is_one_sided = subject in (ACTUAL_RAISES, EXPECTED_RAISES)
        return next(iter(outputs.values()), None) if is_one_sided else outputs.get(subject)

    return get_output(difference.expected), get_output(difference.actual)


def get_input(request: AnyRequest) -> Any:
    """Return the text, texts, pairs, ids or messages of `request`, or None for a setting."""
    match request:
        case Encode(text, pair) | EncodeWindows(text, pair):
            return text if pair is None else [text, pair]
        case EncodeWords(words, second):
            return list(words) if second is None else [list(words), list(second)]
        case RoundTrip(text):
            return text
        case EncodeBatch(texts, pairs):
            return [list(pair) for pair in zip(texts, pairs, strict=True)] if pairs else texts
        case Decode(ids) | DecodeEach(ids):
            return list(ids)
        case Chat(messages):
            return messages
    return None
