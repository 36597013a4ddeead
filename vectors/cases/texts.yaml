# Named sets of texts. A text's name is the last part of its case's id, and states what it tests.
# No character is newer than Unicode 8, so that only the unicode.* features depend on table versions.
version: 1
texts:
  plain:
    empty: ""
    one-word: hello
    two-words: hello world
    sentence: The cat, a dog.
    mixed-case: McDonald NASA
    contraction: it's I'll
    digits-in-word: a1b 2024

  whitespace:
    only-space: " "
    only-spaces: "   "
    leading-space: " a"
    trailing-space: "a "
    double-space: "a  b"
    space-run: "a    b  "
    tab: "a\tb"
    newline: "a\nb"
    crlf: "a\r\nb"
    blank-line: "a\n\nb\n"
    indented-line: "a \n  b"
    no-break-space: "a\u00a0b"
    ideographic-space: "a\u3000b"

  # Characters that programming languages classify differently as whitespace.
  rare-whitespace:
    vertical-tab: "a\vb"
    form-feed: "a\fb"
    next-line: "a\x85b"
    unit-separator: "a\x1fb"
    ogham-space: "a\u1680b"
    mongolian-vowel-separator: "a\u180eb"
    en-quad-to-hair-space: "a\u2000b\u200ac"
    zero-width-space: "a\u200bb"
    line-and-paragraph-separator: "a\u2028b\u2029c"
    narrow-and-math-space: "a\u202fb\u205fc"
    byte-order-mark: "a\ufeffb"

  controls:
    nul: "a\0b"
    escape: "a\e[0m"
    delete: "a\x7fb"
    soft-hyphen: "co\xadop"
    leading-byte-order-mark: "\ufeffab"
    replacement-character: "a\ufffdb"
    right-to-left-mark: "a\u200fb"
    private-use: "a\ue000b"

  marks:
    composed-accent: "caf\u00e9"
    decomposed-accent: "cafe\u0301"
    stacked-marks: "Vie\u0323\u0302t"
    leading-mark: "\u0301a"
    ligature: "\ufb01n"
    full-width: "\uff21\uff11\uff01"

  emoji:
    emoji: "a\U0001F600b"
    skin-tone: "\U0001F44D\U0001F3FD"
    joined-family: "\U0001F468\u200d\U0001F469\u200d\U0001F467"
    flag: "\U0001F1F3\U0001F1EC"
    keycap: "1\ufe0f\u20e3"

  scripts:
    chinese: "你好，世界。"
    japanese: "カタカナと漢字"
    korean: "한국어 말"
    thai: "น้ำ ที่นี่"
    devanagari: "हिन्दी में"
    arabic: "مَرحبا ٣٤"
    hausa: "Ɗan ƙasa ʼya"
    greek: "ΟΔΟΣ οδός"
    cyrillic: "Привет, мир"
    turkish: "İı Iğ"

  look-alikes:
    unfinished-special: "<s a </s"
    spaced-special: "< s > [ CLS ]"
    other-case-special: "<S> [cls]"
    byte-token-text: "<0x41>"
    marker-characters: "▁a Ġb ##c"

  numbers:
    long-number: "1234567"
    decimal: "3.14 1,000"
    price: "$5 €6"
    url: "a.b/c?d=1"
    code: "f(x)+=1;\n"

  delimiters:
    no-delimiter: ab
    inner: a-b
    leading: -a
    trailing: a-
    both-ends: -a-
    doubled: a--b
    tripled: a---b
    leading-run: --a
    trailing-run: a--
    only-delimiter: "-"
    only-delimiters: "---"
    several: a-b-c
    between-multibyte: é-你
    spaced: a - b

  # For truncation and padding: a letter is one token in the host models that use these texts.
  lengths:
    no-tokens: ""
    one-token: a
    three-tokens: abc
    four-tokens: abcd
    five-tokens: abcde
    eight-tokens: abcdefgh
    eleven-tokens: abcdefghijk

  pair-lengths:
    both-fit: {text: ab, pair: AB}
    exactly-full: {text: abc, pair: ABC}
    first-longer: {text: abcdefgh, pair: AB}
    second-longer: {text: ab, pair: ABCDEFGH}
    both-long-first-longer: {text: abcdefgh, pair: ABCDEF}
    both-long-second-longer: {text: abcdef, pair: ABCDEFGH}
    equally-long: {text: abcde, pair: ABCDE}
    one-too-many: {text: abcd, pair: ABC}

  templates:
    single: ab
    single-empty: ""
    single-without-specials: {text: ab, add_special_tokens: false}
    pair: {text: ab, pair: cd}
    pair-without-specials: {text: ab, pair: cd, add_special_tokens: false}
    pair-empty-first: {text: "", pair: cd}
    pair-multibyte: {text: é, pair: 你}
