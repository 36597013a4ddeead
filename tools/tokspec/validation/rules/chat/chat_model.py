"""The model properties that the chat rules need, independent of the file format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from tokspec.files.targets import SingleFile
from tokspec.readers.templates.host import TemplateHost
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.stop_tokens import get_stop_ids
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.components import TokenizerFile
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles

if TYPE_CHECKING:
    from tokspec.reference import Tokenizer

_IMAGE_MODEL_KEYS = {"vision_config", "image_token_id", "image_token_index"}


@dataclass(frozen=True, kw_only=True, eq=False)
class ChatModel:
    """A model's tokens and settings as one reader loads them."""

    variables: Mapping[str, object]  # the special tokens that a template is given
    host: TemplateHost = field(default_factory=TemplateHost)
    knows_roles: bool = True  # if false, a file outside the target may set more roles
    takes_images: bool = False
    # The tokens that are matched whole in a text. None where the vocabulary is not known.
    added_ids: Mapping[str, int] | None = None
    added_tokens_location: Location | None = None
    file: TokenizerFile | None = None  # None where the ids of ordinary text are not known
    stop_ids: tuple[int, ...] = ()
    stop_ids_location: Location | None = None  # the list that a stop id can be added to
    knows_stops: bool = True  # if false, `stop_ids` is only the tokenizer's EOS
    eos_location: Location | None = None  # where `eos_token` is set
    leading_id: int | None = None  # the id that encoding prepends to every text
    leading_id_location: Location | None = None

    @cached_property
    def tokenizer(self) -> "Tokenizer | None":
        from tokspec.validation.rules.fast_bpe import create_fast_tokenizer

        return create_fast_tokenizer(self.file) if self.file else None

    def get_added_token(self, token_id: int) -> str | None:
        return next((text for text, n in (self.added_ids or {}).items() if n == token_id), None)


def build_chat_model(outcome: LoadOutcome) -> ChatModel:
    """Return the special tokens, stop ids and settings of `outcome` that the chat rules need."""
    model_files, file = outcome.model_files, outcome.tokenizer
    stop_ids, stop_location = get_stop_ids(outcome)
    leading = compute_affixes(file).before[:1] if file else []
    eos = outcome.roles.get("eos_token")
    is_from_file = (
        model_files.tokenizer is not None
        and compute_affixes(model_files.tokenizer).before[:1] == leading
    )
    return ChatModel(
        variables=outcome.template_variables,
        host=outcome.template_host,
        knows_roles=not isinstance(model_files.target, SingleFile) and file is not None,
        takes_images=_accepts_images(model_files),
        added_ids=outcome.added_ids if file else None,
        added_tokens_location=Location(TOKENIZER, "/added_tokens")
        if model_files.tokenizer
        else None,
        file=file,
        stop_ids=stop_ids,
        stop_ids_location=stop_location,
        knows_stops=bool(model_files.generation_config or model_files.model_config),
        eos_location=eos.location if eos and not eos.is_class_default else None,
        leading_id=leading[0] if leading else None,
        leading_id_location=Location(TOKENIZER, "/post_processor") if is_from_file else None,
    )


def _accepts_images(model_files: ModelFiles) -> bool:
    """Return whether config.json has a vision config or an image token id."""
    values = model_files.model_config.values if model_files.model_config else {}
    return any(values.get(key) is not None for key in _IMAGE_MODEL_KEYS)
