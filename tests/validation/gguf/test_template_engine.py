"""A GGUF file's chat template in llama.cpp's own engine: predicted, and run."""

import pytest

import tokspec
from tokspec.readers.registry import LLAMA_CPP
from tokspec.tokenizer.gguf_vocabulary import TEMPLATE

TURNS = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ CONTENT }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CHATML = TURNS.replace("CONTENT", "m.content")
FAILS, DIFFERS = "gguf-template-fails", "gguf-template-differs"
# The template, the feature that a finding names, the rules and the verdict of the recorded build.
TEMPLATES = {
    "subscript": ("{% if messages[0].role == 'x' %}{% endif %}" + CHATML, "", [], "ok"),
    "numeric-attribute": (
        "{% if messages.0.role == 'x' %}{% endif %}" + CHATML,
        "jinja.syntax.numeric_attribute",
        [FAILS],
        "fails",
    ),
    "uncompilable-dead-branch": (
        "{% if false %}{{ -index }}{% endif %}" + CHATML,
        "jinja.syntax.negated_expression",
        [FAILS],
        "fails",
    ),
    "unicode-space": (
        TURNS.replace("CONTENT", "m.content | trim"),
        "jinja.filter.trim.unicode_space",
        [DIFFERS],
        "ok",
    ),
}


@pytest.fixture(
    params=[False, pytest.param(True, marks=pytest.mark.oracle)], ids=["predict", "run"]
)
def run(request):
    """The `run` argument of `validate`. A run needs the build whose engine is recorded."""
    if request.param and request.getfixturevalue("llama_cpp").label != LLAMA_CPP[0]:
        pytest.skip(f"the llama.cpp here is not {LLAMA_CPP[0]}")
    return request.param


def get_engine_findings(result):
    return [finding for finding in result.findings if finding.rule in (FAILS, DIFFERS)]


@pytest.mark.parametrize("name", TEMPLATES)
def test_template_gives_expected_rule_and_verdict(write_model, bpe, run, name):
    source, feature, rules, verdict = TEMPLATES[name]
    result = tokspec.validate(write_model(bpe(**{TEMPLATE: source})), run=run)
    findings = get_engine_findings(result)
    assert [finding.rule for finding in findings] == rules
    assert result.readers[LLAMA_CPP[0]] == verdict
    for finding in findings:
        assert feature in finding.message
        assert finding.pointer == f"/{TEMPLATE}"
        assert (finding.severity == "note") == (finding.rule == DIFFERS)


def test_unrecorded_engine_is_unknown_if_recorded_one_fails(write_model, bpe):
    path = write_model(bpe(**{TEMPLATE: TEMPLATES["numeric-attribute"][0]}))
    assert tokspec.validate(path).readers[LLAMA_CPP[-1]] == "unknown"


def test_tool_use_template_is_checked(write_model, bpe):
    source = "{{ tools.0.function.name }}" + CHATML
    result = tokspec.validate(write_model(bpe(**{f"{TEMPLATE}.tool_use": source})))
    assert [f.pointer for f in get_engine_findings(result)] == [f"/{TEMPLATE}.tool_use"]


def test_feature_without_vectors_is_unknown_until_run(write_model, bpe, run):
    result = tokspec.validate(
        write_model(bpe(**{TEMPLATE: "{% set n = 2 ** 3 %}" + CHATML})), run=run
    )
    assert result.readers[LLAMA_CPP[0]] == ("fails" if run else "unknown")
