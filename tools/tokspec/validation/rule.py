"""The types that checks use: rules, diagnostics, fixes and the context."""

import enum
import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from tokspec.comparison.chats import format_chat_json
from tokspec.engines.requests import Chat, Encode, RoundTrip
from tokspec.files.documents import Document
from tokspec.files.edits import Edit
from tokspec.files.targets import Target
from tokspec.formatting import format_count
from tokspec.readers.families import TRANSFORMERS_FAMILY
from tokspec.tokenizer.redundant_files import REDUNDANT_FILES, has_exact_copies

if TYPE_CHECKING:
    from tokspec.files.corpus import Corpus

Counterexample = Encode | RoundTrip | Chat


class Severity(enum.StrEnum):
    """In ascending order."""

    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"


class Verdict(enum.StrEnum):
    """What one reader does with a target. If several apply, the last member wins."""

    OK = "ok"
    UNKNOWN = "unknown"
    DIFFERS = "differs"
    FAILS = "fails"
    REFUSES = "refuses"


class Use(enum.StrEnum):
    """A use of a model. `--use` raises the notes that matter to it to warnings."""

    TRAINING = "training"
    SERVING = "serving"


class Rule(msgspec.Struct, frozen=True):
    """A permanent name and its page, whose first paragraph is a one-sentence summary."""

    name: str
    page: str
    # The minimum severity. Effects on readers can only raise it.
    severity: Severity = Severity.NOTE
    # Takes a diagnostic of this rule and any other: true if the other makes the first redundant.
    is_superseded_by: "Callable[[Diagnostic, Diagnostic], bool] | None" = None
    uses: tuple[Use, ...] = ()  # for which a note of this rule is a warning
    # True if a difference in one release shows that the others may be the wrong ones.
    concerns_all_readers: bool = False

    @property
    def markdown(self) -> str:
        """The rule's documentation page, dedented."""
        first_line, _, body = self.page.partition("\n")
        return f"{first_line}\n{textwrap.dedent(body)}".strip()

    @property
    def summary(self) -> str:
        """The first paragraph of the rule's documentation page, on one line."""
        return " ".join(self.markdown.partition("\n\n")[0].split())


class Fix(msgspec.Struct, frozen=True):
    """Edits that resolve a diagnostic. A safe fix changes no id or decoded text in any reader."""

    description: str
    edits: tuple[Edit, ...]
    safe: bool = False


class Diagnostic(msgspec.Struct, frozen=True):
    """One root cause. `pointer` is its first occurrence, and `count` the number of occurrences."""

    rule: Rule
    file: str
    pointer: str | None
    message: str
    help: str
    effects: Mapping[str, Verdict] = {}  # by reader; `ok` names one whose verdict stays
    counterexample: Counterexample | None = None  # a request that reproduces the problem
    # False for a counterexample that only `--run` replays: `counterexample_text` is then None.
    reports_counterexample: bool = True
    # The token or role that another rule's `is_superseded_by` compares.
    subject: str | None = None
    count: int = 1
    fix: Fix | None = None
    severity: Severity | None = None  # replaces the rule's minimum severity
    uses: tuple[Use, ...] | None = None  # replaces the rule's uses
    at_key: bool = False  # mark the member's key, not its value
    line: int | None = None  # for a file that is not JSON
    offset: int | None = None  # in bytes, for a file that cannot be parsed
    max_severity: Severity | None = None  # caps the severity, whatever the effects
    effect: Verdict | None = None  # for an outcome check; the engine then fills in `effects`
    # The transformers releases that it is about, if not all. For any other it is only a note.
    scope: frozenset[str] = frozenset()

    @property
    def counterexample_text(self) -> str | None:
        """The counterexample as a finding reports it: its first text, or a chat as JSON."""
        if self.counterexample is None or not self.reports_counterexample:
            return None
        if isinstance(self.counterexample, Chat):
            return format_chat_json(self.counterexample)
        return self.counterexample.text

    @property
    def effective_uses(self) -> tuple[Use, ...]:
        """The uses for which this diagnostic is at least a warning."""
        return self.rule.uses if self.uses is None else self.uses

    def has_effect_in_all(self, verdict: Verdict, readers: Iterable[str]) -> bool:
        """Return whether this diagnostic gives `verdict` to every library release in `readers`."""
        return all(self.effects.get(reader) is verdict for reader in readers)


class Unchecked(msgspec.Struct, frozen=True):
    """Something that tokspec cannot evaluate. It gives `readers` the verdict `unknown`."""

    file: str | None
    reason: str
    readers: tuple[str, ...] = ()


class Context:
    """The read-only input of all checks of one target."""

    def __init__(
        self,
        target: Target,
        schema: str | None = None,
        readers: tuple[str, ...] = (),
        texts: "Corpus | None" = None,
        *,
        checks_model: bool = True,
        checks_templates: bool = True,
    ) -> None:
        """Store `target` and the options, and select the transformers releases to predict for."""
        self.checks_model = checks_model
        self.checks_templates = checks_templates
        self.texts = texts  # as named by --texts
        self.target = target
        self.readers = readers  # as named by --reader
        self.schema = schema  # as named by --schema
        # The oracles are always included, because severity depends on the effects on them.
        self.transformers = TRANSFORMERS_FAMILY.select_readers(readers)

    @cached_property
    def documents(self) -> dict[str, Document]:
        """The files to check, without exact copies of tokenizer.json, which would repeat its
        findings.
        """
        skipped = REDUNDANT_FILES if self.schema is None and has_exact_copies(self.target) else ()
        return {
            name: document
            for name, document in self.target.documents.items()
            if name not in skipped
        }


Check = Callable[[Context], Iterable[Diagnostic | Unchecked]]


def is_same_rule_with_effects(diagnostic: Diagnostic, other: Diagnostic) -> bool:
    """Return whether `other` has the same rule as `diagnostic`, and only `other` has `effects`.

    `effects` are a diagnostic's verdicts by library release.
    """
    return other.rule is diagnostic.rule and bool(other.effects) and not diagnostic.effects


def to_encode_request(text: str | None) -> Encode | None:
    """Return an `Encode` request for `text`, or None if the search found no text."""
    return None if text is None else Encode(text)


def format_total(count: int, noun: str) -> str:
    """Return a message suffix such as " (3 tokens in all)", or "" unless `count` exceeds 1."""
    return f" ({format_count(count, noun)} in all)" if count > 1 else ""


def build_reject_effects(*names: str) -> dict[str, Verdict]:
    """Map each library release in `names` to `refuses`: it fails to load the files."""
    return dict.fromkeys(names, Verdict.REFUSES)


def build_fail_effects(*names: str) -> dict[str, Verdict]:
    """Map each library release in `names` to `fails`: it loads the files, but raises on a text."""
    return dict.fromkeys(names, Verdict.FAILS)


def build_differ_effects(*names: str) -> dict[str, Verdict]:
    """Map each library release in `names` to `differs`: it gives different token ids."""
    return dict.fromkeys(names, Verdict.DIFFERS)
