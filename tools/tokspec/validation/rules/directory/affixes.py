"""Rules about the special-token prefix and suffix of every text: BOS and EOS, or CLS and SEP."""

from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.files.edits import SetValue
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import TOKENIZER
from tokspec.validation.outcomes import (
    run_per_outcome,
)
from tokspec.validation.rule import (
    Diagnostic,
    Fix,
    Rule,
    Severity,
    Verdict,
    is_same_rule_with_effects,
)
from tokspec.validation.rules.directory import pipeline_diff
from tokspec.validation.rules.directory.counterexamples import IdCounterexample
from tokspec.validation.rules.directory.messages import (
    UPGRADE_HELP,
    create_diagnostic,
    format_class_name,
    format_major_version,
    locate_class,
    locate_token,
)
from tokspec.validation.rules.directory.overrides import report_override
from tokspec.validation.rules.directory.pipeline_diff import format_id_change

BOS_NEVER_ADDED = Rule(
    "bos-never-added",
    """The config or the class asks for a BOS token before each text, and some reader adds none.

    If there is a `tokenizer.json`, transformers 5 and every reader of that file use only its
    post-processor. Only a few classes of transformers 4, such as Llama and Gemma, obey
    `add_bos_token`, and those two add the token by default. A model that was trained with a BOS
    does much worse without it.

    Put the token into the post-processor of `tokenizer.json`. If the model takes none, set
    `add_bos_token` to false. Either could be right, so there is no fix: `tokspec upgrade` saves the
    behaviour of the release that the model works with.""",
    Severity.WARNING,
    is_superseded_by=is_same_rule_with_effects,
    concerns_all_readers=True,
)
EOS_NEVER_ADDED = Rule(
    "eos-never-added",
    """`add_eos_token` asks for an EOS token after each text, and some reader adds none.

    If there is a `tokenizer.json`, only a few classes of transformers 4 obey the key. A model that
    is fine-tuned on texts without the token never learns to stop, and an embedding model pools the
    wrong position.

    Put the token into the post-processor of `tokenizer.json`. If the model takes none, set
    `add_eos_token` to false.""",
    Severity.WARNING,
    is_superseded_by=is_same_rule_with_effects,
    concerns_all_readers=True,
)
POST_PROCESSOR_CONTRADICTS_CONFIG = Rule(
    "post-processor-contradicts-config",
    """`tokenizer.json` adds a BOS or EOS token, and the config's option for that token is false.

    The tokenizer was saved while the option was true, or the option was edited later. Some classes
    obey the option, in some releases, and every other reader follows `tokenizer.json`. A prompt
    that ends in EOS looks finished to the model. It is a note if no release obeys the option.

    If the option is right, remove the token from the post-processor. If `tokenizer.json` is right,
    set the option to true. Either could be right, so there is no fix.""",
    is_superseded_by=is_same_rule_with_effects,
    concerns_all_readers=True,
)
BOS_ADDED_TWICE = Rule(
    "bos-added-twice",
    """The post-processor puts the BOS token before each text twice.

    Two steps of a `Sequence` both add it, or one template names it twice. For a chat template
    that adds a second one, see `double-bos`.

    Remove one of the two.""",
    Severity.WARNING,
)
APPENDED_TOKEN_IS_NOT_EOS = Rule(
    "appended-token-is-not-eos",
    """The post-processor ends each text with a token other than `eos_token` or `sep_token`.

    Code that appends `eos_token` itself, or looks for its id to pool the last position, then works
    with a different token than a default call appends. An embedding model that kept the config of
    the chat model it was made from is the usual case.

    Name the appended token as `eos_token`, or change the post-processor, whichever the model was
    trained with.""",
    Severity.WARNING,
)
POST_PROCESSOR_MISSING = Rule(
    "post-processor-missing",
    """The directory has CLS and SEP tokens, and nothing puts them around a text.

    Naming `cls_token` and `sep_token` does not add them: the post-processor of `tokenizer.json`
    does, and a newly trained tokenizer has none. An encoder then classifies on the first word.

    Give `tokenizer.json` a `TemplateProcessing` or `BertProcessing` post-processor.""",
    Severity.WARNING,
)

_POST_PROCESSOR = Location(TOKENIZER, "/post_processor")
# Maps each option to its role, rule and affix index (0 for the prefix, 1 for the suffix).
_AFFIX_OPTIONS = {
    "add_bos_token": ("bos_token", BOS_NEVER_ADDED, 0),
    "add_eos_token": ("eos_token", EOS_NEVER_ADDED, 1),
}


@run_per_outcome
def check_changed_affixes(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report if transformers puts other special tokens around a text than tokenizer.json does."""
    pair = pipeline_diff.pair_with_file(outcome)
    if (
        pair
        and not outcome.discarded_by
        and (counterexample := pipeline_diff.find_affix_counterexample(pair))
    ):
        diagnostic = _check_added_by_reader_only(
            outcome, counterexample
        ) or _check_post_processor_contradicts_config(outcome, counterexample)
        yield diagnostic or report_override(outcome, pair, ["post_processor"], counterexample)


@run_per_outcome
def check_affixes(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report BOS, EOS, CLS or SEP tokens that are not added to a text as the config implies."""
    if outcome.tokenizer:
        yield from (
            *_check_ignored_options(outcome),
            *_check_post_processor_missing(outcome),
            *_check_bos_added_twice(outcome),
        )
        yield from _check_appended_token_is_not_eos(outcome)
        if diagnostic := _check_post_processor_contradicts_config(outcome, None):
            yield diagnostic


def _check_post_processor_contradicts_config(
    outcome: LoadOutcome, counterexample: IdCounterexample | None
) -> Diagnostic | None:
    """Report a token that tokenizer.json adds although its config option is false.

    If `counterexample` is given, report it only if this reader omits the token.
    """
    file_tokenizer, loaded_tokenizer = outcome.model_files.tokenizer, outcome.tokenizer
    if file_tokenizer is None or loaded_tokenizer is None:
        return None
    for option, (role, _, side) in _AFFIX_OPTIONS.items():
        token_id = outcome.get_role_id(role)
        if (
            outcome.settings.get(option) is not False
            or token_id not in compute_affixes(file_tokenizer)[side]
        ):
            continue
        if counterexample is None or token_id not in compute_affixes(loaded_tokenizer)[side]:
            token = quote_text(outcome.roles[role].content)
            return create_diagnostic(
                _POST_PROCESSOR,
                POST_PROCESSOR_CONTRADICTS_CONFIG,
                f"the post-processor adds {token} to every text, but {quote_text(option)} is false"
                + (f": {format_id_change(counterexample)}" if counterexample else ""),
                f"if the config is right, remove {token} from the post-processor; "
                f"if {TOKENIZER} is right, set {quote_text(option)} to true",
                effect=Verdict.DIFFERS if counterexample else None,
                counterexample=Encode(counterexample.text if counterexample else "Hello"),
            )
    return None


def _check_added_by_reader_only(
    outcome: LoadOutcome, counterexample: IdCounterexample
) -> Diagnostic | None:
    """Report a BOS or EOS token that transformers adds to a text and tokenizer.json does not."""
    file_tokenizer, loaded_tokenizer, cls = (
        outcome.model_files.tokenizer,
        outcome.tokenizer,
        outcome.settings.cls,
    )
    if file_tokenizer is None or loaded_tokenizer is None or (cls and cls.rebuilds):
        return None
    for option, (role, rule, side) in _AFFIX_OPTIONS.items():
        if not compute_affixes(file_tokenizer)[side] and compute_affixes(loaded_tokenizer)[
            side
        ] == [outcome.get_role_id(role)]:
            is_set = option in outcome.settings.entries
            reason = (
                f"because {quote_text(option)} is true"
                if is_set
                else f"by default in {format_class_name(outcome)}"
            )
            return create_diagnostic(
                _POST_PROCESSOR,
                rule,
                f"{TOKENIZER} never adds {quote_text(outcome.roles[role].content)}, but "
                f"{format_major_version(outcome)} does, {reason}: "
                f"{format_id_change(counterexample)}",
                _format_option_help(option),
                effect=Verdict.DIFFERS,
                counterexample=Encode(counterexample.text),
            )
    return None


def _check_ignored_options(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report an `add_bos_token` or `add_eos_token` that is true but adds no token."""
    assert outcome.tokenizer is not None
    for option, (role, rule, side) in _AFFIX_OPTIONS.items():
        affixes, token_id = compute_affixes(outcome.tokenizer), outcome.get_role_id(role)
        if outcome.settings.get(option) is True and token_id is not None and not affixes[side]:
            yield create_diagnostic(
                outcome.settings.get_location(option),
                rule,
                f"{quote_text(option)} is true, but {format_class_name(outcome)} ignores the key "
                f"and never adds {quote_text(outcome.roles[role].content)}",
                _format_option_help(option),
                counterexample=Encode("Hello"),
            )


def _format_option_help(option: str) -> str:
    """Return the help text for a mismatch of `option`, `add_bos_token` or `add_eos_token`."""
    return (
        f"if the model was trained with the token, add it in the post-processor of {TOKENIZER}; "
        f"if not, set {quote_text(option)} to false. Or {UPGRADE_HELP}"
    )


def _check_post_processor_missing(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report CLS and SEP tokens that are defined while no post-processor adds any token."""
    file_tokenizer = outcome.model_files.tokenizer
    cls_id, sep_id = (outcome.get_role_id(role) for role in ("cls_token", "sep_token"))
    if file_tokenizer is None or outcome.tokenizer is None or cls_id is None or sep_id is None:
        return
    if not any(compute_affixes(file_tokenizer)) and not any(compute_affixes(outcome.tokenizer)):
        names = (quote_text(outcome.roles[role].content) for role in ("cls_token", "sep_token"))
        yield create_diagnostic(
            _POST_PROCESSOR,
            POST_PROCESSOR_MISSING,
            f"{' and '.join(names)} are the CLS and SEP tokens, but no post-processor adds them",
            "unless the model was trained without them, add a TemplateProcessing that does",
            counterexample=Encode("Hello"),
            fix=_create_post_processor_fix(outcome, [cls_id], [sep_id]),
        )


def _check_bos_added_twice(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    assert outcome.tokenizer is not None
    token_id = outcome.get_role_id("bos_token")
    if compute_affixes(outcome.tokenizer).before[:2] == [token_id, token_id]:
        yield create_diagnostic(
            _POST_PROCESSOR if outcome.source == TOKENIZER else locate_class(outcome),
            BOS_ADDED_TWICE,
            f"every text starts with {quote_text(outcome.roles['bos_token'].content)} twice",
            "remove one of the two from the post-processor",
            counterexample=Encode("Hello"),
        )


def _check_appended_token_is_not_eos(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    assert outcome.tokenizer is not None
    suffix_ids, eos = compute_affixes(outcome.tokenizer).after, outcome.roles.get("eos_token")
    eos_id = outcome.get_role_id("eos_token")
    if (
        not suffix_ids
        or eos is None
        or eos_id is None
        or {eos_id, outcome.get_role_id("sep_token")} & {*suffix_ids}
    ):
        return
    names = (
        content for content, token_id in outcome.added_ids.items() if token_id == suffix_ids[-1]
    )
    if appended := next(names, None):  # any other id is reported by the post-processor rules
        yield create_diagnostic(
            locate_token(outcome, eos),
            APPENDED_TOKEN_IS_NOT_EOS,
            f"eos_token is {quote_text(eos.content)}, id {eos_id}, but the post-processor ends "
            f"every text with {quote_text(appended)}, id {suffix_ids[-1]}",
            f"if the post-processor is right, set eos_token to {quote_text(appended)}; "
            f"if eos_token is right, change the post-processor of {TOKENIZER}",
            effect=Verdict.OK,
            counterexample=Encode("Hello"),
        )


def _create_post_processor_fix(
    outcome: LoadOutcome, prefix_ids: list[int], suffix_ids: list[int]
) -> Fix | None:
    """Return a fix that adds a template with `prefix_ids` and `suffix_ids` to tokenizer.json.

    Return None if the file already has a post-processor or lacks one of the tokens.
    """
    file_tokenizer = outcome.model_files.tokenizer
    if file_tokenizer is None or file_tokenizer.post_processor is not None:
        return None
    names = {token.id: token.content for token in file_tokenizer.added_tokens}
    if any(outcome.added_ids.get(names.get(n, "")) != n for n in (*prefix_ids, *suffix_ids)):
        return None

    def build_template(text: str, leading_ids: list[int], type_id: int) -> list[object]:
        """Return the template pieces for `leading_ids`, sequence `text` (A or B) and the suffix."""
        opening, closing = (
            [{"SpecialToken": {"id": names[n], "type_id": type_id}} for n in side]
            for side in (leading_ids, suffix_ids)
        )
        return [*opening, {"Sequence": {"id": text, "type_id": type_id}}, *closing]

    template = {
        "type": "TemplateProcessing",
        "single": build_template("A", prefix_ids, 0),
        "pair": build_template("A", prefix_ids, 0) + build_template("B", [], 1),
        "special_tokens": {
            names[n]: {"id": names[n], "ids": [n], "tokens": [names[n]]}
            for n in (*prefix_ids, *suffix_ids)
        },
    }
    return Fix("add a post-processor", (SetValue(TOKENIZER, _POST_PROCESSOR.pointer, template),))
