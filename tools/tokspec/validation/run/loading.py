"""One target, loaded in real libraries and in the oracles that they are compared with."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

from tokspec.concurrency import map_in_threads
from tokspec.engines.engine import CachingEngine, Engine
from tokspec.engines.protocol import Failure
from tokspec.engines.session import EngineSession, InMemoryDirectory
from tokspec.engines.session_pool import SessionPool
from tokspec.files.counts import check_padding
from tokspec.files.targets import Target
from tokspec.readers.families import TRANSFORMERS_FAMILY, get_defining_oracle
from tokspec.readers.reader_id import ReaderId
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import MODEL_CONFIG, TOKENIZER, TOKENIZER_CONFIG, ModelFiles
from tokspec.validation.run.readers import RealReader

_PER_CALL_SETTINGS = ("truncation", "padding")  # transformers overrides the file's values
# Without these keys another class would read the files, which says nothing about the cause.
_CLASS_SELECTION_KEYS = ("model_type", "tokenizer_class")
_Source = Target | InMemoryDirectory


class LoadedTarget:
    """Loads a target in each session at most once, until `release_engine`."""

    def __init__(self, target: Target, pool: SessionPool) -> None:
        """Prepare to load `target` in `pool`. Raises if its saved padding is too large to run."""
        check_padding(target.get(TOKENIZER))
        self._target = target
        self._pool = pool
        self._oracle = RealReader(ReaderId.parse(get_defining_oracle(target)))
        self._loaded: dict[EngineSession, tuple[_Source, Engine | Failure]] = {}

    def get_engine(self, reader: RealReader) -> Engine | Failure:
        """Return the target as loaded by the real library `reader`, or its load error."""
        return self._load_source(reader, self._target)

    def load_engines(self, readers: Sequence[RealReader]) -> None:
        """Start `readers` and load the target in them in parallel, for `get_engine`."""
        map_in_threads(self.get_engine, readers)

    def get_baselines(self, reader: RealReader) -> dict[str, Engine]:
        """Return, by name, the loaded tokenizers whose ids `reader` is expected to match.

        That is tokenizer.json in the tokenizers release that defines its format or, failing that,
        the directory in the other oracle releases of transformers.
        """
        reads_directory = reader.family.input_kind == "directory"
        if self._target.get(TOKENIZER):
            source = self._source_without_limits if reads_directory else self._target
            if not isinstance(engine := self._load_source(self._oracle, source), Failure):
                return {} if reader == self._oracle else {TOKENIZER: engine}
        engines = {
            name: self.get_engine(RealReader(ReaderId.parse(name)))
            for name in reader.family.oracles
            if reads_directory and name != reader.name
        }
        return {name: engine for name, engine in engines.items() if not isinstance(engine, Failure)}

    def find_rejected_key(self, reader: RealReader) -> Location | None:
        """Bisect the config keys for one without which `reader` loads the target."""
        session = reader.get_session(self._pool)

        def can_load(files: Mapping[str, bytes]) -> bool:
            directory = InMemoryDirectory(files, self._target.name)
            return not isinstance(session.load_target(directory), Failure)

        location = _find_rejected_key(self._target, can_load)
        session.unload_target()
        return location

    def release_engine(self, reader: RealReader) -> None:
        """Unload the target from `reader` unless it is an oracle: ten copies could take
        gigabytes.
        """
        is_oracle = reader == self._oracle or reader.name in TRANSFORMERS_FAMILY.oracles
        if not is_oracle and (session := reader.get_session(self._pool)) in self._loaded:
            del self._loaded[session]
            session.unload_target()

    def _load_source(self, reader: RealReader, source: _Source) -> Engine | Failure:
        """Load `source` in the process of `reader`, unless it is already loaded there."""
        session = reader.get_session(self._pool)
        if session not in self._loaded or self._loaded[session][0] is not source:
            engine = session.load_target(source)
            cached_engine = engine if isinstance(engine, Failure) else CachingEngine(engine)
            self._loaded[session] = source, cached_engine
        return self._loaded[session][1]

    @cached_property
    def _source_without_limits(self) -> _Source:
        """The target's tokenizer.json with `truncation` and `padding` disabled."""
        document = self._target.documents[TOKENIZER]
        outline = document.outline
        if not isinstance(outline, dict) or not any(map(outline.get, _PER_CALL_SETTINGS)):
            return self._target
        content = json.loads(document.data) | dict.fromkeys(_PER_CALL_SETTINGS)
        return InMemoryDirectory({TOKENIZER: json.dumps(content)})


def _find_rejected_key(
    target: Target, can_load: Callable[[Mapping[str, bytes]], bool]
) -> Location | None:
    """Bisect config.json and tokenizer_config.json for a key whose removal makes `can_load` pass.

    Returns the key's location, or None if no single key is found.
    """
    files = {name: document.data for name, document in target.documents.items()}
    if can_load(files):
        return None  # the cause is the directory's path, or a file that tokspec does not read

    def can_load_without(name: str, values: Mapping[str, object], keys: list[str]) -> bool:
        """Return whether the files load once `keys` are removed from the config file `name`."""
        remaining = {key: value for key, value in values.items() if key not in keys}
        return can_load(files | {name: json.dumps(remaining).encode()})

    for name in (MODEL_CONFIG, TOKENIZER_CONFIG):
        values = ModelFiles(target).get_json_object(name) or {}
        contains_cause = partial(can_load_without, name, values)
        keys = [key for key in values if key not in _CLASS_SELECTION_KEYS]
        keys = keys if keys and contains_cause(keys) else []
        while len(keys) > 1:
            halves = keys[: len(keys) // 2], keys[len(keys) // 2 :]
            keys = next(filter(contains_cause, halves), [])
        if keys:
            return Location(name).join_path(keys[0])
    return None
