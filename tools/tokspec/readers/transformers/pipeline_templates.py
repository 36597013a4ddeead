"""Fill in the pipeline templates of the class data.

A template is a slot of tokenizer.json with these additions:

- `{"$option": NAME, "absent false": X, "true": Y}` selects by a boolean option of the config;
- `{"$keep": {...}}` keeps the file's component, overwriting the given options on that type;
- `"$otherwise": X`, with `$keep`, is what the class builds if the file has no such component;
- `"<bos_token>"` is the token that has that role, and `"#TOKEN"` is a token's id;
- `"$charsmap"` is the vocabulary file's precompiled character map.
"""

import base64
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from tokspec.readers.transformers.load_errors import NotModeledError
from tokspec.tokenizer import ParseError, parse_tokenizer
from tokspec.tokenizer.declared_tokens import ROLES, DeclaredToken

KEEP = "$keep"
OTHERWISE = "$otherwise"
CHARSMAP = "$charsmap"
_PLACEHOLDERS = {f"<{role}>": role for role in ROLES}
_ANY_MODEL = {"type": "WordLevel", "vocab": {}, "unk_token": ""}


def resolve_options(template: Any, get_state: Callable[[str], str]) -> Any:
    """Return `template` with every `$option` resolved by `get_state`."""
    if isinstance(template, list):
        return [resolve_options(part, get_state) for part in template]
    if not isinstance(template, dict):
        return template
    if "$option" not in template:
        return {key: resolve_options(part, get_state) for key, part in template.items()}
    state = get_state(template["$option"])
    for states, branch in template.items():
        if state in states.split():
            return resolve_options(branch, get_state)
    raise NotModeledError(f"this value of {template['$option']} is not modelled")


def resolve_fallback(template: Any, from_file: Any) -> Any:
    """Return the `$otherwise` component of `template` if `from_file` is None, else its `$keep`."""
    if not isinstance(template, dict) or OTHERWISE not in template:
        return template
    return template[OTHERWISE] if from_file is None else {KEEP: template[KEEP]}


def list_options(template: Any) -> list[str]:
    """Return the boolean options that `template` depends on."""
    if isinstance(template, list):
        return [option for part in template for option in list_options(part)]
    if not isinstance(template, dict):
        return []
    direct_options = [template["$option"]] if "$option" in template else []
    return list(dict.fromkeys(direct_options + list_options(list(template.values()))))


def find_roles(template: Any) -> set[str]:
    """Return the special token keys, such as `bos_token`, with a placeholder in `template`."""
    text = str(template)
    return {role for placeholder, role in _PLACEHOLDERS.items() if placeholder in text}


def resolve_placeholder(text: str, roles: Mapping[str, DeclaredToken]) -> str:
    """Return the token for the role placeholder `text`. Other text is returned unchanged."""
    role = _PLACEHOLDERS.get(text)
    if role and role not in roles:
        raise NotModeledError(f"the class builds its pipeline from {role}, which is null")
    return roles[role].content if role else text


def fill_template(
    template: Any, roles: Mapping[str, DeclaredToken], get_id: Callable[[str], int]
) -> Any:
    """Return `template` with `<bos_token>` etc. replaced by tokens, and `#TOKEN` by ids."""
    if isinstance(template, list):
        return [fill_template(part, roles, get_id) for part in template]
    if isinstance(template, dict):
        return {
            resolve_placeholder(key, roles): fill_template(part, roles, get_id)
            for key, part in template.items()
        }
    if not isinstance(template, str):
        return template
    is_id = template.startswith("#") and template != "##"
    return (
        get_id(resolve_placeholder(template[1:], roles))
        if is_id
        else resolve_placeholder(template, roles)
    )


def insert_charsmap(template: Any, charsmap: bytes) -> Any:
    """Return the normalizer `template` with `charsmap`, or without that step if it is empty."""
    if isinstance(template, dict) and template.get("precompiled_charsmap") == CHARSMAP:
        encoded = base64.b64encode(charsmap).decode()
        return {**template, "precompiled_charsmap": encoded} if charsmap else None
    if isinstance(template, dict) and "normalizers" in template:
        members = (insert_charsmap(member, charsmap) for member in template["normalizers"])
        return {**template, "normalizers": list(filter(None, members))}
    return template


def build_component(slot: str, value: Any, from_file: Any) -> Any:
    """Parse the JSON `value` as the component `slot`. `$keep` reuses `from_file` instead."""
    if isinstance(value, dict) and KEEP in value:
        overwritten = dict(value[KEEP])
        applies = from_file is not None and from_file.type == overwritten.pop("type", None)
        return replace(from_file, **overwritten) if applies else from_file
    try:
        return getattr(parse_tokenizer({"model": _ANY_MODEL, slot: value}), slot)
    except ParseError as error:
        raise NotModeledError(f"the class's {slot} cannot be built: {error.reason}") from None
