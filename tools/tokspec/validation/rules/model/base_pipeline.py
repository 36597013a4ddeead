"""Report that a text gets other ids, or decodes differently, than in the base model."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from tokspec.comparison.structure.changes import Change
from tokspec.files.cache import cached
from tokspec.files.targets import ModelDirectory
from tokspec.formatting import quote_text
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.transformers import predict_outcome
from tokspec.tokenizer import components as c
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG, ModelFiles
from tokspec.validation.base_changes import (
    find_saving_reader,
    iter_effective_changes,
    remove_new_tokens,
)
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Severity,
    Verdict,
    format_total,
    to_encode_request,
)
from tokspec.validation.rules.directory import pipeline_diff
from tokspec.validation.rules.directory.counterexamples import IdCounterexample, TokenizerPair

BASE_PIPELINE_CHANGED = Rule(
    "base-pipeline-changed",
    """The same text gets different token ids, or decodes differently, than in the base model.

    A step, an option or an added token's flag has changed. The directory agrees with itself, so
    only the base shows it. New tokens and their merges are allowed.

    A release can load the base model without a step of its file, and then saves the result. That
    is only a note: a model that was trained in that release was trained with the change.

    If the model was not trained with the change, restore that part from the base model.""",
    Severity.WARNING,
)

_ID_FLAGS = ("lstrip", "rstrip", "single_word", "normalized")
_MAX_PROBED_TOKENS = 8
_CONDITION = "unless the model was trained with this change"


class _PipelineChange(Struct, frozen=True):
    component: str  # a key of tokenizer.json
    description: str
    counterexample: IdCounterexample | None = None
    token: str | None = None  # the added token whose `flag` changed
    flag: str | None = None


def check_base_pipeline(
    context: Context, base: ModelFiles, tuned: ModelFiles, file: str
) -> Iterator[Diagnostic]:
    """Compare `base` and `tuned`: first tokenizer.json, then each release's tokenizer."""
    are_directories = all(isinstance(side.target, ModelDirectory) for side in (base, tuned))
    saver = (
        find_saving_reader(ModelFiles(tuned.target, inherits=False)) if are_directories else None
    )
    trained_with = predict_outcome(base, saver).tokenizer if saver else None
    pairs = {"": (pipeline_diff.get_file_tokenizer(base), pipeline_diff.get_file_tokenizer(tuned))}
    for reader in context.transformers if are_directories else ():
        outcomes = predict_outcome(base, reader), predict_outcome(tuned, reader)
        pairs[reader] = outcomes[0].tokenizer, outcomes[1].tokenizer
    templates = "\0".join(template.source for template in tuned.chat_templates)

    def find_change(
        old: c.TokenizerFile | None, new: c.TokenizerFile | None, component: str
    ) -> _PipelineChange | None:
        """Return the change in `component` from `old` to `new`, if both are known."""
        changes = _list_changes(old, new, templates) if old and new else []
        return next((change for change in changes if change.component == component), None)

    grouped: dict[tuple[str, bool], tuple[Diagnostic, list[str]]] = {}
    for reader, (old, new) in pairs.items():
        for change in _list_changes(old, new, templates) if old and new else ():
            is_from_saving = bool(trained_with) and not find_change(
                trained_with, new, change.component
            )
            pointer = (
                _get_pointer(change, new) if new and file == TOKENIZER and not reader else None
            )
            release = saver and f"transformers {ReaderId.parse(saver).version}"
            if is_from_saving:
                help = (
                    f"{release} makes this change when it loads the base model: "
                    "keep the change if the model was trained in that release"
                )
            elif change.flag:
                help = (
                    f"restore {change.flag} in {TOKENIZER} and in {TOKENIZER_CONFIG}, {_CONDITION}"
                )
            elif pointer and not find_change(old, trained_with, change.component):
                help = f"copy {change.component} from the base model's {TOKENIZER}, {_CONDITION}"
            else:
                help = (
                    f"load the base model's tokenizer in {release}, add your tokens and save it "
                    f"here, {_CONDITION}"
                    if release
                    else f"use the base model's tokenizer_class and settings, {_CONDITION}"
                )
            example = change.counterexample
            diagnostic = Diagnostic(
                BASE_PIPELINE_CHANGED,
                file,
                pointer,
                f"compared with the base model, {change.description}"
                + (f": {pipeline_diff.format_id_change(example)}" if example else ""),
                help,
                counterexample=to_encode_request(example.text if example else None),
                severity=Severity.NOTE if is_from_saving else None,
                at_key=not change.flag,
            )
            key = change.component, is_from_saving
            grouped.setdefault(key, (diagnostic, []))[1].append(reader)
    for diagnostic, readers in grouped.values():
        # A change in the file affects every reader of the file.
        yield replace(
            diagnostic, effects={} if "" in readers else dict.fromkeys(readers, Verdict.OK)
        )
    if saver:
        yield from _check_special_token_splitting(base, tuned, saver)


def _check_special_token_splitting(
    base: ModelFiles, tuned: ModelFiles, reader: str
) -> Iterator[Diagnostic]:
    """Report a change of `split_special_tokens`, which is not part of tokenizer.json."""
    old, new = predict_outcome(base, reader), predict_outcome(tuned, reader)
    token = next((content for content, token in old.added.items() if token.special), None)
    if token and new.has_ids and old.splits_special_tokens != new.splits_special_tokens:
        is_split = new.splits_special_tokens
        yield Diagnostic(
            BASE_PIPELINE_CHANGED,
            TOKENIZER_CONFIG,
            "/split_special_tokens" if is_split else None,
            f"compared with the base model, split_special_tokens is {'on' if is_split else 'off'}: "
            f"{quote_text(token)} is encoded as {'ordinary text' if is_split else 'one token'}",
            f"use the base model's split_special_tokens, {_CONDITION}",
        )


def _get_pointer(change: _PipelineChange, file: c.TokenizerFile) -> str:
    """Return the JSON pointer to `change` in the tokenizer.json `file`."""
    if change.token is None:
        return f"/{change.component}"
    index = [token.content for token in file.added_tokens].index(change.token)
    return f"/added_tokens/{index}/{change.flag}"


@cached()
def _list_changes(
    old: c.TokenizerFile, new: c.TokenizerFile, templates: str
) -> list[_PipelineChange]:
    """Return the changes from `old` to `new` that alter a text's ids or remove a decoding step."""
    changes = list(iter_effective_changes(old, new))

    def describe_change(component: str) -> str:
        """Return the changes to `component` as text."""
        return "; ".join(_format_change(x) for x in changes if x.component == component)

    # New tokens and merges are meant to change ids.
    model = remove_new_tokens(new.model, old.model) if describe_change("model") else old.model
    pair = TokenizerPair(old, replace(new, model=model, added_tokens=old.added_tokens))
    pipeline_pair = TokenizerPair(old, replace(pair.actual, post_processor=old.post_processor))
    results = []
    if example := pipeline_diff.find_pipeline_counterexample(pipeline_pair):
        components = pipeline_diff.find_changed_components(pipeline_pair)
        component = pipeline_pair.find_root_causes(components, example)[0]
        results.append(_PipelineChange(component, describe_change(component), example))
    if example := pipeline_diff.find_affix_counterexample(pair):
        results.append(
            _PipelineChange("post_processor", describe_change("post_processor"), example)
        )
    old_steps, new_steps = ({s.type for s in c.flatten_steps(f.decoder)} for f in (old, new))
    if old_steps - new_steps:
        results.append(_PipelineChange("decoder", describe_change("decoder")))
    return results + list(_iter_flag_change(old, new, templates))


def _format_change(change: Change) -> str:
    return f"{change.subject} {change.message}"


def _iter_flag_change(
    old: c.TokenizerFile, new: c.TokenizerFile, templates: str
) -> Iterator[_PipelineChange]:
    """Yield the first changed flag of an added token that alone alters a text's ids, if any.

    A token that the chat `templates` print before white space is tried first.
    """
    new_tokens = {token.content: token for token in new.added_tokens}
    flags_by_token = {
        token: flags
        for token in old.added_tokens
        if (changed := new_tokens.get(token.content))
        and (flags := [f for f in _ID_FLAGS if getattr(token, f) != getattr(changed, f)])
    }
    if not flags_by_token:
        return
    from tokspec.comparison.texts import generate_token_contexts

    def get_priority(token: c.AddedToken) -> int:
        """Return 2 if `templates` have `token` before white space, 1 if elsewhere, else 0."""
        if token.content not in templates:
            return 0
        return 2 if re.search(re.escape(token.content) + r"(?:\s|\\n)", templates) else 1

    shared = TokenizerPair(old, old)
    for token in sorted(flags_by_token, key=get_priority, reverse=True)[:_MAX_PROBED_TOKENS]:
        for flag in flags_by_token[token]:
            value = not getattr(token, flag)
            tokens = (replace(t, **{flag: value}) if t is token else t for t in old.added_tokens)
            actual = replace(old, added_tokens=tuple(tokens))
            texts = generate_token_contexts([token.content])
            pair = TokenizerPair(old, actual).share_cache(shared)
            if example := pair.find_counterexample(texts, actual):
                description = (
                    f"{flag} of {quote_text(token.content)} becomes {str(value).lower()}"
                    + format_total(len(flags_by_token), "token")
                )
                yield _PipelineChange("added_tokens", description, example, token.content, flag)
                return
