"""Run vectors through an adapter, for both `tokspec certify` and pytest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from msgspec.structs import replace

from tokspec.certification.grading import (
    Grade,
    Grades,
    apply_control_failures,
    apply_control_grades,
    find_control_failures,
    grade_reply,
)
from tokspec.certification.recording import send_case, to_directory
from tokspec.certification.report import (
    CRASH_OUTCOMES,
    FAILING_OUTCOMES,
    IDS,
    CaseOutcome,
    Implementation,
)
from tokspec.certification.vectors import Case, LoadCase, VectorGroup
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure, HelloResponse
from tokspec.engines.requests import Reply
from tokspec.engines.session import EngineSession
from tokspec.errors import TokspecError
from tokspec.files.targets import Target
from tokspec.formatting import quote_text


@dataclass(frozen=True)
class CaseResult:
    """The grades of one case. `follows` names the oracles whose output a quirk case matched."""

    group: VectorGroup
    case: Case
    grades: Grades
    follows: tuple[str, ...] = ()
    # What a library in this process raised for the case, or on loading its files.
    exception: BaseException | None = field(default=None, compare=False)

    @property
    def id(self) -> str:
        return self.group.get_case_id(self.case)

    @property
    def main_aspect(self) -> str:
        """The table that the case counts in: `ids`, or the capability that its request needs."""
        return next(iter(self.grades))

    def is_claimed_by(self, claims: Implementation) -> bool:
        """Return whether `claims` include the case's layer and the capability of its request.

        A crash on loading counts even for a call that is not offered, so that it must be listed.
        """
        reads = not claims.layers or self.group.layer in claims.layers
        return reads and (self.main_aspect in (IDS, *claims.capabilities) or bool(self.crash))

    @property
    def crash(self) -> Grade | None:
        """The crash or timeout of the case or of its control, if there was one."""
        main = self.grades[self.main_aspect]
        return main if main.outcome in CRASH_OUTCOMES else main.masked

    @property
    def deciding_grade(self) -> Grade:
        """The first failing grade in any aspect, or else the grade of the main aspect."""
        grades = list(self.grades.values())
        return next(
            (aspect_grade for aspect_grade in grades if aspect_grade.outcome in FAILING_OUTCOMES),
            grades[0],
        )

    @property
    def outcome(self) -> CaseOutcome:
        """The overall outcome of the case, which is that of `deciding_grade`."""
        return self.deciding_grade.outcome


def select_groups(
    groups: Sequence[VectorGroup], features: Sequence[str] = (), cases: Sequence[str] = ()
) -> list[VectorGroup]:
    """Return `groups` filtered by the globs `features` and `cases`.

    Raises TokspecError if a glob matches nothing.
    """
    if features:
        selected = _match_globs("feature", features, {group.feature for group in groups})
        groups = [group for group in groups if group.feature in selected]
    if cases:
        selected = _match_globs(
            "case", cases, {g.get_case_id(case) for g in groups for case in g.cases}
        )
        groups = [
            replace(
                group, cases=[case for case in group.cases if group.get_case_id(case) in selected]
            )
            for group in groups
        ]
    return [group for group in groups if group.cases]


def run_group(
    session: EngineSession,
    group: VectorGroup,
    cases: Sequence[Case] | None = None,
    target: Target | None = None,
    engine: Engine | None = None,
) -> list[CaseResult]:
    """Run the whole control of `group`, then grade `cases` (default: all of the group's).

    Preceding cases are sent too, since a cache bug may depend on them. `target` is loaded instead
    of the group's files. With `engine`, which has them loaded, nothing is loaded for the cases.
    """
    hello = session.hello
    cases = group.cases if cases is None else cases
    if not hello.reads_layer(group.layer):
        unread = Failure("unsupported", f"the adapter does not read the layer {group.layer}")
        return [CaseResult(group, c, grade_reply(c, c.expected, unread, hello)) for c in cases]
    control = _ControlRun(session, group, target)
    last = [case.name for case in group.cases].index(cases[-1].name)
    run = _GroupRun(session, group, group.cases[: last + 1], target, engine)
    results = []
    for case in cases:
        grades, follows = _grade_with_quirk(case, run.replies[case.name], hello)
        own_grades, grades = grades, control.apply_to_grades(case, grades)
        if run.load_error and control.load_error and not run.load_error.unsupported_option:
            blocked = Grade("blocked", f"its carrier is refused: {control.load_error.message}")
            grades |= {a: blocked for a in grades if a == IDS or hello.has_capability(a)}
        grades = _attach_crash(grades, own_grades, control.grades.get(case.name, {}))
        follows = follows if _is_passing(grades) else ()
        results.append(CaseResult(group, case, grades, follows, run.get_exception(case)))
    return results


def _attach_crash(grades: Grades, own_grades: Grades, control_grades: Grades) -> Grades:
    """Set `masked` on the main grade if the case or its control crashed and it does not say so."""
    aspect, main = next(iter(grades.items()))
    if main.outcome in CRASH_OUTCOMES:
        return grades
    for prefix, source in (("", own_grades), ("its control: ", control_grades)):
        if (cause := source.get(aspect)) and cause.outcome in CRASH_OUTCOMES:
            masked = Grade(cause.outcome, prefix + cause.reason)
            return grades | {aspect: replace(main, masked=masked)}
    return grades


class _ControlRun:
    """An adapter's grades on a group's control files, in which the feature is disabled."""

    def __init__(self, session: EngineSession, group: VectorGroup, target: Target | None) -> None:
        """Run and grade the control cases of `group` on `session`, if it has any."""
        self.load_error: Failure | None = None
        self.grades: dict[str, Grades] = {}
        if (control := group.get_control()) and control.cases:
            run = _GroupRun(session, control, control.cases, target)
            self.load_error = run.load_error
            for case in control.cases:
                reply = run.replies[case.name]
                self.grades[case.name] = grade_reply(case, case.expected, reply, session.hello)
        core = (case.name for case in group.cases if case.quirk is None)
        self._failures = find_control_failures(
            {n: self.grades[n] for n in core if n in self.grades}
        )

    def apply_to_grades(self, case: Case, grades: Grades) -> Grades:
        """Return the `grades` of `case`, blocked in the aspects in which the control fails."""
        if case.name in self.grades:
            grades = apply_control_grades(case, grades, self.grades[case.name])
        return apply_control_failures(self._failures, grades)


class _GroupRun:
    """The replies to some cases on one set of files."""

    def __init__(
        self,
        session: EngineSession,
        group: VectorGroup,
        cases: Sequence[Case],
        target: Target | None,
        engine: Engine | None = None,
    ) -> None:
        """Store the reply to each of `cases`, from `engine`, `target` or the files of `group`."""
        source = target or to_directory(group.files, group.target_name)
        loaded = engine or session.load_target(source, is_graded=True)
        self.load_error = loaded if isinstance(loaded, Failure) and loaded.kind == "error" else None
        self._load_exception = loaded.exception if isinstance(loaded, Failure) else None
        self.replies = {case.name: self._get_reply(case, loaded) for case in cases}

    def get_exception(self, case: Case) -> BaseException | None:
        """Return what a library in this process raised on loading, or else for `case`."""
        reply = self.replies[case.name]
        return self._load_exception or (reply.exception if isinstance(reply, Failure) else None)

    def _get_reply(self, case: Case, loaded: Engine | Failure) -> Reply:
        """Send `case` to the `loaded` engine, or return a failure that gives the load error."""
        if isinstance(case, LoadCase) or not isinstance(loaded, Failure):
            return send_case(loaded, case)
        if self.load_error:
            return Failure(
                "unsupported", f"refused the files: {loaded.message}", loaded.unsupported_option
            )
        return Failure(loaded.kind, f"on loading: {loaded.message}", loaded.unsupported_option)


def _grade_with_quirk(
    case: Case, reply: Reply, hello: HelloResponse
) -> tuple[Grades, tuple[str, ...]]:
    """Return the grades of `reply` and the oracles that it matches. A quirk may match any."""
    grades = grade_reply(case, case.expected, reply, hello)
    if case.quirk is None:
        return grades, ()
    by_oracle = {name: grade_reply(case, a, reply, hello) for name, a in case.quirk.answers.items()}
    follows = tuple(name for name, aspect_grade in by_oracle.items() if _is_passing(aspect_grade))
    return (by_oracle[follows[0]] if follows and not _is_passing(grades) else grades), follows


def _is_passing(grades: Grades) -> bool:
    """Return whether the main (first) aspect of `grades` passes and no other is wrong."""
    outcomes = [aspect_grade.outcome for aspect_grade in grades.values()]
    return outcomes[0] == "pass" and "wrong" not in outcomes


def _match_globs(noun: str, globs: Iterable[str], names: set[str]) -> set[str]:
    """Return the `names` that match `globs`. Raises TokspecError if a glob matches none."""
    selected: set[str] = set()
    for glob in globs:
        matches = {name for name in names if name == glob or fnmatchcase(name, glob)}
        if not matches:
            similar = sorted(name for name in names if glob.strip("*").lower() in name.lower())
            hint = f" Similar names: {', '.join(similar[:5])}." if similar else ""
            raise TokspecError(f"no {noun} matches {quote_text(glob, None)}.{hint}")
        selected |= matches
    return selected
