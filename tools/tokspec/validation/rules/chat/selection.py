"""Rules about which chat template is selected, and whether one exists."""

from collections.abc import Iterator

from tokspec.files.families import TEMPLATE_DIRECTORY, TEMPLATE_FILE
from tokspec.files.targets import SingleFile
from tokspec.formatting import quote_text
from tokspec.readers.templates.sandbox import normalize_newlines
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.stop_tokens import get_stop_ids
from tokspec.tokenizer.model_files import LEGACY_TEMPLATE, ModelFiles
from tokspec.validation.rule import Diagnostic, Rule, Severity

TEMPLATE_SHADOWED = Rule(
    "template-shadowed",
    """A template file replaces a different chat template in tokenizer_config.json.

    As soon as `chat_template.jinja` or any file in `additional_chat_templates/` exists,
    transformers discards the config's whole `chat_template` value. A program that reads only the
    config still uses that value, so the two build different prompts.

    Make the two the same. TGI never reads `chat_template.jinja`, so keep the config's copy.
    """,
    Severity.WARNING,
)
TEMPLATE_NO_DEFAULT = Rule(
    "template-no-default",
    """There are named chat templates, but none is named `default`.

    `apply_chat_template` raises unless the caller names a template, or passes tools while there
    is one named `tool_use`.

    Name one template `default`. Among template files, that is `chat_template.jinja`.
    """,
    Severity.WARNING,
)
TEMPLATE_COPIES_DIFFER = Rule(
    "template-copies-differ",
    """The processor and the tokenizer have different chat templates.

    A processor takes its template from `processor_config.json`, `chat_template.json` or
    `chat_template.jinja`, in an order that depends on the release, and never from
    tokenizer_config.json. A tokenizer reads neither of the first two. So the prompt depends on
    which of the two a program calls, and an edit to one copy misses the other.

    Put the right template in `chat_template.jinja`, which both read, and make every other copy the
    same. TGI never reads that file, so keep a copy in tokenizer_config.json.
    """,
    Severity.WARNING,
)
PROCESSOR_TEMPLATES_CONFLICT = Rule(
    "processor-templates-conflict",
    """The directory has both `chat_template.json` and files in `additional_chat_templates/`.

    The processor raises when it is loaded. The tokenizer loads as usual.

    Move the template of `chat_template.json` to `chat_template.jinja`, and delete the JSON file.
    """,
    Severity.WARNING,
)
TEMPLATE_MISSING = Rule(
    "template-missing",
    """The tokenizer has the markers of a chat model, but no chat template.

    `apply_chat_template` raises. Merging an adapter or copying files by name often leaves
    `chat_template.jinja` behind. Base models reserve such markers too, so this is a warning only
    if the model's config files make it stop on the end of a turn, or if a release does not read
    the template's file. It is not reported for a classifier or an embedding model.

    Copy the template from the model that this one was trained from, to `chat_template.jinja` and
    to `chat_template` in tokenizer_config.json, where TGI reads it.
    """,
    Severity.WARNING,
    is_superseded_by=lambda _, other: other.rule.name == "appended-token-is-not-eos",
)

_TGI_HINT = "TGI does not read chat_template.jinja, and needs the copy in tokenizer_config.json"
# The endings of the transformers classes that generate text.
_GENERATIVE_SUFFIXES = ("CausalLM", "LMHeadModel", "ConditionalGeneration")
_TURN_OPENERS = (
    "<|im_start|>",
    "<|start_header_id|>",
    "<start_of_turn>",
    "<|assistant|>",
    "[INST]",
)
_TURN_ENDS = (
    "<|im_end|>",
    "<|eot_id|>",
    "<|eot|>",
    "<end_of_turn>",
    "<|end_of_turn|>",
    "<|END_OF_TURN_TOKEN|>",
    "<|end|>",
    "<|return|>",
    "<turn|>",
)
_OTHER_MARKERS = ("<｜Assistant｜>", "<|START_OF_TURN_TOKEN|>", "<|start_of_role|>", "<|channel|>")


def check_template_missing(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a chat template file that the release ignores, or chat tokens without a template."""
    model_files = outcome.model_files
    if outcome.chat_templates or isinstance(model_files.target, SingleFile) or not outcome.has_ids:
        return
    if model_files.chat_templates:
        location = model_files.chat_templates[0].location
        message = (
            f"{location.file} is not read, so apply_chat_template finds no template and raises"
        )
        help = "use a newer release, or copy the template to chat_template in tokenizer_config.json"
        yield Diagnostic(TEMPLATE_MISSING, location.file, None, message, help)
        return
    if model_files.template_files:
        return  # an unreadable file is reported separately
    if not _may_generate(model_files):
        return
    ids, stop_ids = outcome.added_ids, {*get_stop_ids(outcome)[0], outcome.get_role_id("eos_token")}
    has_model_config = bool(model_files.model_config or model_files.generation_config)
    stop_markers = [marker for marker in _TURN_ENDS if marker in ids and ids[marker] in stop_ids]
    if markers := [marker for marker in (*_TURN_OPENERS, *_OTHER_MARKERS) if marker in ids]:
        source = (
            "the processor's template"
            if outcome.processor_template
            else "the template of the chat model that this one was trained from, if any,"
        )
        evidence = (
            f"stops on {quote_text(stop_markers[0])}"
            if stop_markers
            else f"has the marker {quote_text(markers[0])}"
        )
        yield Diagnostic(
            TEMPLATE_MISSING,
            TEMPLATE_FILE,
            None,
            f"the tokenizer {evidence}, but has no chat template, so apply_chat_template raises",
            f"copy {source} to {TEMPLATE_FILE} and, for TGI, to tokenizer_config.json",
            severity=None
            if stop_markers and has_model_config and not outcome.processor_template
            else Severity.NOTE,
        )


def _may_generate(model_files: ModelFiles) -> bool:
    """Return False for a sentence-transformers model, or if no class in config.json generates."""
    classes = model_files.model_config.architectures if model_files.model_config else ()
    if "modules.json" in model_files.target.names:
        return False
    # A custom chat class may have any name, but it comes with a generation config.
    is_known_head = any("For" in name for name in classes)
    return (
        not classes
        or any(name.endswith(_GENERATIVE_SUFFIXES) for name in classes)
        or (not is_known_head and model_files.generation_config is not None)
    )


def check_processor_template(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report if the processor rejects the template files, or uses another default template."""
    if outcome.has_conflicting_processor_templates:
        yield Diagnostic(
            PROCESSOR_TEMPLATES_CONFLICT,
            LEGACY_TEMPLATE,
            None,
            f"the processor does not load, because {LEGACY_TEMPLATE} is combined with "
            f"{TEMPLATE_DIRECTORY}/",
            f"keep the default template in {TEMPLATE_FILE}, and delete {LEGACY_TEMPLATE}",
        )
        return
    processor_template = outcome.processor_template
    tokenizer_template = next((t for t in outcome.chat_templates if t.name == "default"), None)
    if (
        processor_template
        and tokenizer_template
        and normalize_newlines(processor_template.source)
        != normalize_newlines(tokenizer_template.source)
    ):
        yield Diagnostic(
            TEMPLATE_COPIES_DIFFER,
            processor_template.location.file,
            processor_template.location.pointer,
            "the processor uses this template, "
            f"but the tokenizer uses a different one from {tokenizer_template.location.file}",
            f"copy the right template over the other; {_TGI_HINT}",
        )


def check_selection(model_files: ModelFiles) -> Iterator[Diagnostic]:
    """Report a config template that a different template file overrides, or a missing default."""
    effective = {template.name: template.source for template in model_files.chat_templates}
    shadowed = [
        template
        for template in model_files.shadowed_chat_templates
        if normalize_newlines(template.source)
        != normalize_newlines(effective.get(template.name, ""))
    ]
    if shadowed:
        yield Diagnostic(
            TEMPLATE_SHADOWED,
            shadowed[0].location.file,
            shadowed[0].location.pointer,
            "transformers ignores this template and uses "
            f"{model_files.chat_templates[0].location.file}, which is different",
            f"copy the right template over the other; {_TGI_HINT}",
            count=len(shadowed),
        )
    if effective and "default" not in effective:
        first = model_files.chat_templates[0]
        yield Diagnostic(
            TEMPLATE_NO_DEFAULT,
            first.location.file,
            first.location.pointer or None,
            'no chat template is named "default", so a plain apply_chat_template call raises',
            f'if {quote_text(first.name)} is the one for ordinary chats, name it "default"',
        )
