"""Run every recorded library on a series of models, as `compat --run` does."""

import argparse
from pathlib import Path

import msgspec

from scripts.support.real_models import load_real_models
from tokspec.certification.report import CertificationReport
from tokspec.engines.catalog import REFERENCE
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import IncompleteCheckError
from tokspec.workflows.compat.assessments import Assessment
from tokspec.workflows.compat.library_runner import LibraryRunner
from tokspec.workflows.compat.recorded_runs import load_tokenizer_reports
from tokspec.workflows.compat.target import CompatTarget

TIMEOUT = 400.0
_LARGE_VOCABULARY = 100_000
_SLOW_TO_LOAD = ("openvino-tokenizers", "pytorch-tokenizers")
HUB_MODELS = {
    "GPT-2": "openai-community/gpt2",
    "RoBERTa": "FacebookAI/roberta-base",
    "SmolLM2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "ModernBERT": "answerdotai/ModernBERT-base",
    "uncased BERT": "google-bert/bert-base-uncased",
    "cased BERT": "google-bert/bert-base-cased",
    "MiniLM": "sentence-transformers/all-MiniLM-L6-v2",
    "T5": "google-t5/t5-small",
    "XLM-RoBERTa": "FacebookAI/xlm-roberta-base",
}
# By their names in real_models.toml.
LLMS = {
    "Llama 3.1": "llama3",
    "Qwen3": "qwen3",
    "Gemma 3": "gemma3",
    "gpt-oss": "gpt-oss",
    "DeepSeek-V3": "deepseek-v3",
}
RECORDED_MODELS = (*HUB_MODELS, *LLMS)
EVERYTHING_HELP = (
    f"also run {' and '.join(_SLOW_TO_LOAD)} on large vocabularies, which takes minutes"
)


class _CachedRuns(msgspec.Struct):
    target: str
    implementations: dict[str, Assessment]


def fetch_recorded_target(name: str) -> str:
    """Return the hub address or the cache directory of `name`, one of RECORDED_MODELS."""
    if name in HUB_MODELS:
        return f"hf://{HUB_MODELS[name]}"
    model = next(model for model in load_real_models() if model.name == LLMS[name])
    return str(model.fetch_directory())


def is_slow_to_load(library: str, subject: CompatTarget) -> bool:
    return library.startswith(_SLOW_TO_LOAD) and len(subject.ids) > _LARGE_VOCABULARY


def load_library_reports() -> dict[str, CertificationReport]:
    """Return the recorded certification reports by library label, except the reference's."""
    reports = (
        report for report in load_tokenizer_reports() if report.implementation.name != REFERENCE
    )
    return {report.implementation.label: report for report in reports}


def get_cache_path(cache: Path, target: str) -> Path:
    return cache / f"{target.removeprefix('hf://').strip('/').replace('/', '--')}.json"


def run_libraries(
    subject: CompatTarget, libraries: list[str], pool: SessionPool, options: argparse.Namespace
) -> dict[str, Assessment]:
    """Return the assessments of `subject`, running the `libraries` that are not cached.

    Predictions do not influence the inputs. An incomplete run raises IncompleteCheckError and is
    not cached.
    """
    target, runner = subject.model_files.target.label, LibraryRunner(subject, pool)
    path = get_cache_path(options.cache, target)
    cached = (
        msgspec.json.decode(path.read_bytes(), type=_CachedRuns)
        if path.exists()
        else _CachedRuns(target, {})
    )
    missing = [name for name in libraries if name not in cached.implementations]
    if not options.everything:
        missing = [name for name in missing if not is_slow_to_load(name, subject)]
    for name in missing:
        assessment, error = runner.run_library(name)
        if error:
            raise IncompleteCheckError(f"{target}: {error}")
        cached.implementations[name] = assessment
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode(cached))
    return cached.implementations
