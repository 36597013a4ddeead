"""Check that the modules which a sentence-transformers model lists have their configs."""

import re
from collections.abc import Iterator

import msgspec

from tokspec.errors import IncompleteCheckError
from tokspec.files.documents import check_size
from tokspec.files.targets import ModelDirectory, Target
from tokspec.formatting import quote_text
from tokspec.validation.rule import Context, Diagnostic, Rule, Severity, format_total

MODULE_CONFIG_MISSING = Rule(
    "module-config-missing",
    """`modules.json` lists a module, such as `1_Pooling`, whose `config.json` is missing.

    The model was copied without its subdirectories. sentence-transformers does not load it, and a
    server does not know how to pool. A module without settings, such as `Normalize`, needs no file.

    Copy the subdirectory from the original model.""",
    Severity.WARNING,
)

_MODULES = "modules.json"
# Their constructors have required arguments.
_TYPE_WITH_CONFIG = re.compile(r"sentence_transformers\..*\.(Pooling|Dense|LayerNorm)")
_SUBDIRECTORY = re.compile(r"\w[\w.-]*")  # any other path could lead out of the target


class _Module(msgspec.Struct):
    path: str
    type: str


def check_module_config_missing(context: Context) -> Iterator[Diagnostic]:
    """Report the modules of modules.json that cannot be built, because they have no config."""
    target = context.target
    # The cached copy of a hub model has only the files that were fetched.
    if (
        not isinstance(target, ModelDirectory)
        or _MODULES not in target.names
        or target.may_be_stale
    ):
        return
    missing = [
        (index, name)
        for index, module in enumerate(_read_modules(target))
        if _TYPE_WITH_CONFIG.fullmatch(module.type) and _SUBDIRECTORY.fullmatch(module.path)
        if (name := f"{module.path}/config.json") not in target.names
        and not (target.root / name).exists()
    ]
    for index, name in missing[:1]:
        yield Diagnostic(
            MODULE_CONFIG_MISSING,
            _MODULES,
            f"/{index}/path",
            f"{quote_text(name)} is missing, so sentence-transformers cannot load the model"
            + format_total(len(missing), "module"),
            "copy the model's subdirectories too",
            count=len(missing),
        )


def _read_modules(target: Target) -> list[_Module]:
    file = target.open_ranged_file(_MODULES)
    check_size(_MODULES, file.size)
    try:
        return msgspec.json.decode(file.read(0, file.size), type=list[_Module])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise IncompleteCheckError(f"{_MODULES} cannot be read: {error}") from None
