"""Predict which libraries handle a tokenizer, from their recorded results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from tokspec.certification.report import CertificationReport
from tokspec.certification.vectors import VectorGroup
from tokspec.engines.catalog import REFERENCE
from tokspec.engines.protocol import Ok
from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.readers.registry import TOKENIZERS_ORACLE, TRANSFORMERS
from tokspec.tokenizer import get_parse_result
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG
from tokspec.validation.results import Evidence, Finding, Result
from tokspec.validation.rule import Verdict
from tokspec.workflows.compat.assessments import (
    ASPECTS,
    CHAT,
    IDS,
    Assessment,
    Concern,
    InputKind,
    create_assessment,
    serialize_request,
)
from tokspec.workflows.compat.fingerprints import TokenizerFingerprint, compute_fingerprint
from tokspec.workflows.compat.recorded_runs import RunHistory, TokenizerRecord
from tokspec.workflows.compat.relevant_vectors import (
    RelevantVectors,
    select_config_vectors,
    select_file_vectors,
)
from tokspec.workflows.compat.target import CompatTarget
from tokspec.workflows.compat.templates import (
    SampleRenders,
    find_embedded_engine,
    predict_engine,
)
from tokspec.workflows.compat.vector_results import VectorResults

_MAX_CONCERNS_PER_ASPECT = 6
_MAX_TRUNCATION_LENGTH = 20_000
_SAMPLE_WORD = "Hello"
_MISSING_BYTES_RULE = "byte-alphabet-gap"


class Predictor:
    """Predicts assessments. `validation` is the result of `validate`, for the readers it models."""

    def __init__(self, target: CompatTarget, validation: Result, renders: SampleRenders) -> None:
        self._renders = renders
        self._target = target
        self._validation = validation
        self._fingerprints: dict[InputKind, TokenizerFingerprint | None] = {}

    @cached_property
    def file_vectors(self) -> RelevantVectors:
        """The test vectors for the features that the target's tokenizer.json uses."""
        return select_file_vectors(self._target.model_files)

    @cached_property
    def config_vectors(self) -> list[VectorGroup]:
        """The test vectors for the target's config keys, tokenizer class and chat templates."""
        return select_config_vectors(self._target.model_files)

    def get_input_kind(self, report: CertificationReport) -> InputKind:
        """Return whether the library of `report` reads the directory or only tokenizer.json."""
        layers = report.implementation.layers
        return self._target.select_input_kind("folder" in layers, self._target.file_layer in layers)

    def predict_assessment(
        self, report: CertificationReport, records: Sequence[TokenizerRecord]
    ) -> Assessment:
        """Predict the assessment of the library of `report`.

        Raises IncompleteRequestError if the reference exceeds its limits on the target.
        """
        input_kind = self.get_input_kind(report)
        input_concern = self._target.check_input_kind(input_kind)
        concerns = (
            [input_concern]
            if input_concern
            else list(self._iter_concerns(report, input_kind, records))
        )
        if load_failures := [c for c in concerns if c.kind == "refused"]:
            concerns = load_failures
        return create_assessment(_deduplicate_concerns(concerns), input_kind, Evidence.PREDICTED)

    def _iter_concerns(
        self, report: CertificationReport, input_kind: InputKind, records: Sequence[TokenizerRecord]
    ) -> Iterator[Concern]:
        """Yield the predicted load errors, wrong outputs and risks for the library of `report`."""
        name, target = report.implementation.label, self._target
        groups = self.file_vectors.groups * (target.file_layer in report.implementation.layers)
        results = VectorResults(report, [*groups, *self.config_vectors * (input_kind == "folder")])
        if input_kind not in self._fingerprints:
            self._fingerprints[input_kind] = compute_fingerprint(target, input_kind)
        fingerprint = self._fingerprints[input_kind]
        history = RunHistory(records, name, input_kind, fingerprint) if fingerprint else None
        if name in self._validation.readers:
            yield from _iter_reader_concerns(self._validation, name)
            if history and input_kind == "folder":
                # An oracle passes every vector, and runs with another class do not apply.
                yield from self._iter_output_concerns(
                    history.restrict_to_same_steps(), VectorResults(report, []), input_kind, None
                )
            elif history:
                yield from self._iter_output_concerns(
                    history, results, input_kind, results.find_id_risk(loads=True)
                )
            return
        if input_kind == "folder":
            yield from self._iter_missing_file_concerns(results)
            yield from self._iter_chat_concerns(report, results)
        yield from self._iter_regex_concerns()
        if report.implementation.name != REFERENCE:
            yield from _iter_file_concerns(self._validation)
        if history is None:
            reason = "tokspec cannot predict results for this vocabulary file format"
            yield Concern(kind="untested", subject="files", reason=reason)
        elif load_failure := history.find_load_failure() or results.find_load_failure(history):
            yield load_failure
        elif not history.has_loaded_equivalent and (
            risk := results.find_load_risk(history) or history.find_load_risk()
        ):
            yield risk
        else:
            risk = results.find_id_risk(loads=False) or (
                None if groups else self._create_untested_concern(input_kind)
            )
            yield from self._iter_output_concerns(history, results, input_kind, risk)

    def _iter_output_concerns(
        self,
        history: RunHistory,
        results: VectorResults,
        input_kind: InputKind,
        risk: Concern | None,
    ) -> Iterator[Concern]:
        """Yield the recorded mismatches that apply to the target, or a risk if none is in ids."""
        concerns = list(history.iter_concerns(self._target))
        concerns += results.iter_concerns(
            self._target, input_kind, self.file_vectors.with_extra_steps
        )
        if input_kind == "tokenizer.json":
            concerns += _iter_option_concerns(
                self._target, history.unsupported_options | results.unsupported_options
            )
        yield from concerns
        if not history.confirms_ids() and all(c.aspect != IDS for c in concerns):
            yield from filter(None, [history.find_id_risk() or risk])

    def _create_untested_concern(self, input_kind: InputKind) -> Concern:
        """Return the concern that no recorded run covers the target's class or format version."""
        if input_kind == "folder":
            reason = "has no recorded run on a directory with this tokenizer class and these files"
            return Concern(kind="untested", subject="files", reason=reason)
        version = self._target.file_layer.partition("-")[2]
        reason = f"has no recorded run on {TOKENIZER} version {version}"
        return Concern(kind="untested", subject="version", reason=reason)

    def _iter_missing_file_concerns(self, results: VectorResults) -> Iterator[Concern]:
        """Yield a concern if the target lacks the only file form that the library reads."""
        target = self._target
        has_file = target.model_files.has_file(TOKENIZER)
        if (
            has_file
            and not target.vocabulary_files
            and results.is_form_unsupported("tokenizer_json")
        ):
            reason = f"does not read {TOKENIZER}, and the directory has no other vocabulary file"
            yield Concern(kind="refused", subject="files.tokenizer_json", reason=reason)
        if not has_file and results.is_form_unsupported("vocabulary_files"):
            reason = f"needs {TOKENIZER}, which is missing"
            yield Concern(kind="refused", subject="files.vocabulary_files", reason=reason)

    def _iter_chat_concerns(
        self, report: CertificationReport, results: VectorResults
    ) -> Iterator[Concern]:
        """Yield why the library of `report` may render the target's chat template wrongly."""
        model_files, renders = self._target.model_files, self._renders.by_source
        if not renders or CHAT not in report.implementation.capabilities:
            return
        if model_files.template_files and results.ignores_template_files():
            shadowed = model_files.shadowed_chat_templates
            if {template.source for template in shadowed} != renders.keys():
                consequence = (
                    f"renders the template in {TOKENIZER_CONFIG}"
                    if shadowed
                    else "finds no template"
                )
                first_chat = next(
                    (render.chat for group in renders.values() for render in group), None
                )
                yield Concern(
                    kind="wrong",
                    aspect=CHAT,
                    subject="chat_template.source",
                    reason=f"does not read {model_files.template_files[0]}, and so {consequence}",
                    input=serialize_request(first_chat) if first_chat else None,
                )
                return
        if engine := find_embedded_engine(report.implementation.name):
            concerns = predict_engine(engine, self._renders).concerns
            yield from (replace(c, kind="wrong") if c.kind == "refused" else c for c in concerns)
        else:
            yield from filter(None, [results.find_chat_risk()])

    def _iter_regex_concerns(self) -> Iterator[Concern]:
        """Yield a concern for each regex in tokenizer.json whose syntax is not specified."""
        document = self._target.model_files.target.get(TOKENIZER)
        for notice in get_parse_result(document).notices if document else ():
            if notice.kind == "unknown-regex":
                reason = (
                    f"a regex uses syntax outside the specification: {quote_text(notice.detail)}"
                )
                yield Concern(kind="untested", subject="unchecked", reason=reason)


def _iter_option_concerns(
    target: CompatTarget, unsupported: Mapping[str, str]
) -> Iterator[Concern]:
    """Yield a concern for each option in `unsupported` that changes the ids of `target`."""
    file, reference = target.file, target.get_reference("tokenizer.json")
    assert file is not None
    texts = {}
    word = _SAMPLE_WORD
    if compute_affixes(file) != ([], []):
        texts["add_special_tokens"] = word
    if file.padding and (isinstance(file.padding.strategy, int) or file.padding.pad_to_multiple_of):
        texts["padding"] = word
    if file.truncation and file.truncation.max_length < _MAX_TRUNCATION_LENGTH:
        texts["truncation"] = "a 1 " * (file.truncation.max_length // 2 + 1)
    for option, text in texts.items():
        if option in unsupported and isinstance(reply := reference.send_request(Encode(text)), Ok):
            yield Concern(
                kind="partly-refused",
                subject=option,
                reason=unsupported[option],
                input=serialize_request(Encode(text)),
                expected=reply.value.ids,
            )


def _deduplicate_concerns(concerns: Iterable[Concern]) -> Iterator[Concern]:
    """Yield the `concerns` with a distinct kind, reason and input, up to a limit per aspect."""
    by_input: dict[object, Concern] = {}
    for concern in concerns:
        by_input.setdefault((concern.kind, concern.reason, repr(concern.input)), concern)
    for aspect in ASPECTS:
        yield from [c for c in by_input.values() if c.aspect == aspect][:_MAX_CONCERNS_PER_ASPECT]


def _iter_reader_concerns(result: Result, reader: str) -> Iterator[Concern]:
    """Yield what `validate` predicts for `reader`, a release that it models."""
    for finding in result.findings:
        effect = finding.effects.get(reader, Verdict.OK)
        if effect is Verdict.REFUSES:
            yield Concern(kind="refused", subject=finding.rule, reason=finding.message)
        elif effect is Verdict.UNKNOWN:
            yield Concern(kind="untested", subject=finding.rule, reason=finding.message)
        elif effect in (Verdict.FAILS, Verdict.DIFFERS) and not _matches_oracles(finding, reader):
            text = finding.witness  # never a chat: a template's faults have the effect `ok`
            yield Concern(
                kind="untested" if text is None else "wrong",
                subject=finding.rule,
                reason=finding.message,
                input=None if text is None else serialize_request(Encode(text)),
            )
    for unchecked in result.unchecked:
        if reader in unchecked.readers:
            yield Concern(kind="untested", subject="unchecked", reason=unchecked.reason)


def _iter_file_concerns(result: Result) -> Iterator[Concern]:
    """Yield the faults of the file that libraries handle inconsistently, whatever the pipeline."""
    for finding in result.findings:
        if finding.rule == _MISSING_BYTES_RULE:
            yield Concern(
                kind="untested",
                subject=finding.rule,
                reason="a byte has no token: the oracle drops it, others raise or drop more text",
                input=serialize_request(Encode(f"a{finding.witness}b"))
                if finding.witness
                else None,
            )


def _matches_oracles(finding: Finding, reader: str) -> bool:
    """Return whether `finding` affects `reader` as it does the oracles, so `reader` is correct."""
    oracles = TRANSFORMERS if reader in TRANSFORMERS else [TOKENIZERS_ORACLE]
    return all(finding.effects.get(oracle) is finding.effects[reader] for oracle in oracles)
