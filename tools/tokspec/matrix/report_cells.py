"""One report's cells: for a feature in ids or a capability, for a profile, and for a quirk."""

import hashlib
import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator

from tokspec.certification.failed_cases import get_failure_fields
from tokspec.certification.report import (
    FAILING_OUTCOMES,
    IDS,
    OWN_MODEL,
    QUIRKS,
    CaseOutcome,
    CertificationReport,
    FailedCase,
    compute_feature_status,
)
from tokspec.certification.report_text import format_outcome_counts
from tokspec.engines.catalog import format_impl_argument, list_adapter_names
from tokspec.formatting import escape_text
from tokspec.matrix.cells import CellLink, FailureView, MatrixCell, OtherFailure
from tokspec.matrix.matrix_outline import TEMPLATES_VIEW, FeatureOutline
from tokspec.matrix.template_shares import ChatSet, get_template_shares, load_template_shares
from tokspec.readers.reader_id import ReaderId

AspectFeature = tuple[str, str]  # an aspect and a feature


class ReportCells:
    """Builds the matrix cells in the column of one implementation's certification report."""

    def __init__(self, report: CertificationReport, outline: FeatureOutline) -> None:
        """Index the failures and non-passing cases of `report` by aspect and feature."""
        self.report = report
        self.tables = report.get_tables()
        self._outline = outline
        self._is_published_suite = report.suite.digest == outline.digest
        self._command_prefix = _format_command_prefix(report)
        self._offered_aspects = [
            aspect for aspect in self.tables if aspect in (IDS, *report.implementation.capabilities)
        ]
        self._failures: dict[AspectFeature, list[FailedCase]] = defaultdict(list)
        for failure in sorted(report.failures, key=lambda failure: len(repr(failure.request))):
            self._failures[failure.aspect, failure.feature].append(failure)
        self._not_passing: dict[AspectFeature, dict[str, CaseOutcome]] = defaultdict(dict)
        for aspect, group_id, outcome, names in self._iter_not_passing():
            cases = (f"{group_id}/{name}" for name in names)
            self._not_passing[aspect, _get_feature(group_id)] |= dict.fromkeys(cases, outcome)

    def build_feature_cell(self, aspect: str, name: str) -> MatrixCell:
        """Return the cell with the status and failures of the feature `name` in `aspect`."""
        if aspect != IDS and aspect not in self.report.implementation.capabilities:
            return MatrixCell("not-offered")
        if (result := self.tables.get(aspect, {}).get(name)) is None:
            return MatrixCell("not-run")
        if name in self.report.unread:
            return MatrixCell("not-read")
        failures, not_passing = self._failures[aspect, name], self._not_passing[aspect, name]
        facts = [("Cases", format_outcome_counts(result.counts))]
        if result.reason and not failures:
            facts.append(("Reason", escape_text(result.reason)))
        if result.gaps:
            facts.append(("Unsupported options", escape_text(", ".join(result.gaps))))
        passed, total = result.counts.get("pass", 0), sum(result.counts.values())
        detailed = {failure.case for failure in failures}
        other_failures = [
            OtherFailure(escape_text(case), outcome, self._is_published_suite)
            for case, outcome in not_passing.items()
            if outcome in FAILING_OUTCOMES and case not in detailed
        ]
        is_conformant = result.status == "conformant"
        selection = () if name == OWN_MODEL else ("--case", f"{name}/*")
        return MatrixCell(
            mark=result.status,
            note=f"{passed}/{total}"
            if result.status == "nonconformant" or 0 < passed < total
            else "",
            facts=facts,
            failures=[self._build_failure_view(failure) for failure in failures],
            other_failures=other_failures,
            command_prefix=self._command_prefix if other_failures else "",
            command="" if passed == total else self._format_command(*selection),
            fails_elsewhere=aspect == IDS and is_conformant and self._fails_in_any_aspect(name),
            lacks_switch=bool(result.gaps),
            result=_compute_digest(result.counts, not_passing) if passed < total else "",
        )

    def build_profile_cell(self, name: str) -> MatrixCell:
        """Return the cell that shows whether the profile `name` is certified, with
        failure links.
        """
        if (profile := self.report.profiles.get(name)) is None:
            return MatrixCell("not-run")
        if profile.unmet and set(profile.unmet) <= set(self.report.unread):
            return MatrixCell("not-read")
        links = list(self._iter_failure_links(name, profile.unmet))
        capabilities = escape_text(", ".join(profile.capabilities)) or "nothing else"
        return MatrixCell(
            mark="certified" if profile.certified else "uncertified",
            note="" if profile.certified else f"{len(profile.unmet)} unmet",
            facts=[("Also certified in", capabilities)] if profile.certified else [],
            links=links,
            command=self._format_command("--profile", name),
            fails_elsewhere=profile.certified and bool(links),
        )

    def build_share_cell(self, chat_set: ChatSet) -> MatrixCell:
        """Return the cell with the share of published templates that are right on `chat_set`."""
        if (share := get_template_shares(self.report).get(chat_set)) is None:
            return MatrixCell("not-run")
        return MatrixCell(
            mark="conformant" if share.correct == share.total else "nonconformant",
            note=share.format_percentage(),
            verdict=f"{share.correct} of {share.total} published templates give the same text as "
            "in transformers, on each of these chats that transformers renders.",
            facts=[("Chats", ", ".join(load_template_shares().chats[chat_set]))],
            links=[
                CellLink(TEMPLATES_VIEW, escape_text(name))
                for name in self.report.profiles
                if self._outline.get_profile_view(name) == TEMPLATES_VIEW
            ],
            result=str(share.correct),
        )

    def build_quirk_cell(self, name: str) -> MatrixCell:
        """Return the cell that shows which oracle, if any, the library matches on quirk `name`."""
        if (quirk := self.report.quirks.get(name)) is None:
            return MatrixCell("not-run")
        total, status = sum(quirk.counts.values()), compute_feature_status(quirk.counts)
        facts = [("Cases", format_outcome_counts(quirk.counts))]
        facts += [
            (f"Matches {escape_text(oracle)}", f"{count} of {total}")
            for oracle, count in Counter(quirk.follows).most_common()
        ]
        result = _compute_digest(quirk.counts, quirk.follows)
        if status != "conformant":
            return MatrixCell(
                "departs" if status == "nonconformant" else status, facts=facts, result=result
            )
        followed = [oracle for oracle, count in quirk.follows.items() if count == total]
        note = escape_text(ReaderId.parse(followed[0]).version) if len(followed) == 1 else ""
        return MatrixCell("follows", note, facts=facts, result=result)

    def _iter_not_passing(self) -> Iterator[tuple[str, str, CaseOutcome, list[str]]]:
        """Yield the aspect, group id, outcome and names of non-passing cases, except quirks."""
        for aspect, groups in self.report.not_passing.items():
            if aspect != QUIRKS and aspect in self._offered_aspects:
                for group_id, by_outcome in groups.items():
                    yield from ((aspect, group_id, *entry) for entry in by_outcome.items())

    def _fails_in_any_aspect(self, feature: str) -> bool:
        results = (self.tables[aspect].get(feature) for aspect in self._offered_aspects)
        return any(result and result.status == "nonconformant" for result in results)

    def _iter_failure_links(self, profile: str, unmet: list[str]) -> Iterator[CellLink]:
        """Yield a link for each `unmet` feature, then for each capability failure in the groups of
        `profile`.
        """
        counts: dict[AspectFeature, Counter[CaseOutcome]] = {
            (self._outline.get_main_aspect(name), name): Counter() for name in unmet
        }
        first_group: dict[AspectFeature, str] = {}
        for aspect, group_id, outcome, names in self._iter_not_passing():
            key = (aspect, _get_feature(group_id))
            is_main = aspect == self._outline.get_main_aspect(key[1])
            is_failure = key in counts if is_main else outcome in FAILING_OUTCOMES
            if is_failure and self._outline.is_required_by(profile, group_id):
                counts.setdefault(key, Counter())[outcome] += len(names)
                first_group.setdefault(key, group_id)
        for key in sorted(
            counts, key=lambda key: ([*self._offered_aspects, key[0]].index(key[0]), key[1])
        ):
            note = format_outcome_counts(counts[key]) or "Not every case was run"
            if group := self._outline.groups.get(first_group.get(key, "")):
                note += f". Tested: {group.description}"
            yield CellLink(escape_text(self._outline.get_view(*key)), escape_text(key[1]), note)

    def _build_failure_view(self, failure: FailedCase) -> FailureView:
        """Return the view of `failure`. Its files are available only if the report is of this
        suite.
        """
        group_id = failure.case.rpartition("/")[0]
        group = group_id if self._is_published_suite and group_id in self._outline.groups else ""
        excluded_fields = {"requirement", "rerun", *(["config"] if group else [])}
        requirement_ids = [] if failure.feature == OWN_MODEL else failure.requirements
        return FailureView(
            case=escape_text(failure.case),
            outcome=failure.outcome,
            facts=[fact for fact in get_failure_fields(failure) if fact[0] not in excluded_fields],
            rerun=escape_text(failure.rerun),
            group=group,
            requirements=[escape_text(name) for name in requirement_ids],
        )

    def _format_command(self, *selection: str) -> str:
        """Return the certify command for `selection`, or "" if there is no command prefix."""
        arguments = escape_text(shlex.join([*selection, "--all-failures"]))
        return self._command_prefix and f"{self._command_prefix} {arguments}"


def _format_command_prefix(report: CertificationReport) -> str:
    """Return `tokspec certify` with the adapter of `report`, or "" if its command is unknown."""
    implementation = report.implementation
    reruns = (failure.rerun.rpartition(" --case ")[0] for failure in report.failures)
    prefix = next(filter(None, reruns), "")
    if not prefix and implementation.name in list_adapter_names() and report.profiles:
        impl = format_impl_argument(implementation.name, implementation.version)
        prefix = shlex.join(["tokspec", "certify", impl])
    return escape_text(prefix)


def _get_feature(group_id: str) -> str:
    return group_id.partition("/")[0]


def _compute_digest(*parts: object) -> str:
    """Return a short hash of `parts`, used to test whether two cells have the same result."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:8]
