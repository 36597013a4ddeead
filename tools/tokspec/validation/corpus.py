"""Run the user's corpus through the real library, for `--texts`."""

from tokspec.comparison.corpus_statistics import CorpusMeasurement
from tokspec.comparison.round_trips import get_unknown_ids
from tokspec.engines.protocol import Failure
from tokspec.engines.session import start_session
from tokspec.errors import IncompleteCheckError
from tokspec.files.cache import cached
from tokspec.files.corpus import Corpus
from tokspec.files.targets import ModelDirectory
from tokspec.formatting import truncate_message
from tokspec.readers.families import TOKENIZERS_FAMILY, TRANSFORMERS_FAMILY
from tokspec.readers.transformers.batches import MAX_LENGTH_KEY, get_batch_settings
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles
from tokspec.validation.outcomes import get_primary_outcome
from tokspec.validation.report import CorpusReport
from tokspec.validation.rule import Context

_TIMEOUT = 300.0


@cached()
def build_corpus_report(context: Context, corpus: Corpus) -> CorpusReport:
    """Encode `corpus` with the real library and return the statistics.

    Raises IncompleteCheckError unless every text is processed. A single tokenizer.json is run by
    tokenizers, whichever readers were named.
    """
    target, model_files = context.target, ModelFiles(context.target)
    document = target.get(TOKENIZER)
    is_directory = isinstance(target, ModelDirectory)
    if not is_directory and document is None:
        # Without its siblings, a config or a vocabulary makes a different tokenizer, or none.
        raise IncompleteCheckError(
            "the corpus was not encoded, because --texts needs a tokenizer.json or a directory: "
            "pass this file's directory"
        )
    named_readers = [
        r for r in context.readers if is_directory or r in TOKENIZERS_FAMILY.recorded_readers
    ]
    family = TOKENIZERS_FAMILY if document else TRANSFORMERS_FAMILY
    reader = named_readers[-1] if named_readers else family.get_oracle(target)
    with start_session(reader, timeout=_TIMEOUT) as session:
        if isinstance(engine := session.load_target(target), Failure):
            raise IncompleteCheckError(
                f"the corpus was not encoded, because {reader} fails to load the tokenizer: "
                f"{truncate_message(engine.message)}"
            )
        measurement = CorpusMeasurement(engine, get_unknown_ids(model_files, reader))
        for batch in corpus.iter_batches():
            measurement.add_batch(batch)
        figures = measurement.compute_statistics()
    outcome = get_primary_outcome(context)
    limit = (
        None
        if not isinstance(target, ModelDirectory)
        else get_batch_settings(outcome).get(MAX_LENGTH_KEY)
    )
    if not isinstance(limit, int):
        return CorpusReport(corpus.name, reader, figures)
    affixes = (
        compute_affixes(file) if (file := outcome.tokenizer or model_files.tokenizer) else None
    )
    max_text_length = limit - (len(affixes.before) + len(affixes.after) if affixes else 0)
    over_limit_count = sum(
        count for length, count in measurement.lengths.items() if length > max_text_length
    )
    return CorpusReport(corpus.name, reader, figures, limit, over_limit_count)
