"""Find the first case that denies a running adapter a certificate."""

from collections.abc import Collection, Iterable

from tokspec.certification.grading import PASS
from tokspec.certification.profiles import find_profile
from tokspec.certification.report import IDS
from tokspec.certification.runner import CaseResult, run_group
from tokspec.certification.vectors import VectorGroup
from tokspec.engines.session import EngineSession


def find_first_failure(
    session: EngineSession,
    profile: str,
    groups: Iterable[VectorGroup],
    likely: Collection[str] = (),
) -> CaseResult | None:
    """Return the first non-quirk case of `profile` on which `session` fails the ids, or None.

    For speed, the `likely` features run first and the large groups last.
    """
    needed = list(filter(find_profile(profile).requires_group, groups))
    needed.sort(key=lambda group: (group.feature not in likely, group.feature.startswith("scale.")))
    results = (result for group in needed for result in run_group(session, group))
    return next((r for r in results if not r.case.quirk and r.grades.get(IDS, PASS) != PASS), None)
