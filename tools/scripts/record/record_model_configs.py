"""Record what the processors and models of each transformers release require of a tokenizer.

Their source is parsed, because most of them cannot be imported without torch.
"""

import ast
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from tokspec.engines.launch import get_environment_python
from tokspec.readers.registry import RECORDED_TRANSFORMERS
from tokspec.readers.transformers.model_requirements import (
    MODEL_REQUIREMENTS_PATH,
    ModelRequirements,
    Processor,
    strip_backend_suffix,
)
from tokspec.tokenizer.declared_tokens import ROLES

_PRINT_PACKAGE_PATH = "import importlib.util as u; print(u.find_spec('transformers').origin)"
_TOKENIZER = ("tokenizer", "self.tokenizer")
_ROLE = re.compile(r"(\w+_token|(?:image|video|audio)_[a-z]+)(?:_id)?")
_POSITION_TABLE = re.compile(
    r"nn\.Embedding\(\s*config\.(max_position_embeddings|n_positions)\b"
    r"|LearnedPositionalEmbedding\(\s*config\.max_position_embeddings"
)
_ARGUMENT = re.compile(
    r"\w+_token|(image|audio)_seq_len(gth)?|num_\w+_tokens"
    r"|patch_size|spatial_merge_size|vision_feature_select_strategy"
)
_CLASSIFIER = re.compile(r"^class \w+ForSequenceClassification\(.*(\n( .*)?)*", re.MULTILINE)
_POOLS_AT_START = re.compile(r"(hidden_states?|features|sequence_output|output)\[:, 0(, :)?\]")
_POOLS_AT_EOS = re.compile(r"same number of <eos>|== self\.eos_token_id\)")
_POOLS_BEFORE_PADDING = re.compile(r"GenericForSequenceClassification|batch sizes > 1 if no pad")
_IMAGE_PROCESSOR = re.compile(
    r"^(?:class )?(\w+(?:Processor|Extractor)(?:Fast|Pil)?)(?:\(| = )", re.MULTILINE
)
_DEFAULT_PAD_ID = re.compile(r"^ +pad_token_id(?:: [^=\n]+)? ?= ?(\d+|None)\b", re.MULTILINE)


def get_models_directory(reader: str) -> Path:
    """Return the `transformers/models` source directory of the release `reader`."""
    command = [str(get_environment_python(reader)), "-c", _PRINT_PACKAGE_PATH]
    return Path(subprocess.check_output(command, text=True).strip()).with_name("models")


def read_model_requirements(models: Path) -> ModelRequirements:
    """Return the tokens that processors need, and each model type's positions and pooling.

    `models` is the `transformers/models` source directory.
    """
    processors = _read_processors(models)
    mapping = (models / "auto/processing_auto.py").read_text(encoding="utf-8")
    if (generated := models / "auto/auto_mappings.py").exists():
        mapping += generated.read_text(encoding="utf-8")
    pairs = re.findall(r'\(\s*"([\w-]+)",\s*"(\w+)"\s*\)', mapping)
    sources = dict(sorted(_iter_model_sources(models)))
    learned = [name for name, (model, _) in sources.items() if _POSITION_TABLE.search(model)]
    before_padding = {
        name: ast.literal_eval(match[1]) if (match := _DEFAULT_PAD_ID.search(config)) else None
        for name, (model, config) in sources.items()
        if _POOLS_BEFORE_PADDING.search(model)
    }
    at_eos = [name for name, (model, _) in sources.items() if _POOLS_AT_EOS.search(model)]
    return ModelRequirements(
        processors,
        {model_type: name for model_type, name in sorted(pairs) if name in processors},
        tuple(learned),
        tuple(
            name
            for name in learned
            if "create_position_ids_from_input_ids(" in sources[name][0]
            and "LearnedPos" not in sources[name][0]
        ),
        pooled_at_start=tuple(
            name
            for name, (model, _) in sources.items()
            if name not in (*before_padding, *at_eos) and _POOLS_AT_START.search(model)
            if (classifier := _CLASSIFIER.search(model)) and "sequence_summary" not in classifier[0]
        ),
        pooled_at_eos=tuple(at_eos),
        pooled_before_padding=before_padding,
        contrastive=tuple(
            name
            for name, (model, _) in sources.items()
            if "def get_text_features(" in model and "def generate(" not in model
        ),
        image_processors=" ".join(sorted(_read_image_processors(models))),
    )


def _read_image_processors(models: Path) -> set[str]:
    """Return the names that `AutoImageProcessor` may resolve, without their backend suffixes."""
    patterns = ("**/image_processing_*.py", "**/feature_extraction_*.py")
    return {
        strip_backend_suffix(name)
        for pattern in patterns
        for path in models.parent.glob(pattern)
        for name in _IMAGE_PROCESSOR.findall(_read_text_if_exists(path))
    }


def _iter_model_sources(models: Path) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each model type in `models`, with the source of its model and of its config."""
    for directory in filter(Path.is_dir, models.iterdir()):
        model = _read_text_if_exists(directory / f"modeling_{directory.name}.py")
        config = _read_text_if_exists(directory / f"configuration_{directory.name}.py")
        for model_type in re.findall(r'^    model_type = "([\w-]+)"', config, re.MULTILINE):
            yield model_type, (model, config)


def _read_text_if_exists(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _read_processors(models: Path) -> dict[str, Processor]:
    """Return the processors in `models` by name. A class that reads no role inherits its base's."""
    declared, bases = {}, {}
    for path in sorted(models.glob("*/processing_*.py")):
        for cls in ast.parse(_read_text_if_exists(path)).body:
            if isinstance(cls, ast.ClassDef) and cls.name.endswith("Processor") and cls.bases:
                bases[cls.name] = ast.unparse(cls.bases[0])
                for node in cls.body:
                    if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                        declared[cls.name] = read_processor(node)
    declared = {name: processor for name, processor in declared.items() if processor != Processor()}
    return {name: declared[base] for name, base in bases.items() if base in declared} | declared


def read_processor(constructor: ast.FunctionDef) -> Processor:
    """Return the tokenizer attributes that a processor's `constructor` requires or defaults."""
    source = ast.unparse(constructor)
    assigned = re.findall(r"tokenizer\.(\w+) = ", source)
    adds_tokens = re.search(r"tokenizer\.add_(special_)?tokens\(", source)
    assigned += re.findall(r"'(\w+)': ", source) if adds_tokens else []
    read = (
        match[1]
        for node in _iter_unconditional_nodes(constructor)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in _TOKENIZER
        if (match := _ROLE.fullmatch(node.attr))
    )
    required = tuple(dict.fromkeys(role for role in read if role not in (*ROLES, *assigned)))
    defaults = zip(constructor.args.args[::-1], constructor.args.defaults[::-1], strict=False)
    arguments = {
        argument.arg: default.value
        for argument, default in defaults
        if _ARGUMENT.fullmatch(argument.arg) and isinstance(default, ast.Constant)
        if isinstance(default.value, str | int | None) and not isinstance(default.value, bool)
    }
    if adds_tokens:  # it may add the fallback tokens itself
        return Processor(required, arguments=arguments, adds_tokens=True)
    fallbacks = filter(None, map(_parse_role_fallback, _iter_unconditional_nodes(constructor)))
    tokens = {role: text for role, text in fallbacks if role not in required}
    return Processor(required, tokens, arguments)


def _iter_unconditional_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node` and its descendants, except those in a branch, loop, `try` or lambda."""
    yield node
    if isinstance(node, ast.If | ast.IfExp):
        yield from _iter_unconditional_nodes(node.test)
    elif isinstance(node, ast.BoolOp):
        yield from _iter_unconditional_nodes(node.values[0])
    elif not isinstance(node, ast.Try | ast.For | ast.While | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _iter_unconditional_nodes(child)


def _parse_role_fallback(node: ast.AST) -> tuple[str, str] | None:
    """Return the role and default literal of a fallback expression `node`, or None.

    It matches `tokenizer.x if hasattr(tokenizer, "x") else "<x>"` and `getattr` with a default. A
    fallback to an argument comes from the processor config and is ignored.
    """
    if isinstance(node, ast.IfExp):
        match = re.fullmatch(
            r"(?:not )?hasattr\(tokenizer, '(\w+_token)'\)", ast.unparse(node.test)
        )
        choices = [node.body, node.orelse]
    elif isinstance(node, ast.Call):
        match = re.match(r"getattr\(tokenizer, '(\w+_token)', ", ast.unparse(node))
        choices = node.args[2:]
    else:
        return None
    texts = [c.value for c in choices if isinstance(c, ast.Constant) and isinstance(c.value, str)]
    return (match[1], texts[0]) if match and texts and match[1] not in ROLES else None


@click.command(help=__doc__)
def main() -> None:
    recorded = {
        name: read_model_requirements(get_models_directory(name)) for name in RECORDED_TRANSFORMERS
    }
    MODEL_REQUIREMENTS_PATH.write_bytes(
        msgspec.json.format(msgspec.json.encode(recorded), indent=1) + b"\n"
    )


if __name__ == "__main__":
    main()
