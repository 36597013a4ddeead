"""Print what tokspec needs to know of the installed transformers release, as a last line of JSON.

Arguments: the names of the classes to describe, or `--all`; and `--traits` to measure those too.
"""

import inspect
import json
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from typing import Any

import probe_files
import tokenizers
import transformers
from class_probes import KEEP, ClassProbe, Files
from trait_probes import probe_traits
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS
from transformers.models.auto import configuration_auto, tokenization_auto
from transformers.utils import DummyObject

# Classes written in Python differ in code that no probe can see. These three use only a table.
PYTHON_CLASSES = ("ByT5Tokenizer", "MarianTokenizer", "Wav2Vec2CTCTokenizer")
DEFAULT_SETTINGS = ("model_input_names", "padding_side", "truncation_side")
MANY_MERGES = 50_000
NO_LIMIT_ABOVE = 10**20


class ProbeError(Exception):
    """The message says why the class is not modelled."""


def resolve_class_names() -> dict[str, str]:
    """Return every valid `tokenizer_class` value with the name of the class that it resolves to."""
    candidates = {name for name in dir(transformers) if "Tokenizer" in name or "Backend" in name}
    for entry in tokenization_auto.TOKENIZER_MAPPING_NAMES.values():
        candidates.update(filter(None, entry if isinstance(entry, tuple) else [entry]))
    # Names of removed classes that only a lookup's fallbacks still resolve.
    candidates |= {"BloomTokenizer", *SLOW_TO_FAST_CONVERTERS}
    candidates |= {f"{name}Fast" for name in candidates if not name.endswith("Fast")}
    classes_by_name = {
        name: tokenization_auto.tokenizer_class_from_name(name) for name in sorted(candidates)
    }
    return {
        name: name if isinstance(cls, DummyObject) else cls.__name__
        for name, cls in classes_by_name.items()
        if inspect.isclass(cls)
    }


def describe_model_types() -> dict[str, Any]:
    """Return every `model_type` of this release and the tokenizer class that it selects."""
    configs = configuration_auto.CONFIG_MAPPING
    registered = {
        name: entry[1] or entry[0] if isinstance(entry, tuple) else entry
        for name, entry in sorted(tokenization_auto.TOKENIZER_MAPPING_NAMES.items())
    }
    declared = {name: _get_default_class(configs[name]) for name in sorted(configs.keys())}
    return {
        "model_types": sorted(configs.keys()),
        "registered_classes": {name: cls for name, cls in registered.items() if cls},
        "declared_classes": {name: cls for name, cls in declared.items() if cls},
        "registered_class_wins": sorted(
            getattr(tokenization_auto, "MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS", ())
        ),
    }


def _get_default_class(config: Any) -> str | None:
    """Return the default `tokenizer_class` of the model config class `config`, if any."""
    parameter = inspect.signature(config.__init__).parameters.get("tokenizer_class")
    default = parameter.default if parameter else vars(config).get("tokenizer_class")
    return default if isinstance(default, str) else None


def list_methods(cls: Any) -> set[str]:
    return {name for name in dir(cls) if name[0] != "_" and callable(getattr(cls, name))}


def find_tokenizer_classes(known: dict[str, str]) -> dict[str, Any]:
    """Return the classes that AutoTokenizer can choose. Version 4 prefers a name's `Fast`
    variant.
    """
    classes_by_name = {}
    for name in sorted(set(known.values())):
        cls = tokenization_auto.tokenizer_class_from_name(name)
        if isinstance(cls, DummyObject) or not inspect.isclass(cls):
            continue
        has_fast_variant = known.get(f"{name}Fast", name) != name
        if issubclass(cls, transformers.PreTrainedTokenizerBase) and (
            _is_fast(cls) or not has_fast_variant
        ):
            classes_by_name[name] = cls
    return classes_by_name


def _is_fast(cls: Any) -> bool:
    return issubclass(cls, transformers.PreTrainedTokenizerFast)


def describe_class(probe: ClassProbe) -> dict[str, Any]:
    """Return the JSON record of `probe`'s class: files, special tokens, pipelines and defaults."""
    parameters = inspect.signature(probe.cls.__init__).parameters
    roles = {name: probe.parameters.get(name) for name in parameters if name.endswith("_token")}
    entry: dict[str, Any] = {
        "files": probe.file_names,
        "roles": {k: v and str(v) for k, v in roles.items() if not isinstance(v, bool)},
        "sentinels": probe.parameters.get("extra_ids"),
        "methods": sorted(
            list_methods(probe.cls) - list_methods(transformers.PreTrainedTokenizerBase)
        ),
        "loads_without_vocabulary": not probe.is_rejected({}, {}),
        "recipes": {},
    }
    if _is_fast(probe.cls):
        generic = transformers.PreTrainedTokenizerFast
        files = _add_recipes(probe, entry)
        if entry["loads_without_vocabulary"]:
            entry["required_roles"] = _find_required_roles(probe, {})
    else:
        generic = transformers.PreTrainedTokenizer
        files = probe.build_vocabulary_files("Unigram")
        entry["required_roles"] = _find_required_roles(probe, files)
        if not probe.file_names:
            own_roles = {role: probe_files.ROLE_TOKENS[role] for role in roles}
            vocabulary = probe.load({}, {"extra_ids": 0, **own_roles}, roles=False).get_vocab()
            entry["own_vocabulary"] = vocabulary
    if (bare := probe.load(files, {}, roles=False)) is not None:
        # A constructor may leave the defaults to its parent's.
        inherited = {r: t for r, t in bare.special_tokens_map.items() if r in probe_files.ROLES}
        entry["roles"] |= {role: inherited[role] for role in inherited if role not in roles}
    given = _get_extra_tokens(
        probe.load(files, {"additional_special_tokens": ["<x>"], "extra_ids": 0})
    )
    entry["extras"] = _get_extra_tokens(probe.load(files, {"extra_ids": 0}))
    entry["forced_extras"] = [token for token in given if token != "<x>"]
    if "<x>" in given[1:]:
        entry["forced_extras_lead"] = True
    default_tokenizer = probe.load(files, {})
    if default_tokenizer.model_max_length <= NO_LIMIT_ABOVE:
        entry["max_length"] = default_tokenizer.model_max_length
    declaring = probe.load(files, {"added_tokens_decoder": {"90": {"content": "<x>"}}})
    unusual = {
        "required_options": probe.required_options,
        "ignores_declared_tokens": declaring is not None and "<x>" not in declaring.get_vocab(),
        "needs_layout": _needs_layout(default_tokenizer),
    }
    entry |= {key: value for key, value in unusual.items() if value}
    added_methods = list_methods(probe.cls) - list_methods(generic)
    return {
        **entry,
        **{name: getattr(default_tokenizer, name) for name in DEFAULT_SETTINGS},
        "own_methods": sorted(n for n in added_methods if inspect.isroutine(getattr(probe.cls, n))),
        "own_options": probe.own_options,
    }


def _needs_layout(tokenizer: Any) -> bool:
    """Return whether `tokenizer` rejects plain text and takes `boxes` or `xpaths`."""
    try:
        tokenizer("a")
    except Exception:
        return bool({"boxes", "xpaths"} & inspect.signature(tokenizer.__call__).parameters.keys())
    return False


def _find_required_roles(probe: ClassProbe, files: Files) -> list[str]:
    """Return the special token keys, such as `unk_token`, that fail the load if set to null."""
    return [role for role in probe_files.ROLES if probe.is_rejected(files, {role: None})]


def _get_extra_tokens(tokenizer: Any) -> list[str]:
    """Return the `additional_special_tokens` of `tokenizer`, or else its `extra_special_tokens`."""
    if tokenizer is None:
        return []
    listed = getattr(tokenizer, "additional_special_tokens", None)
    return list(tokenizer.extra_special_tokens if listed is None else listed)


def _add_recipes(probe: ClassProbe, entry: dict[str, Any]) -> Files:
    """Add to `entry` the pipeline that a fast class builds from each vocabulary format.

    Return a set of files that the class loads.
    """
    model = getattr(probe.cls, "model", None)
    algorithm = "Unigram" if model and model.__name__ == "Unigram" else "BPE"

    def build_file(flag: bool, **slots: Any) -> Files:
        content = {**probe_files.build_tokenizer_file(algorithm, flag), **slots}
        return {"tokenizer.json": json.dumps(content).encode()}

    def build_sequence(flag: bool) -> Any:
        members = [{"type": "Digits", "individual_digits": flag}]
        return {"type": "Sequence", "pretokenizers": members}

    def rejects_both_forms() -> bool:
        """Return whether the load fails with both a single and a Sequence pre-tokenizer."""
        forms = (build_file(True), build_file(True, pre_tokenizer=build_sequence(True)))
        return all(probe.is_rejected(form, {}) for form in forms)

    if rejects_both_forms():
        algorithm = "Unigram"  # which not every class declares
    if rejects_both_forms() and probe.load(build_file(True), {}, roles=False) is not None:
        probe.pinned_roles = {
            role: probe.parameters[role]
            for role, token in probe_files.ROLE_TOKENS.items()
            if probe.load(build_file(True), {role: token}, roles=False) is None
        }
        entry["converting_roles"] = list(probe.pinned_roles)
    if rejects_both_forms():
        raise ProbeError(f"it raises {probe.last_error} on the probes' tokenizer.json")
    needs_sequence = probe.is_rejected(build_file(True), {})
    variants = [
        build_file(s, pre_tokenizer=build_sequence(s)) if needs_sequence else build_file(s)
        for s in (True, False)
    ]
    recipes: dict[str, Any] = {"tokenizer.json": probe.probe_recipe(variants)}
    rebuilds = KEEP not in json.dumps(recipes["tokenizer.json"]["pipeline"]["model"])
    if rebuilds:
        mapped = [
            build_file(s, normalizer=probe_files.build_precompiled(probe.charsmap))
            for s in (True, False)
        ]
        if "$charsmap" in json.dumps(probe.probe_pipeline(mapped[0], {})):
            recipes["tokenizer.json with a character map"] = probe.probe_recipe(mapped)
    if recipes["tokenizer.json"]["pipeline"]["model"].get("unk_id") == "#<unk_token>":
        entry |= probe.probe_unknown_id()
    entry["rebuilds"] = rebuilds
    entry["needs_sequence"] = needs_sequence
    entry["needs_normalizer"] = not needs_sequence and probe.is_rejected(
        build_file(True, normalizer=None), {}
    )
    converted = probe.load(probe.build_vocabulary_files("BPE"), {}, roles=False)
    if (
        converted is not None
        and converted.special_tokens_map.get("bos_token") == probe_files.TRAINED_BOS
    ):
        entry["converts_generically"] = True
    if probe.cls is not transformers.PreTrainedTokenizerFast or "converts_generically" in entry:
        pinned, probe.pinned_roles = probe.pinned_roles, {}
        recipes |= _probe_vocabulary_recipes(probe, entry)
        probe.pinned_roles = pinned
        rejected = recipes["tokenizer.json"]["refused_states"]
        both = {**variants[0], **probe.build_vocabulary_files("Unigram")}
        entry["converted_by"] = [
            option
            for option in rejected
            if "true" in rejected[option] and not probe.is_rejected(both, {option: True})
        ]
    entry["recipes"] = {source: recipe for source, recipe in recipes.items() if recipe}
    return variants[0]


def _probe_vocabulary_recipes(probe: ClassProbe, entry: dict[str, Any]) -> dict[str, Any]:
    """Return the pipelines that the class builds without a tokenizer.json, by vocabulary format.

    For a class that reads merges.txt, also set `merge_lines` in `entry`.
    """
    if not any(name.endswith(".model") for name in probe.build_vocabulary_files("BPE")):
        files = probe.build_vocabulary_files("BPE")
        if "merges.txt" in files and not probe.is_rejected(files, {}):
            entry["merge_lines"] = _probe_merge_lines(probe, files)
        return {"vocabulary": probe.probe_recipe([files])}
    recipes, layout = {}, probe.probe_layout()
    for algorithm in ("Unigram", "BPE") if layout else ():
        files = probe.build_vocabulary_files(algorithm)
        recipe = probe.probe_recipe([files])
        # An id that no token has cannot be written as a template, so that pairing stays unknown.
        if recipe and '"#None"' not in json.dumps(recipe):
            recipes[f"SentencePiece {algorithm}"] = {**recipe, "layout": layout}
    return recipes


def _probe_merge_lines(probe: ClassProbe, files: Files) -> dict[str, Any]:
    """Return which lines of merges.txt the class reads."""

    def load_merges(text: str) -> list[str]:
        tokenizer = probe.load({**files, "merges.txt": text.encode()}, {})
        state = json.loads(tokenizer.backend_tokenizer.to_str())
        return [m if isinstance(m, str) else " ".join(m) for m in state["model"]["merges"]]

    long = "#version: 0.2\n" + "a b\n" * MANY_MERGES + "b c\n"
    limit = None
    if "b c" not in load_merges(long):
        path = probe.directory / "merges.txt"
        path.write_text("".join(f"{n} {n}\n" for n in range(MANY_MERGES)), encoding="utf-8")
        limit = len(probe.cls.slow_tokenizer_class(probe.directory / "vocab.json", path).bpe_ranks)
        probe.written = None
    return {
        "drops_first": "a b" not in load_merges("a b\nb c\n"),
        "drops_unterminated": "b c" not in load_merges("#version: 0.2\na b\nb c"),
        "allows_blank": not probe.is_rejected(
            {**files, "merges.txt": b"#version: 0.2\na b\n\nb c\n"}, {}
        ),
        "allows_blank_end": not probe.is_rejected(
            {**files, "merges.txt": b"#version: 0.2\na b\n\n"}, {}
        ),
        "limit": limit,
    }


def main(names: list[str]) -> None:
    """Print the release's description as JSON. `names` are the command-line arguments."""
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    warnings.simplefilter("ignore")
    known = resolve_class_names()
    candidates = find_tokenizer_classes(known)
    if "--all" not in names:
        selected = {known.get(f"{name}Fast") or known.get(name) for name in names}
        candidates = {name: cls for name, cls in candidates.items() if name in selected}
    classes, unmodeled_classes = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        traits = {"traits": probe_traits(Path(scratch))} if "--traits" in names else {}
        charsmap = probe_files.build_character_map(Path(scratch))
        for name, cls in candidates.items():
            try:
                if not (_is_fast(cls) or name in PYTHON_CLASSES):
                    raise ProbeError("it is written in Python")
                classes[name] = describe_class(ClassProbe(cls, Path(scratch), charsmap))
            except ProbeError as reason:
                unmodeled_classes[name] = str(reason)
            except Exception:
                print(f"{name}: {traceback.format_exc(limit=-2)}", file=sys.stderr)
                unmodeled_classes[name] = "the probes cannot follow its constructor"
    tables = {
        "backend": tokenizers.__version__,
        "class_names": known,
        **describe_model_types(),
        "methods": sorted(list_methods(transformers.PreTrainedTokenizerBase)),
        **traits,
    }
    print("\n" + json.dumps({**tables, "classes": classes, "unmodelled": unmodeled_classes}))


if __name__ == "__main__":
    main(sys.argv[1:])
