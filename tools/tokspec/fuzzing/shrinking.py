"""Reproduce a difference, and shrink its history, text, pipeline and vocabulary."""

import contextlib
import string
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokspec.certification.report import IDS
from tokspec.certification.vectors import Case, DecodeCase
from tokspec.comparison.shrink import shrink
from tokspec.fuzzing.comparer import LOAD, FuzzComparer, FuzzDifference, LoadRecord
from tokspec.fuzzing.edits import JsonPath, copy_with_edit, iter_document_parts
from tokspec.fuzzing.probes import DECODE, PAIRS, FuzzProbe
from tokspec.fuzzing.schema_strategies import Json
from tokspec.fuzzing.simplifications import (
    get_regex,
    has_vocabulary_files,
    is_defined,
    iter_side_file_removals,
    iter_simplifications,
)
from tokspec.fuzzing.vocabularies import get_model_token_ids
from tokspec.fuzzing.vocabulary_edits import (
    get_all_token_ids,
    replace_in_tokens,
    restrict_vocabulary,
)
from tokspec.reference import EncodingError, create_tokenizer
from tokspec.tokenizer import parse_exactly

# Each attempt on a hang costs a whole timeout.
_MAX_SECONDS = 30.0


class DifferenceShrinker:
    """Minimizes the files and request of a difference. `best` is the smallest that reproduces."""

    def __init__(self, comparer: FuzzComparer, difference: FuzzDifference) -> None:
        self._comparer = comparer
        self._deadline = time.monotonic() + _MAX_SECONDS
        self.best = difference

    def shrink_pipeline(self) -> None:
        """Shrink the text, then the pipeline: a short text is less likely to trigger a second
        bug.
        """
        self._split_pair()
        self._use_explicit_tokens()
        previous = None
        while self.best is not previous:
            previous = self.best
            self._shrink_earlier_requests()
            self._shrink_side_files()
            if self.best.aspect != LOAD:
                self._shrink_probe()
                self._prenormalize_text()
            self._shrink_components()
        self._shrink_regexes()

    def shrink_details(self) -> None:
        """Shrink the vocabulary and tokens, which takes many attempts."""
        self._shrink_vocabulary()
        # A step may have been needed only to produce a word that the vocabulary lacked.
        self._shrink_components()
        self._shrink_alphabet()
        for token in dict.fromkeys(self.best.probe.tokens or ()):
            self._shrink_token(token)

    def _shrink_earlier_requests(self) -> None:
        """Remove and shorten the requests that must precede the failing one."""
        shrink(
            self.best.earlier_requests,
            lambda kept: self._accept_if_reproduced(replace(self.best, earlier_requests=kept)),
        )
        for index, (probe, case) in enumerate(self.best.earlier_requests):

            def still_fails(
                text: str, index: int = index, probe: FuzzProbe = probe, case: Case = case
            ) -> bool:
                earlier = list(self.best.earlier_requests)
                earlier[index] = replace(probe, text=text), case
                return self._accept_if_reproduced(
                    replace(self.best, earlier_requests=tuple(earlier))
                )

            shrink(probe.text, still_fails)

    def _shrink_side_files(self) -> None:
        """Remove each side file and tokenizer_config.json key that the difference does not need."""
        minimal = self.best.side_files  # most differences need none, and each attempt is slow
        while removal := next(iter_side_file_removals(minimal), None):
            minimal = removal[1]
        if minimal != self.best.side_files:
            self._accept_if_reproduced(replace(self.best, side_files=minimal))
        skipped_count = 0
        while candidates := list(iter_side_file_removals(self.best.side_files))[skipped_count:]:
            skipped_count += not self._accept_if_reproduced(
                replace(self.best, side_files=candidates[0][1])
            )

    def _shrink_vocabulary(self) -> None:
        """Remove vocabulary entries while both engines keep returning the same tokens."""
        output_tokens = _get_output_tokens(self.best)

        def still_fails(kept: list[str]) -> bool:
            document = restrict_vocabulary(self.best.document, set(kept))
            reproduced = document and self._reproduce(replace(self.best, document=document))
            if not reproduced or _get_output_tokens(reproduced) != output_tokens:
                return False
            self.best = reproduced
            return True

        if not still_fails([]):
            shrink(list(get_model_token_ids(self.best.document["model"])), still_fails)

    def _shrink_alphabet(self) -> None:
        """Replace each non-ASCII or control character with a letter if the difference persists."""
        probe = self.best.probe
        texts = probe.text + (probe.pair or "")
        used_chars = texts + "".join(get_all_token_ids(self.best.document))
        unusual_chars = [char for char in dict.fromkeys(texts) if not " " <= char <= "~"]
        unused_letters = [letter for letter in string.ascii_lowercase if letter not in used_chars]
        for old, new in zip(unusual_chars, unused_letters, strict=False):
            probe, document = self.best.probe, replace_in_tokens(self.best.document, old, new)
            text, pair = probe.text.replace(old, new), probe.pair
            swapped = replace(probe, text=text, pair=pair and pair.replace(old, new))
            reproduced = document and self._reproduce(
                replace(self.best, document=document, probe=swapped)
            )
            if reproduced and _get_oracle_ids(reproduced) == _get_oracle_ids(self.best):
                self.best = reproduced

    def _shrink_token(self, token: str) -> None:
        """Shorten `token`, which is one of the decoded tokens."""
        document, probe = self.best.document, self.best.probe
        token_ids_by_text = get_all_token_ids(document)
        if any(token in other_token and token != other_token for other_token in token_ids_by_text):
            return

        def still_fails(shorter: str) -> bool:
            changed = (
                None
                if shorter in token_ids_by_text
                else replace_in_tokens(document, token, shorter)
            )
            tokens = tuple(
                shorter if decoded_token == token else decoded_token
                for decoded_token in probe.tokens or ()
            )
            return changed is not None and self._try_input(changed, replace(probe, tokens=tokens))

        shrink(token, still_fails)

    def _prenormalize_text(self) -> None:
        """Try to remove the normalizer by normalizing the text first, as the vocabulary expects."""
        document, probe = self.best.document, self.best.probe
        if document.get("normalizer"):
            with contextlib.suppress(EncodingError):
                text = create_tokenizer(parse_exactly(document)).normalize(probe.text)
                self._try_input(document | {"normalizer": None}, replace(probe, text=text))

    def _shrink_regexes(self) -> None:
        """Shorten each `Regex` pattern in tokenizer.json while the difference persists."""
        for path, _, part in iter_document_parts(self.best.document):
            regex_path: JsonPath = (*path, "pattern", "Regex")
            if self.best.document.get("version") == "2.0":
                regex_path = (*regex_path, "pattern")

            def still_fails(regex: str, regex_path: JsonPath = regex_path) -> bool:
                return self._try_input(
                    copy_with_edit(self.best.document, regex_path, regex), self.best.probe
                )

            if regex := get_regex(part):
                shrink(regex, still_fails)

    def _split_pair(self) -> None:
        """Reclassify a mismatch in pairs as one in ids if either text reproduces it in
        isolation.
        """
        probe = self.best.probe
        if (
            self.best.aspect != PAIRS
            or self.best.grade.outcome != "wrong"
            or self.best.earlier_requests
        ):
            return
        halves = [replace(probe, text=half or "", pair=None) for half in (probe.text, probe.pair)]
        for half in halves:
            for reproduced in self._comparer.iter_differences(
                self.best.document, self.best.side_files, [half]
            ):
                if reproduced.aspect == IDS and not self._introduces_quirk(reproduced):
                    self.best = reproduced
                    return

    def _use_explicit_tokens(self) -> None:
        """Decode explicit tokens, so that the steps which produced them are not reported as the
        cause.
        """
        if isinstance(self.best.case, DecodeCase):
            token_of = _index_tokens_by_id(self.best.document)
            if token_of.keys() >= set(self.best.case.ids):
                tokens = tuple(token_of[token_id] for token_id in self.best.case.ids)
                self._try_probe(text="", tokens=tokens)

    def _shrink_probe(self) -> None:
        """Shorten the failing request's texts or tokens, and turn off its options where
        possible.
        """
        if self.best.probe.tokens:
            shrink(self.best.probe.tokens, lambda tokens: self._try_probe(tokens=tokens))
        for changes in ({"special_tokens": False}, {"backwards": False}):
            self._try_probe(**changes)
        shrink(self.best.probe.text, lambda text: self._try_probe(text=text))
        if self.best.probe.pair:
            shrink(self.best.probe.pair, lambda pair: self._try_probe(pair=pair))

    def _shrink_components(self) -> None:
        """Remove or simplify tokenizer.json components while the difference persists."""
        # A rejected step is usually rejected again, so resume after the last one.
        skipped_count = 0
        decoding = self.best.aspect == DECODE
        while candidates := list(iter_simplifications(self.best.document, decoding=decoding))[
            skipped_count:
        ]:
            for candidate in candidates:
                if self._try_input(candidate, self.best.probe):
                    break
                skipped_count += 1

    def _try_probe(self, **changes: Any) -> bool:
        """Apply `changes` to the request, and return whether the result became the new `best`."""
        probe = replace(self.best.probe, **changes)
        if len(probe.text) > len(self.best.probe.text) or probe == self.best.probe:
            return False
        return self._try_input(self.best.document, probe)

    def _try_input(self, document: Json, probe: FuzzProbe) -> bool:
        """Return whether `document` and `probe` reproduce the difference. If so, update `best`."""
        return self._accept_if_reproduced(replace(self.best, document=document, probe=probe))

    def _accept_if_reproduced(self, candidate: FuzzDifference) -> bool:
        """Replay `candidate`, make it `best` if it reproduces, and return whether it did."""
        reproduced = self._reproduce(candidate)
        self.best = reproduced or self.best
        return reproduced is not None

    def _reproduce(self, candidate: FuzzDifference) -> FuzzDifference | None:
        """Return `candidate` replayed, or None if it is not the same bug or the deadline passed."""
        if time.monotonic() > self._deadline or not self._is_valid(candidate):
            return None
        reproduced = self._comparer.reproduce(candidate)
        if reproduced is None or self._introduces_quirk(reproduced):
            return None
        # A difference that reproduces without the earlier requests is another bug.
        return (
            None
            if reproduced.earlier_requests
            and self._comparer.reproduce(replace(reproduced, earlier_requests=()))
            else reproduced
        )

    def _is_valid(self, candidate: FuzzDifference) -> bool:
        """Return whether the specification defines the behavior of the files of `candidate`."""
        if has_vocabulary_files(candidate.side_files):
            return candidate.document == self.best.document
        return is_defined(candidate.document)

    def _introduces_quirk(self, reproduced: FuzzDifference) -> bool:
        """Return whether a quirk allows `reproduced` but not `best`, which shrinking must avoid."""
        return bool(self._comparer.find_quirk(reproduced)) and not self._comparer.find_quirk(
            self.best
        )


def _index_tokens_by_id(document: Json) -> dict[int, str]:
    return {token_id: token for token, token_id in get_all_token_ids(document).items()}


def _get_oracle_ids(difference: FuzzDifference) -> list[int]:
    """Return the oracle's ids for the probe of `difference`."""
    case = difference.case
    return case.ids if isinstance(case, DecodeCase) else case.expected.ids or []


def _get_output_tokens(difference: FuzzDifference) -> list[object]:
    """Return both outputs of `difference` as token strings, which vocabulary shrinking must
    preserve.
    """
    token_of = _index_tokens_by_id(difference.document)
    ids, actual = _get_oracle_ids(difference), difference.grade.actual
    if difference.aspect == LOAD:
        return []
    if difference.aspect in (IDS, PAIRS, "length_limits") and isinstance(actual, list):
        actual = [token_of.get(token_id) for token_id in actual]
    return [[token_of.get(token_id) for token_id in ids], difference.aspect == "overflow" or actual]


_MAX_RESTARTS = 20


def reproduce_on_fresh_load(
    comparer: FuzzComparer, difference: FuzzDifference, *, new_process: bool = False
) -> FuzzDifference | None:
    """Reproduce `difference` in isolation, or else after its earlier requests on the same files."""
    reproduced = comparer.reproduce(
        replace(difference, earlier_requests=()), new_process=new_process
    )
    if reproduced is None and difference.earlier_requests:
        return comparer.reproduce(difference, new_process=new_process)
    return reproduced


def reproduce_after_loads(
    comparer: FuzzComparer, difference: FuzzDifference, loads: Sequence[LoadRecord]
) -> FuzzDifference | None:
    """Reproduce `difference` after a minimal subset of `loads`, for state that persists across
    loads.
    """
    best = None

    def reproduces(candidate: FuzzDifference) -> bool:
        nonlocal best
        reproduced = comparer.reproduce(candidate, new_process=True)
        best = reproduced or best
        return reproduced is not None

    with_history = replace(difference, earlier_loads=tuple(loads))
    if loads and reproduces(with_history):
        needed = shrink(
            with_history.earlier_loads,
            lambda kept: reproduces(replace(with_history, earlier_loads=kept)),
            _MAX_RESTARTS,
        )
        reproduces(replace(with_history, earlier_loads=needed, earlier_requests=()))
        # An earlier attempt without the loads may have failed by chance, as by a timeout.
        reproduces(replace(difference, earlier_requests=()))
    return best
