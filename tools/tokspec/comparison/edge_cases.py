"""Texts and chats on which implementations are known to differ."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokspec.engines.requests import Messages

_ORDINARY = (
    "Hello",
    "Hello, world!",
    "The quick brown fox jumps over the lazy dog.",
    "It's 2026: we'll see, they've said; I'M sure it DOESN'T matter.",
    "a , b . c ? d ! do n't i ' m",
    "def f(x):\n    return x**2  # square\n\n\tprint(f'{x!r}')",
    '{"key": [1, 2.5e-3, null], "url": "https://example.org/a_b?c=d&e#f"}',
    "camelCase snake_case kebab-case UPPER MiXeD",
)
_WHITESPACE = (
    "",
    " ",
    "   ",
    "Hello ",
    " Hello",
    "  two  spaces  ",
    "a  1",
    "a\tb\t\tc",
    "a\nb\n\nc\n",
    "\nHello",
    "a\r\nb\r\n\r\n",
    "a \n b \n\n  c",
    "a\u00a0b\u2003c\u3000d\u2028e",
    "a\u0085b\u000bc\u000cd\u001ce",
    "a\u200bb\u200cc\u200dd\u00ade",
    "\ufeffHello\ufeff",
)
_NUMBERS_AND_SIGNS = (
    "1 12 123 1234 1234567890",
    "3.14159 1,000,000 -42 1e10 0x1F in2024",
    "½ ² Ⅷ ٣٤٥ ४५ １２３",
    "$5 €5 £5 50% a+b=c <tag> ^~|`",
    "wait... what?! (really) [yes] — “quoted” ‘so’ it’s",
    "!!!!!!!! ======== --------",
)
_LETTERS = (
    "Café naïve Über ñandú",
    "Cafe\u0301 nai\u0308ve e\u0323\u0302 \u0301a",
    "İstanbul ıI ẞ Straße ǅ 'ſ",
    "ΟΔΟΣ ὈΔΥΣΣΕΎΣ σς",
    "ﬁne ＡＢＣ ™ ㎏ Å \u212b",
    "Привет, мир!",
    "Ina kwana? Ƙasa, ɗaya, ɓera, ’yan ƴaƴa",
    "Tiếng Việt có dấu",
)
_SCRIPTS = (
    "你好，世界。中文English混合",
    "こんにちは、カタカナー ｶﾞｷﾞ",
    "안녕하세요 \u1112\u1161\u11ab",
    "สวัสดีครับ น้ำ",
    "नमस्ते दुनिया क्\u200dष क़",
    "مَرْحَبًا بالعالم \ufdfa",
    "שָׁלוֹם עולם",
    "\U00020000\U0002b820 \U0001d400\U0001d7ce \U00010400",
)
_OTHER = (
    "😀 👍🏽 👨\u200d👩\u200d👧 🇳🇬 ❤\ufe0f 1\ufe0f\u20e3",
    "a\x00b\x01c\x1bd\x7f",
    "\ufffd \ue000 \u0378 \U0010ffff",
    "<s> </s> <unk> <pad> [CLS] [UNK] <|endoftext|> <0x41>",
    "<|endoftext| <S> [cls] </s",
    "▁a ▁▁b Ġc Ċ ##d e</w>",
    "a" * 101,
    "ggggg " + "ab" * 300,
    " " * 70 + "x" + "\n" * 40,
    "word " * 700,
)
EDGE_CASE_TEXTS = (*_ORDINARY, *_WHITESPACE, *_NUMBERS_AND_SIGNS, *_LETTERS, *_SCRIPTS, *_OTHER)

# Short texts that `validate` tries where it expects a failure. The first that fails is the
# counterexample.
CHARACTER_CLASS_SAMPLES = ("Hello", "a", "1", " a", "é", ".", "\n", "中")
# Of several kinds, since a normalizer or a pre-tokenizer may drop some.
UNKNOWN_TOKEN_SAMPLES = ("Hello", "q", "7", "~", "ƙ", "ᚠ", "龘", "\U0001f9a9", "\x7f", "a" * 101)
SCRIPT_SAMPLES = "é中😀Жאহไ한ʬ☃ꙮ𐐷\U0010fffd\u0378"
BYTE_FALLBACK_SAMPLES = ("😀", "é", "ꙮ", "\U0010fffd", "\n", "~")
# Longer than the limit of nearly every model, with a start and an end that can be told apart.
OVERLONG_TEXT = "Hello " + "a " * 9000 + "end"
WINDOW_LENGTH, WINDOW_STRIDE = 12, 2  # in tokens, so that a short text overflows

_USER_MESSAGE = {"role": "user", "content": "Hello"}
_ASSISTANT_MESSAGE = {"role": "assistant", "content": "Hi there."}
EDGE_CASE_CHATS: tuple["Messages", ...] = (
    [_USER_MESSAGE],
    [_USER_MESSAGE, _ASSISTANT_MESSAGE],
    [{"role": "system", "content": "Be brief."}, _USER_MESSAGE],
    [_USER_MESSAGE, _ASSISTANT_MESSAGE, {"role": "user", "content": " Café <b>\n\n  你好 😀 "}],
)
