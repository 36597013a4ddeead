"""Rules about the special token ids of a GGUF file, and llama.cpp's defaults for them."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from tokspec.formatting import quote_text
from tokspec.readers.llama_cpp.outcome import GgufLoadSuccess
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.validation.rule import Diagnostic, Rule, Severity, Verdict
from tokspec.validation.rules.gguf.builds import (
    create_diagnostic,
    format_rewrite_command,
    format_set_id_command,
)

GGUF_SPECIAL_ID_MISSING = Rule(
    "gguf-special-id-missing",
    """A special token has no id in the header, and llama.cpp's default is another token.

    The defaults are fixed numbers. For a BPE, token 11 ends generation and, with `add_bos_token`,
    starts every text. For Unigram, token 2 stands for each unknown character, and in XLM-R that is
    `</s>`. The converter writes only the ids that `tokenizer_config.json` or `config.json` names.

    Set the id with `gguf-new-metadata --special-token-by-id`.""",
    Severity.WARNING,
)
GGUF_SPECIAL_ID_OUT_OF_RANGE = Rule(
    "gguf-special-id-out-of-range",
    """A special token's id is past the end of the vocabulary.

    llama.cpp warns, and continues with its default, which is rarely the intended token. Older
    converters wrote 4294967295 for "none".

    Set the id with `gguf-new-metadata --special-token-by-id`, or remove the key.""",
    Severity.WARNING,
)
GGUF_POOLED_TOKEN_MISSING = Rule(
    "gguf-pooled-token-missing",
    """An embedding model pools its first or last token, and llama.cpp adds no special token there.

    Such a model is trained to sum a text up at its CLS or EOS token. Without it, the embedding is
    that of a word, and retrieval silently gets worse. The converter did not see that the source's
    post-processor adds the token.

    The file does not say whether the model was trained with the token, so confirm that with
    `tokspec diff SOURCE FILE.gguf`. If the source adds it, set `add_bos_token` or
    `add_eos_token`.""",
    Severity.WARNING,
)

# By the value of `pooling_type`: the pooled position, its token and the key that adds it.
_POOLING_TYPES = {2: ("first", "CLS", g.ADD_BOS), 3: ("last", "EOS", g.ADD_EOS)}
# For each role, a pattern for the special tokens that are likely to have it.
_ROLE_PATTERNS = {
    "bos": re.compile(r"(?i)<s>|bos|cls|begin.of|start.?of.?text|endoftext"),
    "eos": re.compile(r"(?i)</s>|eos|end.?of.?(text|sen)|im_end|eot|sep\]"),
    "sep": re.compile(r"(?i)</s>|sep\b"),
    "unk": re.compile(r"(?i)unk\b"),
}
_ROLE_DESCRIPTIONS = {
    "bos": "starts every text",
    "eos": "ends generation",
    "sep": "ends every text",
    "unk": "stands for each unknown character",
}
_NO_TOKEN_ID = 2**32 - 1


def check_special_ids(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report special token ids that are out of range, or missing with a wrong llama.cpp default."""
    needed = {loaded.first_role, loaded.last_role}
    needed |= {"unk"} if loaded.model.algorithm in ("UGM", "WPM") else set()
    needed |= {"eos"} if "eos" in loaded.roles else set()
    for role in (role for role in g.ID_KEYS if role not in loaded.explicit_roles):
        declared, default = loaded.vocabulary.get_declared_id(role), loaded.roles.get(role)
        has_wrong_default = role in needed and (
            default is None or not _ROLE_PATTERNS[role].search(loaded.tokens[default])
        )
        if declared or has_wrong_default:
            yield _report_special_id(loaded, role, has_wrong_default)


def check_gguf_pooled_token_missing(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report a `pooling_type` that reads a position at which llama.cpp adds no special token."""
    vocabulary = loaded.vocabulary
    pooling_key = f"{vocabulary.get_string(g.ARCHITECTURE)}.pooling_type"
    if (pooling := _POOLING_TYPES.get(vocabulary.header.get(pooling_key, "u32"))) is None:
        return
    position, token, key = pooling
    if (loaded.first_role if position == "first" else loaded.last_role) is None:
        command = (
            f"`gguf-set-metadata FILE.gguf {key} true`"
            if vocabulary.has_key(key)
            else f"run llama.cpp with `--override-kv {key}=bool:true`"
        )
        yield create_diagnostic(
            loaded,
            GGUF_POOLED_TOKEN_MISSING,
            key,
            f"pooling_type selects the {position} token, but llama.cpp adds no {token} token there",
            f"if `tokspec diff SOURCE FILE.gguf` shows that the source adds it: {command}",
        )


def _report_special_id(loaded: GgufLoadSuccess, role: str, has_wrong_default: bool) -> Diagnostic:
    """Return the diagnostic for the missing or out-of-range token id of `role`, such as "eos"."""
    key, token_id = loaded.vocabulary.get_declared_id(role) or (g.ID_KEYS[role][0], None)
    if token_id is None:
        rule, message = GGUF_SPECIAL_ID_MISSING, f"{key} is missing"
    else:
        rule = GGUF_SPECIAL_ID_OUT_OF_RANGE
        message = f"{key} is {token_id}, but the last id is {len(loaded.tokens) - 1}"
    if not has_wrong_default:
        help_text = (
            f"set a valid id, or remove the key: {format_rewrite_command('--remove-metadata', key)}"
        )
        diagnostic = create_diagnostic(loaded, rule, key, message, help_text)
        return replace(diagnostic, severity=Severity.NOTE if token_id == _NO_TOKEN_ID else None)
    is_in_ids = role in (loaded.first_role, loaded.last_role, "unk")
    if (default := loaded.roles.get(role)) is None:
        message, effect = f"{message}, so llama.cpp aborts when it adds that token", Verdict.FAILS
        effect = Verdict.DIFFERS if role == "unk" else effect
    else:
        message += (
            f", so {quote_text(loaded.tokens[default])} (id {default}) {_ROLE_DESCRIPTIONS[role]}"
        )
        effect = Verdict.DIFFERS if is_in_ids else Verdict.OK
    diagnostic = create_diagnostic(
        loaded, rule, key, message, _format_set_id_help(loaded, role, key)
    )
    return replace(diagnostic, effect=effect, severity=None if token_id is None else Severity.ERROR)


def _format_set_id_help(loaded: GgufLoadSuccess, role: str, key: str) -> str:
    """Return help that sets `key`, naming the token for `role` if exactly one looks right."""
    candidates = [token for token in loaded.matched_tokens if _ROLE_PATTERNS[role].search(token)]
    if len(candidates) == 1:
        command = format_set_id_command(key, loaded.ids[candidates[0]])
        return f"if {quote_text(candidates[0])} is the intended token: {command}"
    return f"set the token id: {format_set_id_command(key)}"
