"""Count the findings for a directory of chat templates, and confirm each default warning.

Each `*.jinja` file in DIRECTORY is combined with a byte-level tokenizer that has the template's
markers as added tokens. The real transformers then renders each warning's counterexample, and only
its responses decide whether the warning is confirmed.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

import tokspec
from scripts.support.loading import load_directory, require_engine
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Chat, Encode
from tokspec.engines.session import start_session
from tokspec.readers.registry import TRANSFORMERS
from tokspec.validation.results import Finding
from tokspec.validation.rules.chat.probes import PROBES

_TOKEN_PATTERN = (
    r'<\|"\|>|｜DSML｜|<seed:eos>|<sep>|<(?:bos|eos|im_\w+)>|'
    r"<[|｜][^<>\s'\"]+>|<[^<>\s'\"]+[|｜]>|</?(?:\w+:)?think>|<\w+_of_\w+>|\[/?THINK\]|</?s>"
)
_MARKER_PATTERN = r"mark\d{3}|\b70\d{3}"
_RAISING_RULES = ("template-raises", "template-syntax", "template-underscored-attribute")
_FLAGS = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)


def write_model_directory(directory: Path, source: str) -> None:
    """Write a tokenizer and the chat template `source`, with its markers as added tokens."""
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    markers = dict.fromkeys(["<s>", "</s>", *re.findall(_TOKEN_PATTERN, source)])
    tokenizer = {
        "added_tokens": [
            {"id": token_id, "content": content, "special": True, **_FLAGS}
            for token_id, content in enumerate(markers, len(vocab))
        ],
        "decoder": {"type": "ByteFallback"},
        "model": {"type": "BPE", "vocab": vocab, "merges": [], "byte_fallback": True},
    }
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": "</s>"}
    (directory / "tokenizer.json").write_text(json.dumps(tokenizer))
    (directory / "tokenizer_config.json").write_text(json.dumps(config))
    (directory / "chat_template.jinja").write_text(source, encoding="utf-8")


def build_chat(finding: Finding) -> Chat:
    """Return the chat request in the counterexample of `finding`, or a default two-turn chat."""
    if not (finding.witness or "").startswith('{"messages"'):
        return Chat([{"role": "user", "content": "Zig"}, {"role": "assistant", "content": "Zag"}])
    fields = json.loads(finding.witness or "")
    selected = [fields.pop(key, None) for key in ("messages", "tools", "add_generation_prompt")]
    return Chat(selected[0], selected[1], bool(selected[2]), fields)


def render_text(engine: Engine, chat: Chat) -> str | None:
    """Return the text that `engine` renders for `chat`, or None if it raises."""
    reply = engine.send_request(chat)
    return None if isinstance(reply, Failure) else reply.value.text


def is_leaf_lost(engine: Engine, chat: Chat, text: str, part: object) -> bool:
    """Return whether `text` lacks a marker of `part`, or equals the text of another request."""
    markers = re.findall(_MARKER_PATTERN, json.dumps(part).lower())
    return any(marker not in text.lower() for marker in markers) or any(
        render_text(engine, probe.contrast[1]) == text
        for probe in PROBES
        if probe.contrast and probe.chat == chat
    )


def is_confirmed(finding: Finding, engine: Engine) -> bool:
    """Return whether `engine` shows the fault of `finding` on its counterexample."""
    if finding.rule.endswith("marker-not-a-token"):
        reply = engine.send_request(Encode(finding.witness or "", add_special_tokens=False))
        return not isinstance(reply, Failure) and len(reply.value.ids) > 1
    chat = build_chat(finding)
    if (text := render_text(engine, chat)) is None:
        return finding.rule in _RAISING_RULES
    history = replace(chat, messages=chat.messages[:-1])
    prompt_request = replace(history, add_generation_prompt=True)
    match finding.rule:
        case "template-drops-message":
            fields = [[m.get("content"), m.get("tool_calls")] for m in chat.messages]
            return is_leaf_lost(engine, chat, text, fields)
        case "template-drops-tool-schema":
            return is_leaf_lost(engine, chat, text, chat.tools)
        case "template-prints-python-value":
            return re.search(r"[{\[]'|None|False|<\w+ (?:object|method)", text) is not None
        case "template-literal-placeholder":
            return re.search(r"\{ ?\w[\w.'\"\[\]]* ?\}", text) is not None
        case "template-ignores-generation-prompt":
            prompt = render_text(engine, prompt_request) or ""
            header = re.split(_MARKER_PATTERN, text.removeprefix(prompt).lower())[0]
            return prompt == render_text(engine, history) and bool(header.strip())
        case "template-prompts-wrong-role":
            return not text.startswith(render_text(engine, prompt_request) or "")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print every warning")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    outcomes: Counter[str] = Counter()
    templates = sorted(options.directory.glob("*.jinja"))
    with ExitStack() as stack:
        sessions = {reader: stack.enter_context(start_session(reader)) for reader in TRANSFORMERS}
        for path in templates:
            with tempfile.TemporaryDirectory() as scratch:
                write_model_directory(Path(scratch), path.read_text(encoding="utf-8"))
                result = tokspec.validate(scratch)
                if result.error:
                    outcomes["templates not checked"] += 1
                    print(f"NOT CHECKED {path.stem}: {result.error}", flush=True)
                findings = [
                    f for f in result.findings if f.file.endswith(".jinja") or "mark" in f.rule
                ]
                counts.update({f"{f.severity}[{f.rule}]" for f in findings})
                warnings = [finding for finding in findings if finding.severity != "note"]
                counts.update(["any warning"] if warnings else [])
                for reader in {reader for finding in warnings for reader in finding.readers}:
                    loaded = load_directory(sessions[reader], Path(scratch))
                    engine = require_engine(loaded, path.name)
                    for finding in (f for f in warnings if reader in f.readers):
                        is_true = is_confirmed(finding, engine)
                        outcomes["claims confirmed" if is_true else "claims not confirmed"] += 1
                        if not is_true:
                            print(f"NOT CONFIRMED {path.stem}, {reader}: {finding.message}")
            for finding in warnings if options.verbose else ():
                print(f"{path.stem}: {finding.rule}: {finding.message}", flush=True)
    for name, count in counts.most_common():
        print(f"{count:>3} of {len(templates)} templates: {name}")
    for name, count in outcomes.items():
        print(f"{count} {name}")
    return int(bool(outcomes.keys() - {"claims confirmed"}))


if __name__ == "__main__":
    sys.exit(main())
