"""Print, as JSON, each tokenizer class's options: the default, and the JSON types that it accepts.

With a JSON file as the argument, test its `[option, value]` rows by class instead, and print those
that the class accepts.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import probe_files
import transformers
from class_probes import ClassProbe, Files
from describe_transformers import find_tokenizer_classes, resolve_class_names

# A type is accepted if any of its samples is. The first is falsy: a class may test only for truth.
SAMPLES: dict[str, list[Any]] = {
    "boolean": [False, True],
    "integer": [0, 1, 7],
    "number": [0.0, 1.0, 0.5],
    "string": ["", "a"],
    "array": [[], [1], ["a"]],
    "object": [{}, {"__type": "AddedToken", "content": "a"}],
    "null": [None],
}
_MODELS = ("BPE", "Unigram")


def list_loadable_files(probe: ClassProbe) -> list[Files]:
    """Return the first tokenizer.json that the class loads, and its own vocabulary files if so."""
    documents = (probe_files.build_tokenizer_file(model, True) for model in _MODELS)
    tokenizer_files = ({"tokenizer.json": json.dumps(value).encode()} for value in documents)
    vocabularies = map(probe.build_vocabulary_files, ("Unigram", "BPE"))
    loadable = (
        next((files for files in candidates if not probe.is_rejected(files, {})), None)
        for candidates in (tokenizer_files, vocabularies)
    )
    return [files for files in loadable if files is not None]


def is_accepted(probe: ClassProbe, file_sets: list[Files], option: str, value: Any) -> bool:
    """Return whether the class loads any of `file_sets` with `option` set to `value`."""
    return any(not probe.is_rejected(files, {option: value}) for files in file_sets)


def describe_options(probe: ClassProbe) -> dict[str, dict[str, Any]]:
    """Return the `default` of each option and, if the class rejects some, its accepted `types`."""
    file_sets = list_loadable_files(probe) if probe.own_options else []
    options: dict[str, dict[str, Any]] = {}
    for option in probe.own_options:
        default = probe.parameters[option]
        is_json = default is None or isinstance(default, bool | int | float | str | list | dict)
        options[option] = {"default": default} if is_json else {}
        types = [
            name
            for name, samples in SAMPLES.items()
            if (is_json and type(default) is type(samples[0]))
            or any(is_accepted(probe, file_sets, option, value) for value in samples)
        ]
        # With null alone, the option may take particular values that are not among the samples.
        if file_sets and types != ["null"] and 0 < len(types) < len(SAMPLES):
            options[option]["types"] = types
    return options


def main() -> None:
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    with tempfile.TemporaryDirectory() as scratch:
        charsmap = probe_files.build_character_map(Path(scratch))
        classes = find_tokenizer_classes(resolve_class_names())

        def create_probe(name: str) -> ClassProbe:
            return ClassProbe(classes[name], Path(scratch), charsmap)

        if len(sys.argv) == 1:
            print(json.dumps({name: describe_options(create_probe(name)) for name in classes}))
            return
        accepted = []
        for name, settings in json.loads(Path(sys.argv[1]).read_bytes()).items():
            probe = create_probe(name)
            file_sets = list_loadable_files(probe)
            accepted += [[name, *row] for row in settings if is_accepted(probe, file_sets, *row)]
        print(json.dumps(accepted))


if __name__ == "__main__":
    main()
