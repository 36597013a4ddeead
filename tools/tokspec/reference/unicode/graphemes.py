"""Extended grapheme clusters, by the rules of UAX #29."""

import re

from tokspec.reference.unicode import GRAPHEME_CLASS

# Each character is replaced by a letter for its class, and this is matched against the letters:
#   r CR   n LF   c Control   p Prepend   s SpacingMark   i Regional_Indicator   o anything else
#   L, V, T Hangul jamo   A, B Hangul syllables without and with a tail   x Extended_Pictographic
#   k InCB=Consonant   z ZWJ   and Extend, as l InCB=Linker, e InCB=Extend, f neither
CLUSTER = re.compile(
    """
    rn | [rnc] | p* (?:
        L* (?: V+ | AV* | B ) T* | L+ | T+
      | ii
      | x (?: [lef]* z x )*
      | k (?: [ez]* l [ezl]* k )*
      | [^rnc]
    ) [lefzs]*
    """,
    re.VERBOSE,
)


def split_graphemes(text: str) -> list[str]:
    classes = "".join(GRAPHEME_CLASS[char] for char in text)
    return [text[match.start() : match.end()] for match in CLUSTER.finditer(classes)]
