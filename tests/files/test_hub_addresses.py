import pytest

from tokspec.errors import TokspecError
from tokspec.files.hub_addresses import is_on_hub, parse_address


@pytest.mark.parametrize(
    ("label", "repository", "revision", "path"),
    [
        ("hf://gpt2", "gpt2", None, "."),
        ("hf://models/org/name/sub", "org/name", None, "sub"),
        ("hf://org/name@refs/convert/onnx/sub", "org/name", "refs/convert/onnx", "sub"),
        ("hf://org/name@refs%2Fpr%2F3", "org/name", "refs/pr/3", "."),
        ("https://huggingface.co/org/name/", "org/name", None, "."),
        ("https://huggingface.co/org/name/tree/main", "org/name", "main", "."),
        ("https://huggingface.co/gpt2/tree/refs%2Fpr%2F3/a%20b", "gpt2", "refs/pr/3", "a b"),
        ("https://hf.co/org/name/resolve/v1/q.gguf?download=true", "org/name", "v1", "q.gguf"),
        ("huggingface.co/org/name/blob/main/vocab.txt#L3", "org/name", "main", "vocab.txt"),
    ],
)
def test_each_form_gives_the_same_address(label, repository, revision, path):
    """`hf://` labels and browser URLs parse to the expected repository, revision and path."""
    address = parse_address(label)
    assert is_on_hub(label)
    assert (address.repository, address.revision, str(address.path)) == (repository, revision, path)
    assert parse_address(str(address)) == address


@pytest.mark.parametrize(
    "label", ["hf://datasets/org/name", "https://hf.co/org/name/tree/main/%2E%2E", "https://hf.co/"]
)
def test_non_model_address_is_rejected(label):
    with pytest.raises(TokspecError, match="is not"):
        parse_address(label)


def test_local_directory_named_like_hub_is_local(tmp_path, monkeypatch):
    (tmp_path / "huggingface.co/org/name").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert not is_on_hub("huggingface.co/org/name")
