# The two regex syntaxes of version 2.0.
version: 1
layer: tokenizer-2.0
groups:
  v2.regex.anchors/line-start:
    about: In oniguruma, ^ matches after each line feed but a last one.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '^', syntax: oniguruma}}, content: X}}
    control: {normalizer.pattern.Regex.syntax: fancy_regex}
    encode: {lines: "a\nb\n"}
  v2.regex.anchors/fancy-by-line:
    about: In fancy_regex the flag m makes anchors of lines, and ^ matches after a last line feed too.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '(?m)^|b$', syntax: fancy_regex}}, content: X}}
    control: {normalizer.pattern.Regex.syntax: oniguruma}
    encode: {lines: "a\nab\n"}
  v2.regex.anchors/not-by-line:
    about: Without the flag m, oniguruma's anchors are those of the piece.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '(?-m:^a|b$)', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {lines: "ab\nab"}
  v2.regex.anchors/before-last-line-feeds:
    about: \Z matches before each line feed of a last run.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '\Aa|\Z', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {two: "aa\n\n"}
  v2.regex.classes/word:
    about: In oniguruma, \w has the superscripts of 1.0, and no joiners.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '\w', syntax: oniguruma}}, content: X}}
    control: {normalizer.pattern.Regex.syntax: fancy_regex}
    encode: {mixed: "é²\u200d_"}
  v2.regex.classes/fancy-word:
    about: In fancy_regex, \w has the joiners, and no superscripts, inside brackets too.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '[^\w]', syntax: fancy_regex}}, content: X}}
    control: {normalizer.pattern.Regex.syntax: oniguruma}
    encode: {mixed: "é²\u200d-"}
  v2.regex.classes/word-edge:
    about: \b follows the syntax's own \w.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '\b', syntax: fancy_regex}}, content: X}}
    control: {normalizer.pattern.Regex.syntax: oniguruma}
    encode: {mixed: "a² b\u200d"}
  v2.regex.classes/posix:
    about: A POSIX class is ASCII only.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '[[:alpha:]]|[[:^ascii:]]!', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {mixed: aé é!}
  v2.regex.classes/properties:
    about: A property of one letter needs no braces.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '\pL\p{Nd}|\p{^L}\P{Han}!', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {letter-digit: é٣, negated: "1a!"}
  v2.regex.classes/sets:
    about: Classes nest and intersect.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '[a-e&&[^bd]]|\h\s\d', syntax: fancy_regex}}, content: X}}
    control: {normalizer: null}
    encode: {letters: abcdef, escapes: "F\u3000٣"}
  v2.regex.escapes/by-number:
    about: \xHH is a character, not a byte.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '\xC3\xA9|\u4F60|\x{1F600}', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {bytes: é Ã©, others: 你😀}
  v2.regex.flags/case:
    about: Under the flag i, one character folds to one.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '(?i:ss|[j-k])', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {mixed: "Sſ ß \u212a J"}
  v2.regex.flags/rest-of-group:
    about: A flag holds to the end of its group, and leaves the alternatives apart.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: 'a(?i)b|c', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {alone: C, joined: aB AB}
  v2.regex.flags/dot:
    about: The flag s lets the dot match a line feed, and m does not.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '(?s:a.)|(?m:b.)', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {lines: "a\nb\nbc"}
  v2.regex.quantifiers/lazy-count:
    about: A ? after an exact count changes nothing.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: 'a{2}?b|c+?|d{,2}e', syntax: oniguruma}}, content: X}}
    control: {normalizer: null}
    encode: {counts: aab b cc ddde}
  v2.regex.quantifiers/possessive:
    about: A possessive quantifier and an atomic group give nothing back.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: 'a++a|b{1,2}+b|(?>c+)c|d', syntax: fancy_regex}}, content: X}}
    control: {normalizer.pattern.Regex.syntax: oniguruma}
    encode: {kept: aa bb cc d, enough: bbb}
  v2.regex.groups/look-around:
    about: Look-ahead and look-behind see the whole piece.
    requires: [v2-regex-forms]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '(?<=a)(?P<x>b)(?!c)|(?<!a)(d)(?=e)', syntax: fancy_regex}}, content: X}}
    control: {normalizer: null}
    encode: {mixed: ab abc de ade}
