"""Draw the components of a tokenizer.json, each in the shape that its schema gives it."""

from collections.abc import Mapping

from hypothesis import strategies as st

from tokspec.fuzzing.focus import FeatureFocus
from tokspec.fuzzing.patterns import (
    build_charsmap_strategy,
    build_literal_strategy,
    build_regex_strategy,
)
from tokspec.fuzzing.schema_strategies import MOSTLY, Json, SchemaStrategies, Strategy
from tokspec.fuzzing.texts import SHORT_STRINGS

SEQUENCE_MEMBER_KEYS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}
_MAX_SEQUENCE_DEPTH = 2
# Relative weight of each type (default 1). These are common in real files.
_WEIGHTS = {
    "normalizer.Sequence": 5,
    "normalizer.Replace": 2,
    "normalizer.BertNormalizer": 2,
    "pre_tokenizer.Sequence": 5,
    "pre_tokenizer.Split": 3,
    "pre_tokenizer.ByteLevel": 3,
    "pre_tokenizer.Metaspace": 3,
    "pre_tokenizer.Punctuation": 2,
    "model.BPE": 3,
    "post_processor.TemplateProcessing": 2,
    "decoder.Sequence": 3,
}
_LEGACY_METASPACE_KEYS = ("add_prefix_space", "str_rep")
_CONTENTS = st.sampled_from(("", *SHORT_STRINGS))
_AFFIXES = st.sampled_from((None, None, None, "", "##", "</w>", "é"))
# Constraints that the schemas cannot express. Vocabulary training fills in the empty fields.
_FIELD_OVERRIDES: dict[str, dict[str, Strategy]] = {
    "normalizer.Precompiled": {"precompiled_charsmap": build_charsmap_strategy()},
    "normalizer.Replace": {"content": _CONTENTS},
    "decoder.Replace": {"content": _CONTENTS},
    "model.BPE": {
        "vocab": st.builds(dict),
        "merges": st.builds(list),
        "unk_token": st.sampled_from(("<unk>", "<unk>", None)),
        "dropout": st.sampled_from((None,) * 6 + (0.0, 1.0)),  # anything between is random
        "continuing_subword_prefix": _AFFIXES,
        "end_of_word_suffix": _AFFIXES,
    },
    "model.WordPiece": {
        "vocab": st.builds(dict),
        "continuing_subword_prefix": st.sampled_from(("##", "##", "", "▁", "a")),
        "max_input_chars_per_word": st.sampled_from((100, 100, 100, 6, 3, 1, 0)),
    },
    "model.WordLevel": {"vocab": st.builds(dict)},
    "model.Unigram": {"vocab": st.builds(list), "unk_id": st.sampled_from((0, 0, 0, 0, None))},
    "padding": {
        "strategy": st.builds(dict, Fixed=st.integers(0, 24)) | st.just("BatchLongest"),
    },
}


class ComponentGenerator:
    """Draws the parts of one tokenizer.json. `legacy` allows forms that only old releases wrote."""

    def __init__(
        self, draw: st.DrawFn, schema: SchemaStrategies, focus: FeatureFocus, *, legacy: bool
    ) -> None:
        self.draw = draw
        self.schema = schema
        self.focus = focus
        self.is_version_1 = schema.get_fields("")["version"]["const"] == "1.0"
        self.legacy = legacy and self.is_version_1

    def draw_object(self, name: str, overrides: Mapping[str, Strategy] | None = None) -> Json:
        """Draw an object for the schema definition `name`, such as "model.BPE".

        `overrides` replaces field strategies. Any other option that `focus` requires is set.
        """
        fields = {**_FIELD_OVERRIDES.get(name, {}), **(overrides or {})}
        if "pattern" in self.schema.get_fields(name):
            # An insertion at the start of the text makes the oracle panic in a later step.
            fields["pattern"] = _PATTERNS[self.is_version_1, name != "normalizer.Replace"]
        if name == "model.BPE" and not self.is_version_1:
            del fields["dropout"]
        if name == "model.WordPiece" and not self.is_version_1:
            fields["max_input_chars_per_word"] |= self.schema.get_field_strategy(
                name, "max_input_chars_per_word"
            )
        if name == "model.Unigram" and self.focus.definition:
            fields["unk_id"] = st.just(0)  # None would constrain the other stages
        option = self.focus.option if self.focus.definition == name else None
        if option and option not in ("unk_id", *(overrides or ())):
            values = (
                fields[option] if option in fields else self.schema.get_field_strategy(name, option)
            )
            fields[option] = self.focus.narrow_strategy(values)
        drawn = self.schema.draw_object(self.draw, name, fields, [option or ""])
        return (
            self._reconcile_metaspace_keys(drawn, option)
            if "str_rep" in self.schema.get_fields(name)
            else drawn
        )

    def draw_slot(self, slot: str) -> Json | None:
        """Draw the value of the tokenizer.json key `slot`: a component, or sometimes None."""
        required_type = self.focus.get_component_type(slot)
        if not self.schema.list_types(slot) or not (required_type or self.draw(MOSTLY)):
            return None
        return self.draw_component(slot, required_type)

    def draw_component(self, slot: str, required_type: str | None = None, depth: int = 0) -> Json:
        """Draw a component for `slot` that is of `required_type`, or a Sequence that
        contains it.
        """
        name = self.draw_type(slot, depth)
        if required_type and (name != "Sequence" or required_type == "Sequence"):
            name, required_type = required_type, None
        if name != "Sequence":
            return self.draw_object(f"{slot}.{name}")
        count = self.draw(st.sampled_from((2, 2, 3, 3, 1, 0)))
        members = [self.draw_component(slot, None, depth + 1) for _ in range(count)]
        if required_type:
            members.insert(
                self.draw(st.integers(0, count)),
                self.draw_component(slot, required_type, depth + 1),
            )
        return self.draw_sequence(slot, members)

    def draw_sequence(self, slot: str, members: list[Json]) -> Json:
        """Draw a Sequence component for `slot` that contains `members`."""
        return self.draw_object(f"{slot}.Sequence", {SEQUENCE_MEMBER_KEYS[slot]: st.just(members)})

    def draw_type(self, slot: str, depth: int = 0) -> str:
        """Draw a component type name for `slot`, excluding Sequence at the maximum `depth`."""
        flat = slot == "pre_tokenizer" and not self.is_version_1
        may_nest = depth < (1 if flat else _MAX_SEQUENCE_DEPTH)
        names = [name for name in self.schema.list_types(slot) if may_nest or name != "Sequence"]
        weighted = [name for name in names for _ in range(_WEIGHTS.get(f"{slot}.{name}", 1))]
        return self.draw(st.sampled_from(weighted))

    def _reconcile_metaspace_keys(self, metaspace: Json, option: str | None) -> Json:
        """Return `metaspace` with legacy keys only in legacy forms, and consistent with
        `prepend_scheme`.
        """
        is_legacy = self.legacy and (not self.draw(MOSTLY) or "prepend_scheme" not in metaspace)
        if not is_legacy and option not in _LEGACY_METASPACE_KEYS:
            return {k: v for k, v in metaspace.items() if k not in _LEGACY_METASPACE_KEYS}
        if metaspace.get("add_prefix_space") is not False:
            return metaspace
        if option == "prepend_scheme":
            return metaspace | {"add_prefix_space": metaspace[option] != "never"}
        return metaspace | {"prepend_scheme": "never"}


def _build_pattern_strategy(*, is_version_1: bool, empty_matches: bool) -> Strategy:
    """Return a strategy for a component's `pattern` field: {"String": ...} or {"Regex": ...}."""
    regex: Strategy = build_regex_strategy(empty_matches=empty_matches)
    if not is_version_1:
        syntax = st.sampled_from(("oniguruma", "fancy_regex"))
        regex = st.fixed_dictionaries({"pattern": regex, "syntax": syntax})
    return st.fixed_dictionaries({"String": build_literal_strategy()}) | st.fixed_dictionaries(
        {"Regex": regex}
    )


_PATTERNS = {
    (is_version_1, empty_matches): _build_pattern_strategy(
        is_version_1=is_version_1, empty_matches=empty_matches
    )
    for is_version_1 in (True, False)
    for empty_matches in (True, False)
}
