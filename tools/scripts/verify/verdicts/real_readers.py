"""Encode texts with the real readers, caching the ids on disk so that a rerun is fast."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from scripts.support.loading import load_directory
from scripts.verify.verdicts.corpora import CorpusTarget
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session_pool import SessionPool

Input = tuple[str, str | None]
IdsByInput = dict[Input, list[int] | None] | None  # None where the reader raised


class RealReaders:
    """Runs the readers. `store` is the cache file, or None for an in-memory cache."""

    def __init__(self, pool: SessionPool, store: Path | None) -> None:
        self._pool = pool
        self._store = sqlite3.connect(store or ":memory:", timeout=60, isolation_level=None)
        self._store.execute("PRAGMA synchronous = OFF")
        self._store.execute("CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, answer)")

    def get_ids(self, reader: str, target: CorpusTarget, inputs: Sequence[Input]) -> IdsByInput:
        """Return the cached or computed ids of each input in `reader`; None if the load fails."""
        key = self._compute_key(reader, target)
        row = self._store.execute("SELECT answer FROM answers WHERE key = ?", (key,)).fetchone()
        cached = json.loads(row[0]) if row else []
        if cached is None:
            return None
        known: dict[Input, list[int] | None] = {(text, pair): ids for text, pair, ids in cached}
        missing = [text_pair for text_pair in inputs if text_pair not in known]
        if missing or row is None:  # without inputs, the load must still be tested
            if (new := self._encode_inputs(reader, target, missing)) is None:
                self._write_cache(key, None)
                return None
            known |= new
            self._write_cache(key, [[*text_pair, ids] for text_pair, ids in known.items()])
        return {text_pair: known[text_pair] for text_pair in inputs}

    def _encode_inputs(
        self, reader: str, target: CorpusTarget, inputs: Sequence[Input]
    ) -> IdsByInput:
        """Return the ids of each input (None if it fails), or None if `reader` rejects `target`."""
        engine = load_directory(self._pool.get_session(reader), target.directory, target.load_name)
        if isinstance(engine, Failure):
            return None
        replies = {text_pair: engine.send_request(Encode(*text_pair)) for text_pair in inputs}
        return {e: None if isinstance(r, Failure) else r.value.ids for e, r in replies.items()}

    def _write_cache(self, key: str, result: object) -> None:
        self._store.execute("REPLACE INTO answers VALUES (?, ?)", (key, json.dumps(result)))

    @staticmethod
    def _compute_key(reader: str, target: CorpusTarget) -> str:
        """Return a cache key over `reader` and the load name and files of `target`."""
        digest = hashlib.sha256(json.dumps([reader, target.load_name]).encode())
        for path in sorted(target.directory.rglob("*")):
            if path.is_file():
                name = path.relative_to(target.directory).as_posix()
                digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()
