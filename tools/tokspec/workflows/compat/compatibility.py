"""The `compat` workflow: assess libraries, template engines, servers and GGUF conversion."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from tokspec.certification.report import CertificationReport
from tokspec.comparison.template_engines.results import EngineResults, load_engine_results
from tokspec.engines.catalog import find_bundled_adapter, list_template_engine_names
from tokspec.engines.connection import LibraryNotFoundError
from tokspec.engines.engine import IncompleteRequestError
from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.cache import cache_scope
from tokspec.files.opening import open_recognized_target
from tokspec.formatting import truncate_message
from tokspec.progress import track_progress
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import TOKENIZERS, TRANSFORMERS
from tokspec.results import CommandResult
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles
from tokspec.validation.check import validate_target
from tokspec.validation.options import ValidationOptions
from tokspec.validation.results import Evidence, Result
from tokspec.workflows.compat import templates
from tokspec.workflows.compat.assessments import create_assessment, create_incomplete_concern
from tokspec.workflows.compat.gguf import predict_conversion
from tokspec.workflows.compat.prediction import Predictor
from tokspec.workflows.compat.recorded_runs import load_tokenizer_records, load_tokenizer_reports
from tokspec.workflows.compat.report import CompatReport
from tokspec.workflows.compat.servers import assess_servers
from tokspec.workflows.compat.target import CompatTarget
from tokspec.workflows.compat.text import iter_compatibility_lines

_CONVERTERS_NOT_ASSESSED = (
    "converters other than llama.cpp's, whose libraries do not read these files at run time"
)
_VOCABULARY_NOT_ASSESSED = (
    "this vocabulary: predictions come from recorded runs on similar tokenizers"
)


class Compatibility(CompatReport, CommandResult, frozen=True, kw_only=True):
    """The result of `compat`. No verdict is a failure, but a check that did not finish is."""

    def get_error(self) -> str | None:
        causes = [
            *(f"could not run {name}: {cause}" for name, cause in self.not_run.items()),
            *(f"the check of {name} did not finish: {c}" for name, c in self.incomplete.items()),
        ]
        return "\n".join(causes) or None

    def has_failed(self) -> bool:
        return False

    def format_text(self) -> str:
        return "\n".join(iter_compatibility_lines(self))


@cache_scope()
def assess_compatibility(
    target: str, names: Sequence[str] = (), run: bool = False
) -> Compatibility:
    """Assess the libraries and template engines in `names` on `target`, or all if it is empty.

    With `run`, the real implementations are run, and their results replace the predictions.
    """
    reports = {report.implementation.label: report for report in load_tokenizer_reports()}
    libraries, engines = _select_implementations(names, reports, run)
    model_files = ModelFiles(open_recognized_target(target))
    compat_target = CompatTarget(model_files)
    with ThreadPoolExecutor(1) as executor:  # the sandbox renders while this thread validates
        pending_renders = executor.submit(templates.render_samples, *compat_target.render_inputs)
        validation = validate_files(model_files)
    renders, records = pending_renders.result(), load_tokenizer_records()
    predictor = Predictor(compat_target, validation, renders)
    vectors = predictor.file_vectors
    groups = (*vectors.groups, *predictor.config_vectors)
    tested_features = {
        group.feature for group in groups if group.id not in vectors.similar_pipelines
    }
    assessments, incomplete = {}, {}
    for name in filter(reports.__contains__, libraries):
        try:
            assessments[name] = predictor.predict_assessment(reports[name], records)
        except IncompleteRequestError as error:
            incomplete[name] = str(error)
            concern, input_kind = (
                create_incomplete_concern(str(error)),
                predictor.get_input_kind(reports[name]),
            )
            assessments[name] = create_assessment([concern], input_kind, Evidence.PREDICTED)
    if renders.error:
        incomplete["the chat template"] = renders.error
    prediction = Compatibility(
        target=model_files.target.label,
        features=sorted(tested_features.union(vectors.without_vectors)),
        implementations=assessments,
        incomplete=incomplete,
        template_engines={
            engine.label: templates.predict_engine(engine, renders)
            for engine in engines
            if renders.by_source
        },
        servers={} if names else assess_servers(model_files),
        not_assessed=[
            *(f"{feature}, which has no vectors" for feature in vectors.without_vectors if not run),
            _CONVERTERS_NOT_ASSESSED,
            *[_VOCABULARY_NOT_ASSESSED] * (not run),
        ],
        gguf=None if names else predict_conversion(model_files),
    )
    if not run:
        return prediction
    compatibility = _run_libraries(prediction, libraries, compat_target)
    return _run_engines(compatibility, engines, renders, are_named=bool(names))


def validate_files(model_files: ModelFiles) -> Result:
    """Return the findings on which predictions depend. Raises TokspecError if there can be none."""
    readers = (*TOKENIZERS, *TRANSFORMERS)  # with those that are not validated for by default
    options = ValidationOptions(readers, checks_model=False, checks_templates=False)
    validation = validate_target(model_files.target, options)
    if validation.error:
        raise IncompleteCheckError(validation.error)
    if model_files.has_file(TOKENIZER) and model_files.tokenizer is None:
        causes = [finding.message for finding in validation.findings[:1]]
        advice = f"the tokenizer.json of {validation.target} is not valid: run `tokspec validate`"
        raise TokspecError("\n".join([advice, *causes]))
    return validation


def _select_implementations(
    names: Sequence[str], reports: dict[str, CertificationReport], run: bool
) -> tuple[list[str], list[EngineResults]]:
    """Return the libraries and the template engines that `names` select."""
    engines = [r for name in list_template_engine_names() for r in load_engine_results(name)]
    if not names:
        return list(reports), engines
    libraries: list[str] = []
    named_engines: dict[str, EngineResults] = {}
    for name in names:
        if engine_matches := [engine for engine in engines if engine.has_name(name)]:
            named_engines |= {engine.label: engine for engine in engine_matches}
        elif matches := [
            label for label in reports if name in (label, ReaderId.parse(label).library)
        ]:
            libraries += matches
        else:
            libraries.append(_resolve_unrecorded_library(name, run))
    return list(dict.fromkeys(libraries)), list(named_engines.values())


def _resolve_unrecorded_library(name: str, run: bool) -> str:
    """Return the label of the library `name`, which has no recorded results and so needs `run`."""
    bundled = find_bundled_adapter(name)
    if bundled.manifest.reads_gguf:
        raise TokspecError(f"{name} reads GGUF files: see --gguf in `tokspec certify --help`")
    if bundled.manifest.is_template_engine:
        raise TokspecError(f"{name} has no recorded results: use `tokspec certify {name}`")
    if not run:
        raise TokspecError(f"{name} has no recorded results: add --run to test the library")
    return str(ReaderId(bundled.name, bundled.release))


def _run_libraries(
    prediction: Compatibility, libraries: Sequence[str], compat_target: CompatTarget
) -> Compatibility:
    """Replace the prediction for each of `libraries` by a run, unless it cannot start."""
    from tokspec.engines.session_pool import SessionPool
    from tokspec.workflows.compat.library_runner import LibraryRunner

    assessments = dict(prediction.implementations)
    not_run: dict[str, str] = {}
    incomplete: dict[str, str | None] = dict(prediction.incomplete)
    with SessionPool() as pool:
        runner = LibraryRunner(compat_target, pool)
        for name in track_progress(libraries, len(libraries), str):
            try:
                assessments[name], incomplete[name] = runner.run_library(
                    name, assessments.get(name)
                )
            except TokspecError as error:  # `not_run` makes the exit status 2
                not_run[name] = truncate_message(str(error))
    return replace(
        prediction,
        implementations=assessments,
        not_run=not_run,
        incomplete={name: truncate_message(cause) for name, cause in incomplete.items() if cause},
    )


def _run_engines(
    compatibility: Compatibility,
    engines: Sequence[EngineResults],
    renders: templates.SampleRenders,
    are_named: bool,
) -> Compatibility:
    """Replace the prediction for each of `engines` by a run, unless it cannot start.

    An engine that tokspec never installs may be absent, unless `--impl` names it. The installed
    build may also be another than the recorded one, whose prediction then stays.
    """
    if not any(renders.by_source.values()):
        return compatibility
    assessments, not_assessed = dict(compatibility.template_engines), [*compatibility.not_assessed]
    not_run, incomplete = dict(compatibility.not_run), dict(compatibility.incomplete)
    for engine in engines:
        try:
            label, assessment, cause = templates.run_engine(engine, renders)
        except TokspecError as error:
            if isinstance(error, LibraryNotFoundError) and not are_named:
                not_assessed.append(f"the real {engine.package}, which is not installed")
            else:
                not_run[engine.label] = truncate_message(str(error))
            continue
        assessments[label] = assessment
        incomplete |= {label: truncate_message(cause)} if cause else {}
    return replace(
        compatibility,
        template_engines=assessments,
        not_assessed=not_assessed,
        not_run=not_run,
        incomplete=incomplete,
    )
