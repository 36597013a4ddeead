"""Record the oracles' outputs on a generated config as a vector group."""

from msgspec import structs

from tokspec.certification.grading import get_main_aspect
from tokspec.certification.recording import to_case, to_expected_output
from tokspec.certification.vectors import Case, Quirk, VectorGroup
from tokspec.engines.protocol import ENCODING_FIELDS, Failure
from tokspec.fuzzing.oracles import FuzzOracles, serialize_files
from tokspec.fuzzing.probes import build_probes, build_request
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.schema_strategies import Json

# A generated config has many features, so no one of them names its group.
_FEATURE = "generated"


def record_sample(sample: Sample, name: str, oracles: FuzzOracles) -> VectorGroup | None:
    """Return the group `name`, with the requests that `fuzz run` sends to `sample`.

    A request on which the oracle panics is omitted. Return None if no request has an output.
    """
    document, side_files = sample.split_files()
    oracle = oracles.load_config(document, side_files)
    if isinstance(oracle, Failure):
        return None
    cases = []
    for index, probe in enumerate(build_probes(sample)):
        request = build_request(oracle, document, probe)
        if request and (output := to_expected_output(oracle.send_request(request))):
            expected = oracles.select_graded_outputs(document, output)
            case = to_case(request, f"{request.op}-{index}", expected)
            cases.append(_apply_quirks(case, document, side_files, oracles))
    if not cases:
        return None
    return VectorGroup(
        feature=_FEATURE,
        name=name,
        layer=oracles.layer,
        description=f"A generated config, with the outputs of {oracles.label}.",
        requirements=[],
        files=serialize_files(document, side_files),
        cases=cases,
    )


def _apply_quirks(case: Case, document: Json, side_files: Json, oracles: FuzzOracles) -> Case:
    """Return `case` as a quirk if its main output is not required, or else without the secondary
    outputs that are not.
    """
    case = oracles.drop_disputed_tokens(document, case)
    if reason := oracles.find_quirk(document, side_files, case, get_main_aspect(case)):
        quirk = Quirk(reason=reason, answers={oracles.first.label: case.expected})
        return structs.replace(case, quirk=quirk)
    ungraded = {
        output: None
        for output in ENCODING_FIELDS
        if getattr(case.expected, output) and oracles.find_quirk(document, side_files, case, output)
    }
    return structs.replace(case, expected=structs.replace(case.expected, **ungraded))
