"""Store one difference for each root cause: a vector file, and a directory that can be filed."""

import contextlib
import hashlib
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from tokspec.certification.recording import select_outputs
from tokspec.certification.vectors import (
    FINDING_VECTORS,
    Case,
    ExpectedOutput,
    Layer,
    VectorGroup,
    write_vectors,
)
from tokspec.engines.session import write_files
from tokspec.fuzzing.comparer import FuzzDifference
from tokspec.fuzzing.feature_names import find_requirements, to_features
from tokspec.fuzzing.finding_report import build_finding_files
from tokspec.fuzzing.oracles import MAIN_OUTPUTS, serialize_files
from tokspec.fuzzing.probes import FuzzProbe
from tokspec.fuzzing.root_causes import RootCause

# The requirement that defines each secondary output, or else a kind of failure.
_GENERAL_REQUIREMENTS = {
    "offsets": "offsets-alignment",
    "word_ids": "word-ids",
    "special_tokens_mask": "special-tokens-mask",
    "overflow": "truncation-overflow",
    "pairs": "pipeline-pairs",
    "state.earlier_requests": "pipeline-no-memory",
    "state.earlier_loads": "pipeline-no-memory",
}


@dataclass(frozen=True)
class SavedFinding:
    cause: RootCause
    difference: FuzzDifference
    path: Path  # of the vector file
    quirk: str | None

    @property
    def directory(self) -> Path:
        return self.path.with_suffix("")


@dataclass
class FindingStore:
    """The findings of one run, each saved in `directory` as NAME.json and NAME/."""

    directory: Path
    layer: Layer
    origin: str  # the compared engines and the seed
    adapter_arguments: Sequence[str] = ()  # of `tokspec certify`, for the implementation
    timeout: float | None = None  # of the implementation's requests
    by_cause: dict[RootCause, SavedFinding] = field(default_factory=dict)
    _created_paths: list[Path] = field(default_factory=list)  # a directory precedes its contents

    def format_replay_command(self, vectors: Path, causes: Iterable[RootCause]) -> str:
        """Return the command line that replays `vectors`, which has the findings of `causes`."""
        arguments = [*self.adapter_arguments]
        if self.timeout and any(cause.signature.outcome == "timeout" for cause in causes):
            arguments += ["--timeout", f"{self.timeout:g}"]
        return shlex.join(["tokspec", "certify", *arguments, "--vectors", str(vectors)])

    def format_title(self, cause: RootCause) -> str:
        """Return the title of a finding, such as "wrong in ids: added_tokens.lstrip"."""
        features = " + ".join(to_features(cause.trait_names, self.layer))
        return f"{cause.signature.outcome} in {cause.signature.aspect}: {features}"

    def discard(self) -> None:
        """Delete the files and directories that this run created."""
        self.by_cause.clear()
        while self._created_paths:
            if (path := self._created_paths.pop()).is_dir():
                with contextlib.suppress(OSError):  # another program has written to it
                    path.rmdir()
            else:
                path.unlink(missing_ok=True)

    def covers(self, cause: RootCause) -> bool:
        """Return whether a saved finding is the same bug as `cause`, or a more general one."""
        return any(saved_cause.subsumes(cause) for saved_cause in self.by_cause)

    def add(self, difference: FuzzDifference, quirk: str | None) -> None:
        """Save `difference`, and delete the findings that it subsumes."""
        cause, groups = RootCause.from_difference(difference), self._build_groups(difference, quirk)
        finding = SavedFinding(cause, difference, self._write_vector_file(groups), quirk)
        command = self.format_replay_command(finding.directory, [cause])
        files = build_finding_files(
            difference, groups[-1], self.format_title(cause), self.origin, command
        )
        files[FINDING_VECTORS] = finding.path.read_text(encoding="ascii")
        for name in files:
            self._record_creation(finding.directory / name)
        write_files(finding.directory, files)
        for narrower in list(filter(cause.subsumes, self.by_cause)):
            if (subsumed := self.by_cause.pop(narrower)).path != finding.path:
                subsumed.path.unlink(missing_ok=True)
                shutil.rmtree(subsumed.directory, ignore_errors=True)
        self.by_cause[cause] = finding

    @contextlib.contextmanager
    def save_draft(self, difference: FuzzDifference | None) -> Iterator[None]:
        """Keep `difference` on disk as a draft for the duration of the context."""
        path = difference and self._write_vector_file(self._build_groups(difference), "draft-")
        try:
            yield
        finally:
            if path:
                path.unlink(missing_ok=True)

    def _build_groups(
        self, difference: FuzzDifference, quirk: str | None = None
    ) -> list[VectorGroup]:
        """Return the vector group of `difference`, preceded by those of its earlier loads."""
        cause = RootCause.from_difference(difference)
        features = to_features(cause.trait_names, self.layer)
        requirements = [
            quirk,
            *(name for feature in features for name in find_requirements(feature, self.layer)),
            *map(_GENERAL_REQUIREMENTS.get, (difference.aspect, *cause.trait_names)),
        ]
        files = serialize_files(difference.document, difference.side_files)
        outputs = {*MAIN_OUTPUTS, difference.aspect} & set(ExpectedOutput.__struct_fields__)
        case = structs.replace(
            difference.case, expected=select_outputs(difference.case.expected, outputs)
        )
        cases = [*_build_earlier_cases(difference.earlier_requests), case]
        digest = hashlib.sha256(f"{files}{cases}".encode()).hexdigest()[:8]
        group = VectorGroup(
            feature=features[0],
            name=f"fuzz-{digest}",
            layer=self.layer,
            description=f"A difference in {difference.aspect}: {self.origin}.",
            requirements=list(dict.fromkeys(filter(None, requirements))),
            files=files,
            cases=cases,
        )
        earlier_groups = [
            structs.replace(
                group,
                name=f"{group.name}-earlier-{number}",
                description=f"The same process must run this before {group.name}.",
                files=load.files,
                cases=_build_earlier_cases(load.requests),
            )
            for number, load in enumerate(difference.earlier_loads, start=1)
        ]
        return [*earlier_groups, group]

    def _write_vector_file(self, groups: list[VectorGroup], prefix: str = "") -> Path:
        """Write `groups` to a file that is named by the feature and the digest of the last."""
        name = groups[-1].name.replace("fuzz", groups[-1].feature)
        path = self.directory / f"{prefix}{name}.json"
        self._record_creation(path)
        write_vectors(path, groups)
        return path

    def _record_creation(self, path: Path) -> None:
        """Record `path` and its parents for `discard`, except those that already exist."""
        self._created_paths += [p for p in (*reversed(path.parents), path) if not p.exists()]


def _build_earlier_cases(requests: Iterable[tuple[FuzzProbe, Case]]) -> list[Case]:
    """Return `requests` as cases named earlier-N that expect only token ids or text."""
    return [
        structs.replace(
            case, name=f"earlier-{n}", expected=select_outputs(case.expected, MAIN_OUTPUTS)
        )
        for n, (_, case) in enumerate(requests, start=1)
    ]
