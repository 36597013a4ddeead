"""Compare tokspec's regexes with Oniguruma's, or with the oracle's. Exits 1 on a difference.

random    random regexes, valid or not, each on several texts and on both of tokspec's engines
runaway   regexes that may backtrack past the library's limit
classes   every property name, class and case folding
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from random import Random

from scripts.support.loading import load_tokenizer_json
from scripts.verify.regexes import samples
from scripts.verify.regexes.oniguruma import Oniguruma
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import Encode
from tokspec.engines.session import EngineSession, start_session
from tokspec.readers.registry import TOKENIZERS_ORACLE
from tokspec.tokenizer.components import Pattern
from tokspec.tokenizer.patterns import (
    BacktrackLimitError,
    InvalidPatternError,
    Matcher,
    PatternTooSlowError,
    Span,
    compile_pattern,
    find_spans,
    find_unsupported_syntax,
)
from tokspec.tokenizer.regex import charsets
from tokspec.tokenizer.regex.backtracking import BacktrackingProgram
from tokspec.tokenizer.regex.syntax import parse_regex

MatcherFactory = Callable[[str], Matcher]
Outcomes = Iterator[str]  # a word for each comparison, or a line that starts with DIFFERS
DIFFERS = "differs:"
OVER_LIMIT = "backtrack limit exceeded"


class Oracle:
    """A Split in the real library. Its spans are the pieces, whether matches or gaps."""

    def __init__(self, session: EngineSession, source: str) -> None:
        """Load the regex `source` as a Split pre-tokenizer, or raise InvalidPatternError."""
        pattern = {"Regex": source}
        split = {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}
        model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
        file = json.dumps({"model": model, "pre_tokenizer": split})
        if isinstance(engine := load_tokenizer_json(session, file), Failure):
            raise InvalidPatternError
        self._engine = engine

    def find_matches(self, text: str) -> list[Span]:
        """Return the spans of all pieces of `text`: the matches and the text between them."""
        reply = self._engine.send_request(Encode(text))
        if not isinstance(reply, Ok):
            raise BacktrackLimitError
        return [(first, last) for first, last in reply.value.offsets or ()]


class Backtracking:
    """The engine that `compile_pattern` uses only for hard regexes, applied to every regex."""

    def __init__(self, source: str) -> None:
        self._program = BacktrackingProgram(parse_regex(source))

    def find_matches(self, text: str) -> list[Span]:
        return list(find_spans(self._program.create_matcher(text, lambda: None), len(text)))


def compile_with_tokspec(source: str) -> Matcher:
    return compile_pattern(Pattern("Regex", source))


def try_compile(engine: MatcherFactory, source: str) -> Matcher | str:
    """Return the regex `source` compiled by `engine`, or the error message if it is invalid."""
    try:
        return engine(source)
    except InvalidPatternError as error:
        return str(error)


def run_matcher(matcher: Matcher, text: str, as_boundaries: bool) -> object:
    """Return the spans of `matcher` in `text`, or with `as_boundaries` only the split positions."""
    try:
        spans = matcher.find_matches(text)
    except BacktrackLimitError:
        return OVER_LIMIT
    except PatternTooSlowError:
        return "unknown"
    return sorted({0, len(text)}.union(*spans)) if as_boundaries else spans


def compare_regex(
    oracle: MatcherFactory, source: str, texts: list[str], both_engines: bool = True
) -> Outcomes:
    """Yield the outcomes of compiling `source` and matching `texts` in tokspec and `oracle`.

    With `both_engines`, tokspec's backtracking engine is compared too.
    """
    matcher = try_compile(compile_with_tokspec, source)
    if not isinstance(matcher, str) and find_unsupported_syntax(Pattern("Regex", source)):
        yield "regexes outside the supported subset"
        return
    oracle_matcher = try_compile(oracle, source)
    if isinstance(matcher, str) or isinstance(oracle_matcher, str):
        is_same_error = isinstance(matcher, str) and oracle_matcher in (matcher, "")
        yield (
            "regexes rejected by both"
            if is_same_error
            else f"{DIFFERS} {source!r}: {matcher}, not {oracle_matcher}"
        )
        return
    yield "regexes inside the supported subset"
    as_boundaries = isinstance(oracle_matcher, Oracle)
    engines = [matcher, Backtracking(source)] if both_engines else [matcher]
    for text in texts:
        actual = [run_matcher(engine, text, as_boundaries) for engine in engines]
        if "unknown" in actual:
            yield "texts unknown"
        elif actual == [expected := run_matcher(oracle_matcher, text, as_boundaries)] * len(actual):
            yield ("texts given up alike" if expected == OVER_LIMIT else "texts matched alike")
        else:
            yield f"{DIFFERS} {source!r} on {text[:50]!r}: {actual!s:.200}, not {expected!s:.99}"


def compare_random_regexes(oracle: MatcherFactory, random: Random, count: int) -> Outcomes:
    for _ in range(count):
        source = samples.generate_regex(random)
        yield from compare_regex(oracle, source, samples.generate_texts(random, source, 8))


def compare_runaway_regexes(oracle: MatcherFactory, random: Random, count: int) -> Outcomes:
    """Yield the outcomes for `count` random regexes that may backtrack catastrophically."""
    for _ in range(count):
        source, text = samples.generate_runaway_case(random)
        yield from compare_regex(oracle, source, [text])


def compare_classes(oracle: MatcherFactory, random: Random, count: int) -> Outcomes:
    """Compare classes and case folding on both sides of every set boundary and every 997th code
    point.
    """
    table = json.loads(charsets.TABLE.read_bytes())
    edges = {edge for name in table["sets"] for edge in charsets.from_properties(name).edges}
    codes = {*edges, *(edge - 1 for edge in edges), *range(256), *range(0, 0x110000, 997)}
    everything = "".join(map(chr, sorted(codes - {-1, 0x110000, *range(0xD800, 0xE000)})))
    forms = [rf"\p{{{name}}}" for name in table["names"]]
    forms += [f"[[:{name}:]]" for name in charsets.POSIX]
    forms += [form for letter in "sdwh" for form in (f"\\{letter}", f"[\\{letter}]")]
    for form in random.sample(forms, min(count, len(forms))):
        yield from compare_regex(oracle, f"{form}+", [everything], both_engines=False)
    folds = sorted({*table["folding"], *table["folding"].values()})
    case_variants = defaultdict(list)  # by Python's tables, which only choose the texts
    for fold in folds:
        case_variants[fold.upper().casefold()].append(fold)
    for fold in random.sample(folds, min(count, len(folds))):
        cased = " ".join(
            [*case_variants[fold.upper().casefold()], charsets.fold_case(fold), fold.upper()]
        )
        for form in f"(?i){fold}", f"(?i)[{fold}]":
            yield from compare_regex(oracle, form, [cased], both_engines=False)


KINDS = {
    "random": compare_random_regexes,
    "runaway": compare_runaway_regexes,
    "classes": compare_classes,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--oracle", action="store_true", help="compare with tokenizers, not Oniguruma"
    )
    options = parser.parse_args()
    tally: Counter[str] = Counter()
    with ExitStack() as stack:
        oracle: MatcherFactory = Oniguruma
        if options.oracle:
            oracle = partial(Oracle, stack.enter_context(start_session(TOKENIZERS_ORACLE)))
        for outcome in KINDS[options.kind](oracle, Random(options.seed), options.count):
            if outcome.startswith(DIFFERS):
                print(outcome)
            tally["differences" if outcome.startswith(DIFFERS) else outcome] += 1
    print(*(f"{count:,} {name}" for name, count in sorted(tally.items())), sep="\n")
    return 1 if tally["differences"] else 0


if __name__ == "__main__":
    sys.exit(main())
