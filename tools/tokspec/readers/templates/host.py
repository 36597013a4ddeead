"""The program that renders a template: its Jinja setup and its message preprocessing."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

if TYPE_CHECKING:
    from tokspec.readers.templates.sandbox import TemplateOutline

_DICT_ATTRIBUTE = re.compile(r"\bdict\s*[.\[]")
_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")


class TemplateHost(Struct, frozen=True):
    has_loop_controls: bool = True
    has_strftime_now: bool = True
    has_dict_class: bool = True  # otherwise `dict` is a function with only `fromkeys`
    rejects_underscored: bool = False  # as in `namespace(_x=1)`
    drops_null_values: bool = False
    aliases_reasoning: bool = False

    def find_unsupported_feature(self, outline: "TemplateOutline") -> str | None:
        """Return a feature in `outline` that makes every chat fail on this host, or None."""
        if outline.has_loop_controls and not self.has_loop_controls:
            return "`break` or `continue`"
        if outline.underscored_attribute and self.rejects_underscored:
            return "namespace attribute that starts with an underscore"
        return None

    def get_replaced_globals(self, source: str) -> tuple[str, ...]:
        """Return the globals that the template `source` may use, and that this host replaces."""
        names = []
        if not self.has_strftime_now and "strftime_now" in source:
            names.append("strftime_now")
        if not self.has_dict_class and _DICT_ATTRIBUTE.search(source):
            names.append("dict")
        return tuple(names)

    def build_variables(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: object,
        add_generation_prompt: bool,
        extra_variables: Mapping[str, object],
    ) -> dict[str, object]:
        """Return a template's variables. `extra_variables` has special tokens and arguments."""
        return {
            "documents": None,
            **extra_variables,
            "messages": list(map(self._preprocess_message, messages)),
            "tools": tools,
            "add_generation_prompt": add_generation_prompt,
        }

    def _preprocess_message(self, message: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return `message` with nulls dropped and reasoning keys aliased, if the host does."""
        if self.drops_null_values:
            message = {key: value for key, value in message.items() if value is not None}
        reasoning = [message[key] for key in _REASONING_KEYS if message.get(key) is not None]
        if self.aliases_reasoning and reasoning:
            return {"thinking": reasoning[0], **message, "reasoning_content": reasoning[0]}
        return message
