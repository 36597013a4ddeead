"""Draw post-processors, truncation and padding that refer to the document's tokens."""

from hypothesis import strategies as st

from tokspec.fuzzing.pipelines import ComponentGenerator
from tokspec.fuzzing.schema_strategies import MOSTLY, RARELY, Json

_TYPE_IDS = st.sampled_from((0, 0, 0, 1, 1, 2))
# No template adds more to a single text, so a window always has room for its stride.
_MAX_TEMPLATE_TOKENS = 6


def draw_post_processor(generator: ComponentGenerator, specials: dict[str, int]) -> Json | None:
    """Draw a `post_processor`, or None. `specials` maps the tokens that it may add to their ids."""
    required_type = generator.focus.get_component_type("post_processor")
    if not (required_type or generator.draw(MOSTLY)):
        return None
    name = generator.draw_type("post_processor")
    if "Sequence" not in (name, required_type):
        return _draw_processor(generator, required_type or name, specials)
    # The oracle panics on two members that add tokens.
    if required_type in (None, "Sequence"):
        required_type = generator.draw_type("post_processor", depth=2)
    members = [_draw_processor(generator, required_type, specials)]
    if generator.draw(RARELY):
        members = [generator.draw_sequence("post_processor", members)]
    if generator.draw(MOSTLY):
        members.insert(
            generator.draw(st.integers(0, 1)), _draw_processor(generator, "ByteLevel", specials)
        )
    return generator.draw_sequence("post_processor", members)


def _draw_processor(generator: ComponentGenerator, name: str, specials: dict[str, int]) -> Json:
    """Draw one post-processor of type `name` that adds only tokens from `specials`."""
    tokens = st.sampled_from(list(specials.items())).map(list)
    overrides = {"cls": tokens, "sep": tokens}
    if name == "TemplateProcessing":
        overrides = {
            key: st.just(value) for key, value in _draw_template(generator, specials).items()
        }
    return generator.draw_object(f"post_processor.{name}", overrides)


def _draw_template(generator: ComponentGenerator, specials: dict[str, int]) -> Json:
    """Draw the `single`, `pair` and `special_tokens` fields of a TemplateProcessing."""
    draw = generator.draw
    groups = {token: [token] for token in specials}
    if draw(RARELY):
        groups["both"] = [*specials][:2]
    optional_token = st.lists(st.sampled_from(list(groups)), max_size=1)
    order = ["B", "A"] if generator.is_version_1 and draw(RARELY) else ["A", "B"]
    layouts = {
        "single": [
            *draw(optional_token),
            "A",
            *draw(optional_token),
            *(draw(optional_token) if draw(RARELY) else ()),
        ],
        "pair": [
            *draw(optional_token),
            order[0],
            *draw(optional_token),
            order[1],
            *draw(optional_token),
        ],
    }
    ids = {name: [specials[token] for token in tokens] for name, tokens in groups.items()}

    def draw_piece(name: str) -> Json:
        type_id = draw(_TYPE_IDS)
        if generator.is_version_1:
            kind = "SpecialToken" if name in groups else "Sequence"
            return {kind: {"id": name, "type_id": type_id}}
        return {**({"ids": ids[name]} if name in groups else {"seq": name}), "type_id": type_id}

    used = [name for name in groups if any(name in layout for layout in layouts.values())]
    table = {name: {"id": name, "ids": ids[name], "tokens": groups[name]} for name in used}
    pieces = {key: [draw_piece(name) for name in layout] for key, layout in layouts.items()}
    return {**pieces, "special_tokens": table}


def draw_truncation(generator: ComponentGenerator) -> Json | None:
    """Draw `truncation` settings with room for the stride and special tokens, or None."""
    if not (generator.focus.definition == "truncation" or generator.draw(RARELY)):
        return None
    drawn = generator.draw_object("truncation")
    drawn["stride"] = min(drawn["stride"], 3)
    drawn["max_length"] += drawn["stride"] + _MAX_TEMPLATE_TOKENS + 1
    return drawn


def draw_padding(generator: ComponentGenerator, specials: dict[str, int]) -> Json | None:
    """Draw `padding` settings whose pad token is one of `specials`, or None."""
    if not (generator.focus.definition == "padding" or generator.draw(RARELY)):
        return None
    token, token_id = generator.draw(st.sampled_from(list(specials.items())))
    return generator.draw_object(
        "padding", {"pad_token": st.just(token), "pad_id": st.just(token_id)}
    )
