"""Compare each library that a family's profile certifies with the oracle's ids on the real models.

Saved truncation and padding are removed from the files, as a bare certificate excludes them.
"""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

from scripts.support.loading import load_tokenizer_json, require_engine
from scripts.support.real_models import ModelUnavailableError, RealModel, load_real_models
from scripts.support.releases import list_graded_impls
from scripts.verify.certificates.first_failure import find_first_failure
from tokspec import resources
from tokspec.certification.large_inputs import generate_extreme_token_texts, iter_large_inputs
from tokspec.certification.vectors import load_suite
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.shrink import shrink
from tokspec.comparison.texts import generate_vocabulary_texts
from tokspec.engines.engine import (
    Engine,
)
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session import EngineSession, start_session
from tokspec.errors import EXIT_COULD_NOT_RUN
from tokspec.readers.registry import TOKENIZERS_ORACLE
from tokspec.tokenizer import parse_tokenizer

REQUEST_TIMEOUT = 300
MAX_SHRINK_ATTEMPTS = 30


def iter_texts(content: bytes, step: int) -> Iterator[tuple[str, str]]:
    """Yield the source and text of each input. The prose, from SPEC.md, is independent of any
    test.
    """
    file = parse_tokenizer(content)
    sections = resources.SPEC.read_text(encoding="utf-8").split("\n## ")
    yield from (("prose", text) for text in sections[::step])
    yield from (("edge-case", text) for text in EDGE_CASE_TEXTS)
    yield from (
        ("vocabulary", text)
        for text in (*generate_vocabulary_texts(file, 200), *generate_extreme_token_texts(file))
    )
    for index, large in enumerate(iter_large_inputs(file)):
        if large.source != "code-points" or index % step == 0:
            yield large.source, large.text


def encode_text(engine: Engine, text: str) -> list[int] | str:
    """Return the token ids of `text`, or the kind of failure if `engine` fails."""
    reply = engine.send_request(Encode(text))
    return reply.kind if isinstance(reply, Failure) else reply.value.ids


def iter_differences(
    model: RealModel, oracle_session: EngineSession, certified: dict[str, EngineSession], step: int
) -> Iterator[tuple[str, str]]:
    """Yield each library in `certified` with its difference on `model`, or an empty string."""
    document = json.loads(model.fetch_tokenizer_path().read_bytes()) | {
        "truncation": None,
        "padding": None,
    }
    content = json.dumps(document, ensure_ascii=False).encode()
    oracle = require_engine(load_tokenizer_json(oracle_session, content), model.name)
    cases = [
        (source, text, encode_text(oracle, text)) for source, text in iter_texts(content, step)
    ]
    for name, session in certified.items():
        engine = load_tokenizer_json(session, content, is_graded=True)  # a crash is a difference
        if isinstance(engine, Failure):
            yield name, f"does not load: {engine.message!r:.100}"
        elif wrong := [
            (source, text)
            for source, text, expected in cases
            if encode_text(engine, text) != expected
        ]:
            counterexample = shrink_counterexample(
                min((text for _, text in wrong), key=len), engine, oracle
            )
            yield (
                name,
                f"{dict(Counter(source for source, _ in wrong))}, as on {counterexample!a:.80}",
            )
        else:
            yield name, ""


def shrink_counterexample(text: str, engine: Engine, oracle: Engine) -> str:
    return shrink(
        text,
        lambda part: encode_text(engine, part) != encode_text(oracle, part),
        MAX_SHRINK_ATTEMPTS,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("impls", nargs="*", metavar="IMPL", help="default: all that are recorded")
    parser.add_argument("--model", action="append", help="only these names of real_models.toml")
    parser.add_argument(
        "--step", type=int, default=1, help="test only one in STEP of the long texts"
    )
    options = parser.parse_args()
    os.environ["RUST_BACKTRACE"] = "0"
    models = [m for m in load_real_models() if not options.model or m.name in options.model]
    certified: dict[str, dict[str, EngineSession]] = {model.profile: {} for model in models}
    groups = load_suite().groups
    differing, is_incomplete = [], False
    with ExitStack() as running:
        oracle = running.enter_context(start_session(TOKENIZERS_ORACLE, timeout=REQUEST_TIMEOUT))
        for name in options.impls or list_graded_impls():
            session = running.enter_context(start_session(name, timeout=REQUEST_TIMEOUT))
            for profile in certified:
                if denied := find_first_failure(session, profile, groups):
                    print(name, profile, f"not certified: {denied.id}", sep="\t", flush=True)
                else:
                    certified[profile][name] = session
        for model in (model for model in models if certified[model.profile]):
            try:
                for name, difference in iter_differences(
                    model, oracle, certified[model.profile], options.step
                ):
                    differing.append(bool(difference))
                    print(name, model.name, difference or "same ids", sep="\t", flush=True)
            except ModelUnavailableError as error:
                print(f"not checked: {error}", file=sys.stderr)
                is_incomplete = True
    print(f"{sum(differing)} of {len(differing)} pairs of a certified library and a model differ")
    return EXIT_COULD_NOT_RUN if is_incomplete else int(any(differing))


if __name__ == "__main__":
    sys.exit(main())
