"""Check the row rules on every architecture that record_architectures.py described.

Each gets a safetensors header with the matrices that transformers saves. A matching tokenizer must
give no finding and nothing unchecked, and a larger one must give `token-without-embedding-row`.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from scripts.support.architectures import load_descriptions
from tokspec.files.cache import cache_scope
from tokspec.files.opening import open_target
from tokspec.validation.rule import Context, Diagnostic
from tokspec.validation.rules.model.weights import TOKEN_WITHOUT_EMBEDDING_ROW, check_weights

TOKEN_COUNT = 40


def write_model(directory: Path, name: str, description: dict[str, Any]) -> None:
    """Write config.json and a header whose row counts are scaled to `TOKEN_COUNT` tokens."""
    header = {
        tensor: {"shape": [rows * TOKEN_COUNT // description["vocabulary_size"], columns]}
        for tensor, (rows, columns) in description["shapes"].items()
    }
    data = json.dumps(header).encode()
    (directory / "model.safetensors").write_bytes(len(data).to_bytes(8, "little") + data)
    (directory / "config.json").write_text(json.dumps({"architectures": [name]}))
    config = {"tokenizer_class": "PreTrainedTokenizerFast"}
    (directory / "tokenizer_config.json").write_text(json.dumps(config))


def list_results(directory: Path, token_count: int) -> list[str]:
    """Return the rule names and unchecked reasons for a tokenizer with `token_count` tokens."""
    vocab = {f"t{token_id}": token_id for token_id in range(token_count)}
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "t0"}
    file = {"version": "1.0", "added_tokens": [], "model": model}
    (directory / "tokenizer.json").write_text(json.dumps(file))
    with cache_scope():
        results = check_weights(Context(open_target(directory)))
        return [r.rule.name if isinstance(r, Diagnostic) else r.reason for r in results]


@click.command(help=__doc__)
def main() -> None:
    built = {name: entry for name, entry in load_descriptions(None).items() if "shapes" in entry}
    failure_count = 0
    with tempfile.TemporaryDirectory() as temporary:
        for name, description in built.items():
            write_model(directory := Path(temporary), name, description)
            row_count = (
                TOKEN_COUNT * description["embedding_rows"] // description["vocabulary_size"]
            )
            matching = list_results(directory, TOKEN_COUNT)
            larger = list_results(directory, row_count + 1)
            if matching or larger != [TOKEN_WITHOUT_EMBEDDING_ROW.name]:
                failure_count += 1
                click.echo(f"{name}: matching tokenizer {matching}, larger tokenizer {larger}")
    click.echo(f"{len(built) - failure_count} of {len(built)} architectures pass")
    sys.exit(1 if failure_count or not built else 0)


if __name__ == "__main__":
    main()
