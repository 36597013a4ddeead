"""Record how transformers behaves on directories, for check_upgrade.py, without importing tokspec.

Each line of stdin is a JSON list: the name to load a directory under, the directory, the output
file, the class and its keyword arguments. A record maps each aspect to outputs, under keys that
contain all of an output's inputs.
"""

import json
import os
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.update(HF_HUB_OFFLINE="1", TRANSFORMERS_VERBOSITY="error")

import transformers

SENTENCES = [
    "Rain fell on the harbour all night , and nobody slept .",
    "She doesn't know; they 're sure it is n't so ! Is it ?",
    "  Invoice #20419:   3 x 12.50 EUR\t(due 2027-01-31)\n\n",
    "for (int i = 0; i < n; ++i) {\n        total += a[i];\r\n}",
    "Ångström, São Paulo, œuvre, Dvořák, Straßenbahn, İzmir",
    "Съешь ещё этих булок. Γειά σου. 東京タワーは高い。 서울 مرحبا हिन्दी",
    "🦀🦀 👩\u200d🚀 ① ㈱ ﬃ ｆｕｌｌ\u3000ｗｉｄｅ e\u0301\u00a0x",
    "MKTAYIAKQRQISFVKSHFSRQ ACGTACGTTTGA CC(=O)Oc1ccccc1",
    "\tx",
    "x ",
    "",
]
ALPHABET = "aeinst AEZ  019.,'!?-_\n\téßЖ語😀"
TURNS = [
    {"role": "system", "content": "You are a harbour pilot."},
    {"role": "user", "content": "When is  high tide ?"},
    {"role": "assistant", "content": "At 6:40."},
    {"role": "user", "content": "Merci, à demain"},
]
TOOL = {"type": "function", "function": {"name": "tide", "description": "Tides", "parameters": {}}}
CALL = {"id": "a1b2c3d4e", "type": "function", "function": {"name": "tide", "arguments": "{}"}}
CALLING = [
    TURNS[1],
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "6:40", "tool_call_id": CALL["id"]},
]
ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


def try_call(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Return the result of `call`, with a mapping as a dict, or "raises" on any exception."""
    try:
        value = call(*arguments, **options)
    except BaseException:  # a panic is no Exception
        return "raises"
    return dict(value) if hasattr(value, "keys") else value


def generate_texts(tokenizer: Any, rng: random.Random) -> list[str]:
    """Return fixed sentences, random strings, and texts of the tokens of `tokenizer`."""
    noise = ["".join(rng.choices(ALPHABET, k=rng.randint(1, 30))) for _ in range(150)]
    entries = sorted(tokenizer.get_vocab())
    words = [entry.strip("Ġ▁#").removesuffix("</w>") for entry in rng.choices(entries, k=900)]
    prose = [" ".join(words[start : start + 6]) for start in range(0, len(words), 6)]
    added = sorted(tokenizer.get_added_vocab())
    marked = [f"{t}so {t} on{t}  " for t in rng.sample(added, min(len(added), 40))]
    return [*SENTENCES, *noise, *prose, *marked]


def record_tokenizer(tokenizer: Any) -> dict[str, dict[str, Any]]:
    """Return the outputs of `tokenizer` on seeded inputs, by aspect (ids, decoding, chat, ...)."""
    rng = random.Random(2027)
    texts, encode, size = generate_texts(tokenizer, rng), tokenizer.encode, len(tokenizer)
    ids = {text: try_call(encode, text) for text in texts}
    pairs = list(zip(texts[:40], texts[5:45], strict=True))
    outputs = [try_call(tokenizer, *arguments) for arguments in (*pairs, *zip(texts[:20]))]
    outputs.append(try_call(tokenizer, SENTENCES, padding=True))
    outputs = [output for output in outputs if output != "raises"]
    limit = tokenizer.model_max_length
    runs = [item for item in ids.values() if item != "raises"]
    runs += [rng.choices(range(size), k=length) for length in (1, 2, 9) * 200]
    runs += [[item] for item in tokenizer.all_special_ids[:50]]
    sentence_ids = [ids[text] for text in SENTENCES]
    return {
        "ids": ids
        | {f"bare {t}": try_call(encode, t, add_special_tokens=False) for t in SENTENCES},
        "pairs": {repr(pair): try_call(encode, *pair) for pair in pairs},
        "inputs": {"names": sorted(outputs[0]) if outputs else None}
        | {f"{key} {item['input_ids']}": item[key] for item in outputs for key in item},
        "lengths": {
            "limit": limit if not isinstance(limit, int | float) or limit < 1e25 else None,
            "sides": [tokenizer.padding_side, tokenizer.truncation_side],
            f"cut {sentence_ids}": [
                try_call(encode, t, truncation=True, max_length=7) for t in SENTENCES
            ],
            f"pad {sentence_ids}": try_call(encode, "\tx", padding="max_length", max_length=16),
        },
        "roles": {role: getattr(tokenizer, f"{role}_token_id") for role in ROLES}
        | {"size": size, "special": sorted(set(tokenizer.all_special_ids), key=str)},
        "decoding": {
            f"{run} {skip}": try_call(tokenizer.decode, run, skip_special_tokens=skip)
            for run in runs
            for skip in (False, True)
        },
        "chat": {
            f"{start} {prompt} {tokenize} {bool(tools)}": try_call(
                tokenizer.apply_chat_template,
                TURNS[start:],
                tools=tools,
                add_generation_prompt=prompt,
                tokenize=tokenize,
                return_dict=False,
            )
            for start, prompt, tools in ((0, True, None), (1, False, None), (3, True, [TOOL]))
            for tokenize in (False, True)
        },
        "null-content": {
            "call": try_call(tokenizer.apply_chat_template, CALLING, tools=[TOOL], tokenize=False)
        },
        "words": {
            text: try_call(encode, text.split(), is_split_into_words=True)
            for text in texts[:60]
            if text.split()
        },
        "offsets": {
            f"{text} {ids[text]}": try_call(
                lambda text: tokenizer(text, return_offsets_mapping=True)["offset_mapping"], text
            )
            for text in texts[:60]
        },
        "overflow": {
            f"{text} {ids[text]}": try_call(split_windows, tokenizer, text) for text in SENTENCES
        },
    }


def split_windows(tokenizer: Any, text: str) -> list[Any]:
    """Return the ids of each overflowing window. A Python class gives the removed ids as one."""
    output = tokenizer(
        text, truncation=True, max_length=10, stride=3, return_overflowing_tokens=True
    )
    if tokenizer.is_fast:
        return list(output["input_ids"])
    return list(filter(None, [output["input_ids"], output.get("overflowing_tokens")]))


def main() -> None:
    for line in sys.stdin.readlines():
        name, directory, destination, class_name, arguments = json.loads(line)
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).symlink_to(directory)
            try:
                cls = getattr(transformers, class_name)
                tokenizer = cls.from_pretrained(name, trust_remote_code=False, **arguments)
            except BaseException:
                tokenizer = None
            os.chdir(directory)
        Path(destination).write_text(
            json.dumps(None if tokenizer is None else record_tokenizer(tokenizer))
        )


if __name__ == "__main__":
    main()
