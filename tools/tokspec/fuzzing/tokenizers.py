"""Generate complete tokenizer.json documents, with texts that exercise them."""

import json
from collections.abc import Sequence
from random import Random

from hypothesis import strategies as st

from tokspec.fuzzing import processors
from tokspec.fuzzing.focus import FeatureFocus, match_features
from tokspec.fuzzing.pipelines import SEQUENCE_MEMBER_KEYS, ComponentGenerator
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.schema_strategies import MOSTLY, RARELY, Json, get_tokenizer_strategies
from tokspec.fuzzing.texts import CORPORA, SPECIAL_TOKENS, build_sample_texts
from tokspec.fuzzing.vocabularies import TrainingData, get_model_token_ids, train_model
from tokspec.reference import Tokenizer
from tokspec.tokenizer import parse_tokenizer
from tokspec.tokenizer.byte_alphabet import CHAR_TO_BYTE

_SPECIALS = st.lists(st.sampled_from(SPECIAL_TOKENS), min_size=1, max_size=3)
_UNKNOWN = st.sampled_from(("<unk>", "[UNK]"))


def build_tokenizer_strategy(
    version: str = "1.0", features: Sequence[str] = (), *, legacy: bool = True
) -> st.SearchStrategy[Sample]:
    """Return a Hypothesis strategy for a valid tokenizer.json of `version`, with texts to encode.

    Each uses a feature that matches a glob in `features`. `legacy` allows old releases' forms.
    """
    schema = get_tokenizer_strategies(version)
    focuses = st.sampled_from(match_features(schema, features) or [FeatureFocus()])

    @st.composite
    def draw_sample(draw: st.DrawFn) -> Sample:
        generator = ComponentGenerator(draw, schema, draw(focuses), legacy=legacy)
        pre_model = {slot: generator.draw_slot(slot) for slot in _list_pre_model_slots(generator)}
        model = generator.draw_component("model", generator.focus.get_component_type("model"))
        if model.get("unk_id", 0) is None:
            pre_model = _make_byte_level(generator, pre_model)
        return _complete_sample(generator, {"version": version, **pre_model, "model": model})

    return draw_sample()


def _list_pre_model_slots(generator: ComponentGenerator) -> list[str]:
    """Return the tokenizer.json keys of the stages before the model, in pipeline order."""
    slots = ("normalizer", "piece_normalizer", "pre_tokenizer")
    return [slot for slot in slots if slot in generator.schema.get_fields("")]


def _make_byte_level(generator: ComponentGenerator, pre_model: Json) -> Json:
    """Return `pre_model` with a ByteLevel step: Unigram with no unknown token needs a closed
    alphabet.
    """
    if generator.is_version_1:
        return pre_model | {"pre_tokenizer": generator.draw_object("pre_tokenizer.ByteLevel")}
    return pre_model | {
        "normalizer": generator.draw_object("normalizer.ByteLevel"),
        "piece_normalizer": None,
    }


def _complete_sample(generator: ComponentGenerator, partial: Json) -> Sample:
    """Train the model of `partial` on the output of its earlier stages, and draw the remaining
    parts.
    """
    draw = generator.draw
    random = draw(st.randoms(use_true_random=True))
    corpus = draw(CORPORA)
    specials = list(dict.fromkeys([draw(_UNKNOWN), *draw(_SPECIALS)]))
    pre_model = _build_pre_model_pipeline(partial)
    pieces = [word.text for text in corpus for word in pre_model.split_into_words(text)]
    reserved = specials if draw(MOSTLY) else specials[:1]
    training = TrainingData(
        pieces, reserved, _get_alphabet(partial), random, is_version_1=generator.is_version_1
    )
    model = train_model(partial["model"], training)
    vocab = get_model_token_ids(model)
    added = []
    if reserved != specials or generator.focus.definition == "added_token" or not draw(RARELY):
        added = _draw_added_tokens(
            generator, pre_model, vocab, specials, _sample_fragments(corpus, random)
        )
    ids = {token: vocab[token] for token in specials}
    remaining_parts = {
        "truncation": processors.draw_truncation(generator),
        "padding": processors.draw_padding(generator, ids),
        "added_tokens": added,
        "post_processor": processors.draw_post_processor(generator, ids),
        "decoder": _draw_decoder(generator, partial),
        "role_to_token": dict(zip(("unk_token", "eos_token"), ids, strict=False)),
    }
    overrides = {
        key: st.just(value) for key, value in (remaining_parts | partial | {"model": model}).items()
    }
    filled = [
        key
        for key, value in (remaining_parts | partial).items()
        if value and key != "role_to_token"
    ]
    keep = filled if generator.legacy and draw(RARELY) else [*overrides.keys() - {"role_to_token"}]
    document = generator.schema.draw_object(draw, "", overrides, keep)
    if generator.legacy:
        _apply_legacy_forms(generator, document)
    return Sample(
        {"tokenizer.json": document}, build_sample_texts(document, corpus, specials, random)
    )


def _build_pre_model_pipeline(partial: Json) -> Tokenizer:
    """Return a tokenizer with only the stages before the model, including a 2.0 model's
    `byte_level`.
    """
    byte_level = partial["model"].get("byte_level", False)
    empty = {"type": "BPE", "vocab": CHAR_TO_BYTE if byte_level else {}, "merges": []}
    if partial["version"] != "1.0":
        empty["byte_level"] = byte_level
    return Tokenizer(parse_tokenizer(partial | {"model": empty}))


def _get_alphabet(partial: Json) -> list[str]:
    """Return the 256 byte-level characters if the tokenizer `partial` is byte-level, else []."""
    byte_level = partial["model"].get("byte_level") or '"ByteLevel"' in json.dumps(partial)
    return sorted(CHAR_TO_BYTE) if byte_level else []


def _sample_fragments(corpus: list[str], random: Random) -> list[str]:
    """Return short substrings of `corpus`, so that added tokens overlap words, spaces and each
    other.
    """
    text = " ".join(corpus)
    starts = [random.randrange(len(text)) for _ in range(random.choice((0, 1, 1, 2, 3)))]
    return [text[start : start + random.randint(1, 4)] for start in starts]


def _draw_added_tokens(
    generator: ComponentGenerator,
    pre_model: Tokenizer,
    vocab: dict[str, int],
    specials: list[str],
    fragments: list[str],
) -> list[Json]:
    """Draw added tokens for `specials` and `fragments`, and insert each into `vocab`."""
    tokens: list[Json] = []
    forms = {""}
    for content in dict.fromkeys([*specials, *fragments]):
        flags = dict.fromkeys(("single_word", "lstrip", "rstrip"), RARELY)
        if content in specials:
            flags |= {"special": st.just(True), "normalized": RARELY}
        if generator.focus.definition == "added_token":
            flags.pop(generator.focus.option or "", None)
        token_id = vocab.setdefault(content, len(vocab))
        overrides = {**flags, "id": st.just(token_id), "content": st.just(content)}
        token = generator.draw_object("added_token", overrides)
        form = pre_model.normalize(content)
        # If two tokens have the same normalized form, the one that matches varies between loads.
        token["normalized"] &= form not in forms
        if token["normalized"]:
            forms.add(form)
        # The oracle panics on a whitespace lstrip token inside the whitespace stripped by rstrip.
        token["lstrip"] &= not (form if token["normalized"] else content).isspace()
        tokens.append(token)
    return tokens


def _draw_decoder(generator: ComponentGenerator, partial: Json) -> Json | None:
    """Draw a decoder, which half of the time inverts the pipeline of `partial`."""
    model = partial["model"]
    if generator.focus.get_component_type("decoder") or generator.draw(st.booleans()):
        return generator.draw_slot("decoder")
    if _get_alphabet(partial):
        return generator.draw_object("decoder.ByteLevel")
    if model.get("byte_fallback"):
        members = [
            generator.draw_object(f"decoder.{name}") for name in ("Replace", "ByteFallback", "Fuse")
        ]
        return generator.draw_sequence("decoder", members)
    if prefix := model.get("continuing_subword_prefix"):
        return generator.draw_object("decoder.WordPiece", {"prefix": st.just(prefix)})
    if suffix := model.get("end_of_word_suffix"):
        return generator.draw_object("decoder.BPEDecoder", {"suffix": st.just(suffix)})
    return generator.draw_object("decoder.Metaspace")


def _apply_legacy_forms(generator: ComponentGenerator, document: Json) -> None:
    """Rewrite parts of `document` as old releases did: merges as strings, and components with no
    type.
    """
    model = document["model"]
    merges = model.get("merges", [])
    if (
        merges
        and not any(" " in "".join(pair) for pair in merges)
        and generator.draw(st.booleans())
    ):
        model["merges"] = [" ".join(pair) for pair in merges]
    for slot in ("model", *SEQUENCE_MEMBER_KEYS):
        component = document.get(slot)
        if component is None or (slot != "model" and component["type"] == "Sequence"):
            continue
        required = generator.schema.get_definition(f"{slot}.{component['type']}")["required"]
        if "type" not in required and generator.draw(RARELY):
            del component["type"]
