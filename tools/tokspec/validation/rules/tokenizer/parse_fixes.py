"""Fixes and help texts for parse errors in tokenizer.json."""

from tokspec.files.edits import Remove, RenameKey, SetValue
from tokspec.files.pointers import split_pointer
from tokspec.formatting import format_count, quote_text
from tokspec.tokenizer import ParseError
from tokspec.tokenizer.components import TokenizerFile
from tokspec.tokenizer.nodes import find_closest_name
from tokspec.validation.rule import Fix
from tokspec.validation.rules.tokenizer.parsed_file import ParsedFile

MAX_FIX_EDITS = 100  # more edits mean a systematic problem, which a fix would hide
_COMMENT_PREFIXES = ("$", "//", "#", "_comment", "comment")


def build_parse_fix(parsed: ParsedFile, issue: ParseError) -> Fix | None:
    """Return the edits to tokenizer.json that resolve the parse error `issue`, or None."""
    name, pointer = parsed.name, issue.pointer
    if issue.rule == "unknown-top-level-key":
        if intended_key := _guess_intended_key(parsed, issue):
            return Fix(
                f"rename the key to {quote_text(intended_key)}",
                (RenameKey(name, pointer, intended_key),),
            )
        is_comment = split_pointer(pointer)[0].startswith(_COMMENT_PREFIXES)
        return Fix("remove the key", (Remove(name, pointer),), safe=is_comment)
    if issue.rule == "metaspace-prefix-conflict":
        scheme = SetValue(name, f"{pointer.rpartition('/')[0]}/prepend_scheme", "never")
        return Fix('set "prepend_scheme" to "never"', (scheme,), safe=True)
    if issue.rule == "merge-not-in-vocab" and 0 < len(issue.merge_indexes) <= MAX_FIX_EDITS:
        removals = tuple(Remove(name, f"/model/merges/{index}") for index in issue.merge_indexes)
        return Fix(f"remove {format_count(len(removals), 'merge')}", removals)
    if kind := _infer_missing_type(parsed, issue):
        edit = SetValue(name, f"{pointer}/type", kind)
        return Fix(f'add "type": "{kind}"', (edit,), safe=True)
    return None


def get_specific_help(parsed: ParsedFile, issue: ParseError) -> str | None:
    """Return help for `issue` that is more specific than its rule's, or None."""
    if issue.rule == "unknown-top-level-key" and (
        intended_key := _guess_intended_key(parsed, issue)
    ):
        return f"rename the key to {quote_text(intended_key)}"
    if kind := _infer_missing_type(parsed, issue):
        return f'add "type": "{kind}", which is the type that earlier releases infer'
    return None


def _guess_intended_key(parsed: ParsedFile, issue: ParseError) -> str | None:
    """Return the absent top-level key that is closest to the unknown key of `issue`, or None."""
    absent = set(TokenizerFile.__struct_fields__) - parsed.parse_result.raw_json.keys()
    return find_closest_name(split_pointer(issue.pointer)[0], absent)


def _infer_missing_type(parsed: ParsedFile, issue: ParseError) -> str | None:
    """Return the `type` that tokenizers 0.x infers for the component at `issue`, or None."""
    if issue.rule != "missing-field" or issue.pointer == "/model":
        return None
    notices = parsed.parse_result.notices
    untyped = (r.detail for r in notices if r.kind == "untyped" and r.pointer == issue.pointer)
    return next(untyped, None)
