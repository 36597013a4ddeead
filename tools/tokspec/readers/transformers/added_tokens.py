"""The added tokens of a loaded class, in id assignment order."""

from collections.abc import Iterable, Mapping
from operator import attrgetter

from msgspec.structs import replace

from tokspec.files.cache import cached
from tokspec.files.families import FileFamily
from tokspec.files.sentencepiece_pieces import CONTROL, USER_DEFINED, read_pieces
from tokspec.readers.transformers.arguments import LoadSettings
from tokspec.readers.transformers.releases import Recipe
from tokspec.readers.transformers.traits import Traits
from tokspec.readers.transformers.vocabulary_source import VocabularySource
from tokspec.tokenizer.declared_tokens import FLAGS, ROLES, DeclaredToken, Location

_NO_FLAGS = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
_get_identity = attrgetter("content", *FLAGS)


def resolve_added_tokens(
    settings: LoadSettings, source: VocabularySource, keeps_file: bool
) -> dict[str, DeclaredToken]:
    """Return the added tokens by content.

    A token that is added again keeps its position, and takes the later flags.
    """
    traits, recipe = settings.traits, source.recipe
    file_tokens = settings.model_files.file_tokens if keeps_file else ()
    pieces = _get_special_pieces(settings, source)
    roles = _get_roles_with_padding(settings, source)
    extras = settings.extras
    if not traits.converts_python_tokenizer and settings.lists.extra is None:
        # The control pieces replace the list that the class would have been given.
        extras = (*pieces, *extras)
    listed = extras if traits.listing_makes_special else ()
    special = frozenset(token.content for token in (*roles.values(), *listed))
    keeps_matching_pass = traits.readded_token_keeps_pass
    converted = pieces if traits.converts_python_tokenizer else ()
    added = dict(
        _merge_declared_tokens(
            (*file_tokens, *converted), _get_declared_tokens(settings), special, keeps_matching_pass
        )
    )

    def add(token: DeclaredToken, **flags: bool) -> None:
        _add_token(added, replace(token, **flags), special, keeps_matching_pass)

    declared, in_file = _get_contents(settings.declared), _get_contents(file_tokens)
    for role, token in _order_special_tokens(roles, extras, traits):
        if role and traits.last_role_sets_flags and token.content not in added:
            for form in _list_role_forms(roles, token.content, recipe):
                add(form)
            continue
        if token.content in declared and not token.is_class_default:
            overrides = traits.token_objects_override_flags and not (role or token.is_bare_string)
        else:
            is_listed_again = not role and token.content not in in_file
            as_object = traits.token_objects_override_flags or is_listed_again
            overrides = role in recipe.overriding_roles if token.is_bare_string else as_object
        if overrides or token.content not in added:
            add(_apply_role_flags(role, token, recipe))
    if recipe.resets_special_flags:
        for token in (*roles.values(), *extras):
            add(replace(added[token.content], special=True), **_NO_FLAGS)
    added.pop("", None)
    return added


@cached()
def _merge_declared_tokens(
    first: tuple[DeclaredToken, ...],
    declared: tuple[DeclaredToken, ...],
    special: frozenset[str],
    keeps_matching_pass: bool,
) -> Mapping[str, DeclaredToken]:
    """Return the tokens `first` by content, updated with the new or changed `declared` ones."""
    added = {token.content: token for token in first}
    present = set(map(_get_identity, added.values()))
    for token in declared:
        if _get_identity(token) not in present:
            _add_token(added, token, special, keeps_matching_pass)
    return added


def _add_token(
    added: dict[str, DeclaredToken],
    token: DeclaredToken,
    special: frozenset[str],
    keeps_matching_pass: bool,
) -> None:
    """Store `token` in `added`, marked as special if its content is in `special`.

    With `keeps_matching_pass`, the `normalized` flag also depends on an earlier entry.
    """
    if token.content in special:
        token = replace(token, special=True)
    if keeps_matching_pass and (earlier := added.get(token.content)):
        is_normalized = earlier.normalized and (earlier.special or token.normalized)
        token = replace(token, normalized=is_normalized)
    added[token.content] = token


@cached()
def _get_contents(tokens: tuple[DeclaredToken, ...]) -> frozenset[str]:
    return frozenset(token.content for token in tokens)


def _get_declared_tokens(settings: LoadSettings) -> tuple[DeclaredToken, ...]:
    """Return the added tokens with an id in the files, as the tokenizer class applies them."""
    if settings.cls and settings.cls.ignores_declared_tokens:
        return ()
    pieces = settings.generic_pieces
    if pieces and pieces.adds_prefix and settings.traits.follows_sentencepiece_settings:
        return tuple(replace(token, normalized=False) for token in settings.declared)
    return settings.declared


def _apply_role_flags(role: str, token: DeclaredToken, recipe: Recipe) -> DeclaredToken:
    """Return `token` with the flags that its class gives a bare string in `role`."""
    flags = recipe.role_flags.get(role, ()) if token.is_bare_string else ()
    return replace(token, **dict.fromkeys(flags, True))


def _list_role_forms(
    roles: Mapping[str, DeclaredToken], content: str, recipe: Recipe
) -> list[DeclaredToken]:
    """Return each distinct form that `roles` give the token `content`, in the order of addition."""
    forms: dict[tuple[object, ...], DeclaredToken] = {}
    for role in dict.fromkeys((*ROLES, *roles)):
        if role in roles and roles[role].content == content:
            form = _apply_role_flags(role, roles[role], recipe)
            forms.setdefault((*_get_identity(form), form.is_bare_string), form)
    return list(forms.values())


def _order_special_tokens(
    roles: Mapping[str, DeclaredToken], extras: Iterable[DeclaredToken], traits: Traits
) -> list[tuple[str, DeclaredToken]]:
    """Return each special token with its first role, or "". Only a listed token object repeats."""
    common = [(role, roles[role]) for role in ROLES if role in roles]
    named = [(role, token) for role, token in roles.items() if role not in ROLES]
    unnamed = [("", token) for token in extras]
    first_roles: dict[str, str] = {}
    ordered = []
    others = named + unnamed if traits.named_tokens_come_first else unnamed + named
    for role, token in common + others:
        first_role = first_roles.get(token.content)
        has_role = first_role and traits.token_objects_override_flags
        if first_role is None or not (role or token.is_bare_string or has_role):
            first_roles.setdefault(token.content, role)
            ordered.append((role, token))
    return ordered


def _get_roles_with_padding(
    settings: LoadSettings, source: VocabularySource
) -> dict[str, DeclaredToken]:
    """Return the special tokens by key, with tokenizer.json's `pad_token` as a fallback."""
    padding = source.file.padding if source.file else None
    is_set = "pad_token" in settings.entries or (settings.cls and "pad_token" in settings.cls.roles)
    if padding is None or is_set:
        return settings.roles
    token = DeclaredToken(
        padding.pad_token, Location(source.name, "/padding/pad_token"), is_bare_string=True
    )
    return {**settings.roles, "pad_token": token}


def _get_special_pieces(settings: LoadSettings, source: VocabularySource) -> list[DeclaredToken]:
    """Return the control and user-defined SentencePiece pieces that become added tokens."""
    document = settings.model_files.target.documents[source.name]
    if document.family is not FileFamily.SENTENCEPIECE:
        return []
    traits = settings.traits
    splits_user_defined = settings.generic_pieces and traits.follows_sentencepiece_settings
    with_user_defined = traits.adds_user_defined_to_unigram or source.model.type == "BPE"
    kinds = (CONTROL, USER_DEFINED) if with_user_defined and not splits_user_defined else (CONTROL,)
    pieces = read_pieces(document)
    return [
        DeclaredToken(text, Location(source.name), special=kind == CONTROL)
        for text, kind in zip(pieces.texts, pieces.kinds, strict=True)
        if kind in kinds
    ]


def assign_python_class_ids(settings: LoadSettings, vocab: Mapping[str, int]) -> dict[str, int]:
    """Return the added tokens' ids in a pure Python class, which uses declared ids unchanged."""
    ids = {token.content: token.id or 0 for token in settings.declared}
    size = len(vocab.keys() | ids.keys())
    for _, token in _order_special_tokens(settings.roles, settings.extras, settings.traits):
        if token.content and token.content not in ids:
            ids[token.content] = vocab.get(token.content, size)
            size += token.content not in vocab
    return ids
