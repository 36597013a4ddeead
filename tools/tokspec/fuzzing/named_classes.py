"""Generate tokenizers of named transformers classes, which rebuild their pipeline from the
config.
"""

from dataclasses import dataclass
from random import Random

from hypothesis import strategies as st

from tokspec.fuzzing.configs import draw_class_keys
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.schema_strategies import Json, SchemaStrategies
from tokspec.fuzzing.texts import CORPORA, build_sample_texts
from tokspec.fuzzing.vocabularies import TrainingData, train_model
from tokspec.reference import Tokenizer
from tokspec.tokenizer import parse_tokenizer
from tokspec.tokenizer.byte_alphabet import CHAR_TO_BYTE

_FLAGS_OFF = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)


@dataclass(frozen=True)
class DirectoryContents:
    """A tokenizer.json with its vocabulary files, and the config keys that agree with it."""

    sample: Sample
    roles: dict[str, str]
    keys: Json


@st.composite
def draw_gpt2(draw: st.DrawFn, schema: SchemaStrategies) -> DirectoryContents:
    """Draw a GPT2Tokenizer: tokenizer.json, vocab.json, merges.txt and matching config keys."""
    keys = draw_class_keys(draw, schema, "GPT2Tokenizer") | {
        "add_prefix_space": draw(st.booleans())
    }
    byte_level = {"type": "ByteLevel", "trim_offsets": True, "use_regex": True}
    byte_level["add_prefix_space"] = keys["add_prefix_space"]
    template = {
        "normalizer": None,
        "pre_tokenizer": byte_level,
        "post_processor": byte_level | {"trim_offsets": False},
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {}, "merges": []},
    }
    roles = dict.fromkeys(("unk_token", "bos_token", "eos_token"), "<|endoftext|>")
    sample = _draw_trained_sample(draw, template, roles, sorted(CHAR_TO_BYTE))
    model = sample.document["model"]
    merges = "".join(f"{left} {right}\n" for left, right in model["merges"])
    files = {"vocab.json": model["vocab"], "merges.txt": f"#version: 0.2\n{merges}"}
    return DirectoryContents(Sample(sample.files | files, sample.texts), roles, keys)


@st.composite
def draw_bert(draw: st.DrawFn, schema: SchemaStrategies) -> DirectoryContents:
    """Draw a BertTokenizer: tokenizer.json, vocab.txt and matching config keys."""
    keys = draw_class_keys(draw, schema, "BertTokenizer") | {"do_basic_tokenize": True}
    template = {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": keys.get("tokenize_chinese_chars", True),
            "strip_accents": keys.get("strip_accents"),
            "lowercase": keys.get("do_lower_case", True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": None,
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "vocab": {"[UNK]": 0},
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    roles = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "cls", "sep", "pad", "mask")}
    sample = _draw_trained_sample(draw, template, roles, [])
    vocab = sample.document["model"]["vocab"]
    ends = {end: [roles[f"{end}_token"], vocab[roles[f"{end}_token"]]] for end in ("sep", "cls")}
    files = {
        "tokenizer.json": sample.document | {"post_processor": {"type": "BertProcessing", **ends}},
        "vocab.txt": "".join(f"{token}\n" for token in vocab),
    }
    return DirectoryContents(Sample(files, sample.texts), roles, keys)


def _draw_trained_sample(
    draw: st.DrawFn, template: Json, roles: dict[str, str], alphabet: list[str]
) -> Sample:
    """Complete the tokenizer.json `template` with a vocabulary trained on a drawn corpus.

    The tokens in `roles` become special added tokens.
    """
    random: Random = draw(st.randoms(use_true_random=True))
    corpus = draw(CORPORA)
    specials = list(dict.fromkeys(roles.values()))
    pipeline = Tokenizer(parse_tokenizer(template))
    pieces = [word.text for text in corpus for word in pipeline.split_into_words(text)]
    model = train_model(template["model"], TrainingData(pieces, specials, alphabet, random))
    added = [
        {"id": model["vocab"][token], "content": token, **_FLAGS_OFF, "special": True}
        for token in specials
    ]
    head = {"version": "1.0", "truncation": None, "padding": None, "added_tokens": added}
    document = head | template | {"model": model}
    return Sample(
        {"tokenizer.json": document}, build_sample_texts(document, corpus, specials, random)
    )
