"""Find the cause of a change from the findings of `validate`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.request_generator import has_null_value
from tokspec.engines.protocol import DescribeResponse
from tokspec.engines.requests import AnyRequest, Chat
from tokspec.engines.session import LoadOptions
from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.opening import open_target
from tokspec.formatting import escape_text
from tokspec.readers.registry import RECORDED, RECORDED_TRANSFORMERS
from tokspec.readers.transformers import predict_outcome
from tokspec.readers.transformers.outcome import CLEAN_UP
from tokspec.readers.transformers.releases import load_release
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.validation.check import check_target
from tokspec.validation.fixes import plan_fixes
from tokspec.validation.options import ValidationOptions
from tokspec.validation.results import Finding
from tokspec.validation.rule import Severity, Verdict
from tokspec.validation.rules.directory.trial_fixes import SIDE_EFFECTS_PREFIX
from tokspec.workflows.upgrade.candidate import RepairCandidate
from tokspec.workflows.upgrade.changes import ObservedChange
from tokspec.workflows.upgrade.explicit_settings import differs_by_clean_up
from tokspec.workflows.upgrade.report import LOADING, BehaviorChange

# These rules keep the verdict `ok`, so their effects do not identify the aspect.
_RULES_BY_ASPECT = {
    Aspect.ROLES: ("role-files-disagree", "class-adds-token", "added-tokens-file-unread"),
    Aspect.LENGTHS: ("padding-files-disagree",),
    Aspect.CHAT: ("template-shadowed", "template-raises", "template-underscored-attribute"),
}
_MAJOR_VERSIONS_RULE = "major-versions-differ"
CLEAN_UP_RULE = "cleanup-spaces-on-bpe"
_SETTING_BY_SUBJECT = {
    "names": "model_input_names",
    "padding": "padding_side",
    "truncation": "truncation_side",
}


class CauseFinder:
    """Explains why the model `label` behaves differently in the releases `old` and `new`."""

    def __init__(
        self, label: str, old: str, new: Sequence[str], options: LoadOptions | None = None
    ) -> None:
        self._label, self._old, self._options = label, old, options
        self._readers = tuple(dict.fromkeys(name for name in (old, *new) if name in RECORDED))

    @cached_property
    def findings(self) -> list[Finding]:
        """The findings of `validate` on the model, for the releases that are compared."""
        result = check_target(self._label, ValidationOptions(self._readers, checks_model=False))
        if result.error:  # a missing finding could hide that the ids are random
            raise IncompleteCheckError(result.error)
        return result.findings

    def find_cause(
        self,
        change: ObservedChange,
        reader: str,
        old: DescribeResponse | None,
        new: DescribeResponse | None,
    ) -> tuple[str | None, str | None]:
        """Return the rule and the description that explain `change` in `reader`, or Nones."""
        if not change.follows and (cause := _find_chat_cause(change.request, self._old, reader)):
            return None, cause
        if finding := next(self._iter_explaining_findings(change, reader), None):
            return finding.rule, finding.message
        if old is None or new is None:
            return None, None
        if change.aspect is Aspect.DECODING:
            rule, cause = _find_clean_up_cause(change, old, new)
            return rule, cause or self._find_decoder_cause(reader, old, new)
        key = _SETTING_BY_SUBJECT.get(change.subject, change.subject)
        if change.aspect is not Aspect.ROLES and getattr(old, key, 0) != getattr(new, key, 0):
            return None, escape_text(
                f"{key} has a different default: {_describe_classes(old, new)}"
            )
        return None, None

    def has_harmful_clean_up(self, changes: Iterable[BehaviorChange]) -> bool:
        """Return whether one of `changes` is due to a clean-up that `validate` says to turn off."""
        return (
            any(change.rule == CLEAN_UP_RULE for change in changes)
            and not (self._options and CLEAN_UP in self._options.arguments)
            and any(finding.rule == CLEAN_UP_RULE for finding in self.findings)
        )

    def apply_load_fixes(self, candidate: RepairCandidate) -> RepairCandidate:
        """Return `candidate` with the fixes of `validate` for every load error."""
        rules = frozenset(f.rule for f in self.findings if Verdict.REFUSES in f.effects.values())
        if not rules:
            return candidate
        try:
            repair = plan_fixes(
                self._label,
                ValidationOptions(self._readers, select=rules, checks_model=False),
                unsafe=True,
            )
        except IncompleteCheckError:
            raise
        except TokspecError:  # the fixes do not converge, and other candidates may still work
            return candidate
        # The repair goes on to undo the side effects of a fix.
        fixes = (fix.partition(": ")[2].partition(SIDE_EFFECTS_PREFIX)[0] for fix in repair.applied)
        description = "; ".join(fixes)
        for change in repair.changes:
            candidate = candidate.with_file(change.path.name, change.new, description)
        return candidate

    def _find_decoder_cause(
        self, reader: str, old: DescribeResponse, new: DescribeResponse
    ) -> str | None:
        """Return a message if the old release and `reader` build different decoders, or None."""
        if self._options or not {self._old, reader} <= {*RECORDED_TRANSFORMERS}:
            return None
        model_files = ModelFiles(open_target(self._label))
        before, after = (
            predict_outcome(model_files, name).tokenizer for name in (self._old, reader)
        )
        if before is None or after is None or before.decoder == after.decoder:
            return None
        return escape_text(f"the releases use different decoders: {_describe_classes(old, new)}")

    def _iter_explaining_findings(self, change: ObservedChange, reader: str) -> Iterator[Finding]:
        """Yield the findings that explain `change`: none that affects both releases equally."""
        if self._options:
            return  # the findings are about AutoTokenizer with no arguments
        sides = {self._old, reader}
        one_sided = [f for f in self.findings if len(sides & {*f.readers}) == 1]
        if change.subject == LOADING or (
            change.is_failure and not isinstance(change.request, Chat)
        ):
            effect = Verdict.REFUSES if change.subject == LOADING else Verdict.FAILS
            yield from (f for f in self.findings if f.effects.get(reader) is effect)
        elif Aspect.IDS in (change.aspect, change.follows) or change.aspect is Aspect.PAIRS:
            differing = [f for f in one_sided if Verdict.DIFFERS in map(f.effects.get, sides)]
            yield from sorted(differing, key=lambda f: f.severity is Severity.NOTE)
            if len({name.partition(".")[0] for name in sides}) > 1:
                yield from (f for f in self.findings if f.rule == _MAJOR_VERSIONS_RULE)
        else:
            yield from (f for f in one_sided if f.rule in _RULES_BY_ASPECT.get(change.aspect, ()))


def _describe_classes(old: DescribeResponse, new: DescribeResponse) -> str:
    return f"the class is {old.class_name} in the old release, and {new.class_name} in the new"


def _find_chat_cause(chat: AnyRequest, *readers: str) -> str | None:
    """Return a message if `chat` has null values that exactly one of `readers` drops, or None."""
    if not isinstance(chat, Chat) or not {*readers} <= {*RECORDED_TRANSFORMERS}:
        return None
    dropping = [name for name in readers if load_release(name).traits.templates_get_no_null_values]
    if len(dropping) == 1 and has_null_value(chat.messages):
        return (
            f"{dropping[0]} drops a message's null values: the template never sees them. "
            'No file edit can change this, so send "" instead of null'
        )
    return None


def _find_clean_up_cause(
    change: ObservedChange, old: DescribeResponse, new: DescribeResponse
) -> tuple[str | None, str | None]:
    """Return a rule id and a message if `clean_up_tokenization_spaces` explains `change`."""
    is_set = [bool(settings.clean_up_tokenization_spaces) for settings in (old, new)]
    if not any(is_set) or not differs_by_clean_up(str(change.old), str(change.new)):
        return None, None
    if all(is_set):
        return CLEAN_UP_RULE, f"only one of the releases applies {CLEAN_UP} for BPE"
    return "cleanup-spaces-unset", f"{CLEAN_UP} has a different default"
