"""The changes that the structural diff reports."""

from typing import ClassVar, Literal

import msgspec

IdVerdict = Literal["same", "safe-extension", "shrunk", "corrupt"]


class Change(msgspec.Struct, frozen=True):
    """One semantic change. `tokens` is a sample of the affected tokens."""

    kind: Literal["added", "removed", "changed"]
    file: str | None  # None for the effective ids, which depend on several files
    subject: str
    message: str
    tokens: tuple[str, ...] = ()

    is_extension: ClassVar[bool] = False  # not a field, since the fields are the JSON keys

    @property
    def component(self) -> str:
        """For a change in tokenizer.json, its top-level key, such as "model" or "decoder"."""
        key = self.subject.partition(".")[0]
        return "model" if key in ("merges", "scores") else key


class Extension(Change, frozen=True):
    """A change that only adds tokens or merges."""

    is_extension = True


class VocabularyChange(msgspec.Struct, frozen=True):
    """Counts of how the old ids changed. A model's embedding has a row for each id."""

    verdict: IdVerdict
    kept: int  # tokens with the same id on both sides
    moved: int  # tokens with another id
    reassigned: int  # ids that now mean another token
    removed: int
    added: int
    old_rows: int
    new_rows: int
