# The regex subset, tested through Split. Each control is a Split on a pattern that all engines read
# identically and that splits most of these texts, so that a bug in a library's Split is not attributed to its regexes.
version: 1
carriers:
  regex:
    carrier: pieces
    set: {splitter: {type: Split, pattern: {Regex: z}, behavior: Isolated, invert: false}}

groups:
  regex.syntax/alternation:
    <<: &syntax {requires: [regex-syntax, pattern-matching], carrier: regex, control: {splitter.pattern.Regex: "[xa1]"}}
    about: The first alternative that matches wins, not the longest.
    set: {splitter.pattern.Regex: a|ab|bcd|bc}
    encode: {first-is-shorter: abx, first-is-longer: xbcdx, later-alternative: xbcx}
  regex.syntax/capturing-groups:
    <<: *syntax
    about: The whole match is the piece, whatever it captures.
    set: {splitter.pattern.Regex: (a)(b)?c}
    encode: {both-groups: xabcx, one-group: xacx}
  regex.syntax/look-ahead:
    <<: *syntax
    about: Look-ahead, positive and negative.
    set: {splitter.pattern.Regex: a(?=b)|c+(?!d)}
    encode: {followed: xabx, not-followed: xaxx, backs-off: xcccd, at-end: xcc}
  regex.syntax/look-behind:
    <<: *syntax
    about: Look-behind sees text that an earlier match took.
    set: {splitter.pattern.Regex: (?<=a)b|(?<!c)d|a}
    encode: {after-a-match: xabx, not-preceded: xbxx, negative: xcdxdx, at-start: dx}
  regex.syntax/back-reference:
    <<: *syntax
    about: A back-reference repeats what its group took.
    set: {splitter.pattern.Regex: '([ab])\1'}
    encode: {doubled: xaabbx, not-doubled: xabx}
  regex.syntax/atomic-group:
    <<: *syntax
    about: An atomic group gives nothing back.
    set: {splitter.pattern.Regex: (?>ab|a)b}
    encode: {matches: xabbx, would-need-backtracking: xabx}
  regex.syntax/escapes:
    <<: *syntax
    about: Code point escapes, and escaped punctuation that needs no escape.
    set: {splitter.pattern.Regex: '\x{1F600}|\u00e9|\x41|\t|\-|\"|\#'}
    encode: {braced: "x\U0001F600x", four-digits: xéx, two-digits: xAx, tab: "x\tx", needless-escapes: 'x-x"x#x', the-escape-as-text: x41}
  regex.syntax/dot:
    <<: *syntax
    about: The dot takes any code point but a line feed.
    set: {splitter.pattern.Regex: a.}
    encode: {letter: xabx, outside-bmp: "xa\U0001F600x", line-feed: "xa\nx", carriage-return: "xa\rx", line-separator: "xa\u2028x"}
  regex.syntax/empty-matches:
    <<: *syntax
    about: An empty match cuts the text and makes no piece.
    set: {splitter.pattern.Regex: b*}
    encode: {no-letter-b: xy, run: xbby, multibyte: "é\U0001F600"}
  regex.syntax/digit-groups-from-the-right:
    <<: *syntax
    about: The look-ahead that some models use to group digits in threes from the right.
    set: {splitter.pattern.Regex: '(?=(\d{3})+(?!\d))'}
    encode: {seven-digits: "1234567", six-digits: x123456, two-digits: "12"}

  regex.classes/whitespace:
    <<: &classes {requires: [regex-classes], carrier: regex, control: {splitter.pattern.Regex: "[xa1]"}}
    about: \s is the White_Space property.
    set: {splitter.pattern.Regex: '\s'}
    texts: [rare-whitespace]
    encode: {no-break-space: "a\u00a0b", file-separator: "a\x1cb"}
  regex.classes/digit:
    <<: *classes
    about: \d is any decimal digit, and no other number.
    set: {splitter.pattern.Regex: '\d'}
    encode: {ascii: x1x, arabic-indic: "x\u0663x", full-width: "x\uff11x", superscript: "x\u00b2x", roman-numeral: "x\u2167x"}
  regex.classes/word:
    <<: *classes
    about: \w takes letters, marks, digits and connectors in any script.
    set: {splitter.pattern.Regex: '\w+'}
    encode: &word {ascii: -a_1-, accented: -éß-, ideographs: -你好-, mark: "-e\u0301-", connector: -a‿b-, superscript: "-a\u00b2-", joiner: "-a\u200db-"}
  regex.classes/word-in-brackets:
    <<: *classes
    about: Inside brackets, \w does not take a superscript digit.
    set: {splitter.pattern.Regex: '[\w]+'}
    encode: *word
  regex.classes/hex-digit:
    <<: *classes
    about: \h is a hexadecimal digit, not a blank.
    set: {splitter.pattern.Regex: '\h+'}
    encode: {digits: x0aFx, blanks: "x \tx"}
  regex.classes/categories:
    <<: *classes
    about: General categories, and their negation.
    set: {splitter.pattern.Regex: '\p{Lu}\p{Ll}+|\p{S}|\p{M}+|\P{L}\p{P}'}
    encode: {capitalised: xÉtéЖук, symbols: x€x+x, marks: "x\u0301\u093fx", negated: x1!x!x}
  regex.classes/scripts:
    <<: *classes
    about: A script is named with no prefix.
    set: {splitter.pattern.Regex: '\p{Han}+|\p{Hiragana}+|\p{Thai}+'}
    encode: {japanese: カ漢字かなx, thai: xกขx}
  regex.classes/ranges:
    <<: *classes
    about: Ranges run over code points, outside the BMP too.
    set: {splitter.pattern.Regex: "[一-龥぀-ゟ]+|[\U00010400-\U0001044F]+"}
    encode: {inside: x你かx, outside: xカ한x, outside-bmp: "x\U00010400\U00010450x"}
  regex.classes/intersection:
    <<: *classes
    about: Classes nest and intersect.
    set: {splitter.pattern.Regex: "[a-c&&[^b]]"}
    encode: {in-both: xaxcx, excluded: xbx, ampersand: x&x}
  regex.classes/nested-brackets:
    <<: *classes
    about: The pattern of BLOOM, whose inner brackets are a nested class and whose parentheses are literal.
    set: {splitter.pattern.Regex: ' ?[^(\s|[.,!?…。，、।۔،])]+'}
    encode: {words: "a b, c.", parentheses: f(x)|y, square-brackets: "a[0] b", ideographic-stop: 你。好}
  regex.classes/posix-brackets:
    <<: *classes
    about: POSIX brackets cover all of Unicode in one oracle and ASCII in the other.
    set: {splitter.pattern.Regex: "[[:alpha:]]+"}
    if_oracles_differ: quirk-regex-dialect
    encode: {ascii: 1ab2, accented: 1é2}

  regex.quantifiers/greedy-and-lazy:
    <<: &quantifiers {requires: [regex-quantifiers], carrier: regex, control: {splitter.pattern.Regex: "[xa1]"}}
    about: Greedy takes the most that still matches, and lazy the least.
    set: {splitter.pattern.Regex: a.*b|c.*?d}
    encode: {greedy: xabxbx, lazy: xcdxdx}
  regex.quantifiers/possessive:
    <<: *quantifiers
    about: A plus after another quantifier gives nothing back.
    set: {splitter.pattern.Regex: a++ab|c?+cd|e++}
    encode: {plus: xaabx, optional: xcdx, optional-taken: xccdx, plain-run: xeex}
  regex.quantifiers/plus-after-range:
    <<: *quantifiers
    about: A plus after a range repeats the range; it is not possessive.
    set: {splitter.pattern.Regex: '\p{N}{1,3}+'}
    encode: {three-digits: x123x, four-digits: "1111", seven-digits: x1234567x}
  regex.quantifiers/open-lower-bound:
    <<: *quantifiers
    about: A range may leave out its lower bound.
    set: {splitter.pattern.Regex: "ba{,2}"}
    encode: {none: xbx, too-many: xbaaax}
  regex.quantifiers/question-mark-after-count:
    <<: *quantifiers
    about: A question mark after a fixed count is optional in one oracle and lazy in the other.
    set: {splitter.pattern.Regex: "ba{2}?"}
    if_oracles_differ: quirk-regex-dialect
    encode: {present: xbaax, absent: xbx}

  regex.anchors/line-start:
    <<: &anchors {requires: [regex-anchors], carrier: regex, control: {splitter.pattern.Regex: "[xa1]"}}
    about: The caret matches at the start of every line and of every stretch.
    set: {splitter.pattern.Regex: ^a}
    encode: {text-start: aaa, after-line-feed: "x\naa", after-carriage-return: "x\raa", after-added-token: x<e>aa}
  regex.anchors/line-end:
    <<: *anchors
    about: The dollar matches at the end of every line.
    set: {splitter.pattern.Regex: a$}
    encode: {text-end: xaa, before-line-feed: "xa\nx", before-last-line-feed: "xa\n", before-crlf: "xa\r\nx"}
  regex.anchors/text-ends:
    <<: *anchors
    about: \A and \z ignore lines.
    set: {splitter.pattern.Regex: '\Aa|b\z'}
    encode: {both-ends: aabb, inner-lines: "xb\nax", before-last-line-feed: "xb\n"}
  regex.anchors/word-boundary:
    <<: *anchors
    about: \b knows the letters of every script.
    set: {splitter.pattern.Regex: '\ba'}
    encode: {after-space: x ax, in-word: xax, after-accented-letter: éax, after-ideograph: 你ax}

  regex.case_folding/scoped-flag:
    <<: &folding {requires: [regex-case-folding], carrier: regex, control: {splitter.pattern.Regex: "[xa1]"}}
    about: The flag holds inside its group only, and folds by Unicode.
    set: {splitter.pattern.Regex: "(?i:'s|k|é)|b"}
    encode: {lower: x'sx, upper: x'Sx, long-s: "x'\u017fx", kelvin-sign: "x\u212ax", accented: xÉx, outside-the-group: xBxbx}
  regex.case_folding/leading-flag:
    <<: *folding
    about: A flag at the start holds for the whole pattern.
    set: {splitter.pattern.Regex: "(?i)a|[b-c]"}
    encode: {letter: xAx, range: xCx, past-the-range: xDx}
  regex.case_folding/one-to-many:
    <<: *folding
    about: Only one oracle folds a character to two.
    set: {splitter.pattern.Regex: "(?i:ss)"}
    if_oracles_differ: quirk-regex-dialect
    encode: {two-letters: xSsx, one-letter: xsx, sharp-s: xßx}
  regex.syntax/m-flag:
    <<: *syntax
    about: The flag m lets the dot take a line feed in one oracle only.
    set: {splitter.pattern.Regex: "a(?m:.)"}
    if_oracles_differ: quirk-regex-dialect
    encode: {letter: xabx, line-feed: "xa\nx"}
  regex.syntax/flag-in-the-middle:
    <<: *syntax
    about: In one oracle, a bare flag pulls the later alternatives into its own branch.
    set: {splitter.pattern.Regex: "a(?i)b|c"}
    if_oracles_differ: quirk-regex-dialect
    encode: {first-branch: xaBx, second-branch-alone: xcx}

  # Edge cases of the grammar, which no published model needs.
  regex.corners/plain-signs:
    <<: &corners {requires: [regex-syntax], carrier: regex, control: {splitter.pattern.Regex: "[xa1]"}}
    about: A bracket that is first, a hyphen that is last and a lone ampersand are members.
    set: {splitter.pattern.Regex: "[]a&-]+"}
    encode: {all-four: "x]a&-x", between-them: x_x}
  regex.corners/layout-flag:
    <<: *corners
    about: The flag x passes over spaces and comments, but not over an escaped space.
    set: {splitter.pattern.Regex: "(?x: a b # c\n | \\  d )"}
    encode: {joined: xabx, as-written: xa bx, escaped-space: x dx}
  regex.corners/named-reference:
    <<: *corners
    about: A reference by name repeats what its group took in the last round.
    set: {splitter.pattern.Regex: '(?<letter>[ab])+-\k<letter>'}
    encode: {last-round: xab-bx, first-round: xab-ax}
  regex.corners/unset-reference:
    <<: *corners
    about: A reference to a group that did not match fails.
    set: {splitter.pattern.Regex: '(?:(a)|b)c\1'}
    encode: {matched: xacax, not-matched: xbcx}
  regex.corners/look-behind-branches:
    <<: *corners
    about: Each branch of a look-behind has its own length.
    set: {splitter.pattern.Regex: "(?<=a|bc)d"}
    encode: {short: xadx, long: xbcdx, neither: xcdx}
  regex.corners/lazy-range:
    <<: *corners
    requires: [regex-quantifiers]
    about: A lazy range takes more only where it must.
    set: {splitter.pattern.Regex: "a{2,4}?|b{1,3}?c"}
    encode: {least: xaaaaax, as-needed: xbbbbcx}
  regex.corners/empty-round:
    <<: *corners
    requires: [regex-quantifiers]
    about: A round that takes nothing ends the repeat.
    set: {splitter.pattern.Regex: "c(?:a*b*)*d"}
    encode: {several-rounds: xcabbadx, no-round: xcdx, no-end: xcabx}
  regex.corners/property-aliases:
    <<: *corners
    requires: [regex-classes]
    about: A property has a long name and a short one.
    set: {splitter.pattern.Regex: '\p{Uppercase_Letter}+|\p{Grek}+|\p{Emoji_Presentation}'}
    encode: {category: bABb, script: bαβb, binary: "b\U0001F600b"}
  regex.corners/folded-negation:
    <<: *corners
    requires: [regex-case-folding]
    about: Brackets are folded before they are negated.
    set: {splitter.pattern.Regex: "(?i:[^kx])"}
    encode: {capital: xKx, kelvin-sign: "x\u212ax", other: xax}

  # Each control keeps the component, and hides the newer characters from it as added tokens.
  unicode.normalization_version/nfkc:
    about: Normalization knows Unicode 9 in one oracle and 17 in the other.
    requires: [unicode-normalization-version]
    carrier: bytes
    set: {normalizer: {type: NFKC}}
    control: {added: [<e>, "\uab5c", "\U0001F23B", "\u32ff", "\U0001FBF0", "\u1df6"]}
    if_oracles_differ: quirk-unicode-version
    encode: {unicode-1: "\ufb01", unicode-7: "\uab5c", unicode-9: "\U0001F23B", unicode-12: "\u32ff", unicode-13: "\U0001FBF0", unicode-10-mark-order: "a\u1df6\u0323"}
  unicode.class_versions/byte-level-letters:
    about: Regex classes know Unicode 16.
    requires: [unicode-class-versions]
    carrier: pieces
    set: {pre_tokenizer.use_regex: true}
    encode: {unicode-14: "a\u0870", unicode-15: "a\U00011F04", unicode-16: "a\U00010D50", unicode-17: "a\U00011DB0"}
  unicode.class_versions/whitespace-words:
    about: The Whitespace pre-tokenizer knows Unicode 16.
    requires: [unicode-class-versions]
    carrier: pieces
    set: {splitter: {type: Whitespace}}
    control: {added: [<e>, "\U00010D50", "\U00011DB0"]}
    encode: {unicode-1: "a b", unicode-16: "a\U00010D50", unicode-17: "a\U00011DB0"}
  unicode.class_versions/punctuation:
    about: Punctuation knows Unicode 8 in one oracle and 16 in the other.
    requires: [unicode-class-versions]
    carrier: pieces
    set: {splitter: {type: Punctuation, behavior: Isolated}}
    control: {added: [<e>, "\u2e42", "\u2e43", "\u061d"]}
    if_oracles_differ: quirk-unicode-version
    encode: {unicode-1: "a!b", unicode-7: "a\u2e42b", unicode-9: "a\u2e43b", unicode-14: "a\u061db"}
  unicode.class_versions/strip-accents:
    about: StripAccents knows Unicode 9.
    requires: [unicode-class-versions]
    carrier: bytes
    set: {normalizer: {type: StripAccents}}
    control: {added: [<e>, "\u1dfb", "\u1df6"]}
    encode: {unicode-1: "a\u0301", unicode-9: "a\u1dfb", unicode-10: "a\u1df6"}
  unicode.class_versions/bert-accents:
    about: BertNormalizer knows the marks of Unicode 8.
    requires: [unicode-class-versions]
    carrier: bytes
    set: {normalizer: {type: BertNormalizer, clean_text: false, handle_chinese_chars: false, strip_accents: true, lowercase: false}}
    control: {added: [<e>, "\u08e3", "\u1dfb"]}
    encode: {unicode-1: "a\u0301", unicode-8: "a\u08e3", unicode-9: "a\u1dfb"}
  unicode.class_versions/lowercase:
    about: Lowercase knows Unicode 17.
    requires: [unicode-class-versions]
    carrier: bytes
    set: {normalizer: {type: Lowercase}}
    control: {added: [<e>, "\u1c90", "\U00010D50", "\U00016EA0"]}
    encode: {unicode-1: "A", unicode-11: "\u1c90", unicode-16: "\U00010D50", unicode-17: "\U00016EA0"}
  unicode.class_versions/digits:
    about: Digits knows Unicode 17.
    requires: [unicode-class-versions]
    carrier: pieces
    set: {splitter: {type: Digits, individual_digits: true}}
    control: {added: [<e>, "\U00010D40", "\U00011DE0"]}
    encode: {unicode-1: "a\u0663", unicode-16: "a\U00010D40", unicode-17: "a\U00011DE0"}
