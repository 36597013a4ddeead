"""`hf://` targets, against a mock hub on the loopback interface."""

import json
import subprocess
import sys
from email.utils import formatdate

import pytest
from mock_hub import COMMIT

from scripts.support.gguf_files.writing import build_vocabulary_keys, create_value, encode_gguf
from tokspec.files import hub_requests
from tokspec.files.gguf import Tensor

REQUEST_KINDS = ["listing", "download", "head", "range"]


def encode_tokenizer(unk_token):
    model = {"type": "WordLevel", "vocab": {"[UNK]": 0, "a": 1, "b": 2}, "unk_token": unk_token}
    members = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}}
    return json.dumps(members | {"model": model}).encode()


def encode_weights(row_count, data_size=0):
    """Return a safetensors file whose embedding tensor declares `row_count` rows."""
    header = json.dumps({"wte.weight": {"dtype": "U8", "shape": [row_count, 2]}}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(data_size)


@pytest.fixture
def hub(mock_hub):
    """Return a mock hub that serves a valid tokenizer, an invalid one in old/, and weights."""
    mock_hub.files = {
        "tokenizer.json": encode_tokenizer("[UNK]"),
        "tokenizer_config.json": b'{"tokenizer_class": "PreTrainedTokenizerFast"}',
        "config.json": b'{"architectures": ["GPT2Model"]}',
        "old/tokenizer.json": encode_tokenizer("<unk>"),
        "model.safetensors": encode_weights(3),
        "model.gguf": b"GGUF weights",
        "pyproject.toml": b"[tool.tokspec]\nignore = ['unk-not-in-vocab']",
    }
    return mock_hub


@pytest.fixture
def validate(hub, cli, tmp_path):
    """Return a function that runs `tokspec validate` and returns its status and targets."""

    def run(*arguments, **variables):
        options = ("--format", "json", "--jobs", "1")
        process = cli(
            "validate", *options, *arguments, env=hub.environment | variables, cwd=tmp_path
        )
        assert "Traceback" not in process.stderr
        return process.returncode, json.loads(process.stdout)["targets"]

    return run


@pytest.fixture
def run_python(hub):
    """Run code that uses the hub as another program would, and return its output."""

    def run(code, **variables):
        command = [sys.executable, "-c", f"import huggingface_hub as client\n{code}"]
        return subprocess.check_output(command, env=hub.environment | variables, text=True).strip()

    return run


def test_fetch_downloads_only_tokenizer_files(hub, validate):
    names = ("hf://org/model", "hf://org/model@v1/old", "hf://org/model/old/tokenizer.json")
    status, (complete, subdirectory, file) = validate(*names)
    assert status == 1
    assert (complete["valid"], complete["revision"]) == (True, COMMIT)
    assert list(complete["sha256"]) == ["config.json", "tokenizer.json", "tokenizer_config.json"]
    assert subdirectory["readers"]["tokenizers@0.23.3"] == "fails"
    assert file["findings"][0]["rule"] == "unk-not-in-vocab"
    expected = {"tokenizer.json", "tokenizer_config.json", "old/tokenizer.json"}
    assert hub.fetched == {*expected, "config.json", "model.safetensors"}


def test_reads_only_the_header_of_the_weights(hub, validate):
    hub.files["model.safetensors"] = encode_weights(1, 10**7)
    status, (target,) = validate("hf://org/model")
    assert (status, target["findings"][0]["rule"]) == (1, "token-without-embedding-row")
    assert 0 < hub.range_bytes_sent < 10**5


def test_each_error_has_distinct_message(validate):
    expected = {
        "hf://org/missing": "there is no model org/missing",
        "hf://org/gated": "org/gated is gated",
        "hf://org/model@v9": "has no revision v9",
        "hf://org/model/nowhere": "has no file or directory nowhere",
        "hf://org/model/model.safetensors": "so it is not fetched",
        "hf://org/model/../../x": "is not of the form",
        "hf://org/a b": "is not a hub repository name",
        "hf://": "is not of the form",
    }
    status, results = validate(*expected, "hf://org/model")
    assert status == 2
    for result, message in zip(results, expected.values(), strict=False):
        assert message in result["error"]
    assert results[-1]["valid"]


def test_offline_uses_cache_and_reports_it(validate):
    validate("hf://org/model")
    status, (cached, absent) = validate("hf://org/model", "hf://org/other", HF_HUB_OFFLINE="1")
    assert status == 2
    assert cached["valid"]
    assert "cached copy" in cached["unchecked"][-1]["reason"]
    assert "the hub cannot be reached" in absent["error"]


def test_connection_failure_uses_cache(hub, validate):
    validate("hf://org/model")
    hub.shutdown()
    hub.server_close()
    status, (cached, absent) = validate("hf://org/model", "hf://org/model/model.gguf")
    assert (status, "cached copy" in cached["unchecked"][-1]["reason"]) == (2, True)
    assert "the hub cannot be reached" in absent["error"]


def test_offline_uses_partial_cache_of_another_program(run_python, validate):
    run_python("client.hf_hub_download('org/model', 'tokenizer.json')")
    _, (result,) = validate("hf://org/model", HF_HUB_OFFLINE="1")
    assert list(result["sha256"]) == ["tokenizer.json"]


def test_timeout_variables_too_large_for_socket(hub, validate):
    """Hub timeout variables that would overflow a socket timeout do not break `validate`."""
    hub.files["model.safetensors"] = encode_weights(1)
    variables = dict.fromkeys(("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"), "1500000000")
    status, (result,) = validate("hf://org/model", **variables)
    assert (status, result["findings"][0]["rule"]) == (1, "token-without-embedding-row")


def test_push_does_not_change_what_another_program_loads_offline(hub, run_python, validate):
    download = "print(client.hf_hub_download('org/model', 'model.safetensors'))"
    weights_path = run_python(download)
    hub.push({"tokenizer.json": encode_tokenizer("<unk>")})
    assert validate("hf://org/model", "hf://org/model@v1", "hf://org/other")[0] == 1
    refs = {path.name: path.read_text() for path in hub.cache_directory.glob("*/refs/*")}
    assert refs == {"main": COMMIT}
    assert run_python(download, HF_HUB_OFFLINE="1") == weights_path
    assert run_python("print(client.scan_cache_dir().warnings)") == "[]"
    status, (result,) = validate("hf://org/model", HF_HUB_OFFLINE="1")
    assert (status, result["revision"]) == (1, hub.commit)

    hub.push({"tokenizer.json": encode_tokenizer("[UNK]")})
    run_python("client.hf_hub_download('org/model', 'tokenizer.json')")
    status, (result,) = validate("hf://org/model", HF_HUB_OFFLINE="1")
    assert (status, result["revision"]) == (0, hub.commit)


def test_second_fetch_uses_commit_of_first(hub):
    hub.files["bpe.codes"] = b"first"
    code = (
        "from tokspec.files.opening import open_target\n"
        "target = open_target('hf://org/model'); print(flush=True); input()\n"
        "print((target.fetch_all_files() / 'bpe.codes').read_text())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=hub.environment, **pipes) as process:
        process.stdout.readline()
        hub.push({"bpe.codes": b"second"})
        assert process.communicate(b"\n")[0].strip() == b"first"


@pytest.mark.parametrize("request_kind", REQUEST_KINDS)
def test_rate_limit_is_retried_then_exits_2(hub, validate, request_kind):
    hub.files["model.safetensors"] = encode_weights(1)
    hub.inject_rate_limit(request_kind, count=2 * hub_requests.MAX_ATTEMPTS - 1)
    status, (exhausted, retried) = validate("hf://org/model", "hf://org/other")
    assert (status, "rate limit" in exhausted["error"]) == (2, True)
    assert retried["findings"][0]["rule"] == "token-without-embedding-row"
    assert hub.failure_count == 2 * hub_requests.MAX_ATTEMPTS - 1


def test_retry_after_above_limit_fails_without_retry(hub, validate):
    hub.inject_rate_limit(retry_after="3600")
    status, (result,) = validate("hf://org/model")
    assert (status, hub.failure_count, "3600 s" in result["error"]) == (2, 1, True)


def test_retries_sleep_for_retry_after_within_total_limit(hub, run_python):
    hub.inject_rate_limit(retry_after="25")
    code = (
        "import time, contextlib, tokspec; time.sleep = print\n"
        "with contextlib.suppress(tokspec.TokspecError): tokspec.validate('hf://org/model')"
    )
    assert run_python(code).split() == ["25.0", "25.0"]


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": formatdate(1_000_012, usegmt=True)}, 12),
        ({"Retry-After": formatdate(5, usegmt=True)}, 0),
        ({"RateLimit": '"api";r=0;t=55'}, 55),
        ({"RateLimit": '"api";r=9;t=55'}, None),
        ({"Retry-After": "-1"}, None),
        ({"Retry-After": "soon"}, None),
    ],
)
def test_parse_retry_delay(monkeypatch, headers, expected):
    monkeypatch.setattr(hub_requests.time, "time", lambda: 1_000_000)
    assert hub_requests.parse_retry_delay(headers) == expected


@pytest.mark.parametrize(
    ("response", "request_kind", "message"),
    [
        (429, "listing", "rate limit"),
        (503, "listing", "HTTP 503"),
        ("disconnect", "listing", "did not finish"),
        ("stall", "listing", "timed out"),
        (500, "head", "HTTP 500"),
        ("truncate", "range", "did not finish"),
        ("stall", "range", "timed out"),
        (403, "range", "HTTP 403"),
    ],
)
def test_failure_exits_2_despite_cached_copy(hub, validate, response, request_kind, message):
    snapshot = hub.cache_directory / "models--org--model" / "snapshots" / COMMIT
    snapshot.mkdir(parents=True)
    (snapshot / "tokenizer.json").write_bytes(hub.files["tokenizer.json"])
    hub.inject_failure(response, request_kind, headers={"Retry-After": "0"})
    variables = ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT") if response == "stall" else ()
    status, (result,) = validate(f"hf://org/model@{COMMIT}", **dict.fromkeys(variables, "1"))
    assert (status, message in result["error"]) == (2, True)


def test_truncated_download_is_not_cached(hub, cli):
    hub.inject_failure("truncate", "download")
    process = cli("encode", "hf://org/model", "a", env=hub.environment)
    assert (process.returncode, "did not finish" in process.stderr) == (2, True)
    assert [path for path in hub.cache_directory.rglob("*") if path.is_file()] == []


def test_sarif_has_no_scheme_for_a_pasted_address(hub, cli):
    address = "https://huggingface.co/org/model/tree/main/old"
    report = json.loads(cli("validate", "--format", "sarif", address, env=hub.environment).stdout)
    location = report["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "huggingface.co/org/model@main/old/tokenizer.json"


def test_fix_does_not_modify_hub_cache(hub, validate, tmp_path):
    status, (result,) = validate("hf://org/model/old", "--fix", "--unsafe-fixes")
    assert status == 2
    assert "hub cache" in result["error"]
    [cached] = (tmp_path / "hf").glob("hub/models--org--model/snapshots/*/old/tokenizer.json")
    assert cached.read_bytes() == hub.files["old/tokenizer.json"]


@pytest.mark.oracle
def test_run_receives_repository_id_and_all_loadable_files(hub, validate):
    """`--run` gives transformers the repository id and its files, except code and pickles."""
    hub.files = {
        "config.json": b"{}",  # so only the name tells the class
        "vocab.txt": b"hello 1\nworld 1\n",
        "bpe.codes": b"h e 1\n",
        "tokenizer.py": b"",
        "vocab.pkl": b"",
    }
    status, (target,) = validate("hf://org/my-flaubert", "--run", "--reader", "transformers@4.57.6")
    assert status == 2
    assert "sacremoses" in target["error"]  # which only FlaubertTokenizer asks for
    hub.files["tokenizer_config.json"] = b'{"tokenizer_class": "PhobertTokenizer"}'
    _, (target,) = validate("hf://org/other", "--run", "--reader", "transformers@4.57.6")
    assert (target["evidence"], target["library_errors"]) == ({"transformers@4.57.6": "run"}, {})
    assert hub.fetched == hub.files.keys() - {"tokenizer.py", "vocab.pkl"}


@pytest.mark.parametrize("supports_ranges", [True, False])
def test_split_gguf_reads_only_headers(hub, validate, supports_ranges):
    def create_split_keys(number):
        counts = {"split.no": create_value("u16", number), "split.count": create_value("u16", 2)}
        return counts | {"split.tensors.count": create_value("i32", 1)}

    keys = build_vocabulary_keys(
        [f"<token {number}>" for number in range(20_000)], eos_token_id=256
    )
    embedding = [Tensor("token_embd.weight", (2**13, 256), 0, 0)]
    hub.supports_ranges = supports_ranges
    hub.files["q4/m-00001-of-00002.gguf"] = encode_gguf(keys | create_split_keys(0))
    hub.files["q4/m-00002-of-00002.gguf"] = encode_gguf(create_split_keys(1), embedding, 2**23)
    hub.files["m-00001-of-00002.gguf"] = encode_gguf(keys | create_split_keys(0))
    names = ("model@v1/q4/m-00001-of-00002", "model/m-00001-of-00002", "model/no", "gated/m")
    _, (complete, incomplete, missing, gated) = validate(
        *(f"hf://org/{name}.gguf" for name in names)
    )
    assert [finding["rule"] for finding in complete["findings"]] == ["gguf-embedding-rows"]
    assert (complete["revision"], complete["folder"]) == (COMMIT, "hf://org/model@v1/q4")
    assert [finding["rule"] for finding in incomplete["findings"]] == ["gguf-broken-split"]
    assert "has no file no.gguf" in missing["error"]
    assert "is gated" in gated["error"]
    assert hub.range_bytes_sent < 2**21


def test_offline_reads_cached_gguf_file(validate, tmp_path):
    repository = tmp_path / "hf" / "hub" / "models--org--model"
    (directory := repository / "snapshots" / COMMIT / "q4").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    (directory / "m.gguf").write_bytes(
        encode_gguf(build_vocabulary_keys(["</s>"], eos_token_id=256))
    )
    status, (result,) = validate("hf://org/model/q4/m.gguf", HF_HUB_OFFLINE="1")
    assert (status, result["revision"]) == (0, COMMIT)
    assert "cached copy" in result["unchecked"][-1]["reason"]
