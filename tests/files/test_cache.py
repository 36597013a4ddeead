"""Results are shared by content, within a scope, and up to a limit."""

from pathlib import Path

from tokspec.files.cache import cache_scope, cached, evict_results
from tokspec.files.documents import Document
from tokspec.files.edit_preview import preview_edits
from tokspec.files.edits import SetValue
from tokspec.files.families import FileFamily
from tokspec.files.targets import ModelDirectory

CONFIG = "tokenizer_config.json"


@cached(max_entries=2)
def wrap_in_list(value):
    return [value]


def create_document(data):
    return Document(CONFIG, data, FileFamily.TOKENIZER_CONFIG)


def create_directory(data, label="model"):
    return ModelDirectory(label, Path(), {CONFIG: create_document(data)})


def test_equal_tuples_share_a_result_until_the_scope_ends():
    with cache_scope():
        first = wrap_in_list(tuple("ab"))
        assert wrap_in_list(tuple("ab")) is first
        assert wrap_in_list(tuple("ba")) == [("b", "a")]
    assert wrap_in_list(tuple("ab")) is not first


def test_json_that_compares_equal_shares_no_result():
    """The cache distinguishes arguments with 1 from those with True, although they are equal."""
    with cache_scope():
        wrap_in_list({"special": 1})
        assert wrap_in_list({"special": True})[0]["special"] is True
        wrap_in_list(1)
        assert wrap_in_list(True)[0] is True


def test_documents_with_equal_bytes_share_a_result_across_nested_scopes():
    with cache_scope():
        with cache_scope():
            first = wrap_in_list(create_document(b'{"a": 1}'))
        assert wrap_in_list(create_document(b'{"a": 1}')) is first
        assert wrap_in_list(create_document(b'{"a": true}')) is not first


def test_target_key_covers_label_content_and_previewed_edits():
    target = create_directory(b"{}")
    variants = [create_directory(b"{}", "bert"), create_directory(b"{ }")]
    variants += [preview_edits(target, [SetValue(CONFIG, "/a", value)]) for value in (1, True)]
    assert target.cache_key == create_directory(b"{}").cache_key
    assert len({variant.cache_key for variant in (target, *variants)}) == 5


def test_least_recently_used_result_is_evicted():
    with cache_scope():
        first, second = wrap_in_list("a"), wrap_in_list("b")
        wrap_in_list("a")
        wrap_in_list("c")
        assert wrap_in_list("a") is first
        assert wrap_in_list("b") is not second


def test_evict_results_frees_only_that_subject():
    """`evict_results(x)` drops only the cached calls whose first argument is `x`."""
    with cache_scope():
        first, second = wrap_in_list("a"), wrap_in_list("b")
        evict_results("a")
        assert wrap_in_list("b") is second
        assert wrap_in_list("a") is not first
