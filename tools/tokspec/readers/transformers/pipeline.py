"""Build a class's tokenizer from its vocabulary and the config's boolean options."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from tokspec.files.cache import cached
from tokspec.formatting import quote_text
from tokspec.readers.transformers import pipeline_templates as templates
from tokspec.readers.transformers.arguments import LoadSettings
from tokspec.readers.transformers.load_errors import LoadError, LoadErrorCause, NotModeledError
from tokspec.readers.transformers.releases import Recipe, TokenizerClass
from tokspec.readers.transformers.vocabulary_source import VocabularySource, check_merges
from tokspec.tokenizer import components as c
from tokspec.tokenizer.added_token_ids import assign_added_token_ids, look_up_token_ids
from tokspec.tokenizer.declared_tokens import DeclaredToken, Location, get_flag_values
from tokspec.tokenizer.model_equality import are_models_equal
from tokspec.tokenizer.model_files import TOKENIZER

SLOTS = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
_UNKNOWN_PIECE = "<unknown piece>"
_ROLE_BY_OPTION = {"add_bos_token": "bos_token", "add_eos_token": "eos_token"}


def check_arguments(settings: LoadSettings, recipe: Recipe) -> None:
    """Raise `LoadError` for option values that `recipe` rejects with any vocabulary."""
    for option, states in recipe.refused_states.items():
        if settings.get_option_state(option) in states:
            reason = f"the class does not accept this value of {quote_text(option)}"
            raise LoadError(LoadErrorCause.BAD_VALUE, settings.get_location(option), reason)


def require_roles(settings: LoadSettings, roles: Iterable[str]) -> None:
    """Raise `LoadError` if a special token in `roles`, such as `unk_token`, is not set."""
    if role := next((role for role in roles if role not in settings.roles), None):
        reason = f"the class needs {quote_text(role)}, but it is null"
        raise LoadError(LoadErrorCause.BAD_VALUE, settings.get_location(role), reason)


@cached()
def _assign_ids(
    added: tuple[DeclaredToken, ...], vocabulary: c.ModelTokens
) -> tuple[tuple[c.AddedToken, ...], Mapping[str, int]]:
    """Return the `added` tokens with the ids that tokenizers assigns, and the ids by content."""
    ids = assign_added_token_ids([token.content for token in added], vocabulary)
    return tuple(c.AddedToken(ids[t.content], t.content, *get_flag_values(t)) for t in added), ids


class PipelineBuilder:
    def __init__(
        self, settings: LoadSettings, cls: TokenizerClass, source: VocabularySource
    ) -> None:
        self.settings, self.cls, self.source = settings, cls, source
        self.recipe, self.roles = source.recipe, settings.roles

    def build(self, added: Mapping[str, DeclaredToken]) -> c.TokenizerFile:
        """Return the tokenizer that the transformers class builds, with the `added` tokens."""
        check_arguments(self.settings, self.recipe)
        require_roles(self.settings, self.recipe.required_roles)
        for option, values in self.recipe.fixed_options.items():
            if option in self.settings.entries and self.settings.get(option) not in values:
                raise NotModeledError(
                    f"the effect of this value of {quote_text(option)} is not modelled"
                )
        self._check_file()
        pipeline = templates.resolve_options(self.recipe.pipeline, self._get_option_state)
        in_file = self.source.file.post_processor if self.source.file else None
        pipeline["post_processor"] = templates.resolve_fallback(pipeline["post_processor"], in_file)
        model = self._build_model(pipeline["model"])
        self._check_roles(model, pipeline)
        tokens, ids = _assign_ids(tuple(added.values()), c.get_model_tokens(model))
        file = c.TokenizerFile(model, tokens)

        def get_id(content: str) -> int:
            candidates = [content, *(t.content for r, t in self.roles.items() if r == "unk_token")]
            known = {
                **look_up_token_ids(model, set(candidates) - ids.keys()),
                **ids,
                **self._get_slow_ids(),
            }
            if matches := [known[token] for token in candidates if token in known]:
                return matches[0]
            raise NotModeledError(
                f"the class needs the id of {quote_text(content)}, which is not a token"
            )

        pipeline = templates.fill_template(
            {slot: pipeline[slot] for slot in SLOTS}, self.roles, get_id
        )
        pipeline["normalizer"] = self._build_normalizer(pipeline["normalizer"])
        kept = self.source.file or file
        return replace(
            file, **{s: templates.build_component(s, pipeline[s], getattr(kept, s)) for s in SLOTS}
        )

    def _get_slow_ids(self) -> dict[str, int]:
        """Return the declared ids, which a converted Python tokenizer uses unchanged."""
        is_converted = self.settings.traits.converts_python_tokenizer and not self.source.file
        if not is_converted or self.recipe.looks_up_roles:
            return {}
        return {token.content: token.id or 0 for token in self.settings.declared}

    def _get_option_state(self, option: str) -> str:
        """Return the effective state of a boolean `option`: absent, null, true or false."""
        state, role = self.settings.get_option_state(option), _ROLE_BY_OPTION.get(option)
        if role and role not in self.roles and not self.settings.traits.add_option_needs_role:
            return "false"
        return str(bool(self.settings.get(option))).lower() if state == "other" else state

    def _build_normalizer(self, value: Any) -> Any:
        """Return the normalizer JSON `value` with the character map, or the class's default."""
        if self.cls.rebuilds and not (self.source.charsmap or self.settings.generic_pieces):
            return templates.resolve_options(
                self.cls.recipes[TOKENIZER].pipeline["normalizer"], self._get_option_state
            )
        return templates.insert_charsmap(value, self.source.charsmap)

    def _check_file(self) -> None:
        """Raise `LoadError` if the vocabulary file lacks a component that the class needs."""
        file, traits, pipeline = self.source.file, self.settings.traits, self.recipe.pipeline
        lacks_charsmap = not (file or self.source.charsmap) and traits.rejects_empty_character_map
        if lacks_charsmap and "$charsmap" in str(pipeline["normalizer"]):
            reason = "the tokenizer class needs a precompiled_charsmap, and the files have none"
            raise LoadError(LoadErrorCause.CLASS_MISMATCH, Location(self.source.name), reason)
        lacks_pre_tokenizer = (
            file and file.pre_tokenizer is None and traits.prefix_option_needs_pre_tokenizer
        )
        if lacks_pre_tokenizer and "add_prefix_space" in templates.list_options(
            pipeline["pre_tokenizer"]
        ):
            reason = "the class sets a pre-tokenizer option, but the file has no pre-tokenizer"
            raise LoadError(
                LoadErrorCause.CLASS_MISMATCH, Location(TOKENIZER, "/pre_tokenizer"), reason
            )
        if file and self.cls.needs_normalizer and file.normalizer is None:
            reason = "the class sets normalizer options, but the file has no normalizer"
            raise LoadError(
                LoadErrorCause.CLASS_MISMATCH, Location(TOKENIZER, "/normalizer"), reason
            )
        if file and self.cls.needs_sequence and not isinstance(file.pre_tokenizer, c.AnySequence):
            reason = "the class accepts only a Sequence as the pre-tokenizer"
            raise LoadError(
                LoadErrorCause.CLASS_MISMATCH, Location(TOKENIZER, "/pre_tokenizer"), reason
            )

    def _check_roles(self, model: c.Model, pipeline: Any) -> None:
        """Raise if a special token that the class uses is missing or unusable."""
        used = templates.find_roles(pipeline["post_processor"])
        if self.settings.traits.add_option_needs_role:
            require_roles(self.settings, sorted(used & set(_ROLE_BY_OPTION.values())))
        for role in self.recipe.roles_in_vocabulary:
            if role in self.roles and not look_up_token_ids(model, [self.roles[role].content]):
                reason = f"the class needs its {role} to be in the vocabulary"
                raise LoadError(
                    LoadErrorCause.CLASS_MISMATCH, self.settings.get_location(role), reason
                )
        self._check_empty_roles(model, used)
        for role in used & self.roles.keys():
            content = self.roles[role].content
            if not content or content.startswith("$") or ":" in content or " " in content:
                raise NotModeledError(f"{quote_text(content)} is read as template syntax")

    def _check_empty_roles(self, model: c.Model, used: set[str]) -> None:
        """Reject an empty `unk_token` if a lookup falls back to it, which recurses without end."""
        empty = {role for role, token in self.roles.items() if not token.content}
        file, fills = self.source.file, self.settings.traits.fills_missing_post_processor
        looks_up = self.recipe.looks_up_roles or (fills and file and file.post_processor is None)
        looked_up = used | ({"bos_token", "eos_token"} if looks_up else set())
        if "unk_token" in empty and looked_up & empty and not look_up_token_ids(model, [""]):
            reason = "the class looks up the id of an empty token, which raises RecursionError"
            raise LoadError(
                LoadErrorCause.EMPTY_TOKEN, self.settings.get_location("unk_token"), reason
            )

    def _build_model(self, template: Any) -> c.Model:
        """Return the model that the class builds from the vocabulary, as `template` specifies."""
        source_model = self.source.model
        if templates.KEEP in template:
            return source_model
        options = templates.fill_template(template, self.roles, self._get_unk_id)
        if options.get("unk_token") == _UNKNOWN_PIECE:
            options["unk_token"] = self.source.unk_piece
        kind, location = options.pop("type"), Location(self.source.name, "/model")
        if kind == "Unigram":
            if not isinstance(source_model, c.Unigram):
                reason = (
                    f"the class builds a Unigram model, and a {source_model.type} one has no scores"
                )
                raise LoadError(LoadErrorCause.CLASS_MISMATCH, location, reason)
            if options["unk_id"] >= len(source_model.pieces):
                raise LoadError(
                    LoadErrorCause.CLASS_MISMATCH, location, "the class's unk_id is out of range"
                )
            built: c.Model = c.Unigram(source_model.pieces, source_model.scores, **options)
        elif kind == "WordPiece":
            built = c.WordPiece(source_model.vocab, **options)
        else:
            built = c.BPE(
                source_model.vocab,
                source_model.merges if isinstance(source_model, c.BPE) else (),
                **options,
            )
            if isinstance(source_model, c.BPE) and source_model.continuing_subword_prefix:
                check_merges(built.vocab, built.merges, location, LoadErrorCause.CLASS_MISMATCH)
        return source_model if are_models_equal(built, source_model) else built

    def _get_unk_id(self, content: str) -> int:
        """Return the `unk_id` that the class uses for the unknown token `content`."""
        if content == _UNKNOWN_PIECE:
            return self.source.unk_id
        model = self.source.model
        token_id = look_up_token_ids(model, [content]).get(content)
        is_scored = isinstance(model, c.Unigram) and token_id is not None and model.scores[token_id]
        if token_id is not None and not (is_scored and self.cls.unk_needs_zero_score):
            return token_id
        if self.cls.missing_unk_id is None or self.source.unk_piece:
            raise NotModeledError(
                f"the class looks for {quote_text(content)}, which is not a piece"
            )
        return self.cls.missing_unk_id
