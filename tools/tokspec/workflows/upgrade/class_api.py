"""The API that callers lose if a tokenizer's class is replaced by the generic class."""

from collections.abc import Iterable

from tokspec.readers.registry import RECORDED_TRANSFORMERS, TRANSFORMERS
from tokspec.readers.transformers.releases import Release, TokenizerClass, load_release

# They only filter the special tokens, which a repair keeps. No id or text depends on them.
_TOKEN_LISTING_METHODS = frozenset({"get_sentinel_tokens", "get_sentinel_token_ids"})


def is_generic_class(class_name: str) -> bool:
    """Return whether `class_name` is a model-independent class, as PreTrainedTokenizerFast is."""
    return class_name in {load_release(reader).generic_class for reader in TRANSFORMERS}


def get_class_api(class_name: str, readers: Iterable[str]) -> list[str] | None:
    """Return the methods and roles specific to `class_name`, or None if no release records it."""
    if is_generic_class(class_name):
        return []
    releases = _get_releases(readers)
    if not (classes := _find_classes(class_name, releases)):
        return None
    # Methods that a later release moved into the generic class are internal.
    generic = (release.get_modeled_class(release.generic_class) for release in releases)
    shared = frozenset().union(*(r.methods for r in releases), *(g.methods for g in generic if g))
    methods = {method for cls in classes for method in cls.own_methods} - shared
    options = {option for cls in classes for option in cls.own_options}
    roles = {o for o in options if o.endswith("_token") and not o.startswith("add_")}
    return sorted(methods | roles)


def get_required_api(class_name: str, readers: Iterable[str]) -> list[str] | None:
    """Return the part of the API of `class_name` that builds model input or reads model output."""
    api = get_class_api(class_name, readers)
    return api and [name for name in api if name not in _TOKEN_LISTING_METHODS]


def get_class_options(class_name: str, readers: Iterable[str]) -> list[str]:
    """Return the load options of `class_name` that change special tokens or splitting."""
    classes = (
        [] if is_generic_class(class_name) else _find_classes(class_name, _get_releases(readers))
    )
    options = {option for cls in classes for option in cls.own_options}
    return sorted(o for o in options if o.startswith(("add_", "do_lower", "legacy", "strip_")))


def _get_releases(readers: Iterable[str]) -> list[Release]:
    """Return the recorded data of the transformers releases in `readers`, then of the defaults."""
    recorded = [reader for reader in readers if reader in RECORDED_TRANSFORMERS]
    return [load_release(reader) for reader in (*recorded, *TRANSFORMERS)]


def _find_classes(class_name: str, releases: list[Release]) -> list[TokenizerClass]:
    """Return the recorded classes named `class_name`, with or without "Fast", in `releases`."""
    names = (class_name, class_name.removesuffix("Fast"), f"{class_name}Fast")
    classes = (r.get_modeled_class(r.class_names.get(name)) for r in releases for name in names)
    return [cls for cls in classes if cls]
