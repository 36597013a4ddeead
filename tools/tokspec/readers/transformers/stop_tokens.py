"""The token ids that stop `generate`."""

from tokspec.readers.transformers.outcome import LoadOutcome
from tokspec.tokenizer.declared_tokens import Location


def get_stop_ids(outcome: LoadOutcome) -> tuple[tuple[int, ...], Location | None]:
    """Return the stop ids of `outcome`, and the location of the setting that lists them, if any.

    generation_config.json replaces config.json as a whole, even if it has no `eos_token_id`.
    """
    model_files = outcome.model_files
    config = model_files.generation_config or model_files.model_config
    if config and (numbers := config.token_ids.get("eos_token_id")):
        file, pointer = numbers[0].location.file, numbers[0].location.pointer
        setting = pointer[: pointer.index("eos_token_id")] + "eos_token_id"
        return tuple(number.value for number in numbers), Location(file, setting)
    if model_files.generation_config:
        return (), None
    number = outcome.get_role_id("eos_token")
    return (() if number is None else (number,)), None
