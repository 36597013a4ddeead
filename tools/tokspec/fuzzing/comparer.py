"""Send the same requests on one generated config to an implementation and to an oracle."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tokspec.certification.grading import Grade, get_main_aspect, grade_reply
from tokspec.certification.recording import (
    is_crash,
    send_case,
    to_case,
    to_directory,
    to_expected_output,
)
from tokspec.certification.report import CRASH_OUTCOMES, FAILING_OUTCOMES
from tokspec.certification.vectors import Case, ExpectedOutput, VectorFiles
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import AnyRequest, Reply
from tokspec.engines.session import EngineSession
from tokspec.fuzzing.oracles import FuzzOracles, serialize_files
from tokspec.fuzzing.probes import FuzzProbe, build_request
from tokspec.fuzzing.schema_strategies import Json

LOAD = "load"
_DEFAULT_TEXT = "a"
_CASE_NAME = "found"
_MAX_LOAD_HISTORY = 200
_MESSAGE_DETAILS = re.compile(r"""["'`\[{/].*|\d+""")


class MismatchSignature(NamedTuple):
    """Identifies a mismatch. Shrinking must preserve it."""

    aspect: str
    outcome: str
    message: str  # the start of the library's error, without numbers or quoted text


class LoadRecord(NamedTuple):
    """Files that the implementation loaded, and the requests sent after that load."""

    files: VectorFiles
    requests: list[tuple[FuzzProbe, Case]]


@dataclass(frozen=True)
class FuzzDifference:
    """A mismatch between the implementation and the oracle, with the inputs that reproduce it."""

    document: Json  # tokenizer.json; empty in the chat-template layer
    side_files: Json  # the other files
    probe: FuzzProbe
    case: Case  # contains the oracle's output
    aspect: str
    grade: Grade
    earlier_requests: tuple[tuple[FuzzProbe, Case], ...] = ()  # sent since the load
    earlier_loads: tuple[LoadRecord, ...] = ()

    @property
    def signature(self) -> MismatchSignature:
        """The aspect, outcome and error prefix, which stay the same during shrinking."""
        is_error = self.grade.actual is None or self.case.expected.error
        message = self.grade.reason.partition("\n")[0] if is_error else ""
        return MismatchSignature(self.aspect, self.grade.outcome, _MESSAGE_DETAILS.sub("", message))


@dataclass
class FuzzComparer:
    """Compares the implementation under test with an oracle on generated tokenizers.

    Its methods raise IncompleteRequestError if an oracle times out or dies unexpectedly.
    """

    implementation: EngineSession
    oracles: FuzzOracles
    compared_count: int = 0
    declined_count: int = 0  # by the implementation
    undefined_count: int = 0  # the oracle gave no output
    oracle_crashes: list[str] = field(default_factory=list)  # the message of each panic or hang
    # Each crash and timeout of the implementation, also while shrinking. The caller drains it.
    crashes: list[FuzzDifference] = field(default_factory=list)
    # The loads in the implementation's process, the current one last.
    history: deque[LoadRecord] = field(default_factory=lambda: deque(maxlen=_MAX_LOAD_HISTORY))

    @property
    def title(self) -> str:
        """The compared libraries, as "IMPLEMENTATION against ORACLE"."""
        return f"{self.implementation.label} against {self.oracles.label}"

    def iter_differences(
        self,
        document: Json,
        side_files: Json,
        probes: Sequence[FuzzProbe],
        *,
        update_counts: bool = False,
    ) -> Iterator[FuzzDifference]:
        """Yield the differences on `probes`. A load error is a difference with the outcome
        `unsupported`.
        """
        files = serialize_files(document, side_files)
        if isinstance(oracle := self.oracles.load_config(document, side_files), Failure):
            self._count_oracle_crash(oracle, update_counts)
            return
        self.history.append(LoadRecord(files, []))
        engine = self.implementation.load_target(to_directory(files), is_graded=True)
        if isinstance(engine, Failure):
            probe = FuzzProbe(_DEFAULT_TEXT) if document else probes[0]
            request = build_request(oracle, document, probe)
            assert request is not None
            expected = to_expected_output(oracle.send_request(request))
            outcome = "unsupported" if engine.kind == "error" else engine.kind
            case, grade = (
                to_case(request, _CASE_NAME, expected or ExpectedOutput()),
                Grade(outcome, engine.message),
            )
            difference = FuzzDifference(document, side_files, probe, case, LOAD, grade)
            self._record_crashes([difference])
            if expected:
                yield difference
            return
        for probe in probes:
            if all(map(self.implementation.hello.has_capability, probe.capabilities)):
                differences = self._compare_probe(
                    oracle, engine, document, side_files, probe, update_counts
                )
                self._record_crashes(differences)
                yield from differences

    def _record_crashes(self, differences: Sequence[FuzzDifference]) -> None:
        """Append the crashes and timeouts among `differences` to `crashes`."""
        self.crashes += [
            difference for difference in differences if difference.grade.outcome in CRASH_OUTCOMES
        ]

    def _count_oracle_crash(self, reply: Reply, update_counts: bool) -> None:
        """Append the message of `reply` to `oracle_crashes` if it crashed and `update_counts`."""
        if update_counts and is_crash(reply):
            self.oracle_crashes.append(reply.message.partition("\n")[0])

    def reproduce(
        self, difference: FuzzDifference, *, new_process: bool = False
    ) -> FuzzDifference | None:
        """Replay `difference` and its earlier requests on a fresh load. Return None if it does not
        recur.
        """
        if new_process:
            self.implementation.restart_process()
            self.history.clear()
        for files, requests in difference.earlier_loads:
            engine = self.implementation.load_target(to_directory(files), is_graded=True)
            for _, case in requests:
                if is_crash(reply := send_case(engine, case)):
                    grade = Grade("timeout" if reply.kind == "timeout" else "crash", reply.message)
                    self.crashes.append(replace(difference, case=case, grade=grade))
        probes = [*(probe for probe, _ in difference.earlier_requests), difference.probe]
        for candidate in self.iter_differences(difference.document, difference.side_files, probes):
            is_last = len(candidate.earlier_requests) == len(difference.earlier_requests)
            if is_last and candidate.signature == difference.signature:
                return replace(candidate, earlier_loads=difference.earlier_loads)
        return None

    def find_quirk(self, difference: FuzzDifference) -> str | None:
        """Return the quirk that allows `difference`, or None. No quirk allows a crash or a
        timeout.
        """
        if difference.grade.outcome != "wrong":
            return None
        return self.oracles.find_quirk(
            difference.document, difference.side_files, difference.case, difference.aspect
        )

    def _compare_probe(
        self,
        oracle: Engine,
        engine: Engine,
        document: Json,
        side_files: Json,
        probe: FuzzProbe,
        update_counts: bool,
    ) -> list[FuzzDifference]:
        """Send `probe` to `oracle` and `engine`, and return a difference per failing aspect.

        If `engine` reports it as unsupported, retry with `special_tokens` off.
        """
        request = build_request(oracle, document, probe)
        if (
            request is None
            or (expected := to_expected_output(oracle.send_request(request))) is None
        ):
            self.undefined_count += update_counts
            if request is not None:
                self._count_oracle_crash(oracle.send_request(request), update_counts)
            return []
        expected = self.oracles.select_graded_outputs(document, expected)
        case: Case = to_case(request, _CASE_NAME, expected)
        graded_request: AnyRequest = request
        reply, hello = engine.send_request(graded_request), self.implementation.hello
        grades = grade_reply(case, case.expected, reply, hello)
        if "tokens" in grades and grades["tokens"].outcome == "wrong":
            case = self.oracles.drop_disputed_tokens(document, case)
            grades = grade_reply(case, case.expected, reply, hello)
        if grades[get_main_aspect(case)].outcome == "unsupported":
            if probe.special_tokens:
                simplified = replace(probe, special_tokens=False)
                return self._compare_probe(
                    oracle, engine, document, side_files, simplified, update_counts
                )
            self.declined_count += update_counts
            return []
        self.compared_count += update_counts
        earlier_requests = tuple(self.history[-1].requests)
        self.history[-1].requests.append((probe, case))
        return [
            FuzzDifference(document, side_files, probe, case, aspect, grade, earlier_requests)
            for aspect, grade in grades.items()
            if grade.outcome in FAILING_OUTCOMES
        ]
