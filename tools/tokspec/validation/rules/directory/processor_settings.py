"""The processor class of a directory, and the settings that it is built with."""

from typing import Any, NamedTuple

from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.model_requirements import Processor, get_model_requirements
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import (
    MODEL_CONFIG,
    PREPROCESSOR_CONFIG,
    PROCESSOR_CONFIG,
    TOKENIZER_CONFIG,
    ModelFiles,
)

_IMAGE_PROCESSOR = "image_processor"
# Some processors expand the placeholder of a prompt into another token, which the model looks for.
_EXPANDED_ROLES = {
    "image_token": ("context_image_token", "img_patch_token", "patch_token", "image_patch_token")
}
_FIXED_EXPANSIONS = {("Ovis2Processor", "image_token"): "<IMG_ATOM>"}


class ProcessorSetting(NamedTuple):
    value: Any
    location: Location  # where it is, or would be, set


class LoadedProcessor(NamedTuple):
    name: str
    traits: Processor
    outcome: LoadOutcome

    def get_setting(self, key: str) -> ProcessorSetting:
        """Return the value of `key` in processor_config.json, or else the class's default."""
        values = self.outcome.model_files.get_json_object(PROCESSOR_CONFIG) or {}
        value = values.get(key, self.traits.arguments.get(key))
        return ProcessorSetting(value, Location(PROCESSOR_CONFIG).join_path(key))

    def list_placeholders(self, role: str) -> list[ProcessorSetting]:
        """Return the tokens that the processor may write for `role`, such as `image_token`."""
        if expansion := _FIXED_EXPANSIONS.get((self.name, role)):
            return [self.get_setting(role)._replace(value=expansion)]
        tokens = map(self._get_token, (*_EXPANDED_ROLES.get(role, ()), role))
        return [token for token in tokens if isinstance(token.value, str)]

    def _get_token(self, role: str) -> ProcessorSetting:
        """Return the token for `role`. The tokenizer's overrides the processor's own."""
        if token := self.outcome.roles.get(role):
            return ProcessorSetting(token.content, token.location)
        setting = self.get_setting(role)
        if role in self.traits.arguments:
            return setting
        return setting._replace(value=self.traits.defaults.get(role))


def get_image_setting(model_files: ModelFiles, key: str) -> ProcessorSetting:
    """Return the image processor's value of `key`, which is None if it is not set."""
    values = (model_files.get_json_object(PROCESSOR_CONFIG) or {}).get(_IMAGE_PROCESSOR)
    location = Location(PROCESSOR_CONFIG).join_path(_IMAGE_PROCESSOR)
    if not isinstance(values, dict):
        values = model_files.get_json_object(PREPROCESSOR_CONFIG) or {}
        location = Location(PREPROCESSOR_CONFIG)
    return ProcessorSetting(values.get(key), location.join_path(key))


def find_processor(outcome: LoadOutcome, reader: str) -> LoadedProcessor | None:
    """Return the processor that `AutoProcessor` of `reader` builds, if its class is recorded."""
    requirements = get_model_requirements(reader)
    name = _resolve_processor_class(outcome.model_files, requirements.processor_by_type)
    traits = requirements.processors.get(name)
    return LoadedProcessor(name, traits, outcome) if traits else None


def _resolve_processor_class(model_files: ModelFiles, class_by_type: dict[str, str]) -> str:
    """Return the class that `AutoProcessor` picks, by model type only if a processor was saved."""
    for file in (PROCESSOR_CONFIG, PREPROCESSOR_CONFIG, TOKENIZER_CONFIG, MODEL_CONFIG):
        name = (model_files.get_json_object(file) or {}).get("processor_class")
        if isinstance(name, str):
            return name
    config = model_files.model_config
    is_saved = any(map(model_files.has_file, (PROCESSOR_CONFIG, PREPROCESSOR_CONFIG)))
    return class_by_type.get(config.model_type or "", "") if config and is_saved else ""
