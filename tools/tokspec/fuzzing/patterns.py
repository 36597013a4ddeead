"""The regexes, literals and character maps of generated components. All of them compile."""

from hypothesis import strategies as st

from tokspec.tokenizer.charsmap import compile_charsmap

_LITERALS = (" ", "a", "e", "b", "-", ".", "1", "ab", "aa", "  ", "\n", "é", "▁", "你", "$", "'")
_ATOMS = (
    r"\s", r"\w", r"\d", r"\S", r"\W", " ", "a", "e", ".", r"\.", "é", r"\h", r"\p{L}", r"\p{N}",
    r"\p{Lu}", r"\p{M}", r"\p{P}", r"\p{Han}", r"\P{L}", "[a-e]", "[^a-z]", r"[\r\n]",
    r"[^\s\p{L}\p{N}]", "[[:alpha:]]", "[a-z&&[^b]]", "(?i:s)", "(?i:ss)", "(?:ab|a)", "(b)",
)  # fmt: skip
_QUANTIFIERS = ("", "+", "{2}", "{1,3}", "++", "+?")
_PREFIXES = ("", " ?", "^", r"\b", r"\A", "(?<=a)", r"(?<!\s)", r"\s*")
_SUFFIXES = ("", "$", r"\b", r"\z", r"(?!\S)", "(?=b)", "e?", r"\d*")
_REAL_MODEL_REGEXES = (
    r" {2,}",
    r"\w+|[^\w\s]+",
    r"\p{N}{1,3}+",
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
)
_EMPTY_MATCH_REGEXES = (r"\s*", r"\b", "a?", "(?=e)", "$", "^", r"\d*", "a{2}?")
_LOOKBEHIND_REGEXES = (r"(?<=\s)", "(?<=a)b*")


def build_literal_strategy() -> st.SearchStrategy[str]:
    """Return a strategy for the `String` pattern of a Replace or Split component."""
    return st.sampled_from(_LITERALS)


def build_regex_strategy(*, empty_matches: bool) -> st.SearchStrategy[str]:
    """Return a regex strategy. `empty_matches` allows an empty match at the start of a text."""
    term = st.tuples(
        _sample_preferring_first(_PREFIXES),
        st.sampled_from(_ATOMS),
        _sample_preferring_first(_QUANTIFIERS),
        _sample_preferring_first(_SUFFIXES),
    ).map("".join)
    built = st.lists(term, min_size=1, max_size=3).map("|".join)
    listed = (
        _REAL_MODEL_REGEXES + _LOOKBEHIND_REGEXES + (_EMPTY_MATCH_REGEXES if empty_matches else ())
    )
    return built | st.sampled_from(listed)


def _sample_preferring_first(choices: tuple[str, ...]) -> st.SearchStrategy[str]:
    """Return a strategy that gives the first of `choices` half of the time."""
    return st.sampled_from(choices[:1] * (len(choices) - 2) + choices)


# Rules of the kinds that SentencePiece's own maps contain, and keys that are prefixes of others.
CHARSMAP_RULES = (
    ("\t", " "), ("\n", " "), ("\r", " "), ("\u00a0", " "), ("\u3000", " "), ("\u200b", ""),
    ("\ufeff", ""), ("A", "a"), ("ａ", "a"), ("ﬁ", "fi"), ("½", "1⁄2"), ("²", "2"), ("ß", "ss"),
    ("e", "E"), ("e\u0301", "é"), ("é", "e\u0301"), ("\u0301", ""), ("\r\n", "\n"), ("ab", "x"),
    ("\u1112\u1161", "하"), ("😀", ":)"), ("b", "bbb"), ("-", ""),
)  # fmt: skip


def build_charsmap_strategy() -> st.SearchStrategy[str]:
    """Return a strategy for the `precompiled_charsmap` of a Precompiled normalizer."""
    rules = st.lists(st.sampled_from(CHARSMAP_RULES), min_size=1, max_size=6)
    return rules.map(dict).map(compile_charsmap)
