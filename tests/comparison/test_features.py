from tokspec.certification.vectors import load_suite, to_file_bytes
from tokspec.comparison.features import get_used_features
from tokspec.comparison.source_features import iter_syntax_features
from tokspec.comparison.texts import generate_vocabulary_texts, to_surface_texts
from tokspec.reference import Tokenizer
from tokspec.tokenizer import read_tokenizer


def iter_parsed_groups():
    """Yield each version 1.0 vector group but `rejects.*`, with its parsed tokenizer.json."""
    for group in load_suite().groups:
        if group.layer == "tokenizer-1.0" and not group.feature.startswith("rejects."):
            yield group, read_tokenizer(to_file_bytes(group.files["tokenizer.json"]))


def test_feature_names_match_vectors():
    """Every feature name detected in a vector's tokenizer.json has vectors of its own."""
    tested, detected = set(), set()
    for group, parsed in iter_parsed_groups():
        tested.add(group.feature)
        if parsed.file:
            detected.update(
                get_used_features(parsed.file), iter_syntax_features(parsed, parsed.file)
            )
    assert sorted(detected - tested) == []


def test_texts_cover_added_tokens_and_vocabulary():
    file = next(
        parsed.file for group, parsed in iter_parsed_groups() if group.feature == "pipeline.gpt2"
    )
    tokenizer = Tokenizer(file)
    texts = generate_vocabulary_texts(file, 1500)
    reached = {token_id for text in texts for token_id in tokenizer.encode(text).ids}
    words = to_surface_texts(file, map("".join, file.model.merges))
    merged = {token_id for word in words for token_id in tokenizer.encode(word).ids}
    assert texts == generate_vocabulary_texts(file, 1500)
    assert reached >= {token.id for token in file.added_tokens}
    assert len(reached & merged) > 0.8 * len(merged)
