"""`certify --tokenizer TARGET --gguf FILE`"""

import pytest

from tokspec.files.schemas import get_schema_validator

pytestmark = pytest.mark.oracle


@pytest.mark.usefixtures("short_unicode_sweep")
@pytest.mark.parametrize(
    ("impl", "pre", "status"),
    [
        ("llama.cpp", "smollm", "nonconformant"),
        ("node-llama-cpp", "trillion", "conformant"),
    ],
)
def test_converted_file_is_compared_with_source(
    request, certify, write_source_directory, write_converted_gguf, impl, pre, status
):
    """A GGUF file conforms only if its pre-tokenizer `pre` matches the source tokenizer.json."""
    if impl == "llama.cpp":
        request.getfixturevalue("llama_cpp")
    source = write_source_directory() / "tokenizer.json"
    result = certify(impl, "--tokenizer", source, "--gguf", write_converted_gguf(pre=pre))
    get_schema_validator("certify-report/v1").validate(result.report)
    assert [feature["status"] for feature in result.report["features"].values()] == [status]
    assert result.report["implementation"]["layers"] == ["gguf"]
    assert "reading a converted file" in result.stdout
    assert ("--gguf" in result.stdout, result.exit_code) == (pre == "smollm", pre == "smollm")


@pytest.mark.usefixtures("llama_cpp")
def test_gguf_reader_requires_gguf_option(cli, write_source_directory, write_converted_gguf):
    assert "--tokenizer TARGET --gguf FILE" in cli("certify", "llama.cpp").stderr
    other = cli(
        "certify",
        "reference",
        "--tokenizer",
        write_source_directory(),
        "--gguf",
        write_converted_gguf(),
    )
    assert (other.returncode, "does not read GGUF files" in other.stderr) == (2, True)
