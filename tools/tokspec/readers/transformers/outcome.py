"""The outcome of loading a model directory in one transformers release."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tokspec.readers.templates.host import TemplateHost
from tokspec.readers.transformers.arguments import LoadSettings
from tokspec.readers.transformers.class_choice import ClassChoice
from tokspec.readers.transformers.load_errors import LoadIssue
from tokspec.readers.transformers.releases import Recipe
from tokspec.readers.transformers.token_lists import ADDITIONAL
from tokspec.tokenizer.added_token_ids import look_up_token_ids
from tokspec.tokenizer.components import TokenizerFile, Unigram
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.tokenizer.declared_tokens import DeclaredToken
from tokspec.tokenizer.model_files import LEGACY_TEMPLATE, ModelFiles

CLEAN_UP = "clean_up_tokenization_spaces"
CLEAN_UP_BPE = f"{CLEAN_UP}_for_bpe_even_though_it_will_corrupt_output"


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadOutcome:
    """The state of a load when it succeeded, failed, or reached an unmodelled case."""

    reader: str
    settings: LoadSettings
    choice: ClassChoice | None = None
    source: str | None = None  # the file that the vocabulary comes from
    discarded_by: str | None = None  # the config key that made the class discard tokenizer.json
    recipe: Recipe | None = None
    # By content, and empty unless the directory loads.
    added: Mapping[str, DeclaredToken] = field(default_factory=dict)
    added_ids: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def model_files(self) -> ModelFiles:
        """The model's files, with those that an adapter inherits and that loading did not read."""
        loaded = self.settings.model_files
        return ModelFiles(loaded.target) if loaded.target.inherited else loaded

    @property
    def class_name(self) -> str | None:
        return self.choice.name if self.choice else None

    @property
    def is_generic(self) -> bool:
        """Whether the class is the one that runs any tokenizer.json as it is written."""
        return self.class_name == self.settings.release.generic_class

    @property
    def roles(self) -> Mapping[str, DeclaredToken]:
        """The named special tokens by config key, such as `eos_token`."""
        return self.settings.roles

    @property
    def extras(self) -> tuple[DeclaredToken, ...]:
        """The special tokens that are only listed, as in `additional_special_tokens`."""
        return self.settings.extras

    @property
    def tokenizer(self) -> TokenizerFile | None:
        """The tokenizer as a default call runs it, without the file's truncation and padding."""
        return None

    @property
    def has_ids(self) -> bool:
        """Whether a vocabulary was loaded, so that token ids are known."""
        return False

    @property
    def size(self) -> int | None:
        """The number of embedding rows that the tokenizer needs, if known."""
        return None

    def get_token_id(self, content: str) -> int | None:
        """Return the id of the token `content`, or None if it is absent or unknown."""
        return None

    def get_tokens_from(self, first_id: int) -> dict[str, int]:
        """Return the tokens with an id of at least `first_id`, sorted by id."""
        return {}

    def get_role_id(self, role: str) -> int | None:
        """Return the id of the special token `role`, such as `eos_token`, or None."""
        return self.get_token_id(self.roles[role].content) if role in self.roles else None

    @property
    def chat_templates(self) -> tuple[ChatTemplate, ...]:
        """The templates that this release loads. Any template file overrides the config's."""
        config, files = self.model_files.tokenizer_config, self.settings.template_files
        if files:
            return tuple(
                template
                for template in self.model_files.chat_templates
                if template.location.file in files
            )
        return config.chat_templates if config else ()

    @property
    def processor_template(self) -> ChatTemplate | None:
        """The default template of this release's processor, if it is from a JSON file."""
        files = self.settings.traits.processor_template_files
        template = next(filter(None, map(self.model_files.find_default_template, files)), None)
        return template if template and template.location.pointer else None

    @property
    def has_conflicting_processor_templates(self) -> bool:
        """Whether this release's processor rejects the combination of template files."""
        return (
            self.settings.traits.processor_rejects_mixed_templates
            and self.model_files.has_file(LEGACY_TEMPLATE)
            and any(template.name != "default" for template in self.model_files.chat_templates)
            and bool(self.model_files.template_files)
        )

    @property
    def template_variables(self) -> dict[str, object]:
        """The special tokens that a chat template is given."""
        roles = {role: token.content for role, token in self.roles.items()}
        if self.extras and self.settings.traits.templates_get_listed_tokens:
            return {**roles, ADDITIONAL: [token.content for token in self.extras]}
        return {**roles}

    @property
    def template_host(self) -> TemplateHost:
        """The Jinja features and message preprocessing of this release's chat rendering."""
        traits = self.settings.traits
        return TemplateHost(
            has_loop_controls=traits.templates_have_loop_controls,
            has_strftime_now=traits.templates_have_strftime_now,
            has_dict_class=traits.templates_get_dict_class,
            rejects_underscored=traits.templates_reject_underscored,
            drops_null_values=traits.templates_get_no_null_values,
            aliases_reasoning=traits.templates_get_reasoning_aliases,
        )

    @property
    def splits_special_tokens(self) -> bool:
        return bool(self.settings.get("split_special_tokens"))

    @property
    def cleans_up_spaces(self) -> bool:
        """Whether decoding drops the spaces before punctuation."""
        settings = self.settings
        default = self.recipe is not None and self.recipe.cleans_up_spaces
        is_bpe = self.tokenizer is not None and self.tokenizer.model.type == "BPE"
        is_exempt = settings.traits.clean_up_skips_bpe and is_bpe and not settings.get(CLEAN_UP_BPE)
        return bool(settings.get(CLEAN_UP, default)) and not is_exempt


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadSuccess(LoadOutcome):
    """A successful load. Without `built` or `python_vocab`, no vocabulary was loaded."""

    built: TokenizerFile | None = None
    python_vocab: Mapping[str, int] | None = None  # of a class written in Python

    @property
    def tokenizer(self) -> TokenizerFile | None:
        return self.built

    @property
    def has_ids(self) -> bool:
        """Whether a vocabulary was loaded, so that token ids are known."""
        return self.built is not None or self.python_vocab is not None

    def get_token_id(self, content: str) -> int | None:
        if content in self.added_ids:
            return self.added_ids[content]
        if self.built:
            return look_up_token_ids(self.built.model, [content]).get(content)
        return (self.python_vocab or {}).get(content)

    def get_tokens_from(self, first_id: int) -> dict[str, int]:
        vocab = self.built.model.vocab if self.built else self.python_vocab or {}
        ids = {token: n for token, n in {**vocab, **self.added_ids}.items() if n >= first_id}
        return dict(sorted(ids.items(), key=lambda item: item[1]))

    @cached_property
    def base_size(self) -> int:
        """The largest id of the vocabulary without added tokens, plus one."""
        model = self.built.model if self.built else None
        if isinstance(model, Unigram):
            return len(model.pieces)
        if model and model.sequential_tokens is not None:
            return len(model.vocab)
        return max((model.vocab if model else self.python_vocab or {}).values(), default=-1) + 1

    @property
    def size(self) -> int | None:
        """The largest token id, including added tokens, plus one. None without a vocabulary."""
        ends = (number + 1 for number in self.added_ids.values())
        return max([self.base_size, *ends]) if self.has_ids else None


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadFailure(LoadOutcome):
    issues: tuple[LoadIssue, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadUnknown(LoadOutcome):
    reason: str
    possible_issues: tuple[LoadIssue, ...] = ()  # those of a modelled class, if this one is not
