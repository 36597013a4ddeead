"""A tokenizer.json that at least one release loads, and the time limit of each check on it."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from tokspec.errors import IncompleteCheckError
from tokspec.files.cache import cached
from tokspec.readers.tokenizers import get_form_verdicts
from tokspec.reference import EncodingError, ReferenceLimitError, Tokenizer
from tokspec.reference.errors import RegexTimeoutError, ResourceLimitError, UnspecifiedRegexError
from tokspec.tokenizer import components as c
from tokspec.tokenizer.patterns import InvalidPatternError
from tokspec.tokenizer.token_codec import TokenCodec
from tokspec.validation.rule import Check, Context, Diagnostic, Rule, Unchecked, Verdict
from tokspec.validation.rules.fast_bpe import create_fast_tokenizer
from tokspec.validation.rules.tokenizer.loading import get_loading_readers
from tokspec.validation.rules.tokenizer.parsed_file import ParsedFile, get_parsed_file

T = TypeVar("T")
# Each check's limit for encoding texts, in seconds of thread CPU time. It grows with the
# vocabulary, because a large model takes time to build.
_BASE_TIMEOUT = 1.0
_TIMEOUT_PER_TOKEN = 2e-5


class LoadedFile(Struct, frozen=True, dict=True):
    parsed: ParsedFile
    file: c.TokenizerFile
    loaders: tuple[str, ...]
    tokenizer: Tokenizer
    codec: TokenCodec
    deadline: float = 0.0  # for the check that owns this copy; 0 if it may encode no texts

    def build_diagnostic(
        self, rule: Rule, pointer: str, message: str, help: str, **details: Any
    ) -> Diagnostic:
        """Return a diagnostic of `rule` at the JSON pointer `pointer` in this tokenizer.json."""
        return self.parsed.build_diagnostic(rule, pointer, message, help, **details)

    def get_effects(self, form: str) -> dict[str, Verdict]:
        """Return the recorded verdicts for `form`, by tokenizers release that loads this file.

        `form` names a construct that releases handle differently, such as "ignore-merges".
        """
        return {
            reader: Verdict(verdict)
            for reader, verdict in get_form_verdicts(form).items()
            if reader in self.loaders and verdict != Verdict.REFUSES
        }

    def iter_steps(self, *slots: str) -> Iterator[tuple[str, c.Component]]:
        """Yield (JSON pointer, component) for each step under `slots`, such as "normalizer"."""
        for slot in slots:
            yield from c.iter_steps_with_pointers(getattr(self.file, slot), f"/{slot}")

    def iter_until_deadline(self, items: Iterable[T]) -> Iterator[T]:
        """Yield `items`, and raise a resource limit error once the deadline has passed."""
        for item in items:
            if time.thread_time() > self.deadline:
                raise RegexTimeoutError
            yield item

    def find_counterexample(
        self, cause: type[EncodingError], run: Callable[[T], object], texts: Iterable[T]
    ) -> T | None:
        """Return the first of `texts` on which `run` raises `cause`, or None."""
        for text in self.iter_until_deadline(texts):
            try:
                run(text)
            except cause:
                return text
            except ReferenceLimitError:
                raise
            except EncodingError:
                continue
        return None

    @functools.cached_property
    def sample_words(self) -> list[str]:
        """A few texts that this vocabulary can probably encode."""
        added = {token.content for token in self.file.added_tokens}
        tokens = c.get_tokens_by_id(self.file.model, range(2000))
        texts = (self.codec.to_text(t).strip() for t in tokens if t not in added)
        words = sorted(filter(None, dict.fromkeys(texts)), key=lambda text: not text.isalpha())
        return [*words[:6], "Hello"]


LoadedCheck = Callable[[LoadedFile], Iterable[Diagnostic | Unchecked]]


@cached()
def _get_loaded_file(context: Context) -> LoadedFile | None:
    """Return tokenizer.json with a reference tokenizer for it, or None if no release loads it."""
    parsed, loaders = get_parsed_file(context), get_loading_readers(context)
    parts = parsed.parse_result.parts
    file = parsed.parse_result.file or parsed.converted.file
    if file is None and parts.keys() == parsed.parse_result.raw_json.keys() and "model" in parts:
        file = c.TokenizerFile(**parts) if loaders else None
    if file is None or not loaders:
        return None
    return LoadedFile(parsed, file, loaders, create_fast_tokenizer(file), TokenCodec(file))


def run_on_loaded_file(
    check: LoadedCheck, has_time: Callable[[Context], bool] = lambda _: True
) -> Check:
    """Decorate `check` to run once, and only if some tokenizers release loads tokenizer.json.

    The check ends early if the tokenizer's pipeline raises. If `has_time` returns False, the check
    gets no time to encode texts.
    """

    @cached()
    def run_once(context: Context) -> tuple[list[Diagnostic | Unchecked], str | None]:
        """Return the results, and the cause if the check is incomplete. A timeout is cached too."""
        results: list[Diagnostic | Unchecked] = []
        if (loaded := _get_loaded_file(context)) is None:
            return results, None
        if has_time(context):
            seconds = _BASE_TIMEOUT + _TIMEOUT_PER_TOKEN * c.get_vocab_size(loaded.file.model)
            loaded = replace(loaded, deadline=time.thread_time() + seconds)
        try:
            for result in _run_until_failure(check, loaded):
                # If the oracle rejects the file, only effects on the other releases matter.
                if loaded.parsed.parse_result.file or getattr(result, "effects", True):
                    results.append(result)
        except IncompleteCheckError as error:
            return results, str(error)
        return results, None

    @functools.wraps(check)
    def run_check(context: Context) -> Iterator[Diagnostic | Unchecked]:
        results, error = run_once(context)
        yield from results
        if error:
            raise IncompleteCheckError(error)

    return run_check


def _run_until_failure(check: LoadedCheck, loaded: LoadedFile) -> Iterator[Diagnostic | Unchecked]:
    """Yield the results of `check` until the tokenizer's pipeline raises.

    A resource limit raises IncompleteCheckError if the check had time to encode texts.
    """
    try:
        yield from check(loaded)
    except UnspecifiedRegexError:
        return  # `check_regex_forms` has made every verdict `unknown`
    except ResourceLimitError:
        # Without a deadline, `check_panics` has reported a runaway regex or its own timeout.
        if loaded.deadline:
            raise IncompleteCheckError(
                f"{loaded.parsed.name} was not fully checked: "
                "its pipeline needs more time or memory than tokspec allows"
            ) from None
    except ReferenceLimitError as error:  # a form that the reference does not model
        if loaded.deadline:
            yield Unchecked(loaded.parsed.name, error.reason, loaded.loaders)
    except (EncodingError, InvalidPatternError):
        return  # another check says why this pipeline cannot be run
