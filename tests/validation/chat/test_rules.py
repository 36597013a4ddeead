"""The rules about chat templates."""

import json

import pytest

import tokspec
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Chat, Encode
from tokspec.engines.session import start_session
from tokspec.files.opening import open_target
from tokspec.readers.registry import TRANSFORMERS, TRANSFORMERS_4, TRANSFORMERS_5
from tokspec.reference import Tokenizer
from tokspec.reference.errors import RegexTimeoutError

TURNS = "{% for m in messages %}<|turn|>{{ m.role }} {{ m.content }} <|end|>{% endfor %}"
PROMPT = "{% if add_generation_prompt %}<|turn|>assistant {% endif %}"
VALID_TEMPLATE = TURNS + PROMPT
CALLS = (
    "{% for c in m.tool_calls or [] %}{{ c.function.name }} {% set a = c.function.arguments %}"
    "{{ a if a is string else a | tojson }}{% endfor %}"
    "{{ m.content or '' }}"
)
WITH_CALLS = "{{ tools | tojson if tools }}" + VALID_TEMPLATE.replace("{{ m.content }}", CALLS)
PARTS = (
    "{% if m.content is string %}{{ m.content }}{% else %}"
    "{% for p in m.content %}{{ p.text if p.type == 'text' else 'IMG' }}{% endfor %}{% endif %}"
)
MASKED = VALID_TEMPLATE.replace(
    "{{ m.content }} <|end|>",
    "{% if m.role == 'assistant' %}{% generation %}{{ m.content }} <|end|>{% endgeneration %}"
    "{% else %}{{ m.content }} <|end|>{% endif %}",
)
SYSTEM_FIRST = "{{ messages[0].content if messages[0].role == 'system' }}"
SPECIALS = ["<unk>", "<s>", "<|turn|>", "<|end|>", "<|eos|>"]
ADDS_BOS = {
    "type": "TemplateProcessing",
    "single": [
        {"SpecialToken": {"id": "<s>", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    ],
    "pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 1}}],
    "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}},
}
COMMON_NOTES = ("template-no-assistant-mask", "template-content-parts-differ")
USER = [{"role": "user", "content": "hi"}]


def write_directory(directory, template, post_processor=None, files=None, **config):
    """Write an ASCII tokenizer with the chat `template` and extra `files`; return `directory`."""
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    vocab = {token: n for n, token in enumerate([*SPECIALS, *map(chr, range(32, 127))])}
    tokenizer = {
        "added_tokens": [
            {"id": n, "content": token, "special": True, **flags}
            for n, token in enumerate(SPECIALS)
        ],
        "post_processor": post_processor,
        "model": {"type": "BPE", "vocab": vocab, "merges": [], "unk_token": "<unk>"},
    }
    defaults = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|end|>"}
    contents = {
        "tokenizer.json": json.dumps(tokenizer),
        "tokenizer_config.json": json.dumps({**defaults, "chat_template": template, **config}),
        **(files or {}),
    }
    for name, content in contents.items():
        (directory / name).write_bytes(content.encode())
    return directory


def get_chat_findings(target):
    """Map rule name to finding for the chat rules, except those that `VALID_TEMPLATE` has."""
    prefixes = ("template-", "turn-end", "double-bos", "prompt-", "think-")
    findings = (f for f in tokspec.validate(target).findings if f.rule.startswith(prefixes))
    return {f.rule: f for f in findings if f.rule not in COMMON_NOTES}


@pytest.mark.parametrize(
    ("template", "rule"),
    [
        (VALID_TEMPLATE + "{% if %}", "template-syntax"),
        ("{% do messages.append(1) %}", "template-syntax"),
        ("{{ bos_token + 'x' }}" + VALID_TEMPLATE, "template-raises"),
        ("{{ 'a' * 10**11 }}", "template-runs-away"),
        ("{% set ns = namespace(_n=0) %}" + VALID_TEMPLATE, "template-underscored-attribute"),
        (TURNS, "template-ignores-generation-prompt"),
        (TURNS + PROMPT.replace("assistant", "{role}"), "template-literal-placeholder"),
        (VALID_TEMPLATE.replace("m.content", "m.text"), "template-drops-message"),
        ("{{ bos_token }}" + VALID_TEMPLATE, "template-role-unset"),
        (VALID_TEMPLATE.replace("<|turn|>", "<|im_start|>"), "template-marker-not-a-token"),
        (VALID_TEMPLATE.replace("<|end|>", ""), "template-never-stops"),
        ([{"name": "rag", "template": "{{ documents[0] }}"}], "template-no-default"),
        (
            VALID_TEMPLATE.replace("messages", "messages if m.role != 'system'"),
            "template-drops-message",
        ),
        (VALID_TEMPLATE.replace("messages", "messages[-3:]"), "template-drops-message"),
        (WITH_CALLS.replace("tools | tojson", "'Use tools.'"), "template-drops-tool-schema"),
        (WITH_CALLS.replace("arguments", "name"), "template-drops-message"),
        (WITH_CALLS.replace("a | tojson", "a + ''"), "template-raises"),
        (WITH_CALLS.replace("a if a is string else a", "dict(a.items())"), "template-raises"),
        (WITH_CALLS.replace("a if a is string else ", ""), "template-equivalent-requests-differ"),
        (
            WITH_CALLS.replace("m.tool_calls or []", "(m.tool_calls or [])[:1]"),
            "template-drops-message",
        ),
        (WITH_CALLS.replace("tools | tojson", "tools[0] | tojson"), "template-drops-tool-schema"),
        (VALID_TEMPLATE.replace("m.content", "m.content[:1000]"), "template-drops-message"),
        (SYSTEM_FIRST + VALID_TEMPLATE, "template-repeats-message"),
        (VALID_TEMPLATE.replace("<|end|>", "<|end|><|end|>"), "template-eos-count"),
        ("{% if enable_thinking %}{{ budget + 1 }}{% endif %}" + VALID_TEMPLATE, "template-raises"),
        (WITH_CALLS.replace("a | tojson", "a"), "template-prints-python-value"),
        (WITH_CALLS.replace(" or ''", ""), "template-prints-python-value"),
        (TURNS + "<|turn|>assistant ", "template-always-adds-prompt"),
        (TURNS + PROMPT.replace("assistant", "user"), "template-prompts-wrong-role"),
        (TURNS + PROMPT.replace("assistant", "assistent"), "prompt-not-a-prefix-of-chat"),
        (MASKED.replace("== 'assistant'", "!= 'system'"), "template-wrong-assistant-mask"),
        (
            MASKED.replace(" <|end|>{% endgeneration %}", "{% endgeneration %} <|end|>"),
            "template-wrong-assistant-mask",
        ),
        ("{% set all %}" + MASKED + "{% endset %}{{ all }}", "template-wrong-assistant-mask"),
        (
            VALID_TEMPLATE.replace("m.content", "m.content.split('</think>') | join('</think>')"),
            "think-marker-not-a-token",
        ),
        (VALID_TEMPLATE.replace("<|end|>", "\n<|end|>"), "template-text-lost"),
    ],
)
def test_one_fault_gives_one_finding(tmp_path, template, rule):
    assert list(get_chat_findings(write_directory(tmp_path, template))) == [rule]


def test_chat_without_bos_is_reported(tmp_path):
    write_directory(tmp_path, VALID_TEMPLATE, ADDS_BOS, bos_token="<s>")
    assert list(get_chat_findings(tmp_path)) == ["template-bos-count"]


def test_rewritten_history_is_reported(tmp_path):
    header = "{{ m.role }}{{ ' ' if m.role == 'assistant' and loop.revindex > 1 }}"
    write_directory(tmp_path, VALID_TEMPLATE.replace("{{ m.role }}", header))
    assert list(get_chat_findings(tmp_path)) == ["template-rewrites-history"]


@pytest.mark.parametrize(
    "template",
    [
        VALID_TEMPLATE,
        "{% if bos_token %}{{ bos_token }}{% endif %}" + VALID_TEMPLATE,
        "{{ raise_exception('a system message must come first') }}",
        VALID_TEMPLATE.replace("m.content", "m.content[0].text.strip()"),
        "{% for m in messages %}{% if m.role == 'user' %}[INST] {{ m.content }} [/INST]"
        "{% else %} {{ m.content }}{{ eos_token }}{% endif %}{% endfor %}",
        "{% if messages[0].role == 'system' %}{{ raise_exception('no system') }}{% endif %}"
        + VALID_TEMPLATE,
        WITH_CALLS,
        VALID_TEMPLATE.replace("{{ m.content }}", PARTS),
        MASKED,
    ],
    ids=[
        *("plain", "guarded-role", "declines", "content-in-parts", "no-assistant-header"),
        *("declines-system", "tools", "either-content", "masked"),
    ],
)
def test_valid_templates_give_no_findings(tmp_path, template):
    assert get_chat_findings(write_directory(tmp_path, template)) == {}


def test_single_config_does_not_require_role_tokens(tmp_path):
    """A template may use an unset `bos_token` if only tokenizer_config.json is validated."""
    write_directory(tmp_path, "{{ bos_token + 'x' }}" + VALID_TEMPLATE)
    assert get_chat_findings(tmp_path / "tokenizer_config.json") == {}


def test_template_file_reports_line_and_shadows_config(tmp_path):
    write_directory(
        tmp_path, VALID_TEMPLATE, files={"chat_template.jinja": "a\r\nb\r\n{% endfor %}\r\n"}
    )
    findings = get_chat_findings(tmp_path)
    assert set(findings) == {"template-shadowed", "template-syntax"}
    assert (findings["template-syntax"].file, findings["template-syntax"].line) == (
        "chat_template.jinja",
        3,
    )


def test_identical_template_copies_give_no_findings(tmp_path):
    write_directory(
        tmp_path, VALID_TEMPLATE, files={"chat_template.jinja": VALID_TEMPLATE + "\r\n"}
    )
    assert get_chat_findings(tmp_path) == {}


@pytest.mark.parametrize(("stop", "rules"), [(4, ["turn-end-not-a-stop-id"]), ([4, 3], [])])
def test_turn_end_token_must_be_stop_id(tmp_path, stop, rules):
    files = {"generation_config.json": json.dumps({"eos_token_id": stop})}
    assert list(get_chat_findings(write_directory(tmp_path, VALID_TEMPLATE, files=files))) == rules


@pytest.mark.oracle
@pytest.mark.parametrize("reader", TRANSFORMERS)
def test_libraries_confirm_template_findings(tmp_path, reader):
    """Real transformers raises, or doubles the BOS token, where the chat rules say so."""

    def render_chat(template):
        engine = session.load_target(open_target(write_directory(tmp_path, template)))
        return engine.send_request(Chat(USER, add_generation_prompt=True))

    with start_session(reader) as session:
        assert render_chat(VALID_TEMPLATE).value.text == "<|turn|>user hi <|end|><|turn|>assistant "
        for template in ("{% do messages.append(1) %}", "{{ bos_token + 'x' }}"):
            assert isinstance(render_chat(template), Failure)
        assert isinstance(render_chat([{"name": "rag", "template": VALID_TEMPLATE}]), Failure)
        raises = {TRANSFORMERS_4: False, TRANSFORMERS_5: True}[reader]
        assert isinstance(render_chat("{% set ns = namespace(_n=0) %}x"), Failure) == raises

        write_directory(tmp_path, "{{ bos_token }}" + VALID_TEMPLATE, ADDS_BOS, bos_token="<s>")
        engine = session.load_target(open_target(tmp_path))
        counterexample = get_chat_findings(tmp_path)["double-bos"].witness
        assert engine.send_request(Encode(counterexample)).value.ids[:2] == [1, 1]


def test_double_bos_uses_outermost_post_processor(tmp_path):
    bert = {"type": "BertProcessing", "cls": ["<|eos|>", 4], "sep": ["<|end|>", 3]}
    for steps, is_reported in (([bert, ADDS_BOS], True), ([ADDS_BOS, bert], False)):
        processor = {"type": "Sequence", "processors": steps}
        write_directory(tmp_path, "{{ bos_token }}" + VALID_TEMPLATE, processor, bos_token="<s>")
        assert ("double-bos" in get_chat_findings(tmp_path)) == is_reported


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("start_of_template", "config"),
    [
        ("{{ additional_special_tokens[0] + 'x' }}", {"additional_special_tokens": ["<|eos|>"]}),
        ("{{ boi_token + 'x' }}", {"boi_token": "<|eos|>"}),
        ("{% set ns = namespace(_n=0) %}", {}),
    ],
)
def test_finding_names_only_raising_readers(tmp_path, start_of_template, config):
    """A template finding lists only the transformers release in which rendering really raises."""
    write_directory(tmp_path, start_of_template + VALID_TEMPLATE, **config)
    raising = []
    for reader in TRANSFORMERS:
        with start_session(reader) as session:
            engine = session.load_target(open_target(tmp_path))
            raising += [reader] if isinstance(engine.send_request(Chat(USER)), Failure) else []
    (finding,) = get_chat_findings(tmp_path).values()
    assert len(raising) == 1
    assert finding.readers == raising
    (other_reader,) = set(TRANSFORMERS) - set(raising)
    assert finding.rule not in {
        f.rule for f in tokspec.validate(tmp_path, readers=[other_reader]).findings
    }


@pytest.mark.parametrize(
    ("ending", "end_token"),
    [
        ("{{ '<|eos|>' if m.tool_calls else '<|end|>' }}", "<|eos|>"),
        ("{{ '<|eos|><|end|>' if loop.last and m.role == 'assistant' else '<|eos|>' }}", "<|eos|>"),
        ("{{ '<|end|>' if loop.last and m.role == 'assistant' else '<|eos|>' }}", None),
    ],
    ids=["after-a-call", "in-the-middle", "another-token-in-the-middle"],
)
def test_every_turn_ending_needs_stop_id(tmp_path, ending, end_token):
    files = {"generation_config.json": json.dumps({"eos_token_id": 3})}
    write_directory(tmp_path, WITH_CALLS.replace("<|end|>", ending), files=files)
    finding = get_chat_findings(tmp_path).get("turn-end-not-a-stop-id")
    assert (finding and end_token in finding.message) == (end_token and True)


@pytest.mark.parametrize(
    ("content", "rules"),
    [
        (PARTS, []),
        (PARTS.replace("IMG", ""), ["template-drops-message"]),
        ("{{ m.content }}", ["template-prints-python-value"]),
        ("{{ m.content + '' }}", ["template-raises"]),
    ],
)
def test_vision_model_is_checked_with_image(tmp_path, content, rules):
    files = {"config.json": json.dumps({"vision_config": {}})}
    write_directory(tmp_path, VALID_TEMPLATE.replace("{{ m.content }}", content), files=files)
    assert list(get_chat_findings(tmp_path)) == rules


@pytest.mark.parametrize("name", ["chat_template.json", "processor_config.json"])
def test_processor_template_is_checked_separately(tmp_path, name):
    write_directory(
        tmp_path, VALID_TEMPLATE, files={name: json.dumps({"chat_template": VALID_TEMPLATE + "\n"})}
    )
    assert get_chat_findings(tmp_path) == {}
    write_directory(tmp_path, VALID_TEMPLATE, files={name: json.dumps({"chat_template": TURNS})})
    findings = get_chat_findings(tmp_path)
    assert {rule: finding.file for rule, finding in findings.items()} == {
        "template-copies-differ": name,
        "template-ignores-generation-prompt": name,
    }


def test_processor_template_file_is_schema_validated(tmp_path):
    write_directory(
        tmp_path,
        VALID_TEMPLATE,
        files={"chat_template.json": json.dumps({"template": VALID_TEMPLATE})},
    )
    (finding,) = tokspec.validate(tmp_path, select=["schema-violation"]).findings
    assert finding.file == "chat_template.json"


def test_old_release_ignores_template_file(tmp_path):
    old = ["transformers@4.44.2"]
    write_directory(tmp_path, None, files={"chat_template.jinja": VALID_TEMPLATE})
    (finding,) = tokspec.validate(tmp_path, readers=old, select=["template-missing"]).findings
    assert finding.readers == old


def test_too_many_templates_exit_2(tmp_path):
    templates = [
        {"name": f"t{index}", "template": f"{VALID_TEMPLATE}{index}"} for index in range(9)
    ]
    result = tokspec.validate(write_directory(tmp_path, templates))
    assert result.exit_status == 2
    assert "only 8 of the 9 chat templates" in result.error


@pytest.fixture
def chat_timeout(monkeypatch):
    """Make the reference tokenizer raise `RegexTimeoutError` on text containing "assistant"."""
    tokenize = Tokenizer.tokenize

    def time_out_on_chat(self, text, *arguments):
        if "assistant" in text:
            raise RegexTimeoutError
        return tokenize(self, text, *arguments)

    monkeypatch.setattr(Tokenizer, "tokenize", time_out_on_chat)


def test_reference_timeout_on_rendered_chat_exits_2(tmp_path, chat_timeout):
    result = tokspec.validate(write_directory(tmp_path, VALID_TEMPLATE))
    assert result.exit_status == 2
    assert "not fully checked: a regular expression" in result.error


def test_runaway_regex_finding_explains_timeout(tmp_path, chat_timeout):
    """A regex timeout does not abort validation if `regex-gives-up` reports that regex."""
    path = write_directory(tmp_path, VALID_TEMPLATE + "<|other|>") / "tokenizer.json"
    split = {"type": "Split", "pattern": {"Regex": r"(\w+)+end"}, "behavior": "Isolated"}
    tokenizer = json.loads(path.read_text()) | {"pre_tokenizer": split | {"invert": False}}
    path.write_text(json.dumps(tokenizer))
    result = tokspec.validate(tmp_path)
    assert result.error is None
    assert {"regex-gives-up", "template-marker-not-a-token"} <= {f.rule for f in result.findings}


@pytest.mark.parametrize(
    ("call", "readers"), [("dict.from_keys(a=1)", [TRANSFORMERS_5]), ("dict.fromkeys('a')", None)]
)
def test_dict_attribute_raises_where_release_hides_class(tmp_path, call, readers):
    directory = write_directory(tmp_path, f"{{% set _ = {call} %}}{VALID_TEMPLATE}")
    finding = get_chat_findings(directory).get("template-raises")
    assert (finding and list(finding.readers)) == readers
