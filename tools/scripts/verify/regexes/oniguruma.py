"""Oniguruma itself, the engine of tokenizers 0.x, with the interface of tokenizer/patterns.py."""

import onigurumacffi
from _onigurumacffi import ffi, lib

from tokspec.tokenizer.patterns import BacktrackLimitError, InvalidPatternError, Span


class Oniguruma:
    def __init__(self, source: str) -> None:
        """Compile the regex `source`; raise InvalidPatternError if Oniguruma rejects it."""
        try:
            self._compiled = onigurumacffi.compile(source)
        except (onigurumacffi.OnigError, UnicodeDecodeError) as error:
            raise InvalidPatternError(str(error)) from None

    def find_matches(self, text: str) -> list[Span]:
        """Return the character spans of all matches in `text`.

        It calls the C API, as the wrapper's search would encode the text again for every match.
        """
        data = text.encode()
        starts = [offset for offset, byte in enumerate(data + b" ") if byte & 0xC0 != 0x80]
        index = {offset: position for position, offset in enumerate(starts)}
        region = ffi.gc(lib.onig_region_new(), lib.onigcffi_region_free)
        spans: list[Span] = []
        cursor = 0
        while cursor <= len(text):
            code = lib.onigcffi_search(
                self._compiled._regex_t, data, len(data), starts[cursor], region, 0
            )
            if code == lib.ONIG_MISMATCH:
                break
            if code < 0:
                raise BacktrackLimitError
            start, end = index[region.beg[0]], index[region.end[0]]
            if spans and start == end == spans[-1][1]:
                cursor += 1
            else:
                spans.append((start, cursor := end))
        return spans
