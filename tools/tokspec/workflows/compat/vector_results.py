"""Derive concerns about the target from one library's recorded results on the golden vectors."""

import re
from collections.abc import Iterator, Sequence

from tokspec.certification.report import FAILING_OUTCOMES, CertificationReport, FailedCase
from tokspec.certification.vectors import VectorGroup
from tokspec.files.families import TEMPLATE_FILE
from tokspec.formatting import truncate_message
from tokspec.workflows.compat.assessments import CHAT, IDS, Concern, InputKind
from tokspec.workflows.compat.recorded_mismatches import RecordedMismatch, apply_mismatch
from tokspec.workflows.compat.recorded_runs import RunHistory
from tokspec.workflows.compat.target import CompatTarget

_COMPONENT_FEATURE = re.compile(
    r"(?:normalizer|pre_tokenizer|model|post_processor|decoder)\.([A-Z]\w*)"
)
_LOAD_FEATURE_PREFIXES = ("normalizer.", "pre_tokenizer.", "model.", "decoder.", "document.")
_FILE_FORMS = ("tokenizer_json", "vocabulary_files")
_LENGTH_OPTIONS = ("truncation", "padding")


class VectorResults:
    """One library's results on `groups`, the vectors that are relevant to the target."""

    def __init__(self, report: CertificationReport, groups: Sequence[VectorGroup]) -> None:
        self._report = report
        self._groups = groups

    @property
    def unsupported_options(self) -> dict[str, str]:
        """The length options that the library leaves to its caller, each with the reason."""
        return {
            limit: reason
            for limit in _LENGTH_OPTIONS
            if (reason := self.get_unsupported_reason(limit))
        }

    def get_unsupported_reason(self, feature: str) -> str | None:
        """Return the library's reason if it ran no case of `feature`, or else None."""
        result = self._report.features.get(feature)
        is_unsupported = result and result.counts.keys() <= {"unsupported", "blocked"}
        return result.reason if result and is_unsupported else None

    def is_form_unsupported(self, form: str) -> bool:
        """Return whether the library cannot read the file form `form`.

        The form must be the cause: the adapter names it, or the library loads the other form.
        """
        is_named = any(form in result.gaps for result in self._report.features.values())
        loads_other = not all(self.get_unsupported_reason(f"files.{name}") for name in _FILE_FORMS)
        return (is_named or loads_other) and bool(self.get_unsupported_reason(f"files.{form}"))

    def find_load_failure(self, history: RunHistory) -> Concern | None:
        """Return a concern for a component that never loaded and that the load error names."""
        for group in self._groups:
            component = _COMPONENT_FEATURE.fullmatch(group.feature)
            if not component or group.feature in history.loaded_features:
                continue
            reason = self.get_unsupported_reason(group.feature) or ""
            pattern = (
                f"{component[1]}|[Mm]odel" if group.feature.startswith("model.") else component[1]
            )
            if re.search(rf"\b({pattern})\b", reason):
                case = group.get_case_id(group.cases[0])
                return Concern(kind="refused", subject=group.feature, reason=reason, case=case)
        return None

    def find_load_risk(self, history: RunHistory) -> Concern | None:
        """Return a concern for a feature that the library never loaded, for any reason."""
        loaded_features = history.loaded_features
        for group in self._groups:
            reason = self.get_unsupported_reason(group.feature)
            if (
                reason
                and group.feature not in loaded_features
                and group.feature.startswith(_LOAD_FEATURE_PREFIXES)
            ):
                reason = f"may fail to load this feature: {truncate_message(reason, 120)}"
                case = group.get_case_id(group.cases[0])
                return Concern(kind="untested", subject=group.feature, reason=reason, case=case)
        return None

    def iter_concerns(
        self, target: CompatTarget, input_kind: InputKind, excluded_groups: set[str]
    ) -> Iterator[Concern]:
        """Yield the failed cases that also apply to `target`, except those of `excluded_groups`."""
        groups = {group.id for group in self._groups if group.layer != "folder"} - excluded_groups
        added = {token.content for token in target.model_files.file_tokens}
        for failure in self._report.failures:
            if failure.case.rpartition("/")[0] in groups and (
                mismatch := _convert_to_mismatch(failure)
            ):
                # This mismatch depends on the vector's added tokens, so the target needs them.
                if failure.feature.startswith("added_tokens") and added.isdisjoint(
                    mismatch.expected
                ):
                    continue
                concern = apply_mismatch(
                    mismatch, target, input_kind, failure.feature, failure.case
                )
                yield from filter(None, [concern])

    def find_id_risk(self, *, loads: bool) -> Concern | None:
        """Return a concern for the first vector whose ids the library did not pass.

        If it `loads` the target, only wrong outputs count, and unsupported cases do not.
        """
        for group in self._groups:
            not_passing = self._report.not_passing.get(IDS, {}).get(group.id, {})
            result = self._report.features.get(group.feature)
            if not not_passing or (result and result.status == "conformant"):
                continue
            outcome, names = min(
                not_passing.items(), key=lambda entry: entry[0] not in FAILING_OUTCOMES
            )
            reason = (
                "fails test vectors of this feature. "
                "No failing input is known for this tokenizer; use `--run`"
            )
            if outcome not in FAILING_OUTCOMES and loads:
                continue
            if outcome not in FAILING_OUTCOMES:
                detail = result.reason if result and result.status != "nonconformant" else None
                cause = truncate_message(detail or "the library reports it as unsupported", 120)
                reason = f"this feature could not be tested: {cause}"
            case = f"{group.id}/{names[0]}"
            return Concern(kind="untested", subject=group.feature, reason=reason, case=case)
        return None

    def ignores_template_files(self) -> bool:
        """Return whether the library renders the config's templates but none from a file."""
        sources = [group for group in self._groups if group.feature == "chat_template.source"]
        not_passing = self._report.not_passing.get(CHAT, {})
        return any(
            g.id not in not_passing and TEMPLATE_FILE not in g.files for g in sources
        ) and any(
            TEMPLATE_FILE in g.files and len(self._get_failed_chats(g)) == len(g.cases)
            for g in sources
        )

    def find_chat_risk(self) -> Concern | None:
        """Return a concern for the first relevant chat template vector that the library fails."""
        for group in self._groups:
            if names := self._get_failed_chats(group):
                return Concern(
                    kind="untested",
                    aspect=CHAT,
                    subject=group.feature,
                    reason="fails test vectors of this feature; use `--run` to test this template",
                    case=f"{group.id}/{names[0]}",
                )
        return None

    def _get_failed_chats(self, group: VectorGroup) -> list[str]:
        """Return the names of the cases in `group` whose chat rendering the library fails."""
        not_passing = self._report.not_passing.get(CHAT, {}).get(group.id, {})
        return [name for outcome in FAILING_OUTCOMES for name in not_passing.get(outcome, ())]


def _convert_to_mismatch(failure: FailedCase) -> RecordedMismatch | None:
    """Return `failure` as a mismatch, or None unless it has wrong ids for a single text."""
    expected, actual = failure.expected_tokens, failure.actual_tokens
    is_simple = not any(failure.request.get(option) for option in ("truncate", "pad", "pair"))
    if failure.aspect != IDS or failure.request.get("op") != "encode" or not is_simple:
        return None
    if expected is None or actual is None:
        return None
    return RecordedMismatch(
        aspect=IDS,
        input=failure.request,
        expected=[*map(str, expected)],
        actual=[*map(str, actual)],
    )
