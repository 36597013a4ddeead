"""Record what each modelled release of tokenizers does with each form in release_forms.yaml.

A release that is named is added to the modelled ones. It does not become a default reader.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import yaml

from scripts.support.loading import load_tokenizer_json
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session import EngineSession, start_session
from tokspec.readers.registry import (
    TOKENIZERS,
    TOKENIZERS_DATA,
    TOKENIZERS_ORACLE,
    get_release_sort_key,
)

FORMS = Path(__file__).with_name("release_forms.yaml")
FormOutcome = list[int] | str  # ids, or a verdict


def run_forms(reader: str) -> dict[str, FormOutcome]:
    """Return the outcome in `reader` of each tokenizer.json variant in release_forms.yaml."""
    definitions = yaml.safe_load(FORMS.read_bytes())
    with start_session(reader) as session:
        return {
            name: _run_form(
                session,
                json.dumps({"model": definitions["model"], **form["file"]}).replace(' again"', '"'),
                form.get("text", "ab"),
            )
            for name, form in definitions["forms"].items()
        }


def _run_form(session: EngineSession, file: str, text: str) -> FormOutcome:
    """Return the ids of `text`; "refuses" if `file` does not load, "fails" if encoding fails."""
    if isinstance(engine := load_tokenizer_json(session, file), Failure):
        return "refuses"
    reply = engine.send_request(Encode(text))
    return "fails" if isinstance(reply, Failure) else reply.value.ids


def record_verdicts(readers: Iterable[str] = TOKENIZERS) -> dict[str, dict[str, str]]:
    """Return, for each form, the verdict of each of `readers` that rejects it, fails or differs."""
    expected = run_forms(TOKENIZERS_ORACLE)
    forms: dict[str, dict[str, str]] = {name: {} for name in expected}
    for reader in readers:
        for name, outcome in run_forms(reader).items():
            if isinstance(outcome, str):
                forms[name][reader] = outcome
            elif isinstance(expected[name], list) and outcome != expected[name]:
                forms[name][reader] = "differs"
    return forms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="exit 1 if the data is out of date")
    parser.add_argument("readers", nargs="*", metavar="tokenizers@X.Y.Z")
    options = parser.parse_args()
    for reader in options.readers:
        if not re.fullmatch(r"tokenizers@\d+\.\d+\.\d+", reader):
            parser.error(f"{reader} is not of the form tokenizers@X.Y.Z")
    readers = sorted({*TOKENIZERS, *options.readers}, key=get_release_sort_key)
    updated = {"readers": readers, "forms": record_verdicts(readers)}
    text = json.dumps(json.loads(TOKENIZERS_DATA.read_bytes()) | updated, indent=1) + "\n"
    if options.check:
        return int(text != TOKENIZERS_DATA.read_text(encoding="utf-8"))
    TOKENIZERS_DATA.write_text(text, encoding="utf-8", newline="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
