"""What the real libraries do with a document of each schema of users' files."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scripts.support.gguf_files.writing import build_keys, write_gguf
from scripts.support.loading import load_gguf
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.engines.engine import Engine
from tokspec.engines.environments import ensure_python_environment
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session import InMemoryDirectory
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import TokspecError
from tokspec.readers.registry import TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE, TRANSFORMERS

_LOAD_SIDE_FILES = Path(__file__).parents[2] / "in_reader" / "load_side_files.py"
_HOST_MODEL = {"type": "WordPiece", "vocab": {"[UNK]": 0, "a": 1, "b": 2}, "unk_token": "[UNK]"}
_BERT_OPTIONS = ("clean_text", "handle_chinese_chars", "lowercase")
_HOST_FILES = {
    "tokenizer.json": {
        "version": "1.0",
        "added_tokens": [],
        # BertTokenizerFast reads the options of this normalizer.
        "normalizer": {"type": "BertNormalizer", **dict.fromkeys(_BERT_OPTIONS, False)},
        "model": _HOST_MODEL | {"continuing_subword_prefix": "##", "max_input_chars_per_word": 9},
    },
    "tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast"},
}
# No tokenizer reads these, so load_side_files.py gives them to the class that does.
_SIDE_FILES = {
    "chat-template-json": "chat_template.json",
    "generation-config": "generation_config.json",
    "processor-config": "processor_config.json",
}
_TOKENIZER_READERS = {
    "1.0": (TOKENIZERS_ORACLE,),
    "2.0": (TOKENIZERS_V2_ORACLE,),
    "any": (TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE),
}


def label_documents(pool: SessionPool, schema_name: str, documents: Sequence[Any]) -> list[str]:
    """Return for each of `documents` a label such as `tokenizers@0.23.3 loads it`."""
    family, _, version = schema_name.partition("/")
    readers: Sequence[str] = TRANSFORMERS
    if family == "tokenizer":
        readers = _TOKENIZER_READERS[version]
    elif family == "gguf":
        readers = ("llama.cpp",)
    columns = [list(_iter_labels(pool, reader, family, documents)) for reader in readers]
    return ["; ".join(labels) for labels in zip(*columns, strict=True)]


def _iter_labels(
    pool: SessionPool, reader: str, family: str, documents: Sequence[Any]
) -> Iterator[str]:
    """Yield the label of `reader` for each of `documents`."""
    if family in _SIDE_FILES:
        python = ensure_python_environment(find_bundled_adapter(reader))
        directories = json.dumps([_build_files(family, document) for document in documents])
        command = [str(python), str(_LOAD_SIDE_FILES)]
        for is_loaded in json.loads(subprocess.check_output(command, input=directories.encode())):
            yield f"{reader} {'loads' if is_loaded else 'rejects'} it"
        return
    session = pool.get_session(reader)
    for document in documents:
        with tempfile.TemporaryDirectory() as scratch:
            if family == "gguf":
                loaded = load_gguf(
                    session, write_gguf(Path(scratch, "a.gguf"), build_keys(document))
                )
            else:
                loaded = session.load_target(InMemoryDirectory(_build_files(family, document)))
            yield f"{session.label} {_describe_outcome(loaded)}"


def _describe_outcome(loaded: Engine | Failure) -> str:
    if isinstance(loaded, Failure):
        if loaded.kind == "unsupported":
            raise TokspecError(f"the adapter did not run the library: {loaded.message}")
        return "rejects it"
    is_failure = isinstance(loaded.send_request(Encode("a")), Failure)
    return "loads it, and fails to encode" if is_failure else "loads it"


def _build_files(family: str, document: Any) -> dict[str, str]:
    """Return the files of a directory in which a library reads `document`."""
    files: dict[str, Any] = {"tokenizer.json": document}
    if family == "vocab":
        # Wav2Vec2 reads both forms. It selects a language only with target_lang.
        language = {"target_lang": "hau"} if "hau" in document else {}
        config = {"tokenizer_class": "Wav2Vec2CTCTokenizer"} | language
        files = {"vocab.json": document, "tokenizer_config.json": config}
    elif family != "tokenizer":
        name = _SIDE_FILES.get(family, f"{family.replace('-', '_')}.json")
        files = _HOST_FILES | {name: document}
    return {name: json.dumps(content) for name, content in files.items()}
