"""Record the embedding and output tensors of every text architecture of transformers.

PYTHON is an interpreter with torch and the oracle release of transformers 5. The descriptions are
cached, so only the first run builds the models.
"""

from pathlib import Path

import click
import msgspec

from scripts.support.architectures import load_descriptions
from tokspec.readers.transformers.architectures import ARCHITECTURES_PATH, Architecture


@click.command(help=__doc__)
@click.argument("python", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(python: Path) -> None:
    descriptions = load_descriptions(python)
    lines = [
        b' "%s": %s' % (name.encode(), msgspec.json.encode(msgspec.convert(entry, Architecture)))
        for name, entry in descriptions.items()
        if "skipped" not in entry
    ]
    ARCHITECTURES_PATH.write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")
    click.echo(f"recorded {len(lines)} of {len(descriptions)} classes")


if __name__ == "__main__":
    main()
