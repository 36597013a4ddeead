"""What a real build of llama.cpp does with a GGUF file."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from tokspec.comparison.template_engines.deviations import observe_deviations
from tokspec.comparison.template_engines.results import load_engine_results
from tokspec.comparison.template_engines.samples import create_template_directory
from tokspec.engines.engine import (
    CachingEngine,
    Engine,
    IncompleteRequestError,
    NoSpecialTokensEngine,
    can_add_special_tokens,
)
from tokspec.engines.session_pool import SessionPool
from tokspec.files.targets import GgufFile
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import LLAMA_CPP
from tokspec.validation.rule import Diagnostic, Verdict
from tokspec.validation.rules.gguf.template_engine import (
    ENGINE_ADAPTER,
    ENGINE_RULES,
    iter_engine_diagnostics,
    render_gguf_samples,
)
from tokspec.validation.rules.gguf.templates import get_jinja_sources
from tokspec.validation.rules.gguf.tokens import GGUF_EMBEDDING_ROWS
from tokspec.validation.run.observation import Observation, Observer
from tokspec.validation.verdicts import get_worst_verdict


def extend_oracle_effects(diagnostic: Diagnostic, readers: Sequence[str]) -> Diagnostic:
    """Copy the newest recorded llama.cpp build's verdict in `diagnostic` to unrecorded `readers`.

    The run then confirms or disproves it.
    """
    if (effect := diagnostic.effects.get(LLAMA_CPP[-1])) is None:
        return diagnostic
    added_effects = {reader: effect for reader in readers if reader not in LLAMA_CPP}
    return replace(diagnostic, effects={**diagnostic.effects, **added_effects})


def run_template_engine(
    target: GgufFile, predicted: Sequence[Diagnostic], readers: Sequence[str], pool: SessionPool
) -> list[Diagnostic]:
    """Return `predicted`, its diagnostics on llama.cpp's template engine replaced by a run.

    They stay predictions unless `readers` has the installed llama.cpp: a binding has no access to
    the engine. Raises IncompleteRequestError if the engine times out or crashes.
    """
    results = load_engine_results(ENGINE_ADAPTER)[-1]  # only to name the likely causes
    reader = next((r for r in readers if ReaderId.parse(r).library == results.package), None)
    if reader is None:
        return list(predicted)
    diagnostics = [diagnostic for diagnostic in predicted if diagnostic.rule not in ENGINE_RULES]
    for key, renders in render_gguf_samples(target).items():
        files = create_template_directory(get_jinja_sources(target)[key])
        engine = pool.get_session(ENGINE_ADAPTER).load_target(files)
        deviations, error = observe_deviations(engine, results, renders)
        if error:
            raise IncompleteRequestError(error)
        diagnostics += iter_engine_diagnostics(target, key, reader, deviations)
    return diagnostics


def observe_gguf(
    engine: Engine, reader: str, target: GgufFile, diagnostics: Sequence[Diagnostic]
) -> Observation:
    """Run the llama.cpp `engine` on the GGUF file `target`, and return the observed verdict.

    Only the vocabulary is loaded, and there is no source tokenizer to compare its ids with.
    """
    engine = CachingEngine(engine)
    if not can_add_special_tokens(engine):
        engine = NoSpecialTokensEngine(engine)
    observation = Observer(engine, {}, diagnostics).observe(reader)

    def is_untestable(diagnostic: Diagnostic) -> bool:
        """Return whether confirming `diagnostic` needs a source tokenizer or the weights."""
        effect = diagnostic.effects.get(reader)
        # A file on the hub is run without its tensors.
        is_about_weights = diagnostic.rule is GGUF_EMBEDDING_ROWS or (
            target.gguf.file.path is None and diagnostic.pointer in (None, "/split.count")
        )
        return effect is Verdict.DIFFERS or (effect is Verdict.REFUSES and is_about_weights)

    # `run_template_engine` has already observed the diagnostics of ENGINE_RULES.
    kept = [
        d
        for d in diagnostics
        if is_untestable(d) or (d.rule in ENGINE_RULES and reader in d.effects)
    ]
    verdict = get_worst_verdict([observation.verdict, *(d.effects[reader] for d in kept)])
    confirmed = [*observation.confirmed, *kept]
    return dataclasses.replace(observation, verdict=verdict, confirmed=confirmed)
