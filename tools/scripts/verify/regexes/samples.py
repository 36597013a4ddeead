"""Random regexes and texts. They follow no grammar of tokspec's, and many are not valid."""

from random import Random

_LETTERS = "aaaabbbcsSſßẞtfiﬁﬃﬆkKKİıéÉσςΣ12²_-&] \t\n\n\r你😀\u0301\u200d\u02bcn"
_ESCAPES = [f"\\{sign}" for sign in "sSdDwWhHtnrfvae.-]\\ é/'#&^"]
_ESCAPES += [rf"\{form}" for form in ("x61", "x{df}", "u00e9", "x{1F600}", "x00", "P{L}", "P{^Ll}")]
_ESCAPES += [rf"\p{{{name}}}" for name in ("L", "^Lu", "N", "han", "M")]
_ANCHORS = r"^ $ \A \z \Z \b \B"
_POSIX = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit no"
_COUNTS = "? * + ? * + ?? *? +? ?+ *+ ++ {2} {0} {1} {1,2} {,2} {2,} {0,1} {1,} {2}? {1,3}? {1,2}+"
_OPENINGS = "( ( ( (?: (?: (?: (?> (?= (?! (?<= (?<! (?i: (?i: (?-i: (?m: (?x: (?<n> (?im-x:"
_NOISE = r"""
    ( ) [ ] { } | * + ? \ ^ - & # , {,} {2,1} {100001} [^ [: :] && []
    (? (?i) (?x) (?m) (?-i) (?s) (?P<n> (?P=n) (?#c) (?~ (?W) (?a) (?u) (?<1> (?i-) (?) (*
    \xc3\xa9 \x6 \u00e \x{110000} \pL \p{Nothing} \p{ \p{} \p{Word} \p{InThai} \p{sc=Han}
    \R \X \K \G \N \O \Q \y \0 \012 \8 \cA \g<1> \k<1> \k \b \p{L&} \p{Is_L}
"""


def generate_regex(random: Random) -> str:
    source = random.choice(["", "", "", "", "(?i)"]) + _generate_alternatives(
        random, random.randint(0, 3)
    )
    for _ in range(random.choice([0, 0, 0, 1, 2])):
        index = random.randint(0, len(source))
        source = (
            source[:index] + random.choice(_NOISE.split()) + source[index + random.randint(0, 1) :]
        )
    return source


def generate_texts(random: Random, source: str, count: int) -> list[str]:
    """Return `count` texts, each over a small alphabet drawn mostly from the regex `source`."""
    regex_chars = [char for char in source if char in _LETTERS] * 8
    alphabets = (
        random.choices([*regex_chars, *_LETTERS], k=random.randint(2, 6)) for _ in range(count)
    )
    return ["".join(random.choices(chars, k=random.randint(1, 12))) for chars in alphabets]


def generate_runaway_case(random: Random) -> tuple[str, str]:
    """Return a regex with nested quantifiers, and a text that may cause catastrophic
    backtracking.
    """
    atoms = ["a", "a", "[ab]", r"\w", r"\p{L}", ".", "b", r"\s", "aa", "[^b]"]
    counts = ["", "+", "+", "*", "?", "{1,3}", "+?", "++"]
    terms = [random.choice(atoms) + random.choice(counts) for _ in range(random.randint(1, 3))]
    body = random.choice(["", "|"]).join(terms)
    group = f"{random.choice(['(', '(?:'])}{body}){random.choice(['+', '*', '{2,}', '{1,30}'])}"
    start = random.choice(["", "", "^", r"\s*", "a"])
    end = random.choice(["$", "c", r"\d", "cd", r"\z", r"(?=c)", r"(?!\S)", "[cd]"])
    return start + group + end, "a" * random.choice([20, 40, 40]) + random.choice(["!", "!cd"])


def _generate_alternatives(random: Random, depth: int) -> str:
    """Return a random regex of up to three `|` branches, with groups nested up to `depth`."""
    branches = range(random.choice([1, 1, 1, 2, 3]))
    lengths = (random.choice([0, 1, 1, 1, 1, 2, 2, 2, 3, 4]) for _ in branches)
    return "|".join(
        "".join(_generate_term(random, depth) for _ in range(length)) for length in lengths
    )


def _generate_term(random: Random, depth: int) -> str:
    """Return a random regex anchor, or an atom with up to two quantifiers."""
    kind = random.random()
    if depth and kind < 0.35:
        atom = f"{random.choice(_OPENINGS.split())}{_generate_alternatives(random, depth - 1)})"
    elif kind > 0.93:
        return random.choice(_ANCHORS.split())
    elif kind > 0.91:
        atom = random.choice([r"\1", r"\1", r"\2", r"\k<n>"])
    elif kind > 0.8:
        atom = _generate_character_class(random)
    else:
        atom = random.choice(random.choice([_LETTERS, "ab.", "abstfi", _ESCAPES]))
    return atom + "".join(
        random.choices(_COUNTS.split(), k=random.choice([0] * 12 + [1] * 7 + [2]))
    )


def _generate_character_class(random: Random) -> str:
    members = []
    for _ in range(random.randint(1, 4)):
        posix = f"[:{random.choice(['', '^'])}{random.choice(_POSIX.split())}:]"
        rare = (
            _generate_character_class(random)
            if random.random() < 0.3
            else random.choice([posix, "&&", "-"])
        )
        span = "-".join(sorted(random.choices("abcsAZé1", k=2)))
        members.append(
            random.choice([*random.choices(_LETTERS, k=2), random.choice(_ESCAPES), span, rare])
        )
    return f"[{random.choice(['', '', '^'])}{''.join(members)}]"
