"""Settings in generation_config.json that its decoding mode does not use."""

from collections.abc import Iterator, Mapping
from typing import Any

from tokspec.readers.transformers.releases import load_release
from tokspec.tokenizer.model_files import GENERATION_CONFIG, ModelFiles
from tokspec.validation.outcomes import attribute_to_readers
from tokspec.validation.rule import Context, Diagnostic, Rule, Unchecked, Use, Verdict

GENERATION_SETTING_UNUSED = Rule(
    "generation-setting-unused",
    """`generation_config.json` has a setting of a decoding mode that it does not select.

    `temperature` and `top_p` need `do_sample`, and `length_penalty` needs `num_beams`. The model
    loads, and `generate` ignores them. But transformers raises when it saves the config, as the
    first checkpoint of a training run does.

    Select the mode, or remove the settings. Either could be right, so there is no fix.""",
    uses=(Use.TRAINING,),
)

# By the key that selects a mode: its value when the mode is off, how to select the mode, and the
# mode's settings with their neutral values.
MODES: dict[str, tuple[object, str, dict[str, object]]] = {
    "do_sample": (
        False,
        "true",
        {
            "temperature": 1,
            "top_p": 1,
            "top_k": 50,
            "min_p": None,
            "typical_p": 1,
            "epsilon_cutoff": 0,
            "eta_cutoff": 0,
        },
    ),
    "num_beams": (1, "2 or more", {"early_stopping": False, "length_penalty": 1}),
}


def check_generation_setting_unused(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Report the settings for which a release raises when it saves generation_config.json."""
    values = ModelFiles(context.target).get_json_object(GENERATION_CONFIG) or {}
    for mode_key, (off_value, on_value, neutral_values) in MODES.items():
        unused = _list_changed_keys(values, neutral_values)
        if not unused or values.get(mode_key, off_value) != off_value:
            continue
        state = "explicit" if mode_key in values else "unset"
        readers = [
            reader
            for reader in context.transformers
            if state in load_release(reader).traits.save_rejects_unused_settings
        ]
        names = " and ".join(unused)
        diagnostic = Diagnostic(
            GENERATION_SETTING_UNUSED,
            GENERATION_CONFIG,
            f"/{unused[0]}",
            f"without {mode_key}, generate ignores {names}, and saving the model raises",
            f"set {mode_key} to {on_value}, or remove {names}",
            count=len(unused),
            effect=Verdict.OK,
        )
        yield from attribute_to_readers(readers, [diagnostic])


def _list_changed_keys(
    values: Mapping[str, Any], neutral_values: Mapping[str, object]
) -> list[str]:
    return [
        key for key, neutral in neutral_values.items() if values.get(key) not in (None, neutral)
    ]
