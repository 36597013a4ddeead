"""Record a group's expected outputs from its layer's oracles, and classify cases as core or
quirk.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from scripts.record.written_cases.documents import WrittenGroup
from scripts.record.written_cases.group_building import get_round_trip_texts
from scripts.record.written_cases.vocabulary_completion import complete_vocabulary
from tokspec.certification.grading import drop_disputed_tokens, find_disputed_outputs
from tokspec.certification.recording import (
    select_outputs,
    send_case,
    to_directory,
    to_expected_output,
)
from tokspec.certification.vectors import (
    Case,
    DecodeCase,
    ExpectedOutput,
    LoadCase,
    Quirk,
    StreamCase,
    VectorFiles,
    VectorGroup,
)
from tokspec.engines.protocol import ENCODING_FIELDS, Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session import EngineSession
from tokspec.errors import IncompleteCheckError, TokspecError

Oracles = Mapping[str, EngineSession]
OracleOutputs = dict[str, ExpectedOutput]  # by oracle; the first is the expected one
_ALWAYS_GRADED = [
    name
    for name in ExpectedOutput.__struct_fields__
    if name not in ("ids", "error", *ENCODING_FIELDS)
]


def record_group(group: VectorGroup, written: WrittenGroup, oracles: Oracles) -> VectorGroup:
    """Return `group` with expected outputs from the real libraries in `oracles`.

    Raise TokspecError if they contradict what `written`, its YAML definition, declares.
    """
    group = replace(group, cases=_add_round_trip_ids(group, get_round_trip_texts(written), oracles))
    group = replace(group, cases=[_split_prompt(case, written) for case in group.cases])
    oracle_outputs, controls = _query_with_control(group, oracles)
    if completed_group := complete_vocabulary(group, next(iter(oracles.values()))):
        group = (
            completed_group
            if _has_expected_outputs(completed_group, oracles, (oracle_outputs, controls))
            else group
        )
    outputs = [
        *_ALWAYS_GRADED,
        *(written.outputs or _select_informative_outputs(group, oracle_outputs)),
    ]
    cases = [
        _set_expected_output(
            case, written, oracle_outputs[case.name], controls.get(case.name, {}), outputs
        )
        for case in group.cases
    ]
    _check_errors(cases, written)
    if written.twin:
        _check_counterpart(group, cases)
    elif group.control_files:
        _check_control(cases)
    if written.if_oracles_differ and not any(
        case.quirk and case.quirk.reason == written.if_oracles_differ for case in cases
    ):
        raise TokspecError("if_oracles_differ is set, but the oracles agree")
    return replace(group, cases=cases)


def _has_expected_outputs(
    group: VectorGroup,
    oracles: Oracles,
    expected: tuple[dict[str, OracleOutputs], dict[str, OracleOutputs]],
) -> bool:
    """Return whether the oracles give `expected` for `group` and its control."""
    try:
        return _query_with_control(group, oracles) == expected
    except IncompleteCheckError:
        raise
    except TokspecError:  # the oracles reject the files, or a case
        return False


def _add_round_trip_ids(group: VectorGroup, texts: dict[str, str], oracles: Oracles) -> list[Case]:
    """Return the cases of `group`; those named in `texts` get an oracle's ids for that text."""
    if not texts:
        return group.cases
    loaded = (session.load_target(to_directory(group.files)) for session in oracles.values())
    oracle = next((engine for engine in loaded if not isinstance(engine, Failure)), None)
    if oracle is None:
        raise TokspecError("no oracle loads the files")

    def add_ids(case: Case) -> Case:
        if not isinstance(case, DecodeCase | StreamCase) or case.name not in texts:
            return case
        reply = oracle.send_request(Encode(texts[case.name]))
        if isinstance(reply, Failure):
            raise TokspecError(f"{case.name}: its text does not encode: {reply.message}")
        return replace(case, ids=reply.value.ids)

    return [add_ids(case) for case in group.cases]


def _split_prompt(case: Case, written: WrittenGroup) -> Case:
    """Return a streaming `case` with its leading ids moved to `prompt`, and others unchanged."""
    if not isinstance(case, StreamCase):
        return case
    length = written.stream[case.name].prompt
    return replace(case, prompt=case.ids[:length], ids=case.ids[length:])


def _query_with_control(
    group: VectorGroup, oracles: Oracles
) -> tuple[dict[str, OracleOutputs], dict[str, OracleOutputs]]:
    """Return the oracles' outputs by case on the files of `group`, and on its control files."""
    oracle_outputs = _query_oracles(group, group.files, oracles)
    return oracle_outputs, _query_oracles(
        group, group.control_files, oracles
    ) if group.control_files else {}


def _query_oracles(
    group: VectorGroup, files: VectorFiles, oracles: Oracles
) -> dict[str, OracleOutputs]:
    """Return each case's outputs on `files`, by oracle.

    An oracle is omitted if it rejects valid files or does not support the operation.
    """
    must_reject = files is group.files and isinstance(group.cases[-1], LoadCase)
    oracle_outputs: dict[str, OracleOutputs] = {case.name: {} for case in group.cases}
    load_errors = {}
    deciding = oracles if group.layer in ("folder", "chat-template") else list(oracles)[:1]
    for name, oracle in oracles.items():
        loaded = oracle.load_target(to_directory(files))
        if isinstance(loaded, Failure) and not must_reject:
            load_errors[name] = f"{name} does not load them: {loaded.message}"
            continue
        for case in group.cases:
            reply = send_case(loaded, case)
            if (result := to_expected_output(reply, case)) is not None:
                oracle_outputs[case.name][name] = result
            elif isinstance(reply, Failure) and (name in deciding or reply.kind != "unsupported"):
                summary = reply.message.partition("\n")[0]
                raise TokspecError(f"{case.name}: {name}: {reply.kind}: {summary}")
    if all(name in load_errors for name in deciding):
        which = "files" if files is group.files else "control files"
        raise TokspecError(f"{which}: {'; '.join(load_errors.values())}")
    return oracle_outputs


def _get_first_output(oracle_outputs: OracleOutputs) -> ExpectedOutput:
    return next(iter(oracle_outputs.values()))


def _select_informative_outputs(
    group: VectorGroup, oracle_outputs: dict[str, OracleOutputs]
) -> list[str]:
    """Return the output names, except those that have their default value throughout `group`."""
    expected = [_get_first_output(by_oracle) for by_oracle in oracle_outputs.values()]
    is_informative = {
        "offsets": group.layer != "folder",
        "type_ids": any(any(result.type_ids or ()) for result in expected),
        "attention_mask": any(not all(result.attention_mask or ()) for result in expected),
        "overflow": any(result.overflow for result in expected),
    }
    return [
        "ids",
        "tokens",
        *(output for output, is_included in is_informative.items() if is_included),
    ]


def _set_expected_output(
    case: Case,
    written: WrittenGroup,
    oracle_outputs: OracleOutputs,
    controls: OracleOutputs,
    outputs: list[str],
) -> Case:
    """Return `case` with the first oracle's `outputs` as expected, and its control and quirk.

    Raise TokspecError if the oracles disagree and `written` gives no reason.
    """
    oracle_outputs, controls = (
        _filter_graded_outputs(oracle_outputs, outputs),
        _filter_graded_outputs(controls, outputs),
    )
    reason = written.quirks.get(case.name, written.quirk)
    if reason is None and find_disputed_outputs(oracle_outputs):
        reason = written.if_oracles_differ
        if reason is None:
            details = "".join(
                f"\n    {name}: {result!r:.400}" for name, result in oracle_outputs.items()
            )
            raise TokspecError(f"{case.name}: the oracles differ, and no quirk says why:{details}")
    return replace(
        case,
        expected=_get_first_output(oracle_outputs),
        control=_get_first_output(controls)
        if controls and not find_disputed_outputs(controls)
        else None,
        quirk=Quirk(reason=reason, answers=oracle_outputs) if reason else None,
    )


def _filter_graded_outputs(oracle_outputs: OracleOutputs, outputs: list[str]) -> OracleOutputs:
    """Keep only the fields in `outputs`. Drop `tokens` if the oracles differ in token strings
    alone.
    """
    filtered = {name: select_outputs(result, outputs) for name, result in oracle_outputs.items()}
    return drop_disputed_tokens(filtered)


def _check_errors(cases: list[Case], written: WrittenGroup) -> None:
    """Raise unless the `cases` on which the oracles fail are those declared to fail."""
    for case in cases:
        should_fail = isinstance(case, LoadCase) or case.name in written.fails
        oracle_outputs = case.quirk.answers.values() if case.quirk else [case.expected]
        if should_fail and not any(result.error for result in oracle_outputs):
            raise TokspecError(f"{case.name}: it should fail, but no oracle raises")
        if case.expected.error and not should_fail:
            raise TokspecError(f"{case.name}: the oracle raises; list it under fails if it should")


def _check_control(cases: list[Case]) -> None:
    """Raise if no case's output changes on the control files, which lack the tested feature."""
    deciding = [case for case in cases if case.quirk is None] or cases
    if all(case.control in (None, case.expected) for case in deciding):
        raise TokspecError("the control gives the same answers, so the group does not test it")


def _check_counterpart(group: VectorGroup, cases: list[Case]) -> None:
    """Raise unless the group's `twin` files differ from its files but give equal outputs."""
    if group.files == group.control_files:
        raise TokspecError("the twin is the same file")
    if mismatched := [case.name for case in cases if case.control != case.expected]:
        raise TokspecError(f"{mismatched[0]}: the twin gives another answer")
