"""Check the guarantees of `validate --fix` on copies of the model directories under each TREE.

Safe fixes must preserve the ids and decoded text of every real reader that loaded the directory.
Each fix, applied in isolation, may change only the aspects that its rule is about. No fix, safe or
unsafe, may leave work for a second run, add an error, or stop a reader loading.

With --help-cases, each TREE is tests/faults or one case of it. Following the printed help must then
leave no warning, and the affected releases must no longer show the symptom.
"""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

import tokspec
from scripts.support.fault_cases import read_case_help
from scripts.support.loading import load_directory
from scripts.verify.fault_help import check_cases
from tokspec.comparison.aspect_search import (
    EXPECTED_RAISES,
    MAX_SHRINK_ATTEMPTS,
    Baseline,
    get_outputs,
)
from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.comparator import Search, compare_engines
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import AnyRequest, Encode, Reply, RoundTrip
from tokspec.engines.session import EngineSession, start_session
from tokspec.files.discovery import expand_targets
from tokspec.readers.registry import TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE, TRANSFORMERS
from tokspec.validation.fixes import FixPlan, plan_fixes, write_fixes
from tokspec.validation.options import ValidationOptions

READERS = ("tokenizers@0.13.3", TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE, *TRANSFORMERS)
REQUESTS: list[AnyRequest] = [
    request
    for text in EDGE_CASE_TEXTS
    for request in (Encode(text), RoundTrip(text), RoundTrip(text, skip_special_tokens=True))
]
# Independent of the rules. The fix of a rule that is not listed must not change any aspect.
_IDS = {Aspect.IDS, Aspect.PAIRS, Aspect.WORDS, Aspect.OFFSETS, Aspect.OVERFLOW}
_NEW_TOKENS = {Aspect.ROLES, Aspect.DECODING}  # the size, and ids that had no token
MAY_CHANGE: dict[str, set[Aspect]] = {
    "class-overrides-tokenizer-json": _IDS,
    "mistral-regex-forced": _IDS,
    "post-processor-missing": _IDS,
    "special-id-mismatch": _IDS,
    "special-token-normalized": _IDS | {Aspect.DECODING},
    "unk-id-missing": _IDS,
    "unk-not-in-vocab": _IDS | _NEW_TOKENS,
    "vocab-id-hole": _NEW_TOKENS,
    "cleanup-spaces-on-bpe": {Aspect.DECODING},
    "model-max-length-unset": {Aspect.LENGTHS},
    "token-type-ids-for-decoder": {Aspect.INPUTS},
    "token-type-ids-missing": {Aspect.INPUTS},
    "token-type-id-beyond-embedding": {Aspect.INPUTS},
    "near-miss-key": set(Aspect),  # whichever the key is about
}
# These are about programs that read tokenizer.json alone, and leave transformers as it is.
SINGLE_FILE_RULES = ("added-token-only-in-config", "saved-truncation", "saved-padding")
Pairs = dict[str, tuple[EngineSession, EngineSession]]


def iter_side_effects(original: Path, fixed: Path, rule: str, readers: Pairs) -> Iterator[str]:
    """Yield each change that the fix of `rule` makes to an aspect outside `MAY_CHANGE`."""
    protected = [aspect for aspect in Aspect if aspect not in MAY_CHANGE.get(rule, ())]
    for name, (old, new) in readers.items():
        if rule in SINGLE_FILE_RULES and name not in TRANSFORMERS:
            continue
        expected, actual = load_directory(old, original), load_directory(new, fixed)
        if isinstance(expected, Failure) or isinstance(actual, Failure):
            continue
        comparison = Baseline(expected).compare_engine(actual, protected, shrink=False)
        for difference in comparison.require_complete():
            aspect, subject, follows = difference.mismatch
            if not follows and subject != EXPECTED_RAISES:
                before, after = get_outputs(difference)
                change = f"{subject} from {before!a:.60} to {after!a:.60}"
                yield f"{rule} changes {aspect} in {name}: {change}"


def find_output_change(request: AnyRequest, expected: Reply, actual: Reply) -> Iterator[str]:
    """Yield the output that differs. Two failures are equal, whatever their messages."""
    output = "ids" if isinstance(request, Encode) else "text"
    if isinstance(expected, Ok) and isinstance(actual, Ok):
        if getattr(expected.value, output) != getattr(actual.value, output):
            yield output
    elif isinstance(expected, Ok) or isinstance(actual, Ok):
        yield "failure"


def check_fixes_separately(original: Path, applied: list[str], readers: Pairs) -> Iterator[str]:
    """Apply each rule's fix in `applied` to its own copy of `original`; yield side effects."""
    for rule in dict.fromkeys(description.partition(":")[0] for description in applied):
        with tempfile.TemporaryDirectory() as scratch:
            options = ValidationOptions(select=frozenset([rule]))
            if create_fixed_copy(original, copy := Path(scratch, "b"), True, options).applied:
                yield from iter_side_effects(original, copy, rule, readers)


def iter_violations(original: Path, fixed: Path, unsafe: bool, readers: Pairs) -> Iterator[str]:
    """Yield each way in which the directory `fixed` breaks a guarantee of `validate --fix`.

    With `unsafe`, token ids and decoded text may differ from those of `original`.
    """
    if remaining := plan_fixes(str(fixed), ValidationOptions(), unsafe).applied:
        yield f"a second run would {remaining[0]}"
    before, after = tokspec.validate(original), tokspec.validate(fixed)
    if before.valid and not after.valid:
        yield f"it now has the error {after.findings[0].rule}"
    for name, (old, new) in readers.items():
        if isinstance(expected := load_directory(old, original), Failure):
            continue
        if isinstance(actual := load_directory(new, fixed), Failure):
            yield f"{name} no longer loads it"
        elif not unsafe:
            search = Search(
                REQUESTS,
                find_output_change,
                max_differences=1,
                max_shrink_attempts=MAX_SHRINK_ATTEMPTS,
            )
            for difference in compare_engines(expected, actual, search).require_complete():
                yield f"{name} gives different token ids or text for {difference.request!a}"


def create_fixed_copy(
    original: Path, copy: Path, unsafe: bool, options: ValidationOptions
) -> FixPlan:
    """Copy the directory `original` to `copy`, apply the fixes there, and return their plan."""
    shutil.copytree(original, copy, copy_function=shutil.copyfile)
    write_fixes(repair := plan_fixes(str(copy), options, unsafe))
    return repair


def report_help_cases(trees: tuple[str, ...]) -> int:
    """Follow the help for each fault case under `trees`, and return the number that fail."""
    directories = sorted(path.parent for tree in trees for path in Path(tree).rglob("case.json"))
    failures = check_cases(directories)
    passed_count = 0
    for directory in directories:
        limitation = read_case_help(directory).limitation
        passed_count += not (limitation or failures[directory.name])
        for line in filter(None, [*failures[directory.name], limitation]):
            click.echo(f"{directory.name}: {line}")
    click.echo(f"{passed_count} of {len(directories)} cases pass both checks")
    return sum(map(bool, failures.values()))


@click.command(help=__doc__)
@click.argument("trees", nargs=-1, required=True, metavar="TREE...")
@click.option("--unsafe-fixes", is_flag=True, help="Also check the unsafe fixes.")
@click.option("--help-cases", is_flag=True, help="Follow the help for the cases of tests/faults.")
def main(trees: tuple[str, ...], unsafe_fixes: bool, help_cases: bool) -> None:
    if help_cases:
        raise SystemExit(report_help_cases(trees) > 0)
    directories = list(expand_targets(trees, recursive=True, whole_folder=False))
    changed = fixes = failures = 0
    with contextlib.ExitStack() as stack:
        readers = {
            name: (
                stack.enter_context(start_session(name)),
                stack.enter_context(start_session(name)),
            )
            for name in READERS
        }
        for directory in directories:
            with tempfile.TemporaryDirectory() as scratch:
                # Neutral names, because transformers 4 guesses a class from words in the path.
                old, new = Path(shutil.copytree(directory, Path(scratch, "a"))), Path(scratch, "b")
                if not (
                    applied := create_fixed_copy(
                        old, new, unsafe_fixes, ValidationOptions()
                    ).applied
                ):
                    continue
                changed, fixes = changed + 1, fixes + len(applied)
                oracles = {name: readers[name] for name in (TOKENIZERS_ORACLE, *TRANSFORMERS)}
                violations = iter_violations(old, new, unsafe_fixes, readers)
                for violation in (*violations, *check_fixes_separately(old, applied, oracles)):
                    failures += 1
                    click.echo(f"{directory}: {violation}, after {applied}")
    click.echo(
        f"{fixes} fixes in {changed} of {len(directories)} directories, {failures} violations"
    )
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
