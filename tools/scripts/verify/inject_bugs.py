"""Inject bugs into the reference, one at a time. Each must fail the profiles that it affects.

A bug affects a family if it changes the oracle's ids on one of the family's real models.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from scripts.support.loading import load_directory, require_engine
from scripts.support.real_models import RealModel, load_real_models
from scripts.verify.certificates.bugs import BUGS
from scripts.verify.certificates.first_failure import find_first_failure
from scripts.verify.certificates.injection import Bug, BuggyAdapter, Document, TokenizerLoader
from tokspec.certification.vectors import VectorGroup, load_suite
from tokspec.engines.engine import (
    Engine,
)
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session import start_session
from tokspec.errors import TokspecError
from tokspec.readers.registry import TOKENIZERS_ORACLE
from tokspec.tokenizer import parse_tokenizer
from tokspec.tokenizer.components import TokenizerFile

REQUEST_TIMEOUT = 300


def get_oracle_ids(oracle: Engine, text: str, specials: bool) -> list[int]:
    if isinstance(reply := oracle.send_request(Encode(text, None, specials)), Failure):
        raise TokspecError(f"the oracle fails on a counterexample: {reply.message}")
    return reply.value.ids


def is_observable(bug: Bug, document: Document, file: TokenizerFile, oracle: Engine) -> bool:
    """Return whether `bug` makes the reference reject `file` or give other ids than `oracle`."""
    requests = [(text, specials) for text in bug.counterexamples for specials in (True, False)]
    with bug.inject():
        try:
            tokenizer = TokenizerLoader.load(document, file)
        except OSError:
            return True
        return any(
            tokenizer.encode(t, None, s).ids != get_oracle_ids(oracle, t, s) for t, s in requests
        )


def find_affected_profiles(
    bugs: Mapping[str, Bug], models: Iterable[RealModel]
) -> dict[str, dict[str, str]]:
    """Return, for each of `bugs`, the profiles that it affects, each with a model that exposes
    it.
    """
    affected: dict[str, dict[str, str]] = defaultdict(dict)
    with start_session(TOKENIZERS_ORACLE, timeout=REQUEST_TIMEOUT) as session:
        for model in models:
            content = model.fetch_tokenizer_path().read_bytes()
            oracle = require_engine(
                load_directory(session, model.fetch_tokenizer_path().parent), model.name
            )
            document, file = json.loads(content), parse_tokenizer(content)
            for name, bug in bugs.items():
                if model.profile not in affected[name] and is_observable(
                    bug, document, file, oracle
                ):
                    affected[name][model.profile] = model.name
    return affected


def is_survivor(name: str, affected: Mapping[str, str], groups: list[VectorGroup]) -> bool:
    """Return whether any profile in `affected` still certifies the reference with the bug
    `name`.
    """
    likely, is_certified = {BUGS[name].likely_feature}, False
    command = [sys.executable, __file__, "--serve", name]
    with start_session(command=command, timeout=REQUEST_TIMEOUT) as session:
        for profile, model in affected.items():
            denied = find_first_failure(session, profile, groups, likely)
            likely |= {denied.group.feature} if denied else set()
            is_certified |= denied is None
            print(name, model, profile, denied.id if denied else "SURVIVES", sep="\t", flush=True)
    return is_certified


def serve_adapter(bug: Bug) -> None:
    """Serve the adapter protocol on stdin and stdout, from the reference with `bug` injected."""
    adapter = BuggyAdapter()
    with bug.inject():
        for line in sys.stdin.buffer:
            print(json.dumps(adapter.handle_request(json.loads(line))), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"], help="the names of bugs; default: all")
    parser.add_argument(
        "--serve", choices=BUGS, metavar="BUG", help="run as an adapter with this bug"
    )
    options = parser.parse_args()
    if options.serve:
        serve_adapter(BUGS[options.serve])
        return 0
    bugs = {n: bug for n, bug in BUGS.items() if any(fnmatchcase(n, g) for g in options.globs)}
    affected, groups = find_affected_profiles(bugs, load_real_models()), load_suite().groups
    harmless = [name for name in bugs if not affected[name]]
    survivors = [
        name for name in bugs if affected[name] and is_survivor(name, affected[name], groups)
    ]
    print(f"{len(bugs)} bugs; survivors: {survivors}; with no effect on any model: {harmless}")
    return int(bool(survivors or harmless))


if __name__ == "__main__":
    sys.exit(main())
